"""Merges calls that differ only in their values into one parametrized test."""

import ast
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from adversarial_validator.records import Check, Expectation
from adversarial_validator.reports.python_text import WIDTH, parse, snake_case
from adversarial_validator.sandbox.values import HELPERS
from adversarial_validator.source.outline import CONSTRUCTORS, last_name, names_used

MAX_ROW_CHARS = 5 * WIDTH


class ParameterTable(NamedTuple):
    call: str
    """The call, with a variable in place of each column."""
    columns: dict[str, list[str]]


def form_of(check: Check, function: str) -> Hashable | None:
    """Return a key that the rows of one table share, or None if the check needs its own test."""
    node = parse(check.call)
    is_simple = check.expectation in (Expectation.EQUALS, Expectation.YIELDS, Expectation.RAISES)
    # A table's values are built as the file loads, where a failure would stop every test.
    if not is_simple or check.guarded or function in CONSTRUCTORS or last_name(node) != function:
        return None
    if len(check.call + check.expected) > MAX_ROW_CHARS or names_used(node) & {*HELPERS}:
        return None
    if any(isinstance(part, ast.NamedExpr | ast.Starred) for part in ast.walk(node)):
        return None
    error = check.expected if check.expectation is Expectation.RAISES else ""
    return check.origin, check.expectation, error, *_parts(node, ())


def table_of(
    checks: Sequence[Check], parameters: Sequence[str], free: Callable[[str], str]
) -> ParameterTable:
    trees = [parse(check.call) for check in checks]
    rows = [_parts(tree, parameters) for tree in trees]
    taken, columns = names_used(trees[0]) | {"request", "expected", "actual"}, {}
    for place, (name, part) in enumerate(rows[0].items()):
        values = [ast.unparse(list(row.values())[place]) for row in rows]
        if len(set(values)) > 1:
            name = free(f"{name}_" if name in taken else name)
            columns[name] = values
            _NodeReplacer(part, ast.Name(name)).visit(trees[0])
    return ParameterTable(ast.unparse(trees[0]), columns)


def _parts(node: ast.expr, parameters: Sequence[str]) -> dict[str, ast.expr]:
    """Return the instance and the arguments of a call, each under a name for its column."""
    parts: dict[str, ast.expr] = {}
    callee = node.func if isinstance(node, ast.Call) else node
    if isinstance(callee, ast.Attribute) and isinstance(callee.value, ast.Call):
        name = snake_case(last_name(callee.value)).removeprefix("make_")
        parts[f"own_{name}" if name in parameters else name] = callee.value
    if isinstance(node, ast.Call):
        for place, argument in enumerate(node.args):
            parts[parameters[place] if parameters[place:] else f"value_{place + 1}"] = argument
        parts |= {keyword.arg or "options": keyword.value for keyword in node.keywords}
    return parts


class _NodeReplacer(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self._new if node is self._old else self.generic_visit(node)
