"""Builds and evaluates checks, which serve findings, trials of repairs and tests alike."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace
from typing import TypeAlias

from adversarial_validator.engine.arguments.parts import is_number
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.project.spec.edge_rules import Edge, EdgeRule
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import parse, render, same

Demand: TypeAlias = tuple[str, Outcome | None]
"""A call and the outcome required of it. None requires only that it does not fail."""


def holds(check: Check, outcome: Outcome) -> bool:
    if check.expectation is Expectation.RAISES:
        return outcome.status is Status.RAISED and check.expected in outcome.type_names
    if outcome.status is not Status.RETURNED:
        return False
    if check.expectation is Expectation.PRINTS:
        return outcome.printed.split() == str(parse(check.expected)).split()
    return same(outcome.value, check.expected)


def expected_in_words(check: Check) -> str:
    verb = {Expectation.RAISES: "raises ", Expectation.PRINTS: "prints "}
    return check.doctest_output or verb.get(check.expectation, "") + check.expected


def call_in_words(check: Check) -> str:
    return check.doctest if check.doctest_output else check.call


def demand_of(check: Check, arcs: frozenset[tuple[int, int]] = frozenset()) -> Demand:
    """Return as much of the check as the sandbox can screen for. `arcs` are those of its call."""
    is_value = check.expectation in (Expectation.EQUALS, Expectation.YIELDS)
    if check.expectation is Expectation.RAISES:
        return check.call, Outcome(Status.RAISED, exception=check.expected, arcs=arcs)
    return check.call, Outcome(Status.RETURNED, check.expected, arcs=arcs) if is_value else None


def as_test(check: Check, reason: str, outcome: Outcome) -> Check:
    """Adapt a check for a test file, given what its call was seen to do."""
    is_drawn = outcome.is_iterator and check.expectation is Expectation.EQUALS
    expectation = Expectation.YIELDS if is_drawn else check.expectation
    is_value = expectation in (Expectation.EQUALS, Expectation.YIELDS)
    is_loose = is_value and outcome.value not in (check.expected, render(parse(check.expected)))
    return replace(check, expectation=expectation, reason=reason, is_loose=is_loose)


def check_from(call: str, outcome: Outcome, origin: Origin, basis: str = "") -> Check:
    """Return the check that `call` has this outcome, which must be a value or an exception."""
    if outcome.status is Status.RAISED:
        return Check(call, Expectation.RAISES, outcome.exception, origin, basis=basis)
    expectation = Expectation.YIELDS if outcome.is_iterator else Expectation.EQUALS
    return Check(call, expectation, outcome.value, origin, basis=basis)


def edge_checks(rules: Sequence[EdgeRule], scenarios: Sequence[Scenario]) -> Iterator[Check]:
    """Yield a check for each scenario that exactly one edge rule covers, as two may conflict."""
    for scenario in scenarios:
        applying = [r for r in rules if _is_on_edge(scenario.values.get(r.parameter), r.edge)]
        if len(applying) == 1:
            [rule] = applying
            basis = f'You wrote "{rule.words}".'
            yield Check(scenario.call, rule.expectation, rule.expected, Origin.USER, basis=basis)


def _is_on_edge(value: object, edge: Edge) -> bool:
    if edge is Edge.EMPTY:
        return isinstance(value, Sized) and len(value) == 0
    return is_number(value) and (value == 0 if edge is Edge.ZERO else value < 0)
