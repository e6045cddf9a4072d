"""Finds where the code contradicts what the user wrote: an example, an answer or an edge rule."""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.oracles.judgement import EXPOSES, Failure, Judgement
from adversarial_validator.engine.run.checks import (
    as_test,
    call_in_words,
    edge_checks,
    expected_in_words,
    holds,
)
from adversarial_validator.engine.run.outcomes import fault_in, in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import CHANCE, SURROUNDINGS, steady_checks
from adversarial_validator.records import Check, Expectation, Finding, Grade
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.outline import Outline, first_line, last_line


def judge_examples(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if subject.variability in (CHANCE, SURROUNDINGS):
        checks = steady_checks(subject, runner)
    else:
        checks = _without_other_refusals(subject, scenarios, runner)
    broken = broken_checks(subject, checks, runner)
    failures = (contradiction(subject, *each, Grade.CONFIRMED) for each in broken[:1])
    return Judgement(tuple(failures), tuple(checks))


def _without_other_refusals(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> list[Check]:
    """Return the stated checks, less the edge rules that another refusal pre-empts.

    The docstring may say "Raises X if n is negative", while the code first raises Y for a reason
    that applies to other inputs too. That is no contradiction.
    """
    checks = subject.stated_checks(scenarios)
    ruled = {
        c.call: c for c in checks[len(subject.examples) :] if c.expectation is Expectation.RAISES
    }
    refusals = {
        scenario.call: (outcome.exception, outcome.line)
        for scenario, outcome in runner.observe(subject, scenarios if ruled else ()).items()
        if outcome.deliberate
        or (outcome.exception and subject.statement.mentions(outcome.exception))
    }
    on_edge = {check.call for check in edge_checks(subject.statement.edge_rules, scenarios)}
    elsewhere = {refusal for call, refusal in refusals.items() if call not in on_edge}
    return [
        check
        for check in checks
        if check.call not in ruled
        or refusals.get(check.call) not in elsewhere
        or refusals[check.call][0] == check.expected
    ]


def broken_checks(
    subject: Subject, checks: Sequence[Check], runner: Runner
) -> list[tuple[Check, Outcome]]:
    """Return the checks that the code fails, with their outcomes, shortest call first."""
    broken: list[tuple[Check, Outcome]] = []
    has_hung = False
    for check, outcome in zip(checks, runner.run_checks(subject, checks), strict=True):
        if outcome.status is Status.HUNG:
            if has_hung:
                continue  # Proving a hang is slow, and one is enough.
            [outcome] = runner.run_patiently(subject.program, [check.call], measure=True)
            has_hung = outcome.status is Status.HUNG
        if outcome.status not in (Status.NOT_RUN, Status.FORBIDDEN) and not holds(check, outcome):
            broken.append((check, outcome))
    return sorted(broken, key=lambda pair: len(pair[0].call))


def contradiction(
    subject: Subject, check: Check, outcome: Outcome, grade: Grade, scenario: Scenario | None = None
) -> Failure:
    """Return the failure for a check that the outcome does not meet."""
    actual = in_words(outcome)
    if check.expectation is Expectation.PRINTS and outcome.status is Status.RETURNED:
        actual = f"prints {outcome.printed.strip()!r}"
    if check.doctest_output and outcome.status is Status.RETURNED:
        actual = str(parse(outcome.value)) or "no output"
    call, expected = call_in_words(check), expected_in_words(check)
    line = outcome.line or returning_line(subject.code, outcome)
    finding = Finding(grade, fault_in(outcome), call, expected, actual, check.basis, line)
    return Failure(finding, as_test(check, EXPOSES, outcome), scenario)


def returning_line(code: Outline, outcome: Outcome) -> int:
    """Return the line at which the call left the function, or else the line of its `def`."""
    exits = (-first_line(code.function), -code.function.lineno)
    lines = [line for line, to_line in outcome.arcs if to_line in exits]
    inside = [line for line in lines if line <= last_line(code.function)]
    return min(inside, default=code.function.lineno)
