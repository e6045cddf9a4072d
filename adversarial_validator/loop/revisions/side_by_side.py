"""Makes a copy of a function that takes a branch wherever the other version would differ from it.

Where one version has `if a < b:` and the other `if a <= c:`, the copy first tests
`a < b and not a <= c`, and the reverse. The search for missed branches then climbs to such inputs.
The copy only proposes inputs, so it does no harm that it evaluates an expression twice.
"""

import ast
import copy
import textwrap
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from adversarial_validator.loop.revisions.novel_code import novel_nodes, orderings_in
from adversarial_validator.source.outline import Function, Outline, walk_body

MAX_PROBES = 12
_OWN_SCOPE = ast.Lambda | ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


def side_by_side(code: Outline, other: Outline) -> Outline | None:
    """Return the copy of `code`, or None if there is no condition to add to it."""
    tests: dict[int, list[str]] = {}
    for ours, theirs in _counterparts(code.function, other.function):
        tests.setdefault(id(ours), []).extend(_disagreements(ours, theirs))
    novel = set(novel_nodes(code, other))
    for statement, head in _heads(code.function):
        for node in orderings_in(_outside_inner_scopes(head)):
            if node in novel and _is_repeatable(node):
                boundary = ast.Compare(node.left, [ast.Eq()], node.comparators)
                tests.setdefault(id(statement), []).append(ast.unparse(boundary))
    if not any(tests.values()):
        return None
    copies: dict[int, object] = {}
    function = copy.deepcopy(code.function, copies)
    prober = _Prober({id(copies[place]): own for place, own in tests.items()})
    text = textwrap.indent(ast.unparse(prober.visit(function)), code.indent(code.function))
    start, stop = code.line_span(code.function)
    return Outline(f"{code.source[:start]}{text}\n{code.source[stop:]}", code.name)


class _Prober(ast.NodeTransformer):
    """Inserts the given conditions before their statements, each as an empty `if`."""

    def __init__(self, tests: dict[int, list[str]]) -> None:
        self._tests, self._left = tests, MAX_PROBES

    def visit(self, node: ast.AST) -> Any:
        tests = self._tests.get(id(node), [])[: self._left]
        self._left -= len(tests)
        self.generic_visit(node)
        probes = (f"try:\n if {test}:\n  pass\nexcept Exception:\n pass" for test in tests)
        return [*(ast.parse(each).body[0] for each in probes), node] if tests else node


def _heads(function: Function) -> list[tuple[ast.stmt, ast.expr]]:
    """Return the statements, in order, each with the condition or the value that it evaluates."""
    statements = [node for node in walk_body(function) if isinstance(node, ast.stmt)]
    heads = (
        (each, getattr(each, "test", None) or getattr(each, "value", None)) for each in statements
    )
    return sorted(((each, head) for each, head in heads if head), key=lambda pair: pair[0].lineno)


def _counterparts(ours: Function, theirs: Function) -> Iterator[tuple[ast.stmt, ast.stmt]]:
    """Pair the statements that took each other's place."""
    sides = _heads(ours), _heads(theirs)
    first, second = ([ast.dump(head) for _, head in side] for side in sides)
    for kind, a, b, c, d in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        free = [each for each, _ in sides[1][c:d]] if kind == "replace" else []
        for statement, _ in sides[0][a:b]:
            if match := next((each for each in free if type(each) is type(statement)), None):
                free.remove(match)
                yield statement, match


def _disagreements(ours: ast.stmt, theirs: ast.stmt) -> Iterator[str]:
    """Yield conditions under which the two statements evaluate to different values."""
    field = "test" if hasattr(ours, "test") else "value"
    whole = getattr(ours, field), getattr(theirs, field)
    for one, two in dict.fromkeys([_smallest_difference(*whole), whole]):
        if _is_repeatable(one) and _is_repeatable(two):
            first, second = f"({ast.unparse(one)})", f"({ast.unparse(two)})"
            if isinstance(one, ast.Compare) or (field == "test" and one is whole[0]):
                yield from (f"{first} and not {second}", f"{second} and not {first}")
            else:
                yield f"{first} != {second}"


def _smallest_difference(one: ast.expr, two: ast.expr) -> tuple[ast.expr, ast.expr]:
    """Return the innermost pair of operands that holds all of the difference."""
    ours, theirs = list(ast.iter_child_nodes(one)), list(ast.iter_child_nodes(two))
    if type(one) is type(two) and len(ours) == len(theirs) and not isinstance(one, _OWN_SCOPE):
        pairs = zip(ours, theirs, strict=True)
        match [(a, b) for a, b in pairs if ast.dump(a) != ast.dump(b)]:
            case [(ast.expr() as a, ast.expr() as b)] if not isinstance(a, ast.Constant):
                return _smallest_difference(a, b)
    return one, two


def _outside_inner_scopes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in () if isinstance(node, _OWN_SCOPE) else ast.iter_child_nodes(node):
        yield from _outside_inner_scopes(child)


def _is_repeatable(node: ast.expr) -> bool:
    """Return whether it can stand alone in a condition, and neither suspends nor binds a name."""
    suspends = ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr
    is_whole = not isinstance(node, ast.Starred | ast.Slice | ast.FormattedValue)
    return is_whole and not any(isinstance(part, suspends) for part in ast.walk(node))
