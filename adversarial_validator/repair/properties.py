"""Repairs for a broken property or assert, which say what is wrong but not what is right.

`return 0` meets `result >= 0`. So a repair should change only the results that are disputed.
"""

import ast
import math
from collections.abc import Sequence
from functools import cached_property

from adversarial_validator.arguments.shapes import is_number
from adversarial_validator.edits import Edit
from adversarial_validator.edits.screening import edits_meeting, is_quick_answer
from adversarial_validator.oracles.properties.evaluating import truth_of
from adversarial_validator.oracles.properties.stated import assertions_of
from adversarial_validator.repair.trial import Trial
from adversarial_validator.run.coverage import coverage_of
from adversarial_validator.run.outcomes import Outcomes
from adversarial_validator.sandbox import Status, agree
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, last_line, names_used, walk_body
from adversarial_validator.spec.asserts import later_asserts
from adversarial_validator.spec.properties import RESULT

CHANGES_MORE = 0.2
DOES_LESS = 0.002
MOVES_FURTHER = 0.3


class Undisputed:
    """The code's results that meet its properties and asserts, where only those are broken."""

    def __init__(self, trial: Trial) -> None:
        self._trial, subject = trial, trial.subject
        self._assertions = assertions_of(subject)
        self._asserts = later_asserts(subject.code.function)
        bases = {assertion.basis for assertion in self._assertions}
        self.applies = bool(trial.broken) and all(
            check.basis in bases or self._is_own_assert(outcome.exception, outcome.line)
            for check, outcome in trial.broken
        )

    @cached_property
    def _results(self) -> Outcomes:
        subject, sample, runner = self._trial.subject, self._trial.sample, self._trial.runner
        truths = [truth_of(subject, assertion, sample, runner) for assertion in self._assertions]
        return {
            scenario: outcome
            for scenario, outcome in runner.judged(subject, sample).items()
            if outcome.status is Status.RETURNED and all(truth.get(scenario) for truth in truths)
        }

    def narrowed(self, edits: list[Edit]) -> list[Edit]:
        """Where an edit keeps them all, no evidence speaks for one that does not."""
        if not self.applies:
            return edits
        edits = [edit for edit in edits if not self._is_own_assert("AssertionError", edit.line)]
        kept = [
            (s.call, outcome) for s, outcome in self._results.items() if is_quick_answer(outcome)
        ]
        keeping = (
            edits_meeting(self._trial.subject, edits, kept, self._trial.runner) if kept else []
        )
        return keeping or edits

    def factors(self, versions: Sequence[Outline]) -> list[float]:
        """How far to trust each of these repairs: 0 if it is no repair at all."""
        if not self.applies:
            return [1.0] * len(versions)
        before = self._trial.behaviour(self._trial.subject.code)
        moves = [_distance(before, self._trial.behaviour(code)) for code in versions]
        # A property leaves room for several values, so the one nearest to the code's own leads.
        return [
            self._factor(code, before) * (MOVES_FURTHER if move > min(moves) else 1)
            for code, move in zip(versions, moves, strict=True)
        ]

    def _factor(self, code: Outline, before: Outcomes) -> float:
        subject, after = self._trial.subject, self._trial.behaviour(code)
        if _assert_tests(subject.code) - _assert_tests(code):
            return 0.0
        if self._missed(code, after) > self._missed(subject.code, before):
            return 0.0  # It may only have moved the fault beyond our inputs.
        if any(_gives_the_value(each.expression) for each in self._assertions):
            return 1.0
        changed = sum(not agree(o, after[s]) for s, o in self._results.items() if s in after)
        if 2 * _variety(after) < _variety(before):
            return DOES_LESS if changed or len(self._results) < len(before) / 4 else CHANGES_MORE
        if self._results and not changed:
            return 1.0
        if _names_read(code) < _names_read(subject.code):
            return DOES_LESS
        return math.pow(CHANGES_MORE, min(2 * changed / len(before), 1) if changed else 1)

    def _missed(self, code: Outline, outcomes: Outcomes) -> int:
        version, runner = self._trial.subject.with_code(code), self._trial.runner
        checked = runner.run_checks(version, self._trial.checks)
        return len(coverage_of(version, [*outcomes.values(), *checked], runner).missed)

    def _is_own_assert(self, exception: str, line: int | None) -> bool:
        spans = (range(each.lineno, last_line(each) + 1) for each in self._asserts)
        return exception == "AssertionError" and any(line in span for span in spans)


def _gives_the_value(expression: str) -> bool:
    match expression_in(expression):
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            sides = sorted((left, right), key=lambda side: ast.unparse(side) != RESULT)
            return ast.unparse(sides[0]) == RESULT and RESULT not in names_used(sides[1])
    return False


def _distance(before: Outcomes, after: Outcomes) -> float:
    """By how much the results that are numbers move."""
    pairs = ((parse(o.value), parse(after[s].value)) for s, o in before.items() if s in after)
    return sum(
        abs(old - new)
        for old, new in pairs
        if is_number(old) and is_number(new) and abs(old) < 1e15 and abs(new) < 1e15
    )


def _variety(outcomes: Outcomes) -> int:
    return len({(o.value, o.changed_arguments) for o in outcomes.values() if o.value})


def _names_read(code: Outline) -> int:
    nodes = (node for function in (code.function, *code.helpers) for node in walk_body(function))
    return sum(isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) for node in nodes)


def _assert_tests(code: Outline) -> set[str]:
    nodes = (node for function in (code.function, *code.helpers) for node in walk_body(function))
    return {ast.dump(node.test) for node in nodes if isinstance(node, ast.Assert)}
