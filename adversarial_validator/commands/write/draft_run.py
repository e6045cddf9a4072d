"""Running one draft: against the examples, the Critic's claims, and independent implementations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from adversarial_validator.agents.generator import Generator
from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.oracles.contradictions import broken_claims, contradiction
from adversarial_validator.records import Fault, Finding, Grade
from adversarial_validator.records.writing import Issue, Poll
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.runner import has_answer, has_failed, in_words
from adversarial_validator.run.variability import variability_of
from adversarial_validator.sandbox import Outcome, Program, Status, agree
from adversarial_validator.sandbox.values import is_opaque, parse, render, same
from adversarial_validator.source.outline import Outline

MAX_WITNESSES = 4
CLEAR_LEAD = 2
MIN_ANSWERED = 0.5
"""The share of ordinary inputs on which an implementation must have a result, to get a vote."""


class DraftRun:
    def __init__(self, run: WorkflowRun, case: Casefile, reference: Program | None) -> None:
        self._run, self._case, self._reference = run, case, reference
        self._generator = Generator(case, run.asker)
        # The first reference is nearly greedy, so it is often the Writer's own draft again.
        case.references_asked = 1
        case.weigh_examples()
        run.note(*case.notes)

    @property
    def examples(self) -> int:
        return len(self._case.example_claims)

    def broken_examples(self) -> list[Finding]:
        case = self._case
        return [
            contradiction(case, claim, outcome, Grade.CONFIRMED).finding
            for claim, outcome in broken_claims(case, case.example_claims)
        ]

    def examples_met_by(self, code: Outline) -> int:
        claims = self._case.example_claims
        outcomes = self._outcomes(code, [claim.call for claim in claims])
        return sum(claim.is_met_by(o) for claim, o in zip(claims, outcomes, strict=True))

    def calls_changed_by(self, code: Outline, calls: Sequence[str]) -> int:
        pairs = zip(*(self._outcomes(c, calls) for c in (self._case.current, code)), strict=True)
        return sum(not agree(a, b) and Status.NOT_RUN not in (a.status, b.status) for a, b in pairs)

    @cached_property
    def calls(self) -> list[str]:
        """The inputs on which behaviour is compared. The search for them runs on first use."""
        self._run.search(self._case, 0)
        return [candidate.call for candidate in self._case.inputs]

    @cached_property
    def variability(self) -> str | None:
        return variability_of(self._case) if self.calls else None

    def poll(self) -> tuple[Poll, list[Finding]]:
        """Ask for implementations until they clearly side for or against the draft."""
        case, poll = self._case, Poll()
        disputes: dict[str, Finding] = {}
        while not self.variability and poll.asked < MAX_WITNESSES and abs(poll.lead) < CLEAR_LEAD:
            known = len(case.references)
            self._generator.add_reference()
            poll = replace(poll, asked=poll.asked + 1)
            if len(case.references) == known or not (answers := self._answers(case.references[-1])):
                continue
            if dispute := next(self._disputes(answers), None):
                poll = replace(poll, dissenting=poll.dissenting + 1)
                disputes.setdefault(dispute.call, dispute)
            else:
                poll = replace(poll, agreeing=poll.agreeing + 1)
        return poll, list(disputes.values())

    def disputes_at_the_edges(self) -> list[Finding]:
        """A crash on an empty or odd input, where several implementations share a result."""
        case = self._case
        if len(case.references) < CLEAR_LEAD:
            return []
        first, *others = (case.consult(witness, case.inputs) for witness in case.references)
        shared = {
            candidate: outcome
            for candidate, outcome in first.items()
            if outcome.status is Status.RETURNED
            and all(candidate in other and agree(outcome, other[candidate]) for other in others)
        }
        return [dispute for dispute in self._disputes(shared) if dispute.fault is Fault.CRASH][:1]

    def tried(self, issue: Issue) -> Issue:
        """The issue, with what its call does and whether it then still counts."""
        if not issue.category.needs_input:
            return issue
        domain = self._case.domain
        candidate = domain.signature.input_in(issue.call) or domain.signature.input_in(
            f"{self._case.current.name}({issue.call})" if issue.call.strip() else ""
        )
        if candidate is None:
            return replace(issue, dropped="It names no input that can be run.")
        if not domain.is_well_formed(candidate) or not domain.admits(candidate):
            return replace(issue, dropped="Its input is outside the stated types or limits.")
        [outcome] = self._outcomes(self._case.current, [candidate.call])
        issue = replace(issue, call=candidate.call, actual=in_words(outcome))
        return replace(issue, dropped=self._refutation(issue, candidate, outcome))

    def _refutation(self, issue: Issue, candidate: Scenario, outcome: Outcome) -> str | None:
        case = self._case
        if _is_as_expected(outcome, issue.expected):
            return "The code already does what the Critic expects."
        if any(c.call == issue.call and c.is_met_by(outcome) for c in case.claims([candidate])):
            return "The code does what the description states for this input."
        if self._reference:
            [trusted] = case.runner.run(self._reference, [issue.call])
            return "Your reference does as the code does." if agree(trusted, outcome) else None
        if not has_failed(outcome) and not issue.expected.strip():
            return "The call works, and the Critic states no other result."
        others = [self._outcomes(witness, [issue.call])[0] for witness in case.references]
        if 2 * sum(agree(other, outcome) for other in others) <= len(others):
            return None
        # They may share the draft's mistake, so the model is asked for the value outright.
        self._generator.add_opinion(issue.call)
        opinion = case.opinions.get(issue.call)
        if opinion and _is_as_expected(Outcome(Status.RETURNED, opinion), issue.expected):
            return None
        return "Independent implementations do as the code does."

    def _answers(self, witness: Outline) -> dict[Scenario, Outcome]:
        case = self._case
        may_refuse = case.statement.mentions(r"raises?|raising|\w*error|exception")
        plain = case.plain_inputs
        answers = {
            candidate: outcome
            for candidate, outcome in case.consult(witness, plain).items()
            if not outcome.touched_files
            and (outcome.status is Status.RETURNED or (may_refuse and has_answer(outcome)))
        }
        return answers if len(answers) >= MIN_ANSWERED * len(plain) else {}

    def _disputes(self, answers: dict[Scenario, Outcome]) -> Iterator[Finding]:
        for candidate, outcome in self._case.judged(list(answers)).items():
            if not agree(outcome, answers[candidate]):
                yield Finding(
                    Grade.QUESTION,
                    Fault.CRASH if has_failed(outcome) else Fault.WRONG_VALUE,
                    candidate.call,
                    in_words(answers[candidate]),
                    in_words(outcome),
                    "An implementation written from the description alone gives this.",
                )

    def _outcomes(self, code: Outline, calls: Sequence[str]) -> list[Outcome]:
        runner = self._case.runner
        return runner.run(runner.version(code.source), calls)


def _is_as_expected(outcome: Outcome, expected: str) -> bool:
    """Models write a value as Python, as JSON or with no quotes, and an exception by its name."""
    if outcome.status is Status.RAISED:
        return outcome.exception in expected
    spelling = {"true": "True", "false": "False", "null": "None"}
    value = parse(spelling.get(expected, expected))
    readings = [repr(expected), *([] if is_opaque(value) else [render(value)])]
    return outcome.status is Status.RETURNED and any(same(outcome.value, r) for r in readings)
