"""The calls that could become passing tests."""

import ast
import builtins
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import in_order
from adversarial_validator.engine.compare.effects import calls_to, is_effect
from adversarial_validator.engine.compare.follow_ups import FollowUp, Inspection
from adversarial_validator.engine.oracles.judgement import EXPOSES
from adversarial_validator.engine.run.checks import as_test, check_from, holds
from adversarial_validator.engine.run.outcomes import has_answer, lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import steady_checks
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.reports.python_text import steps_of
from adversarial_validator.sandbox import MAX_FAKE_CALLS, SCRATCH, Outcome, Status, agree
from adversarial_validator.sandbox.values import (
    KNOWN_CONSTRUCTORS,
    KNOWN_MODULES,
    SUMMARY,
    is_opaque,
    names_in,
    parse,
    render,
)
from adversarial_validator.source.outline import body_lines

MAX_EXPECTED_CHARS = 400
MAX_EFFECTS_CHARS = 1_200
FIRST_ITEMS = 3
REPEATS = 12


@dataclass(frozen=True, eq=False)
class CandidateCase:
    """A check that the code meets, and that may be chosen as a test."""

    check: Check
    outcome: Outcome
    """The outcome of the function's own call, whatever the check probes afterwards."""
    scenario: Scenario | None = None
    """None for a trusted value, whose call must stay as it is."""
    probes: tuple[str, ...] = ()
    """The expressions that the check evaluates after the call."""
    effects: Check | None = None
    """A check of what the call writes, or of what it does to its fakes."""
    changed: tuple[str, ...] = ()
    """The probes whose values the call changes."""

    @property
    def checks(self) -> list[Check]:
        return [self.check, self.effects] if self.effects else [self.check]


def trusted_cases(subject: Subject, checks: Sequence[Check], runner: Runner) -> list[CandidateCase]:
    """Return a case for each trusted value that the code meets and a test file can hold."""
    steady = steady_checks(subject, runner)
    return [
        CandidateCase(check, outcome)
        for check, outcome in zip(checks, runner.run_checks(subject, checks), strict=True)
        if holds(check, outcome)
        and (not subject.variability or check in steady)
        and is_writable(subject, check, outcome)
    ]


def recorded_cases(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[CandidateCase]:
    """Yield cases that pin what the code does now on these scenarios."""
    outcomes = runner.observe(subject, scenarios)
    refused = [each for each, outcome in outcomes.items() if outcome.deliberate]
    too_soon = _refused_before_the_call(subject, refused, runner)
    for scenario, outcome in outcomes.items():
        if has_answer(outcome) and not outcome.outside_use and scenario not in too_soon:
            check = check_from(scenario.call, outcome, Origin.CURRENT_BEHAVIOUR)
            if not is_writable(subject, check, outcome):
                check = _shorter(subject, scenario, check, outcome)
            if check.expected or not outcome.exception:
                yield CandidateCase(check, outcome, scenario)


def inner_checks(subject: Subject, runner: Runner) -> Iterator[Check]:
    """Yield checks of the functions that the subject returns, as the project's tests call them."""
    for scenario, outcome in runner.observe(subject, subject.domain.inner_calls).items():
        check = check_from(scenario.call, outcome, Origin.CURRENT_BEHAVIOUR)
        if has_answer(outcome) and not (outcome.outside_use or subject.variability):
            if is_writable(subject, check, outcome):
                yield as_test(check, "calls what it returns", outcome)
            elif not outcome.exception:
                yield replace(check, expectation=Expectation.COMPLETES, expected="")


def _refused_before_the_call(
    subject: Subject, refused: Sequence[Scenario], runner: Runner
) -> set[Scenario]:
    """Return the scenarios that an argument's constructor or an earlier step refused."""
    own, signature = body_lines(subject.code.function), subject.domain.signature
    outcomes = runner.observe(subject, refused)
    late = [each for each in outcomes if each.steps and own & lines_run([outcomes[each]])]
    calls = [
        FollowUp(Inspection.OBJECT, ("None",), (*s.values,), makes_call=False).after(s, signature)
        for s in late
    ]
    setups = dict(zip(late, runner.run(subject.program, calls), strict=True))
    return {
        each
        for each, outcome in outcomes.items()
        if (setups[each].exception if each in setups else not own & lines_run([outcome]))
    }


def _shorter(subject: Subject, scenario: Scenario, check: Check, outcome: Outcome) -> Check:
    """Check only the first items of a long iterator, or else only that the call returns."""
    items = parse(outcome.value) if outcome.is_iterator else None
    is_plain = isinstance(subject.code.function, ast.FunctionDef) and not scenario.steps
    if isinstance(items, list) and is_plain and not subject.code.is_context_manager:
        first = tuple(items[:FIRST_ITEMS])
        call = in_order(f"iterator := {scenario.call}", f"({'next(iterator), ' * len(first)})")
        start = Check(call, Expectation.EQUALS, render(first), check.origin)
        if is_writable(subject, start, outcome):
            return start
    return replace(check, expectation=Expectation.COMPLETES, expected="")


def asserting(subject: Subject, checks: Sequence[Check], runner: Runner) -> Iterator[Check]:
    """Give an assertion to each test that would only make its call, or else leave it out.

    A test of a bug stays as it is, since the bug is that the call does not return.
    """
    for check in checks:
        is_bare = check.expectation is Expectation.COMPLETES and check.reason != EXPOSES
        if not is_bare or subject.domain.signature.is_awaited or subject.code.is_context_manager:
            yield check
            continue
        *earlier, last = steps_of(check.call)
        type_name = f"type({last}).__name__"
        probes = [type_name] if subject.variability else [f"{SUMMARY}({last})", type_name]
        for call in (in_order(*earlier, probe) for probe in probes):
            first, *others = runner.run_again(subject.program, [call] * REPEATS)
            pinned = replace(check, call=call, expectation=Expectation.EQUALS, expected=first.value)
            ran = (each for each in (first, *others) if each.status is not Status.NOT_RUN)
            is_steady = first.value and all(holds(pinned, each) for each in ran)
            if is_steady and is_writable(subject, pinned, first):
                yield replace(pinned, origin=Origin.CURRENT_BEHAVIOUR)
                break


def effect_names(outcomes: Collection[Outcome]) -> set[str]:
    """Return the fakes' methods that are only ever called for their effects, never as queries."""
    calls = [c for o in outcomes if len(o.fake_calls) < MAX_FAKE_CALLS for c in o.fake_calls]
    return {call.name for call in calls} - {call.name for call in calls if not is_effect(call)}


def with_effects(
    subject: Subject, cases: Sequence[CandidateCase], names: Collection[str], runner: Runner
) -> list[CandidateCase]:
    """Add a check of what each call writes, or else of its calls to the fakes' methods `names`."""
    calls = {}
    for case in () if subject.code.is_context_manager else cases:
        if case.scenario and case.outcome.wrote:
            calls[case] = FollowUp(Inspection.WRITES).after(case.scenario, subject.domain.signature)
        elif case.scenario and names:
            calls[case] = calls_to(names, case.check.call)
    outcomes = dict(zip(calls, runner.run(subject.program, [*calls.values()]), strict=True))
    # A row may hold the time of day.
    writing = [case for case in calls if case.outcome.wrote]
    again = runner.run_again(subject.program, [calls[case] for case in writing]) if writing else []
    varying = {c for c, other in zip(writing, again, strict=True) if not agree(outcomes[c], other)}
    found = {}
    for case, outcome in outcomes.items():
        check = Check(calls[case], Expectation.EQUALS, outcome.value, Origin.CURRENT_BEHAVIOUR)
        is_usable = outcome.value and is_writable(subject, check, outcome, MAX_EFFECTS_CHARS)
        found[case] = replace(case, effects=check if is_usable and case not in varying else None)
    return [found.get(case, case) for case in cases]


def is_writable(
    subject: Subject, check: Check, outcome: Outcome, most: int = MAX_EXPECTED_CHARS
) -> bool:
    """Return whether a test file can hold the expected value, at a length that is fit to read."""
    is_long = len(check.expected) > max(most, 2 * len(check.call)) and not check.doctest
    if outcome.outside_use or is_long or SCRATCH in check.expected:
        return False
    known = {
        *subject.code.definitions,
        *subject.domain.imports,
        *KNOWN_CONSTRUCTORS,
        *KNOWN_MODULES,
    }
    if check.expectation is Expectation.RAISES:
        return check.expected in known or hasattr(builtins, check.expected)
    value = parse(check.expected)
    return not is_opaque(value) and names_in(value) <= known | {"range"}
