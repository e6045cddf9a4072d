"""Running one draft: against the examples, the Critic's claims, and independent implementations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.reading import is_as_stated
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.inputs.search import Search
from adversarial_validator.oracles.examples import broken_checks, contradiction
from adversarial_validator.oracles.references.vote import ReferenceGroup, ReferenceVote
from adversarial_validator.oracles.usable_examples import with_usable_examples
from adversarial_validator.records import Fault, Finding, Grade
from adversarial_validator.records.writing import Issue, Poll
from adversarial_validator.run.checks import holds
from adversarial_validator.run.corpus import Corpus
from adversarial_validator.run.outcomes import has_failed, in_words
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import References, Subject
from adversarial_validator.run.variability import variability_of
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.source.outline import Outline

MAX_REFERENCES = 4
CLEAR_LEAD = 2
MIN_ANSWERED = 0.5
"""The share of ordinary inputs on which an implementation must have a result, to get a vote."""


class DraftRun:
    def __init__(self, run: WorkflowRun, draft: Subject, runner: Runner) -> None:
        self._run, self._runner, self._corpus = run, runner, Corpus()
        self._generator = Generator(self._corpus, runner, run.asker)
        self._corpus.add(draft, draft.shown)
        # The first reference is nearly greedy, so it is often the Writer's own draft again.
        draft = replace(draft, references=References(asked=1))
        self._subject = with_usable_examples(draft, runner, run.note)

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
        """The inputs on which behaviour is compared. The search for them runs on first use."""
        Search(self._corpus, self._runner, self._run.asker.seed(1)).run(self._subject)
        return [scenario.call for scenario in self._corpus.scenarios]

    @cached_property
    def variability(self) -> str | None:
        if not self.calls:
            return None
        return variability_of(self._subject, self._corpus.scenarios, self._runner)

    def poll(self) -> tuple[Poll, list[Finding]]:
        """Ask for references until they clearly side for or against the draft."""
        poll, disputes = Poll(), dict[str, Finding]()
        while not self.variability and poll.asked < MAX_REFERENCES and abs(poll.lead) < CLEAR_LEAD:
            known = len(self._subject.references.written)
            subject = self._subject = self._generator.add_reference(self._subject) or self._subject
            poll = replace(poll, asked=poll.asked + 1)
            if not (new := subject.references.written[known:]):
                continue
            plain = subject.plain(self._corpus.scenarios)
            vote = self._vote_on(plain)
            group = vote.group_of(new)
            if not group.answers or len(group.answers) < MIN_ANSWERED * len(plain):
                continue
            if disputed := [each for each in group.answers if each not in group.agreed]:
                poll = replace(poll, dissenting=poll.dissenting + 1)
                disputes.setdefault(disputed[0].call, _dispute(vote, group, disputed[0]))
            else:
                poll = replace(poll, agreeing=poll.agreeing + 1)
        return poll, list(disputes.values())

    def disputes_at_the_edges(self) -> list[Finding]:
        """A crash on an empty or odd input, where several references share a result."""
        if len(references := self._subject.references.written) < CLEAR_LEAD:
            return []
        vote = self._vote_on(self._corpus.scenarios)
        group = vote.group_of(references)
        handled = [each for each in group.failures if group.answers[each].status is Status.RETURNED]
        return [_dispute(vote, group, each) for each in handled if has_failed(vote.outcomes[each])][
            :1
        ]

    def tried(self, issue: Issue) -> Issue:
        """The issue, with what its call does and whether it then still counts."""
        if not issue.category.needs_input:
            return issue
        domain = self._subject.domain
        scenario = domain.signature.input_in(issue.call) or domain.signature.input_in(
            f"{self._subject.code.name}({issue.call})" if issue.call.strip() else ""
        )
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
        if any(
            c.call == issue.call and holds(c, outcome) for c in subject.stated_checks([scenario])
        ):
            return "The code does what the description states for this input."
        if subject.trusted:
            [trusted] = self._runner.run(subject.trusted, [issue.call])
            return "Your reference does as the code does." if agree(trusted, outcome) else None
        if not has_failed(outcome) and not issue.expected.strip():
            return "The call works, and the Critic states no other result."
        others = [self._outcomes(other, [issue.call])[0] for other in subject.references.written]
        if 2 * sum(agree(other, outcome) for other in others) <= len(others):
            return None
        # They may share the draft's mistake, so the model is asked for the value outright.
        self._subject = self._generator.add_opinion(subject, issue.call) or subject
        opinion = self._subject.references.opinions.get(issue.call)
        if opinion and is_as_stated(Outcome(Status.RETURNED, opinion), issue.expected):
            return None
        return "Independent implementations do as the code does."

    def _vote_on(self, scenarios: Sequence[Scenario]) -> ReferenceVote:
        outcomes = self._runner.observe(self._subject, scenarios)
        return ReferenceVote(self._subject, outcomes, self._runner, excuses_refusals=False)

    def _outcomes(self, code: Outline, calls: Sequence[str]) -> list[Outcome]:
        return self._runner.run(self._subject.with_code(code).program, calls)


def _dispute(vote: ReferenceVote, group: ReferenceGroup, scenario: Scenario) -> Finding:
    outcome = vote.outcomes[scenario]
    return Finding(
        Grade.QUESTION,
        Fault.CRASH if has_failed(outcome) else Fault.WRONG_VALUE,
        scenario.call,
        in_words(group.answers[scenario]),
        in_words(outcome),
        "An implementation written from the description alone gives this.",
    )
