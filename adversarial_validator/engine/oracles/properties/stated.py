"""Finds where the code breaks a property that the user stated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.oracles.judgement import EXPOSES, Failure, Judgement
from adversarial_validator.engine.oracles.properties.evaluating import (
    Assertion,
    checks_of,
    counterexample,
    evaluations_of,
    truth_of,
)
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check, Fault, Finding, Grade, Origin
from adversarial_validator.sandbox import Status


def judge_properties(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    found = Judgement(rules=(judge_violations,) if subject.statement.properties else ())
    for assertion in assertions_of(subject):
        truth = truth_of(subject, assertion, _valid(subject, scenarios), runner)
        held = [each for each in truth if truth[each]]
        failing = [each for each in truth if not truth[each]]
        if failing and _grade(subject) is Grade.CONFIRMED:
            failure = counterexample(subject, assertion, failing, runner, Grade.CONFIRMED)
            checks = checks_of(subject, assertion, [*failing, *held], runner).values()
            found += Judgement((failure,), (failure.check, *checks), disputed=tuple(failing))
        elif not truth and not truth_of(subject, assertion, scenarios, runner):
            doubt = f"The property `{assertion.expression}` never had a value. Correct it."
            found += Judgement(doubt=doubt)
        else:
            checks = checks_of(subject, assertion, held, runner).values()
            found += Judgement(checks=tuple(checks), vouched_for=tuple(held))
    return found


def judge_violations(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    """Judge a repair, which must meet each property on every valid input."""
    for assertion in assertions_of(subject):
        truth = truth_of(subject, assertion, _valid(subject, scenarios), runner)
        if failing := [each for each in truth if not truth[each]]:
            failure = counterexample(subject, assertion, failing, runner, _grade(subject))
            return Judgement((failure,))
    return Judgement()


def question_properties(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    """Ask about a property that is false on a doubtful input, or that raises on a valid one."""
    questions, valid = [], _valid(subject, scenarios)
    for assertion in () if known.bugs else assertions_of(subject):
        outcomes = evaluations_of(subject, assertion, _unanswered(subject, scenarios), runner)
        failing = [each for each, outcome in outcomes.items() if outcome.value == "False"]
        raising = [s for s in valid if s in outcomes and outcomes[s].exception]
        if raising:
            scenario, error = raising[0], replace(outcomes[raising[0]], status=Status.RAISED)
            finding = Finding(
                Grade.QUESTION,
                Fault.WRONG_VALUE,
                scenario.call,
                f"a result for which {assertion.expression}",
                in_words(runner.outcome(subject, scenario)),
                f"The property {in_words(error)}. Either it or the result is wrong.",
                subject.code.function.lineno,
            )
            [check] = checks_of(subject, assertion, [scenario], runner).values()
            questions.append(Failure(finding, replace(check, reason=EXPOSES), scenario))
        elif failing:
            basis = f"{assertion.basis} Nothing you wrote says whether this input is allowed."
            doubted = replace(assertion, basis=basis)
            questions.append(counterexample(subject, doubted, failing, runner, Grade.QUESTION))
    return Judgement(tuple(map(_with_example_if_bug, questions)))


def _with_example_if_bug(question: Failure) -> Failure:
    example = f"({question.check.call}) == True"
    return question._replace(finding=replace(question.finding, example_if_bug=example))


def property_tests(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Check]:
    """Yield tests of each property, on a small call and a large one where it holds."""
    for assertion in assertions_of(subject):
        truth = truth_of(subject, assertion, _valid(subject, scenarios) or scenarios, runner)
        held = [each for each in truth if truth[each]]
        chosen = [held[0], held[len(held) * 3 // 4]] if held else []
        for check in checks_of(subject, assertion, chosen, runner).values():
            yield replace(check, reason="stated property")


def assertions_of(subject: Subject) -> list[Assertion]:
    return [
        Assertion(
            stated.expression,
            Origin.USER,
            f"Your property{f' in {stated.place}' if stated.place else ''} says so.",
        )
        for stated in subject.statement.properties
    ]


def _grade(subject: Subject) -> Grade:
    return Grade.QUESTION if subject.statement.has_unread_precondition else Grade.CONFIRMED


def _valid(subject: Subject, scenarios: Sequence[Scenario]) -> list[Scenario]:
    return subject.plain(_unanswered(subject, scenarios))


def _unanswered(subject: Subject, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Leave out the calls that the user has answered, since an answer overrides a property."""
    answered = {e.call for e in subject.given if e.expectation and ".py:" not in e.place}
    return [scenario for scenario in scenarios if scenario.call not in answered]
