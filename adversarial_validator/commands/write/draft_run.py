"""Running one draft against the examples, the Critic's claims and independent implementations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.reading import is_as_stated
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.oracles.examples import broken_checks, contradiction
from adversarial_validator.engine.oracles.references.disputes import Evidence
from adversarial_validator.engine.oracles.usable_examples import with_usable_examples
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.outcomes import has_failed, in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import variability_of
from adversarial_validator.records import Finding, Grade
from adversarial_validator.records.writing import Issue, Poll
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.source.outline import Outline


class DraftRun:
    def __init__(self, run: WorkflowRun, draft: Subject, runner: Runner) -> None:
        self._run, self._runner, self._corpus = run, runner, Corpus()
        self._generator = Generator(self._corpus, runner, run.asker)
        self._corpus.add(draft, draft.shown)
        self._subject = with_usable_examples(draft, runner, run.note)
        self._supporters: list[Outline] = []

    @property
    def examples(self) -> int:
        return len(self._subject.examples)

    def broken_examples(self) -> list[Finding]:
        subject = self._subject
        return [
            contradiction(subject, check, outcome, Grade.CONFIRMED).finding
            for check, outcome in broken_checks(subject, subject.examples, self._runner)
        ]

    def examples_met_by(self, code: Outline) -> int:
        checks = self._subject.examples
        return sum(map(holds, checks, self._outcomes(code, [check.call for check in checks])))

    def calls_changed_by(self, code: Outline, calls: Sequence[str]) -> int:
        pairs = zip(*(self._outcomes(c, calls) for c in (self._subject.code, code)), strict=True)
        return sum(not agree(a, b) and Status.NOT_RUN not in (a.status, b.status) for a, b in pairs)

    @cached_property
    def calls(self) -> list[str]:
        """Return the calls on which behaviour is compared. The search runs on first use."""
        Search(self._corpus, self._runner, self._run.asker.seed(1)).run(self._subject)
        return [scenario.call for scenario in self._corpus.scenarios]

    @cached_property
    def variability(self) -> str | None:
        if not self.calls:
            return None
        return variability_of(self._subject, self._corpus.scenarios, self._runner)

    def weigh(self, questioned: Sequence[str]) -> tuple[Poll, list[Finding]]:
        """Return how the references compare with the draft, and the disputes that are upheld.

        `questioned` are the calls of the validator's findings, which our own search may have
        missed.
        """
        corpus, runner, signature = self._corpus, self._runner, self._subject.domain.signature
        corpus.add(self._subject, filter(None, map(signature.input_in, questioned)))
        self._subject, judgement = self._run.weigh_references(self._subject, corpus, runner)
        evidence = Evidence(self._subject, corpus.scenarios, runner)
        self._supporters = evidence.supporters
        dissenters = {dispute.reference for dispute in evidence.disputes} - {*self._supporters}
        poll = Poll(self._subject.references.asked, len(self._supporters), len(dissenters))
        upheld = {bug.finding.call for bug in (judgement.if_believed or judgement).bugs}
        return poll, [each.finding for each in judgement.failures if each.finding.call in upheld]

    def tried(self, issue: Issue) -> Issue:
        """Run the issue's call, and return the issue with the outcome and any reason to drop it."""
        if not issue.category.needs_input:
            return issue
        domain = self._subject.domain
        # The Critic may give only the arguments.
        as_call = f"{self._subject.code.name}({issue.call})" if issue.call.strip() else ""
        scenario = domain.signature.input_in(issue.call) or domain.signature.input_in(as_call)
        if scenario is None:
            return replace(issue, dropped="It names no input that can be run.")
        if not domain.is_well_formed(scenario) or not domain.admits(scenario):
            return replace(issue, dropped="Its input is outside the stated types or limits.")
        [outcome] = self._outcomes(self._subject.code, [scenario.call])
        issue = replace(issue, call=scenario.call, actual=in_words(outcome))
        return replace(issue, dropped=self._refutation(issue, scenario, outcome))

    def _refutation(self, issue: Issue, scenario: Scenario, outcome: Outcome) -> str | None:
        subject = self._subject
        if is_as_stated(outcome, issue.expected):
            return "The code already does what the Critic expects."
        stated = subject.stated_checks([scenario])
        if any(check.call == issue.call and holds(check, outcome) for check in stated):
            return "The code does what the description states for this input."
        if subject.trusted:
            [trusted] = self._runner.run(subject.trusted, [issue.call])
            return "Your reference does as the code does." if agree(trusted, outcome) else None
        if not has_failed(outcome) and not issue.expected.strip():
            return "The call works, and the Critic states no other result."
        others = [self._outcomes(other, [issue.call])[0] for other in self._supporters]
        if not any(agree(other, outcome) for other in others):
            return None
        # They may share the draft's mistake, so the model is asked for the value outright.
        self._subject = self._generator.add_opinion(subject, issue.call) or subject
        opinion = self._subject.references.opinions.get(issue.call)
        if opinion and is_as_stated(Outcome(Status.RETURNED, opinion), issue.expected):
            return None
        return "Independent implementations do as the code does."

    def _outcomes(self, code: Outline, calls: Sequence[str]) -> list[Outcome]:
        return self._runner.run(self._subject.with_code(code).program, calls)
