"""The code changes an argument that its docstring, or its frozen class, promises to leave alone."""

import ast
import re
from collections.abc import Sequence

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.shrinking import smallest
from adversarial_validator.oracles.judgement import Judgement, broken_rule
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.run.outcomes import has_answer
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.namespaces import Definition


def judge_arguments(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    def changing(tried: Sequence[Scenario]) -> list[Scenario]:
        outcomes = runner.observe(subject, tried).items()
        return [each for each, o in outcomes if o.changed_arguments and has_answer(o)]

    promise, frozen = subject.statement.keeps_arguments, _copied_class(subject)
    if not promise and not frozen:
        return Judgement()
    if not (failing := changing(subject.plain(scenarios))):
        return Judgement(rules=(judge_arguments,))
    scenario = smallest(subject, failing, changing)
    finding = Finding(
        Grade.CONFIRMED if promise else Grade.LIKELY,
        Fault.CHANGED_ARGUMENT,
        scenario.call,
        "the arguments as they were",
        f"the arguments become {runner.outcome(subject, scenario).changed_arguments}",
        f'You wrote "{promise}".' if promise else f"`{frozen}` is frozen, and it returns a copy.",
    )
    failure = broken_rule(subject, scenario, finding, Expectation.KEEPS_ARGUMENTS)
    return Judgement((failure,), rules=(judge_arguments,))


def _copied_class(subject: Subject) -> str | None:
    """The immutable class that it takes and returns, if nothing else that it takes can change."""
    returns = subject.code.function.returns
    named = returns and expression_in(ast.unparse(returns).strip("'"))
    meaning = subject.namespace.resolve(named) if named else None
    if not isinstance(meaning, Definition) or not isinstance(node := meaning.node, ast.ClassDef):
        return None
    marks = " ".join(map(ast.unparse, [*node.decorator_list, *node.bases, *node.keywords]))
    options = (o for shape in subject.domain.shapes.values() for o in shapes.options_of(shape))
    changeable = {
        getattr(option, "class_name", None)
        for option in options
        if not isinstance(option, shapes.Scalar | shapes.Choice)
    }
    is_frozen = re.search(r"frozen(?!=False)|NamedTuple", marks)
    return node.name if is_frozen and changeable == {node.name} else None
