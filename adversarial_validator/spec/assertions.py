"""Reading examples from the statements of one test.

A broken example is a confirmed bug, so reading stops at the first statement that is not
understood: it may have changed what later calls do.
"""

import ast
import builtins
import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from adversarial_validator.source.outline import dotted_name
from adversarial_validator.source.project import Place

_WRAPPERS = {"bool", "dict", "len", "list", "repr", "set", "sorted", "str", "tuple"}
_EQUALITIES = {f"assert{kind}Equal" for kind in ("", "List", "Tuple", "Dict", "Set", "MultiLine")}
# Whether these are raised depends on how the tests are run.
_CIRCUMSTANTIAL = (Warning, RecursionError, MemoryError)
_LONGEST_EXAMPLE = 1_000


class Names(Protocol):
    """What the names in a test file stand for."""

    def imported(self, name: str) -> str:
        """The dotted name behind an import, such as `pytest.raises`, or nothing."""

    def is_builtin(self, name: str) -> bool: ...

    def definition(self, name: str) -> Place | None:
        """A function or class of the project whose results do not depend on earlier calls."""


@dataclass(frozen=True)
class Assertion:
    function: Place
    call: str
    claim: str
    line: int


class _UnreadableError(Exception):
    pass


def is_literal(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="float"), args=[ast.Constant(value="inf" | "-inf")]):
            return True
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return all(map(is_literal, items))
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError, OverflowError):
        return False
    return True


def read_assertions(
    body: Sequence[ast.stmt], values: Mapping[str, ast.expr], names: Names
) -> Iterator[Assertion]:
    """`values` are the literals that names hold at the start, such as a row of parameters."""
    reader = _Reader(dict(values), names)
    for statement in body:
        try:
            assertion = reader.read(statement)
        except (_UnreadableError, ValueError, OverflowError):
            return
        if assertion and len(assertion.claim) <= _LONGEST_EXAMPLE:
            yield assertion


class _Reader(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr | None], names: Names) -> None:
        self._values = values
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._values:
            return node
        if (value := self._values[node.id]) is None:
            raise _UnreadableError
        if not _is_immutable(value):  # The call that is given it may change it.
            self._values[node.id] = None
        return copy.deepcopy(value)

    def read(self, statement: ast.stmt) -> Assertion | None:
        match statement:
            case ast.Expr(value=ast.Constant()) | ast.Pass():
                return None
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                value = self._filled(value)
                if not is_literal(value):
                    self._call(value)
                self._values[name] = value
                return None
            case ast.Assert(test=test):
                found = self._claim(self._filled(test))
            case ast.With(
                items=[ast.withitem(context_expr=ast.Call(args=[error, *_]) as manager)],
                body=[ast.Expr(value=call)],
            ) if self._expects_error(manager):
                found = self._raising(self._filled(call), error)
            case ast.Expr(value=ast.Call() as call):
                found = self._from_method(call)
            case _:
                raise _UnreadableError
        return Assertion(*found, statement.lineno)

    def _filled(self, node: ast.expr) -> ast.expr:
        filled: ast.expr = self.visit(copy.deepcopy(node))
        return filled

    def _expects_error(self, call: ast.Call) -> bool:
        name = dotted_name(call.func)
        is_method = name in ("self.assertRaises", "self.assertRaisesRegex")
        return is_method or self._names.imported(name) == "pytest.raises"

    def _from_method(self, call: ast.Call) -> tuple[Place, str, str]:
        if self._expects_error(call) and not dotted_name(call.func).endswith("Regex"):
            error, function, *arguments = call.args
            return self._raising(self._filled(ast.Call(function, arguments, call.keywords)), error)
        owner, _, method = dotted_name(call.func).partition(".")
        options = {k.arg: self._filled(k.value) for k in call.keywords if k.arg != "msg"}
        match [method, *map(self._filled, call.args)] if owner == "self" else []:
            case [name, ast.expr() as left, ast.expr() as right, *_] if name in _EQUALITIES:
                return self._claim(ast.Compare(left, [ast.Eq()], [right]))
            case ["assertIs", ast.expr() as left, ast.expr() as right, *_]:
                return self._claim(ast.Compare(left, [ast.Is()], [right]))
            case ["assertIsNone", ast.expr() as value, *_]:
                return self._claim(ast.Compare(value, [ast.Is()], [ast.Constant(None)]))
            case ["assertTrue", ast.expr() as value, *_]:
                return self._claim(value)
            case ["assertFalse", ast.expr() as value, *_]:
                return self._claim(ast.UnaryOp(ast.Not(), value))
            case ["assertAlmostEqual", ast.expr() as left, ast.expr() as right]:
                places = _number(options.get("places", ast.Constant(7)))
                delta = _number(options["delta"]) if "delta" in options else 0.5 * 10**-places
                left, right = (right, left) if is_literal(left) else (left, right)
                return self._near(left, _number(right), delta)
        raise _UnreadableError

    def _claim(self, test: ast.expr) -> tuple[Place, str, str]:
        match test:
            case ast.Compare(left=left, ops=[ast.Eq() | ast.Is() as operator], comparators=[right]):
                is_reversed = is_literal(left) or self._is_approx(left)
                actual, expected = (right, left) if is_reversed else (left, right)
                return self._comparison(actual, operator, expected)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                function, call = self._call(operand)
                return function, f"bool({call})", f"bool({call}) is False"
        function, call = self._call(test)
        return function, f"bool({call})", f"bool({call}) is True"

    def _comparison(
        self, actual: ast.expr, operator: ast.cmpop, expected: ast.expr
    ) -> tuple[Place, str, str]:
        text = ast.unparse(expected)
        if isinstance(operator, ast.Is):
            if text not in ("None", "True", "False"):
                raise _UnreadableError
        elif isinstance(expected, ast.Call) and self._is_approx(expected):
            return self._near(actual, *_approx(expected))
        elif not is_literal(expected):
            raise _UnreadableError
        function, call = self._call(actual)
        return function, call, f"{call} {'is' if isinstance(operator, ast.Is) else '=='} {text}"

    def _is_approx(self, node: ast.expr) -> bool:
        name = dotted_name(node.func) if isinstance(node, ast.Call) else ""
        return self._names.imported(name) == "pytest.approx"

    def _near(self, actual: ast.expr, value: float, delta: float) -> tuple[Place, str, str]:
        function, call = self._call(actual)
        gap = f"abs({call} {'+' if value < 0 else '-'} {abs(value)!r})"
        return function, gap, f"{gap} <= {delta!r}"

    def _raising(self, node: ast.expr, error: ast.expr) -> tuple[Place, str, str]:
        function, call = self._call(node)
        name = dotted_name(self._filled(error))
        if self._names.is_builtin(name) and isinstance(kind := getattr(builtins, name), type):
            if not issubclass(kind, Exception) or issubclass(kind, _CIRCUMSTANTIAL):
                raise _UnreadableError
            name = kind.__name__  # IOError is OSError.
        elif (place := self._names.definition(name)) and place[1] in place[0].classes:
            name = place[1]
        else:
            raise _UnreadableError
        return function, call, f"{call} raises {name}"

    def _call(self, node: ast.expr) -> tuple[Place, str]:
        """The function, and the call as its own module would write it."""
        match node:
            case ast.Call(func=ast.Name(id=name), args=[ast.Call() as inner], keywords=[]) if (
                name in _WRAPPERS and self._names.is_builtin(name)
            ):
                function, call = self._call(inner)
                if name in function[0].units or name in function[0].bindings:
                    raise _UnreadableError
                return function, f"{name}({call})"
            case ast.Call(func=ast.Attribute(value=ast.Call() as made, attr=method)):
                module, name = self._definition(made)
                if name in module.classes:
                    call = f"{name}({_arguments(made)}).{method}({_arguments(node)})"
                    return (module, f"{name}.{method}"), call
            case ast.Call():
                function = self._definition(node)
                return function, f"{function[1]}({_arguments(node)})"
        raise _UnreadableError

    def _definition(self, call: ast.Call) -> Place:
        if place := self._names.definition(dotted_name(call.func)):
            return place
        raise _UnreadableError


def _arguments(call: ast.Call) -> str:
    values = [*call.args, *(keyword.value for keyword in call.keywords)]
    plain = (value.value if isinstance(value, ast.Starred) else value for value in values)
    if not all(map(is_literal, plain)):
        raise _UnreadableError
    return ", ".join(map(ast.unparse, [*call.args, *call.keywords]))


def _is_immutable(node: ast.expr) -> bool:
    kinds = (ast.List, ast.Dict, ast.Set, ast.Call)
    return not any(isinstance(part, kinds) for part in ast.walk(node))


def _number(node: ast.expr) -> float:
    value = ast.literal_eval(node) if is_literal(node) else None
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise _UnreadableError
    return value


def _approx(call: ast.Call) -> tuple[float, float]:
    """The value, and the tolerance that pytest would allow."""
    given = dict(zip(("expected", "rel", "abs"), call.args, strict=False))
    given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
    if "expected" not in given or given.keys() - {"expected", "rel", "abs"}:
        raise _UnreadableError
    numbers = {name: _number(node) for name, node in given.items()}
    relative = numbers.get("rel", 0 if "abs" in numbers else 1e-6)
    return numbers["expected"], max(relative * abs(numbers["expected"]), numbers.get("abs", 1e-12))
