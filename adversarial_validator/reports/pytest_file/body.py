"""Writes the statements of one emitted test."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from adversarial_validator.records import Check, Expectation
from adversarial_validator.reports.pytest_file.scope import FileScope
from adversarial_validator.reports.python_text import (
    INDENT,
    WIDTH,
    as_written,
    asserted_in,
    assignment_in,
    indented,
    operand,
    parse,
    steps_of,
    tidy,
)
from adversarial_validator.sandbox.model import MAX_ITEMS
from adversarial_validator.sandbox.values import CALLS_TO, WRITTEN_BY
from adversarial_validator.source.outline import last_name


class AssertionForm(Enum):
    IS = "{actual} is {expected}"
    EQUAL = "{actual} == {expected}"
    CLOSE = "{actual} == {pytest}.approx({expected}, rel=1e-9)"
    SAME = "{same}({actual}, {expected})"
    """For floats at depth or among other values, NaN and arrays."""


@dataclass(frozen=True)
class BodyWriter:
    scope: FileScope
    is_async: bool = False
    is_context_manager: bool = False
    may_give_arrays: bool = False
    """Whether a result may be an array, for which `==` and `is True` do not work."""
    is_loose: bool = False
    assertion: AssertionForm | None = None
    """A fixed form, for when the expected value is a variable and so cannot decide it."""
    depth: int = 1
    gives_iterator: bool = False
    may_not_end: bool = True

    def for_all(self, checks: Sequence[Check]) -> "BodyWriter":
        """Return a writer whose form of assertion suits every row of a table."""
        needed = {
            assertion_for(c.expected, is_loose=c.is_loose, may_give_arrays=self.may_give_arrays)
            for c in checks
        }
        if AssertionForm.CLOSE in needed and not all(_is_flat(c.expected) for c in checks):
            needed.add(AssertionForm.SAME)
        return replace(self, assertion=max(needed, key=list(AssertionForm).index))

    def write(self, call: str, expectation: Expectation, expected: str) -> list[str]:
        # Our helper awaits the call itself, and so does a step that comes before a follow-up.
        if self.is_async and (
            f"{CALLS_TO}([" in call
            or f"{WRITTEN_BY}(" in call
            or "asyncio.run(" in "".join(steps_of(call)[:-1])
        ):
            return replace(self, is_async=False).write(call, expectation, expected)
        *earlier, last = steps_of(self.scope.localised(call))
        lines = list(map(_statement, earlier))
        if earlier and expected == "True" and (test := asserted_in(last)):
            return [*lines, f"assert {test}"]
        if earlier and expectation is Expectation.EQUALS and not self.is_async:
            match parse(last), parse(expected):
                case ast.Tuple(elts=probes), ast.Tuple(elts=values) if len(probes) == len(values):
                    for probe, value in zip(probes, values, strict=True):
                        lines += self.equal(as_written(ast.unparse(probe)), ast.unparse(value))
                    return lines
        return lines + self._statements(as_written(last), expectation, expected)

    def _statements(self, call: str, expectation: Expectation, expected: str) -> list[str]:
        use, free = self.scope.use, self.scope.free
        if self.gives_iterator and expectation in (Expectation.RAISES, Expectation.COMPLETES):
            bare = replace(self, is_async=False, is_context_manager=False, gives_iterator=False)
            return bare._statements(self._first_items(call, "None"), expectation, expected)
        match expectation:
            case Expectation.EQUALS:
                return self.equal(self._run(call), tidy(expected))
            case Expectation.YIELDS:
                return self.equal(self._first_items(call, tidy(expected)), tidy(expected))
            case Expectation.PRINTS:
                capture = f"{use('redirect_stdout')}({use('StringIO')}()) as {free('output')}"
                printed = f"{free('output')}.getvalue().strip()"
                return within(capture, [self._run(call)]) + self.equal(printed, tidy(expected))
            case Expectation.RAISES:
                raises = f"{use('pytest')}.raises({tidy(expected)})"
                return within(raises, [_statement(self._run(call))])
            case Expectation.COMPLETES:
                return [_statement(self._run(call))]
            case Expectation.HAS_TYPE:
                return [f"assert {use('isinstance')}({self._run(call)}, {tidy(expected)})"]
            case Expectation.KEEPS_ARGUMENTS:
                return self._keeps_arguments(call)
            case Expectation.REPEATS:
                first = f"{free('first')} = {use('deepcopy')}({self._run(call)})"
                return [first, *self._same(self._run(call), free("first"))]

    def _run(self, call: str) -> str:
        return call if call.startswith("asyncio.run(") else self._awaited(self._entered(call))

    def _awaited(self, call: str) -> str:
        return f"{self.scope.use('asyncio')}.run({call})" if self.is_async else call

    def _entered(self, call: str) -> str:
        if not self.is_context_manager:
            return call
        return f"{self.scope.use('entered_async' if self.is_async else 'entered')}({call})"

    def _first_items(self, call: str, expected: str) -> str:
        use = self.scope.use
        items = parse(expected)
        count = max(len(items.elts) if isinstance(items, ast.List) else 0, MAX_ITEMS)
        call = self._entered(call)
        if self.is_async:
            return self._awaited(f"{use('first_items')}({call}, {count})")
        # The sandbox draws only so many items, so a shorter list means that the iterator ends.
        if not self.may_not_end and len(getattr(items, "elts", ())) < MAX_ITEMS:
            return f"{use('list')}({call})"
        return f"{use('list')}({use('islice')}({call}, {count}))"

    def _same(self, actual: str, expected: str) -> list[str]:
        return replace(self, assertion=AssertionForm.SAME).equal(actual, expected)

    def equal(self, actual: str, expected: str) -> list[str]:
        if isinstance(parse(actual), ast.Compare | ast.BoolOp) and expected == "True":
            return [f"assert {actual}"]
        match parse(actual), expected:
            case ast.Compare(item, [ast.In()], [whole]), "False":
                return [f"assert {ast.unparse(ast.Compare(item, [ast.NotIn()], [whole]))}"]
        assertion = self.assertion or assertion_for(
            expected, is_loose=self.is_loose, may_give_arrays=self.may_give_arrays
        )
        helpers = {
            n: self.scope.use(n) for n in ("pytest", "same") if f"{{{n}}}" in assertion.value
        }

        def line(left: str) -> str:
            sides = {"actual": operand(left), "expected": operand(expected)}
            return f"assert {assertion.value.format(**sides, **helpers)}"

        if len(INDENT * self.depth + line(actual)) <= WIDTH or len(actual) < WIDTH // 3:
            return [line(actual)]
        result = self.scope.free("actual")
        return [f"{result} = {actual}", line(result)]

    def _keeps_arguments(self, call: str) -> list[str]:
        node = parse(call)
        if not isinstance(node, ast.Call):
            raise ValueError(f"{call} is not a call")
        arguments, before = self.scope.free("arguments"), self.scope.free("before")
        values: list[str] = []

        def held(value: ast.expr) -> ast.expr:
            if isinstance(value, ast.Starred):
                return ast.Starred(held(value.value))
            if isinstance(value, ast.Constant):
                return value
            values.append(ast.unparse(value))
            return parse(f"{arguments}[{len(values) - 1}]")

        node.args = [held(argument) for argument in node.args]
        for keyword in node.keywords:
            keyword.value = held(keyword.value)
        return [
            f"{arguments} = [{', '.join(values)}]",
            f"{before} = {self.scope.use('deepcopy')}({arguments})",
            self._run(ast.unparse(node)),
            *self._same(arguments, before),
        ]


def within(context: str, lines: list[str]) -> list[str]:
    """Put `lines` in a `with` block, merging it with one that already encloses them."""
    if lines[0].startswith("with ") and all(line.startswith(INDENT) for line in lines[1:]):
        return [f"with {context}, {lines[0].removeprefix('with ')}", *lines[1:]]
    return [f"with {context}:", *indented(lines)]


def _statement(step: str) -> str:
    expression = as_written(step)
    is_call = isinstance(parse(expression), ast.Call)
    return assignment_in(step) or (expression if is_call else f"_ = {expression}")


def assertion_for(expected: str, *, is_loose: bool, may_give_arrays: bool) -> AssertionForm:
    """Choose the simplest assertion that compares values as the sandbox does."""
    node = parse(expected)
    if expected == "None":
        return AssertionForm.IS
    calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
    if may_give_arrays or "float" in map(last_name, calls):  # Such as `float("nan")`.
        return AssertionForm.SAME
    if expected in ("True", "False"):
        return AssertionForm.SAME if is_loose else AssertionForm.IS
    if is_loose or any(map(_is_inexact, ast.walk(node))):
        return AssertionForm.CLOSE if _is_flat(expected) else AssertionForm.SAME
    return AssertionForm.EQUAL


def _is_flat(expected: str) -> bool:
    """Return whether it holds only numbers, unnested, as `pytest.approx` with a tolerance needs."""
    match node := parse(expected):
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items):
            return all(map(_is_number, items))
    return _is_number(node)


def _is_number(node: ast.expr) -> bool:
    plain = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(plain, ast.Constant) and type(plain.value) in (int, float, complex)


def _is_inexact(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) == "complex"
    return isinstance(node, ast.Constant) and isinstance(node.value, float | complex)
