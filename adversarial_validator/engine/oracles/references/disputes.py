"""Finds where the model's references disagree with the code, and weighs each dispute."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from adversarial_validator.engine.arguments.scenario import Scenario, smallest_first
from adversarial_validator.engine.compare.checks import check_of
from adversarial_validator.engine.compare.pair import PairedRun
from adversarial_validator.engine.inputs.ancestry import MAX_PARENTS, neighbours
from adversarial_validator.engine.oracles.references.rule import ORDERS, Signals, score
from adversarial_validator.engine.oracles.references.vote import (
    ReferenceVote,
    alike,
    with_follow_ups,
)
from adversarial_validator.engine.run.checks import check_from, holds
from adversarial_validator.engine.run.outcomes import has_answer, has_failed
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check, Origin
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import Outline, walk_body

MIN_ANSWERED = 0.9
"""The share of the code's results that a reference must also give, to count as a supporter."""
_RESULTS_OF_COMMANDS = ("None", "True", "False")


class Realism(IntEnum):
    """How likely a call is to be one that the author had in mind."""

    EDGE = -1
    ORDINARY = 0
    WRITTEN = 1
    """The user or the model wrote this very call."""


class Votes(NamedTuple):
    """How many other references give a reference's outcome on a call, and how many the code's."""

    agreeing: int
    opposing: int

    @property
    def lead(self) -> int:
        return self.agreeing - self.opposing


@dataclass(frozen=True)
class Dispute:
    """One call on which a reference disagrees with the code."""

    reference: Outline
    scenario: Scenario
    realism: Realism
    votes: Votes
    has_test: bool
    """Whether one of the model's tests fails on the code, and passes on the reference."""
    signals: Signals

    @property
    def score(self) -> float:
        return score(self.signals)

    @property
    def can_convict(self) -> bool:
        """Whether the input is ordinary, and a test or a second reference backs this one up."""
        return self.realism >= Realism.ORDINARY and bool(self.votes.agreeing or self.has_test)


class Evidence:
    """What the model's references and tests say of one version of the code."""

    def __init__(self, subject: Subject, scenarios: Sequence[Scenario], runner: Runner) -> None:
        self._subject, self._runner = subject, runner
        tests = () if subject.statement.preconditions else subject.references.tests
        self.test_calls = {Scenario(t.call, {}) for t in tests if not t.doctest} - set(scenarios)
        """Expressions from the model's tests that are more than a call, and so are not varied."""
        tried = [*with_follow_ups(subject, scenarios, runner), *smallest_first(self.test_calls)]
        self.outcomes = runner.judged(subject, tried)
        vote = ReferenceVote(subject, self.outcomes, runner)
        self.ballots = {each: vote.ballot_of(each) for each in vote.references}
        """For each reference, its answers and where they differ from the code's."""

    def realism(self, scenario: Scenario) -> Realism:
        if scenario.origin in self._written:
            return Realism.WRITTEN
        is_ordinary = scenario.origin in self._near_written or self._subject.validity(scenario)
        return Realism.ORDINARY if is_ordinary and not self._is_odd(scenario) else Realism.EDGE

    @cached_property
    def supporters(self) -> list[Outline]:
        """The references that match the code on every ordinary call, though they never saw it."""
        returning = {s for s in self._ordinary if self.outcomes[s].status is Status.RETURNED}
        return [
            reference
            for reference, ballot in self.ballots.items()
            if self._ordinary.isdisjoint(ballot.disputes)
            and len(returning & ballot.answers.keys()) >= MIN_ANSWERED * len(returning) > 0
        ]

    @cached_property
    def disputes(self) -> list[Dispute]:
        """Each reference's strongest dispute at each level of realism.

        Those that can convict come first, and within each group the likeliest.
        """
        found, broken_by = [], self._subject.regularities.broken_by
        for reference, ballot in self.ballots.items():
            # Two versions that both fail a test may seem to agree, as its `==` is False for both.
            passed = {test.call for test in self.passed_tests(reference)}
            failed = {each for each in self.test_calls if each.call not in passed}
            differing = smallest_first(ballot.differing - failed)
            # Neither the model nor the user can say what an odd call should give.
            differing.sort(key=lambda each: (self._is_side_effect(each), broken_by(each)))
            leads = {each: self._votes(reference, each).lead for each in differing}
            ordinary = [each for each in differing if each in self._ordinary] or differing
            for realism in Realism:
                if calls := [each for each in differing if self.realism(each) is realism]:
                    best = max(calls, key=leads.__getitem__)
                    found.append(self._dispute(reference, best, fmean(leads[s] for s in ordinary)))
        return sorted(found, key=lambda d: (not d.can_convict, -d.score, -d.votes.lead, -d.realism))

    def passed_tests(self, version: Outline) -> set[Check]:
        outcomes = self._test_outcomes(version)
        return {test for test in outcomes if holds(test, outcomes[test])}

    def check_on(self, reference: Outline, scenario: Scenario, basis: str) -> Check:
        """Return a check that expects what the reference does on the scenario."""
        theirs, ours = self.ballots[reference].answers[scenario], self.outcomes[scenario]
        if alike(theirs, ours):
            return check_from(scenario.call, theirs, Origin.MODEL_REFERENCES, basis)
        return check_of(PairedRun(scenario, theirs, ours), Origin.MODEL_REFERENCES, basis)

    def vouched_by(self, reference: Outline, least: Realism) -> list[Scenario]:
        """Return the calls, of at least this realism, on which the reference is not outvoted.

        An edge counts too if no reference disputes it, so that a repair leaves it as it is.
        """
        ballot = self.ballots[reference]
        agreed = ballot.agreed
        return [
            scenario
            for scenario in ballot.answers
            if self.realism(scenario) >= least or scenario not in self._disputed
            if scenario in agreed or self._votes(reference, scenario).lead >= 0
        ]

    def _is_odd(self, scenario: Scenario) -> bool:
        """Return whether the written calls suggest that a disputed input is not allowed."""
        if scenario not in self._disputed:
            return False
        regularities = self._subject.regularities
        if has_failed(self.outcomes[scenario]):
            return bool(regularities.broken_by(scenario))
        return regularities.has_odd_item(scenario)

    def _votes(self, reference: Outline, scenario: Scenario) -> Votes:
        theirs, ours = self.ballots[reference].answers[scenario], self.outcomes[scenario]
        others = [ballot for each, ballot in self.ballots.items() if each is not reference]
        answers = [ballot.answers[scenario] for ballot in others if scenario in ballot.answers]
        agreeing = sum(alike(each, theirs) for each in answers)
        opposing = sum(alike(each, ours) for each in answers)
        return Votes(agreeing, opposing)

    def _dispute(self, reference: Outline, scenario: Scenario, consensus: float) -> Dispute:
        subject, outcome = self._subject, self.outcomes[scenario]
        own_call = self.outcomes.get(scenario.origin, outcome)
        passed = self.passed_tests(reference)
        # A test whose call fails on both versions has an invalid input, and says nothing of either.
        tests = passed | self._returning_tests(reference) | self._returning_tests(subject.code)
        signals = Signals(
            consensus=consensus,
            tests_failed=len(tests - passed) / max(len(tests), 1),
            preference=sum(subject.references.preferences.get(subject.code.source, ())) / ORDERS,
            omits_case=has_answer(outcome) and self._omits_case(reference, own_call),
            is_side_effect=self._is_side_effect(scenario),
        )
        has_test = bool(passed - self.passed_tests(subject.code))
        votes = self._votes(reference, scenario)
        return Dispute(reference, scenario, self.realism(scenario), votes, has_test, signals)

    def _is_side_effect(self, scenario: Scenario) -> bool:
        """Return whether it inspects what a query left behind. A command's job is to do that."""
        own_call = self.outcomes.get(scenario.origin, self.outcomes[scenario])
        return scenario.origin is not scenario and own_call.value not in _RESULTS_OF_COMMANDS

    def _returning_tests(self, version: Outline) -> set[Check]:
        outcomes = self._test_outcomes(version)
        return {test for test in outcomes if outcomes[test].status is Status.RETURNED}

    def _test_outcomes(self, version: Outline) -> dict[Check, Outcome]:
        tests = self._subject.references.tests
        program = self._subject.with_code(version).program
        outcomes = self._runner.run(program, [test.call for test in tests])
        return dict(zip(tests, outcomes, strict=True))

    def _omits_case(self, reference: Outline, disputed: Outcome) -> bool:
        """Return whether the author seems to handle a case that the model did not think of."""
        if _decisions_in(reference) >= _decisions_in(self._subject.code):
            return False
        ballot = self.ballots[reference]
        differing = {each.origin for each in ballot.differing}
        agreed = (each for each in ballot.agreed - differing if each.origin is each)
        shared = {arc for each in agreed for arc in self.outcomes[each].arcs}
        return bool(shared and disputed.arcs - shared)

    @cached_property
    def _disputed(self) -> set[Scenario]:
        return {each for ballot in self.ballots.values() for each in ballot.differing}

    @cached_property
    def _ordinary(self) -> set[Scenario]:
        return {each for each in self.outcomes if self.realism(each) >= Realism.ORDINARY}

    @cached_property
    def _written(self) -> set[Scenario]:
        tests = (Scenario(test.call, {}) for test in self._subject.references.tests)
        return {*self._subject.shown, *tests}

    @cached_property
    def _near_written(self) -> set[Scenario]:
        """The scenarios one change from a seed, unless the change makes a part empty or zero."""
        subject = self._subject
        return {
            child
            for parent in spread(subject.seeds, MAX_PARENTS)
            for child in neighbours(subject, parent)
            if _blanks(child) <= _blanks(parent)
        }


def _decisions_in(version: Outline) -> int:
    nodes = list(walk_body(version.function))
    filters = sum(len(node.ifs) for node in nodes if isinstance(node, ast.comprehension))
    kinds = ast.If, ast.IfExp, ast.BoolOp, ast.ExceptHandler, ast.match_case
    return filters + sum(isinstance(node, kinds) for node in nodes)


def _blanks(scenario: Scenario) -> int:
    return sum(not part for part in scenario.parts)
