"""Finds crashes that happen only after the code has caught a collaborator's error."""

from collections import defaultdict
from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.shrinking import smallest
from adversarial_validator.engine.oracles.crashes import counts_as_failure
from adversarial_validator.engine.oracles.judgement import Judgement, broken_rule
from adversarial_validator.engine.run.outcomes import in_words, lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.sandbox import FakeCall, Outcome, Status


def judge_recovery(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if known.failures or not subject.domain.failures.by_name:
        return Judgement()
    outcomes = {
        s: o for s, o in runner.judged(subject, subject.plain(scenarios)).items() if o.fake_calls
    }
    usual = {(o.exception, o.line) for o in outcomes.values() if not _failed_calls(o)}
    expected = _expected_failures(subject, list(outcomes.values()))

    def crashing(tried: Sequence[Scenario]) -> list[Scenario]:
        return [
            scenario
            for scenario, outcome in runner.observe(subject, tried).items()
            if outcome.status is Status.RAISED and (outcome.exception, outcome.line) not in usual
            if (failed := _failed_calls(outcome)) and _is_caught(subject, failed[0], outcome)
            if all((call.name, call.error) in expected for call in failed)
            and counts_as_failure(subject, scenario, outcome, runner)
        ]

    works_otherwise = ("", None) in usual
    if not works_otherwise or not (failing := crashing(list(outcomes))):
        return Judgement()
    scenario = smallest(subject, failing, crashing)
    outcome = runner.outcome(subject, scenario)
    call = _failed_calls(outcome)[0]
    finding = Finding(
        Grade.LIKELY,
        Fault.CRASH,
        scenario.call,
        "a result, or the collaborator's own error",
        in_words(outcome),
        f"The code catches {call.error} from {call.name}, and crashes only after that.",
        outcome.line,
    )
    return Judgement((broken_rule(subject, scenario, finding, Expectation.COMPLETES),))


def _expected_failures(subject: Subject, outcomes: Sequence[Outcome]) -> set[tuple[str, str]]:
    """Return each pair of a method and an error that the code is written to catch.

    Where a handler covers several methods, only those whose docstrings name the error count.
    """
    caught: dict[str, set[FakeCall]] = defaultdict(set)
    for outcome in outcomes:
        failed = _failed_calls(outcome)
        if len({call.name for call in failed}) == 1 and _is_caught(subject, failed[0], outcome):
            caught[failed[0].error].add(failed[0])
    return {
        (call.name, error)
        for error, calls in caught.items()
        for call in calls
        if len({each.name for each in calls}) == 1
        or subject.domain.failures.by_name[error].is_possible_in(call.method)
    }


def _is_caught(subject: Subject, call: FakeCall, outcome: Outcome) -> bool:
    """Return whether a handler for the call's error ran."""
    failure = subject.domain.failures.by_name.get(call.error)
    return bool(failure and failure.handlers & lines_run([outcome]))


def _failed_calls(outcome: Outcome) -> list[FakeCall]:
    return [call for call in outcome.fake_calls if call.error]
