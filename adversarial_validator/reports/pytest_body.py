"""The statements of one emitted test."""

import ast
from dataclasses import dataclass, replace

from adversarial_validator.records import Expectation
from adversarial_validator.reports.pytest_scope import Scope
from adversarial_validator.reports.python_text import (
    INDENT,
    WIDTH,
    asserted_in,
    operand,
    parse,
    steps_of,
    tidy,
    wrapped,
)
from adversarial_validator.sandbox.values import CALLS_TO

ITEMS_DRAWN = 20
"""As many as the sandbox draws, so a shorter expected list means that the iterator ends there."""

_EXACT_NODES = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.unaryop, ast.Load)


@dataclass(frozen=True)
class BodyWriter:
    scope: Scope
    is_async: bool
    integers_are_exact: bool
    """False where the code may answer 4.000000000000001 to an expected 4."""
    may_give_numbers: bool
    """The code may answer 1 to an expected True."""
    is_guarded: bool
    may_give_arrays: bool = False
    """An array's `==` gives an array, and NumPy has a `True` of its own."""
    is_context_manager: bool = False

    def write(self, call: str, expectation: Expectation, expected: str) -> list[str]:
        if self.is_async and f"{CALLS_TO}([" in call:  # That helper awaits the call itself.
            return replace(self, is_async=False).write(call, expectation, expected)
        *earlier, last = steps_of(self.scope.localised(call))
        lines = [line for step in earlier for line in self._step(step)]
        if earlier and expected == "True" and (test := asserted_in(last)):
            lines += self._line("assert ", test)
        else:
            lines += self._statements(last, expectation, expected)
        if self.is_guarded:
            return [f"{INDENT}with {self.scope.use('limits')}():", *lines]
        return lines

    @property
    def _depth(self) -> int:
        return 1 + self.is_guarded

    def _step(self, step: str) -> list[str]:
        node = parse(step)
        if isinstance(node, ast.NamedExpr):
            return self._line(f"{node.target.id} = ", tidy(ast.unparse(node.value)))
        return self._line("", step)

    def _statements(self, call: str, expectation: Expectation, expected: str) -> list[str]:
        use, free = self.scope.use, self.scope.free
        match expectation:
            case Expectation.EQUALS:
                return self._equal(self._run(call), tidy(expected))
            case Expectation.YIELDS:
                return self._equal(self._first_items(call, tidy(expected)), tidy(expected))
            case Expectation.PRINTS:
                capture = f"{use('redirect_stdout')}({use('StringIO')}()) as {free('output')}"
                printed = f"{free('output')}.getvalue().strip()"
                return self._within(capture, call) + self._equal(printed, tidy(expected))
            case Expectation.RAISES:
                return self._within(f"{use('pytest')}.raises({tidy(expected)})", call)
            case Expectation.COMPLETES:
                return self._line("", self._run(call), "  # must return")
            case Expectation.HAS_TYPE:
                test = f"{use('isinstance')}({self._run(call)}, {tidy(expected)})"
                return self._line("assert ", test)
            case Expectation.KEEPS_ARGUMENTS:
                return self._keeps_arguments(call)
            case Expectation.REPEATS:
                first = self._line(f"{free('first')} = ", f"{use('deepcopy')}({self._run(call)})")
                return first + self._equal(self._run(call), free("first"))

    def _line(self, before: str, expression: str, after: str = "") -> list[str]:
        return wrapped(before, expression, after, self._depth)

    def _run(self, call: str) -> str:
        return call if call.startswith("asyncio.run(") else self._awaited(self._entered(call))

    def _awaited(self, call: str) -> str:
        return f"{self.scope.use('asyncio')}.run({call})" if self.is_async else call

    def _entered(self, call: str) -> str:
        if not self.is_context_manager:
            return call
        return f"{self.scope.use('entered_async' if self.is_async else 'entered')}({call})"

    def _within(self, context: str, call: str) -> list[str]:
        header = f"{INDENT * self._depth}with {context}:"
        return [header, *wrapped("", self._run(call), depth=self._depth + 1)]

    def _first_items(self, call: str, expected: str) -> str:
        use = self.scope.use
        items = parse(expected)
        count = max(len(items.elts) if isinstance(items, ast.List) else 0, ITEMS_DRAWN)
        call = self._entered(call)
        if self.is_async:
            return self._awaited(f"{use('first_items')}({call}, {count})")
        return f"{use('list')}({use('islice')}({call}, {count}))"

    def _equal(self, actual: str, expected: str) -> list[str]:
        if expected == "True" and isinstance(parse(actual), ast.Compare | ast.BoolOp):
            return self._line("assert ", actual)
        if self.may_give_arrays:
            form = self.scope.use("same") + "({}, {})"
        elif expected in ("True", "False"):
            form = self.scope.use("same") + "({}, {})" if self.may_give_numbers else "{} is {}"
        elif expected == "None":
            form = "{} is {}"
        elif self._is_exact(expected):
            form = "{} == {}"
        else:
            form = self.scope.use("same") + "({}, {})"
        margin = INDENT * self._depth
        line = f"{margin}assert {form.format(operand(actual), operand(expected))}"
        if len(line) <= WIDTH:
            return [line]
        lines = self._line(f"{self.scope.free('actual')} = ", actual)
        if not expected.isidentifier():
            lines += self._line(f"{self.scope.free('expected')} = ", expected)
            expected = self.scope.free("expected")
        return [*lines, f"{margin}assert {form.format(self.scope.free('actual'), expected)}"]

    def _is_exact(self, expected: str) -> bool:
        """Plain `==` reads best, and is right for a literal that no float can match."""
        kinds = (str, bytes, bool, type(None), *([int] if self.integers_are_exact else []))
        return all(
            type(node.value) in kinds
            if isinstance(node, ast.Constant)
            else isinstance(node, _EXACT_NODES)
            for node in ast.walk(parse(expected))
        )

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
            *self._line(f"{arguments} = ", tidy(f"[{', '.join(values)}]")),
            *self._line(f"{before} = ", f"{self.scope.use('deepcopy')}({arguments})"),
            *self._line("", self._run(tidy(ast.unparse(node)))),
            *self._equal(arguments, before),
        ]
