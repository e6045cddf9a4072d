"""Turns text into a value, without running anything."""

import ast
import operator
import re
import warnings
from collections.abc import Callable
from typing import Any

from .rendering import MAX_TEXT, render
from .symbols import PAUSED_IN, Construct, Lambda, NamedValue, Opaque, Pause

_MAX_BITS = 100_000
_NUMBERS = (int, float, complex)
_SEQUENCES = (str, bytes, list, tuple)
_SIGNS: dict[type, Callable[[Any], object]] = {ast.USub: operator.neg, ast.UAdd: operator.pos}
_OPERATORS: dict[type, Callable[[Any, Any], object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}
# Built-in types whose values are written as calls, and the arguments that are safe to pass.
_NATIVE_CALLS: dict[str, tuple[Callable[..., object], tuple[type, ...]]] = {
    "float": (float, (str, int, float)),
    "complex": (complex, (int, float)),
    "set": (set, (set, list, tuple)),
    "frozenset": (frozenset, (set, list, tuple)),
    "bytearray": (bytearray, (bytes,)),
}


_PAUSE = re.compile(rf"""{PAUSED_IN}\((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"), \d+(?:, '\w+')?\)""")


def pauses_in(call: str) -> set[Pause]:
    """Return the pauses in the project's tests that the text of a call names."""
    found = map(parse, _PAUSE.findall(call)) if PAUSED_IN in call else ()
    return {each for each in found if isinstance(each, Pause)}


def parse(text: str) -> object:
    """Return the value that `text` stands for, or `Opaque(text)` if it is not plain data."""
    if len(text) > 2 * MAX_TEXT:
        return Opaque(text)
    try:
        return _Evaluator().value(_expression(text.strip()))
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return Opaque(text)


def _expression(text: str) -> ast.expr:
    if "\\" not in text:
        return ast.parse(text, mode="eval").body
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # an unknown escape such as "\d"
        return ast.parse(text, mode="eval").body


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    raise ValueError("not a dotted name")


class _Evaluator:
    """Evaluates one expression, with one budget for all repetitions such as `[0] * 1000`."""

    def __init__(self) -> None:
        self._growth_left = MAX_TEXT

    def value(self, node: ast.expr | None) -> object:
        match node:
            case ast.Constant():
                return node.value
            case ast.List():
                return [self.value(item) for item in node.elts]
            case ast.Tuple():
                return tuple(self.value(item) for item in node.elts)
            case ast.Set():
                return {self.value(item) for item in node.elts}
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                return {self.value(key): self.value(item) for key, item in pairs}
            case ast.Name() | ast.Attribute():
                return NamedValue(_dotted(node))
            case ast.Lambda():
                return Lambda(ast.unparse(node))
            case ast.Call():
                return self._call(node)
            case ast.UnaryOp() if type(node.op) in _SIGNS:
                return _SIGNS[type(node.op)](self.value(node.operand))
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return self._fold(node.op, self.value(node.left), self.value(node.right))
        raise ValueError("not data")

    def _call(self, node: ast.Call) -> object:
        name = _dotted(node.func)
        args = tuple(self.value(item) for item in node.args)
        kwargs = tuple(pair for item in node.keywords for pair in self._keywords(item))
        if name in _NATIVE_CALLS and not kwargs:
            build, accepted = _NATIVE_CALLS[name]
            if all(isinstance(item, accepted) for item in args):
                return build(*args)
        match args:
            case str(test), int(number) if name == PAUSED_IN:
                return Pause(test, number)
            case str(test), int(number), str(inner) if name == PAUSED_IN:
                return Pause(test, number, inner)
        return Construct(name, args, kwargs)

    def _keywords(self, node: ast.keyword) -> list[tuple[str, object]]:
        given = {node.arg: self.value(node.value)} if node.arg else self.value(node.value)
        if not isinstance(given, dict) or not all(isinstance(key, str) for key in given):
            raise ValueError("not keywords")
        return list(given.items())

    def _fold(self, op: ast.operator, left: object, right: object) -> object:
        if isinstance(left, int) and isinstance(right, int):
            if _bits_of_result(op, left, right) > _MAX_BITS:
                raise ValueError("too large")
        elif isinstance(op, ast.Mult) and isinstance(left, _SEQUENCES):
            self._repeat(left, right)
        elif isinstance(op, ast.Mult) and isinstance(right, _SEQUENCES):
            self._repeat(right, left)
        elif not isinstance(left, _SEQUENCES + _NUMBERS if isinstance(op, ast.Add) else _NUMBERS):
            raise ValueError("not arithmetic")
        return _OPERATORS[type(op)](left, right)

    def _repeat(self, sequence: object, times: Any) -> None:
        text = render(sequence)
        size = MAX_TEXT if text.startswith("<") else max(len(text) - 2, 1)
        self._growth_left -= size * max(operator.index(times), 0)
        if self._growth_left < 0:
            raise ValueError("too large")


def _bits_of_result(op: ast.operator, left: int, right: int) -> int:
    if isinstance(op, ast.Pow):
        return left.bit_length() * right
    if isinstance(op, ast.LShift):
        return left.bit_length() + right
    return left.bit_length() + right.bit_length()
