"""Chooses the simplest assertion that compares values as the sandbox does."""

import ast
from enum import Enum

from adversarial_validator.reports.python_text import parse
from adversarial_validator.source.outline import last_name


class AssertionForm(Enum):
    IS = "{actual} is {expected}"
    EQUAL = "{actual} == {expected}"
    CLOSE = "{actual} == {pytest}.approx({expected}, rel=1e-9)"
    SAME = "{same}({actual}, {expected})"
    """For floats at depth or among other values, NaN and arrays."""


def assertion_for(expected: str, *, is_loose: bool, may_give_arrays: bool) -> AssertionForm:
    node = parse(expected)
    if expected == "None":
        return AssertionForm.IS
    calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
    if may_give_arrays or "float" in map(last_name, calls):  # Such as `float("nan")`.
        return AssertionForm.SAME
    if expected in ("True", "False"):
        return AssertionForm.SAME if is_loose else AssertionForm.IS
    if is_loose or any(map(_is_inexact, ast.walk(node))):
        return AssertionForm.CLOSE if is_flat(expected) else AssertionForm.SAME
    return AssertionForm.EQUAL


def is_flat(expected: str) -> bool:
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
