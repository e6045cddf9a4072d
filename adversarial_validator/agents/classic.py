"""The agents of the `classic` preset, which is the baseline that experiments measure against.

The model states expected values with the body in view, and they are taken as true. There is no
search, no reference and no small edit.
"""

import ast
from collections.abc import Iterable
from dataclasses import replace

from adversarial_validator.agents.adversary import TEMPERATURE, Adversary
from adversarial_validator.agents.conversation import conversation_on
from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.model_tests import checks_in
from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.proposals import graft_from
from adversarial_validator.agents.refiner import Refiner
from adversarial_validator.engine.oracles.examples import broken_checks, contradiction
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import (
    Check,
    Grade,
    Origin,
    Prompt,
    RepairMethod,
    Reply,
    Role,
)
from adversarial_validator.source.graft import Graft
from adversarial_validator.source.outline import Outline

TEMPERATURES = (0.2, 0.7)
TESTS_ASKED = 5
MAX_FINDINGS = 3
_BASIS = "The model says so, with the code in view. The classic preset takes its word."


def _checks_from(
    asker: Asker, role: Role, tries: Iterable[Prompt], subject: Subject
) -> tuple[Check, ...]:
    stated = asker.ask(role, tries, lambda reply: checks_in(reply, subject))
    return tuple(replace(check, basis=_BASIS) for check in stated or ())


class ClassicGenerator(Generator):
    def prepare(self, subject: Subject) -> Subject:
        asker, conversation = self._asker, conversation_on(subject)
        asker.announce(Role.GENERATOR, "writing tests")
        request = render_prompt("classic_tests", name=conversation.name)
        opening, seed = f"assert {subject.code.called}(", asker.seed(0)
        tries = (conversation.lines(request, opening, TESTS_ASKED, t, seed) for t in TEMPERATURES)
        new = _checks_from(asker, Role.GENERATOR, tries, subject)
        return replace(subject, model_checks=subject.model_checks + new)

    def update(self, subject: Subject) -> Subject:
        """Drop the tests that the repaired code fails, and have the model write new ones."""
        outdated = dict(broken_checks(subject, subject.model_checks, self._runner))
        kept = tuple(check for check in subject.model_checks if check not in outdated)
        return self.prepare(replace(subject, model_checks=kept))


class ClassicAdversary(Adversary):
    def search(self, subject: Subject) -> Subject:
        """Do nothing, since this preset has no search."""
        return subject

    def attack(self, subject: Subject, round_number: int) -> Subject | None:
        conversation = conversation_on(subject)
        request = self._attack_request(subject, "classic_attack")
        seeds = [self._asker.seed(2 * round_number + attempt) for attempt in range(2)]
        opening, lines = f"assert {subject.code.called}(", 1
        if self._aims_at_raise(subject):
            # No `assert f(x) == y` covers a `raise`, so the model would have to make up a value.
            opening, lines = "with pytest.raises(", 2
        tries = [conversation.lines(request, opening, lines, TEMPERATURE, seed) for seed in seeds]
        new = _checks_from(self._asker, Role.ADVERSARY, tries, subject)
        subject = replace(subject, model_checks=subject.model_checks + new)
        self._report(subject, [check.call for check in new])
        return subject if new else None

    def _aims_at_raise(self, subject: Subject) -> bool:
        nodes = ast.walk(subject.code.function)
        raising = {node.lineno for node in nodes if isinstance(node, ast.Raise)}
        missed = self._missed_branches(subject)
        return bool(missed) and all(branch.to_line in raising for branch in missed)

    def judge(self, subject: Subject) -> Judgement:
        self._corpus.add(subject, subject.shown)
        stated = [*subject.examples, *subject.model_checks]
        # Of several checks of one call the first wins, so the user's outranks the model's.
        checks = tuple({check.call: check for check in reversed(stated)}.values())
        failures = []
        for check, outcome in broken_checks(subject, checks, self._runner)[:MAX_FINDINGS]:
            grade = Grade.CONFIRMED if check.origin is Origin.USER else Grade.LIKELY
            failures.append(contradiction(subject, check, outcome, grade))
        doubt = "The classic preset checks no properties. Use --preset full."
        return Judgement(
            tuple(failures), checks, doubt=doubt if subject.statement.properties else None
        )


class ClassicRefiner(Refiner):
    def repair(self, subject: Subject, judgement: Judgement) -> tuple[Subject, RepairMethod] | None:
        asker, conversation = self._asker, conversation_on(subject)

        def changed(reply: Reply) -> Graft | None:
            rewrite = graft_from(reply, subject.code)
            return rewrite if rewrite and rewrite.hunks else None

        asker.announce(Role.REFINER, "rewriting the function")
        request = render_prompt("classic_repair", findings=[bug.finding for bug in judgement.bugs])
        tries = (conversation.revision(request, t, asker.seed(0)) for t in TEMPERATURES)
        rewrite = asker.ask(Role.REFINER, tries, changed)
        if rewrite is None:
            return None
        return subject.with_code(Outline(rewrite.source, subject.code.name)), RepairMethod.MODEL
