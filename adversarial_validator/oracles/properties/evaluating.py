"""Running a property. It becomes an ordinary check, so repairs and tests need nothing new."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.signature import Passing, in_order
from adversarial_validator.inputs.shrinking import smallest
from adversarial_validator.oracles.judgement import EXPOSES, Failure
from adversarial_validator.records import Check, Expectation, Fault, Finding, Grade, Origin
from adversarial_validator.run.outcomes import in_words
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import render
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import names_used

RESULT = "result"


@dataclass(frozen=True)
class Assertion:
    """An expression over the parameters and `result` that should be true after every call."""

    expression: str
    origin: Origin
    basis: str
    """Why we believe it, as a sentence."""


def check_of(subject: Subject, assertion: Assertion, scenario: Scenario) -> Check:
    """Such as `(xs := [2, 1], result := ordered(xs), len(result) == len(xs))[-1]`."""
    signature, tree = subject.domain.signature, ast.parse(assertion.expression, mode="eval")
    texts = {name: render(value) for name, value in scenario.values.items()}
    wanted, others = names_used(tree), names_used(expression_in(scenario.call) or tree)
    lines, variables = [], {}
    for parameter in signature.parameters:
        name, has_steps = parameter.name, parameter.name == signature.receiver and scenario.steps
        if name in wanted or has_steps:
            # A variable must not hide a name that another argument is built with.
            variable = variables[name] = f"{name}_" if name in (*others, RESULT) else name
            default = ast.unparse(parameter.default) if parameter.default else "[]"
            lines.append(f"{variable} := {texts.get(name, default)}")
            lines += [f"{variable}.{render(step)}" for step in scenario.steps if has_steps]
            if name in texts:
                texts[name] = f"[*{variable}]" if parameter.passing is Passing.STARRED else variable
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id != RESULT:
            node.id = variables.get(node.id, node.id)
    test = ast.unparse(tree) if isinstance(tree.body, ast.Compare) else f"bool({ast.unparse(tree)})"
    call = in_order(*lines, f"{RESULT} := {signature.call(texts)}", test)
    return Check(call, Expectation.EQUALS, "True", assertion.origin, basis=assertion.basis)


def truth_of(
    subject: Subject, assertion: Assertion, scenarios: Sequence[Scenario], runner: Runner
) -> dict[Scenario, bool]:
    """Where the function returns, and the expression then has a value."""
    outcomes = runner.judged(subject, scenarios)
    returning = [each for each, outcome in outcomes.items() if outcome.status is Status.RETURNED]
    calls = [check_of(subject, assertion, scenario).call for scenario in returning]
    return {
        scenario: outcome.value == "True"
        for scenario, outcome in zip(returning, runner.run(subject.program, calls), strict=True)
        if outcome.status is Status.RETURNED
    }


def breach_of(
    subject: Subject,
    assertion: Assertion,
    failing: Sequence[Scenario],
    runner: Runner,
    grade: Grade,
) -> Failure:
    def still_failing(smaller: Sequence[Scenario]) -> list[Scenario]:
        truth = truth_of(subject, assertion, smaller, runner)
        return [scenario for scenario, is_true in truth.items() if not is_true]

    scenario = smallest(subject, failing, still_failing)
    finding = Finding(
        grade,
        Fault.WRONG_VALUE,
        scenario.call,
        f"a result for which {assertion.expression}",
        in_words(runner.outcome(subject, scenario)),
        assertion.basis,
        subject.code.function.lineno,
    )
    return Failure(
        finding, replace(check_of(subject, assertion, scenario), reason=EXPOSES), scenario
    )
