"""Sorts a function's `assert` statements. Those that open it are preconditions."""

import ast
from itertools import takewhile

from adversarial_validator.source.outline import Function, body_of, walk_body


def leading_asserts(function: Function) -> list[ast.expr]:
    """Return the conditions that the function asserts before it does any work."""
    opening = takewhile(lambda s: isinstance(s, ast.Assert) or _is_guard(s), body_of(function))
    return [statement.test for statement in opening if isinstance(statement, ast.Assert)]


def later_asserts(function: Function) -> list[ast.Assert]:
    leading = leading_asserts(function)
    return [n for n in walk_body(function) if isinstance(n, ast.Assert) and n.test not in leading]


def _is_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(body=[ast.Raise()], orelse=[]) | ast.Import() | ast.ImportFrom():
            return True
    return False
