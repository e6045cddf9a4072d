"""Evaluates a property. It becomes an ordinary check, so repairs and tests need nothing new."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from adversarial_validator.engine.arguments.binding import truth_call
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.shrinking import smallest
from adversarial_validator.engine.oracles.judgement import EXPOSES, Failure
from adversarial_validator.engine.run.outcomes import Outcomes, in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check, Expectation, Fault, Finding, Grade, Origin
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import is_generator


@dataclass(frozen=True)
class Assertion:
    """An expression over the parameters and `result` that should be true after every call."""

    expression: str
    origin: Origin
    basis: str
    """Why we believe it, as a sentence."""
    behaviour: str = ""
    """A few words for the name of its test."""


def _check_of(
    subject: Subject, assertion: Assertion, scenario: Scenario, outcome: Outcome
) -> Check:
    result = partial(result_of, subject, is_iterator=outcome.is_iterator)
    call = truth_call(subject.domain.signature, scenario, assertion.expression, result)
    return Check(call, Expectation.EQUALS, "True", assertion.origin, basis=assertion.basis)


def result_of(subject: Subject, call: str, *, is_iterator: bool) -> str:
    """Return an expression for the call's result, which is awaited or entered if need be.

    An iterator becomes a list, so that a property can read it twice. `is_iterator` says that the
    call returns one even though the function does not yield.
    """
    function = subject.code.function
    yields, is_async = is_generator(function), isinstance(function, ast.AsyncFunctionDef)
    if subject.code.is_context_manager:
        return f"asyncio.run({call}.__aenter__())" if is_async else f"{call}.__enter__()"
    if is_async:
        if yields:
            return f"asyncio.run(anext([item async for item in it] for it in [{call}]))"
        call = f"asyncio.run({call})"
    return f"list({call})" if yields or is_iterator else call


def checks_of(
    subject: Subject, assertion: Assertion, scenarios: Sequence[Scenario], runner: Runner
) -> dict[Scenario, Check]:
    """Return a check of the assertion for each scenario on which the function returns."""
    return {
        scenario: _check_of(subject, assertion, scenario, outcome)
        for scenario, outcome in runner.judged(subject, scenarios).items()
        if outcome.status is Status.RETURNED
    }


def evaluations_of(
    subject: Subject, assertion: Assertion, scenarios: Sequence[Scenario], runner: Runner
) -> Outcomes:
    """Return the assertion's outcome for each scenario on which the function returns."""
    checks = checks_of(subject, assertion, scenarios, runner)
    outcomes = runner.run(subject.program, [check.call for check in checks.values()])
    return dict(zip(checks, outcomes, strict=True))


def truth_of(
    subject: Subject, assertion: Assertion, scenarios: Sequence[Scenario], runner: Runner
) -> dict[Scenario, bool]:
    """Return whether the assertion holds, for each scenario on which it has a value."""
    return {
        scenario: outcome.value == "True"
        for scenario, outcome in evaluations_of(subject, assertion, scenarios, runner).items()
        if outcome.status is Status.RETURNED
    }


def counterexample(
    subject: Subject,
    assertion: Assertion,
    failing: Sequence[Scenario],
    runner: Runner,
    grade: Grade,
) -> Failure:
    """Return the failure for the smallest input on which the assertion is false."""

    def still_failing(smaller: Sequence[Scenario]) -> list[Scenario]:
        truth = truth_of(subject, assertion, smaller, runner)
        return [scenario for scenario, is_true in truth.items() if not is_true]

    scenario = smallest(subject, failing, still_failing)
    outcome = runner.outcome(subject, scenario)
    actual = in_words(outcome)
    if subject.variability:
        actual = "at times a result for which it is false"
    elif outcome.changed_arguments:
        actual += f", and the arguments become {outcome.changed_arguments}"
    finding = Finding(
        grade,
        Fault.WRONG_VALUE,
        scenario.call,
        f"a result for which {assertion.expression}",
        actual,
        assertion.basis,
        subject.code.function.lineno,
    )
    check = _check_of(subject, assertion, scenario, outcome)
    return Failure(finding, replace(check, reason=EXPOSES), scenario)
