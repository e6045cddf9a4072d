"""Faults that need no expected value: a wrong type, a changed argument, state that leaks."""

import ast
from collections.abc import Iterator, Sequence

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.records import Check, Expectation, Fault, Finding, Grade, Origin
from adversarial_validator.run.casefile import Casefile, Exhibit
from adversarial_validator.run.runner import has_answer, in_words
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, last_name, mutable_defaults, walk_body

LEAK_SAMPLE_SIZE = 40
_ACCEPTED_TYPES = {
    **{name: (name,) for name in ("int", "str", "bytes", "bool", "list", "dict", "set", "tuple")},
    **{name.title(): (name,) for name in ("list", "dict", "set", "tuple")},
    "float": ("float", "int"),
    "None": ("NoneType",),
}
_KEEPS_STATE = r"remembers?|accumulates?|previous calls?|across calls|each call|running total|state"


def conduct_exhibits(case: Casefile, code: Outline) -> Iterator[Exhibit]:
    for rule in (_wrong_type, _changed_argument, _leaked_state):
        yield from rule(case, code)


def declared_types(code: Outline) -> tuple[str, ...]:
    """The built-in types that the return annotation allows; none if it allows others too."""
    if code.function.decorator_list:
        return ()
    return tuple(dict.fromkeys(_types_in(code.function.returns) or ()))


def isinstance_argument(types: Sequence[str]) -> str:
    names = ["type(None)" if name == "NoneType" else name for name in types]
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def has_wrong_type(outcome: Outcome, types: Sequence[str]) -> bool:
    is_value = outcome.status is Status.RETURNED and not outcome.is_iterator
    return bool(types) and is_value and not set(types) & set(outcome.type_names)


def _types_in(node: ast.expr | None) -> tuple[str, ...] | None:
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


def _wrong_type(case: Casefile, code: Outline) -> Iterator[Exhibit]:
    types = declared_types(code)
    shown = case.claim_outcomes(case.example_claims, code)
    for claim, outcome in zip(case.example_claims, shown, strict=True):
        is_direct = any(claim.call == example.call for example in case.domain.examples)
        if is_direct and outcome.value == claim.expected and has_wrong_type(outcome, types):
            types += outcome.type_names[:1]
    if types and (case.statement.mentions("None") or _returns_none_on_purpose(code)):
        types += ("NoneType",)

    def wrong(inputs: Sequence[Scenario]) -> list[Scenario]:
        return [i for i, o in case.observe(inputs, code).items() if has_wrong_type(o, types)]

    plain = case.plain_inputs
    if failing := wrong(plain):
        smallest = case.smallest(failing, wrong)
        outcome = case.observe([smallest], code)[smallest]
        is_sure = case.validity(smallest) >= Validity.FAMILIAR or len(failing) > len(plain) / 2
        assert code.function.returns
        annotation = ast.unparse(code.function.returns)
        yield case.exhibit(
            Finding(
                Grade.CONFIRMED if is_sure and not case.domain.guessed else Grade.QUESTION,
                Fault.WRONG_TYPE,
                smallest.call,
                f"a value of type {annotation}",
                outcome.value,
                f"The function is annotated `-> {annotation}`.",
            ),
            _rule_check(smallest, Expectation.HAS_TYPE, isinstance_argument(types)),
        )


def _returns_none_on_purpose(code: Outline) -> bool:
    return any(
        isinstance(node, ast.Return) and node.value and ast.unparse(node.value) == "None"
        for node in walk_body(code.function)
    )


def _changed_argument(case: Casefile, code: Outline) -> Iterator[Exhibit]:
    def changing(inputs: Sequence[Scenario]) -> list[Scenario]:
        outcomes = case.observe(inputs, code).items()
        return [i for i, outcome in outcomes if outcome.changed_arguments and has_answer(outcome)]

    promise = case.statement.keeps_arguments
    if promise and (failing := changing(case.plain_inputs)):
        smallest = case.smallest(failing, changing)
        after = case.observe([smallest], code)[smallest].changed_arguments
        yield case.exhibit(
            Finding(
                Grade.CONFIRMED,
                Fault.CHANGED_ARGUMENT,
                smallest.call,
                "the arguments as they were",
                f"the arguments become {after}",
                f'You wrote "{promise}".',
            ),
            _rule_check(smallest, Expectation.KEEPS_ARGUMENTS),
        )


def _leaked_state(case: Casefile, code: Outline) -> Iterator[Exhibit]:
    is_global = any(isinstance(node, ast.Global) for node in walk_body(code.function))
    if case.variability or is_global or case.statement.mentions(_KEEPS_STATE):
        return
    defaults = mutable_defaults(code.function)
    if not defaults and not any(
        isinstance(n, ast.Assign | ast.AnnAssign) for n in code.dependencies
    ):
        return
    outcomes = case.observe(case.plain_inputs, code)
    sample = [
        i for i, o in outcomes.items() if has_answer(o) and not defaults.keys() & i.values.keys()
    ]
    program = case.runner.version(code.source)
    for candidate in sample[:LEAK_SAMPLE_SIZE:4]:
        first, second = case.runner.run_again(program, [candidate.call] * 2, keep_state=True)
        if has_answer(first) and second.status is not Status.NOT_RUN and not agree(first, second):
            cause = f"the default of `{next(iter(defaults))}`" if defaults else "the module"
            yield case.exhibit(
                Finding(
                    Grade.LIKELY if defaults else Grade.QUESTION,
                    Fault.LEAKED_STATE,
                    candidate.call,
                    f"{in_words(first)} each time",
                    f"{in_words(second)} the second time",
                    f"One call leaves state behind in {cause}, and the next call sees it.",
                ),
                _rule_check(candidate, Expectation.REPEATS),
            )
            return


def _rule_check(candidate: Scenario, expectation: Expectation, expected: str = "") -> Check:
    return Check(candidate.call, expectation, expected, Origin.GENERAL_RULE, "exposes the bug")
