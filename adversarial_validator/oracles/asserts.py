"""The code fails one of its own asserts on its result or its state, which is no refusal."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.inputs.shrinking import smallest
from adversarial_validator.oracles.judgement import Judgement, broken_rule
from adversarial_validator.oracles.properties.evaluating import check_of
from adversarial_validator.oracles.properties.stated import MAX_CHECKS, RETURNS
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.run.outcomes import in_words
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.outline import last_line
from adversarial_validator.spec.asserts import Claim, claims_in, leading_asserts


def judge_asserts(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    is_meant = subject.statement.mentions("AssertionError") or any(
        check.expected == "AssertionError" for check in subject.examples
    )
    if is_meant or subject.trusted or not (claims := claims_in(subject.code)):
        return Judgement()
    found = Judgement(rules=(judge_asserts,))
    for claim in claims:
        if not known.bugs and not found.bugs:
            found += _judge(subject, claim, subject.plain(scenarios), runner)
    return found


def _judge(
    subject: Subject, claim: Claim, scenarios: Sequence[Scenario], runner: Runner
) -> Judgement:
    lines = range(claim.statement.lineno, last_line(claim.statement) + 1)

    def failing_in(tried: Sequence[Scenario]) -> list[Scenario]:
        outcomes = runner.judged(subject, tried).items()
        return [s for s, o in outcomes if o.exception == "AssertionError" and o.line in lines]

    if not (failing := failing_in(scenarios)):
        return Judgement()
    scenario = smallest(subject, failing, failing_in)
    grade, why = _grade(subject, claim, scenario)
    what = "result" if claim.is_about_result else "state"
    finding = Finding(
        grade,
        Fault.CRASH,
        scenario.call,
        f"a {what} for which {ast.unparse(claim.statement.test)}",
        in_words(runner.outcome(subject, scenario)),
        f"The code asserts this of its own {what}. {why}",
        claim.statement.lineno,
    )
    failure = broken_rule(subject, scenario, finding, Expectation.COMPLETES)
    # A repair has to return, since the failed assert would pass for a refusal.
    returns = replace(RETURNS, basis=finding.basis)
    mended = [scenario, *failing[:: len(failing) // MAX_CHECKS + 1]] if finding.is_bug else []
    return Judgement((failure,), tuple(check_of(subject, returns, each) for each in mended))


def _grade(subject: Subject, claim: Claim, scenario: Scenario) -> tuple[Grade, str]:
    """An author who states limits apart does not use a later assert to turn input away."""
    statement = subject.statement
    has_limits = bool(
        subject.domain.bounds or statement.preconditions or leading_asserts(subject.code.function)
    )
    is_familiar = subject.validity(scenario) >= Validity.FAMILIAR
    # Text can be malformed in ways that only reading it shows.
    has_text = any(isinstance(part, str) for part in shapes.contents([*scenario.values.values()]))
    if has_limits and not statement.has_unread_limit:
        why = "The input is inside the limits that you stated."
        if claim.is_about_result and (is_familiar or not has_text):
            return Grade.CONFIRMED, why
        if claim.is_about_result or is_familiar or not has_text:
            return Grade.LIKELY, why
    if claim.is_about_result and (is_familiar or claim.reads_argument):
        return Grade.LIKELY, "The input is ordinary."
    return Grade.QUESTION, "It may be meant to refuse such an input."
