"""Puts open questions to the user, each with the patch that would follow from it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from adversarial_validator.agents.refiner import Refiner
from adversarial_validator.engine.oracles.examples import broken_checks
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.oracles.usable_examples import with_usable_examples
from adversarial_validator.engine.repair.rivals import Candidate
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.events import (
    QuestionSettled,
)
from adversarial_validator.loop.verdict import LoopState
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.records import (
    Finding,
    RepairMethod,
)
from adversarial_validator.source.patches import as_saved, make_patch
from adversarial_validator.source.targets import Target

Settle: TypeAlias = Callable[[Finding], str | None]
"""A callback that asks the user a question, and returns an answer such as `f(2) == 4`."""


class Questions:
    """Remembers which questions one run has asked, and the repairs that it showed with them."""

    def __init__(
        self,
        target: Target,
        state: LoopState,
        context: RunContext,
        refiner: Refiner,
        settle: Settle | None,
    ) -> None:
        self._target, self._state, self._context = target, state, context
        self._refiner, self._settle = refiner, settle
        self._asked: set[str] = set()
        self._proposals: dict[tuple[str, str], Candidate | None] = {}
        """The repair that was shown with each question, by the code and the question's call."""

    def with_proposed_patch(self, judgement: Judgement) -> Judgement:
        """Attach to the references' question the patch that would apply if they were right."""
        subject, believed = self._state.subject, judgement.if_believed
        if judgement.bugs or not believed:
            return judgement
        call = believed.bugs[0].finding.call
        if (key := (subject.code.source, call)) not in self._proposals:
            self._proposals[key] = self._refiner.propose(subject, believed)
        if not (proposal := self._proposals[key]):
            return judgement
        file = self._target.file
        fixed = as_saved(file, proposal.code.source)
        patch = make_patch(file.saved_text, fixed, self._target.file_label, file.encoding)
        failures = tuple(
            each._replace(finding=replace(each.finding, patch=patch))
            if each.finding.call == call
            else each
            for each in judgement.failures
        )
        self._state.judgement = replace(judgement, failures=failures)
        return self._state.judgement

    def settle_one(self, judgement: Judgement) -> Subject | None:
        """Ask the user the open questions, and return the subject with the first answer added."""
        state = self._state
        for finding, *_ in judgement.questions:
            if self._settle and finding.call not in self._asked:
                self._asked.add(finding.call)
                with self._context.budget.paused():
                    answer = self._settle(finding)
                if answer:
                    self._context.emit(QuestionSettled(finding.call, answer))
                    told = state.subject.told([parse_given_example(answer, self._target.name)])
                    return with_usable_examples(told, state.runner, self._context.note)
        return None

    def accepted_proposal(self) -> tuple[Subject, RepairMethod] | None:
        """Return the repair that was shown with a question, if the user's answer bears it out."""
        subject, runner = self._state.subject, self._state.runner
        for call in self._asked:
            if proposal := self._proposals.get((subject.code.source, call)):
                repaired = subject.with_code(proposal.code)
                if broken_checks(subject, subject.examples, runner) and not broken_checks(
                    repaired, subject.examples, runner
                ):
                    return repaired, proposal.method
        return None
