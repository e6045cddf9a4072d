"""Reading `assert` statements: those that limit the arguments, and those that claim something."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from adversarial_validator.source.outline import (
    Function,
    Outline,
    body_of,
    dotted_name,
    last_name,
    walk_body,
)
from adversarial_validator.spec.properties import variables_of

_WORK = (ast.BinOp, ast.AugAssign, ast.comprehension, ast.Slice, ast.IfExp, ast.Expr)


@dataclass(frozen=True)
class Claim:
    """An assert on what the function itself has worked out."""

    statement: ast.Assert
    is_about_result: bool
    reads_argument: bool


def leading_asserts(function: Function) -> list[ast.expr]:
    """The tests that come before any work."""
    opening = takewhile(lambda s: isinstance(s, ast.Assert) or _is_guard(s), body_of(function))
    return [statement.test for statement in opening if isinstance(statement, ast.Assert)]


def _is_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(body=[ast.Raise()], orelse=[]) | ast.Import() | ast.ImportFrom():
            return True
    return False


def claims_in(code: Outline) -> list[Claim]:
    """The others check the arguments, or what was merely parsed or looked up from them."""
    function, parameters = code.function, set(variables_of(code)) - {"self"}
    claims = []
    for place, statement, read in _asserts(code, parameters):
        writes = [
            (name, node)
            for node in walk_body(function)
            if isinstance(node, ast.stmt) and node.lineno < place.lineno
            for name in _written_by(node)
            if name in read
        ]
        reads_argument = bool(read & parameters - {name for name, _ in writes})
        worked = {
            name for name, node in writes if _is_work(node, code.helpers if reads_argument else ())
        }
        in_loops = {
            name
            for loop in walk_body(function)
            if isinstance(loop, ast.For | ast.While)
            for name, node in writes
            if node in ast.walk(loop) and name in worked and _is_update(name, node)
        }
        if worked & _returned_after(place, function):
            claims.append(Claim(statement, True, reads_argument))
        elif function.name in ("__init__", "__post_init__"):
            continue  # Its state is only its arguments, stored.
        elif in_loops or any(name.startswith("self.") for name in worked):
            claims.append(Claim(statement, False, reads_argument))
    return claims


def _asserts(
    code: Outline, parameters: set[str]
) -> Iterator[tuple[ast.stmt, ast.Assert, set[str]]]:
    """Each with the function's statement that runs it, and the variables that it reads there."""
    helpers = {helper.name: helper for helper in code.helpers}
    calls = [n for n in walk_body(code.function) if isinstance(n, ast.Call)]
    for node in walk_body(code.function):
        match node:
            case ast.Assert():
                yield node, node, _variables(node.test)
            case ast.Expr(value=ast.Call() as call) if last_name(call) in helpers:
                handed = _variables(*call.args, *call.keywords)
                # A line in the helper does not tell which of several calls reached it.
                is_only = [last_name(each) for each in calls].count(last_name(call)) == 1
                if is_only and not handed & parameters:
                    for inner in walk_body(helpers[last_name(call)]):
                        if isinstance(inner, ast.Assert):
                            state = {n for n in _variables(inner.test) if n.startswith("self.")}
                            yield node, inner, handed | state


def _variables(*nodes: ast.AST) -> set[str]:
    names = {dotted_name(part) for node in nodes for part in ast.walk(node)}
    return {name for name in names if name and name.count(".") == name.startswith("self.")}


def _written_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.Assign(targets=targets):
            pass
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target):
            targets = [target]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
            targets = [owner]
        case _:
            return set()
    written = set()
    for each in (part for target in targets for part in getattr(target, "elts", [target])):
        while isinstance(each, ast.Subscript | ast.Attribute) and not (
            dotted_name(each) and dotted_name(each.value) == "self"
        ):
            each = each.value
        written.add(dotted_name(each))
    return written - {"", "self"}


def _is_work(statement: ast.stmt, helpers: Sequence[Function]) -> bool:
    called = {last_name(node) for node in ast.walk(statement) if isinstance(node, ast.Call)}
    value = statement.value if isinstance(statement, ast.AnnAssign) else statement
    return any(helper.name in called for helper in helpers) or any(
        isinstance(node, _WORK) for node in (ast.walk(value) if value else ())
    )


def _is_update(name: str, statement: ast.stmt) -> bool:
    """Unlike a variable that each turn of a loop makes afresh from an item."""
    return not isinstance(statement, ast.Assign) or name in _variables(statement.value)


def _returned_after(place: ast.stmt, function: Function) -> set[str]:
    """The variables that are handed back with no more arithmetic."""
    returns = [
        n for n in walk_body(function) if isinstance(n, ast.Return) and n.lineno > place.lineno
    ]
    value = min(returns, key=lambda node: node.lineno).value if returns else None
    if value is None or any(isinstance(n, (*_WORK, ast.Subscript)) for n in ast.walk(value)):
        return set()
    return _variables(value)
