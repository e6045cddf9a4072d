"""The plainest comparison that means what the sandbox's does."""

import ast
from enum import Enum

from adversarial_validator.reports.python_text import parse
from adversarial_validator.source.outline import last_name


class Comparison(Enum):
    IS = "{actual} is {expected}"
    EQUAL = "{actual} == {expected}"
    CLOSE = "{actual} == {pytest}.approx({expected}, rel=1e-9)"
    SAME = "{same}({actual}, {expected})"
    """For floats at depth or among other values, NaN and arrays."""


def comparison_for(expected: str, *, is_loose: bool, may_give_arrays: bool) -> Comparison:
    node = parse(expected)
    if expected == "None":
        return Comparison.IS
    if may_give_arrays or any(
        isinstance(p, ast.Call) and last_name(p) == "float" for p in ast.walk(node)
    ):
        return Comparison.SAME
    if expected in ("True", "False"):
        return Comparison.SAME if is_loose else Comparison.IS
    if is_loose or any(map(_is_inexact, ast.walk(node))):
        return Comparison.CLOSE if is_flat(expected) else Comparison.SAME
    return Comparison.EQUAL


def is_flat(expected: str) -> bool:
    """`pytest.approx` can take it. With a tolerance, it raises on a text or a `None`."""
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
