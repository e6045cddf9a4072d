"""Finds where the code returns a value that its own annotation rules out."""

import ast
import builtins
from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.inputs.shrinking import smallest
from adversarial_validator.engine.oracles.judgement import Judgement, broken_rule
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, last_name, walk_body

_ACCEPTED_TYPES = {
    **{name: (name,) for name in ("int", "str", "bytes", "bool", "list", "dict", "set", "tuple")},
    **{name.title(): (name,) for name in ("list", "dict", "set", "tuple")},
    "float": ("float", "int"),
    "None": ("NoneType",),
}
_SINGLETONS = {"NoneType": "type(None)", "NotImplementedType": "type(NotImplemented)"}


def judge_return_type(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    annotated = subject.code.function.returns
    stated = annotated or subject.statement.sections.returns
    types, plain = _allowed_types(subject, stated, runner), subject.plain(scenarios)

    def wrong(tried: Sequence[Scenario]) -> list[Scenario]:
        return [
            scenario
            for scenario, outcome in runner.observe(subject, tried).items()
            if _has_wrong_type(outcome, types)
            # In prose, `int` also stands for NumPy's, and `dict` for any mapping.
            and (annotated or outcome.type_names[0] in (*_ACCEPTED_TYPES, "NoneType"))
        ]

    if not types or not (failing := wrong(plain)):
        return Judgement()
    scenario = smallest(subject, failing, wrong)
    is_sure = subject.validity(scenario) >= Validity.FAMILIAR or len(failing) > len(plain) / 2
    assert stated
    annotation, grade = ast.unparse(stated), Grade.CONFIRMED if annotated else Grade.LIKELY
    finding = Finding(
        grade if is_sure and not subject.domain.guessed else Grade.QUESTION,
        Fault.WRONG_TYPE,
        scenario.call,
        f"a value of type {annotation}",
        runner.outcome(subject, scenario).value,
        f"The function is annotated `-> {annotation}`."
        if annotated
        else f"The docstring says that it returns `{annotation}`.",
    )
    expected = _isinstance_argument(types)
    failure = broken_rule(subject, scenario, finding, Expectation.HAS_TYPE, expected)
    return Judgement((failure,), rules=(judge_return_type,), disputed=tuple(failing))


def _isinstance_argument(types: Sequence[str]) -> str:
    """Return the source of the second argument of `isinstance`, such as `(int, type(None))`."""
    built_in = (name for name in types if name in _SINGLETONS or hasattr(builtins, name))
    names = [_SINGLETONS.get(name, name) for name in built_in]
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def _has_wrong_type(outcome: Outcome, types: Sequence[str]) -> bool:
    is_value = outcome.status is Status.RETURNED and not outcome.is_iterator
    return bool(types) and is_value and not set(types) & set(outcome.type_names)


def _types_in(node: ast.expr | None) -> tuple[str, ...] | None:
    """Return the built-in types that an annotation allows, or None if it allows others too."""
    options: list[ast.expr | None]
    match node:
        case None:
            return None
        case ast.Constant(value=str(text)):
            options = [expression_in(text)]
        case ast.BinOp(left=left, right=right):
            options = [left, right]
        case ast.Subscript(slice=inner) if last_name(node) == "Optional":
            options = [inner, ast.Constant(None)]
        case ast.Subscript(slice=ast.Tuple(elts=elts)) if last_name(node) == "Union":
            options = [*elts]
        case _:
            return _ACCEPTED_TYPES.get(last_name(node) or ast.unparse(node))
    allowed = [_types_in(option) for option in options]
    return tuple(name for names in allowed for name in names or ()) if all(allowed) else None


def _allowed_types(subject: Subject, stated: ast.expr | None, runner: Runner) -> tuple[str, ...]:
    """Return the declared types, and any others that the examples, tests or docstring allow."""
    types = tuple(dict.fromkeys(_types_in(stated) or ()))
    if not types or subject.code.function.decorator_list:
        return ()
    shown = runner.run_checks(subject, subject.examples)
    for check, outcome in zip(subject.examples, shown, strict=True):
        is_direct = any(check.call == example.call for example in subject.domain.examples)
        if is_direct and outcome.value == check.expected and _has_wrong_type(outcome, types):
            types += outcome.type_names[:1]
    # What the project's own tests get and accept is no fault, however loose the annotation is.
    calls = (each.call for each in subject.statement.examples if each.is_recorded)
    recorded = [each.call for each in filter(None, map(subject.domain.signature.input_in, calls))]
    seen = (each for each in runner.run(subject.program, recorded) if _has_wrong_type(each, types))
    types += tuple(sorted({outcome.type_names[0] for outcome in seen} - {"NoneType"}))
    if subject.code.function.name.endswith("__"):  # An operator may decline an operand.
        types += ("NotImplementedType",)
    if subject.statement.mentions("None") or _returns_none_on_purpose(subject.code):
        types += ("NoneType",)
    return types


def _returns_none_on_purpose(code: Outline) -> bool:
    return any(
        isinstance(node, ast.Return) and node.value and ast.unparse(node.value) == "None"
        for node in walk_body(code.function)
    )
