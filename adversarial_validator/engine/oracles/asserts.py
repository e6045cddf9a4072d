"""Finds where the code fails one of its own asserts, other than the opening preconditions."""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.inputs.shrinking import smallest
from adversarial_validator.engine.oracles.judgement import Judgement, broken_rule
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.project.spec.preconditions import later_asserts
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.source.outline import last_line


def judge_asserts(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    is_meant = subject.statement.mentions("AssertionError") or any(
        check.expected == "AssertionError" for check in subject.examples
    )
    if is_meant or subject.trusted or known.bugs:
        return Judgement()
    asserts = later_asserts(subject.code.function)
    lines = {line for each in asserts for line in range(each.lineno, last_line(each) + 1)}

    def failing_in(tried: Sequence[Scenario]) -> list[Scenario]:
        outcomes = runner.judged(subject, tried).items()
        return [s for s, o in outcomes if o.exception == "AssertionError" and o.line in lines]

    if not lines or not (failing := failing_in(subject.plain(scenarios))):
        return Judgement()
    scenario = smallest(subject, failing, failing_in)
    outcome = runner.outcome(subject, scenario)
    is_stated = subject.validity(scenario) is Validity.STATED and subject.domain.bounds
    if is_stated and not subject.statement.has_unread_precondition:
        grade, why = Grade.CONFIRMED, "The input is inside the limits that you stated."
    else:
        grade, why = Grade.QUESTION, "It may be meant to refuse such an input."
    basis = f"The code fails its own assert. {why}"
    finding = Finding(
        grade, Fault.CRASH, scenario.call, "a result", in_words(outcome), basis, outcome.line
    )
    failure = broken_rule(subject, scenario, finding, Expectation.COMPLETES)
    return Judgement((failure,), rules=(judge_asserts,), disputed=tuple(failing))
