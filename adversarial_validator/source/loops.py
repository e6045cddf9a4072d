"""Finds the loops that cannot end once they have begun."""

import ast

from adversarial_validator.source.outline import Outline, local_names, names_used, walk_body


def stuck_loops(code: Outline) -> list[ast.While]:
    """Return the loops in which nothing changes what the condition reads."""
    variables = set(local_names(code.function))
    loops = [node for node in walk_body(code.function) if isinstance(node, ast.While)]
    return [loop for loop in loops if _is_stuck(loop, variables)]


def _is_stuck(loop: ast.While, variables: set[str]) -> bool:
    watched = names_used(loop.test) - {"len"}
    is_indirect = any(isinstance(n, ast.Attribute | ast.NamedExpr) for n in ast.walk(loop.test))
    if not watched or is_indirect or not watched <= variables:
        return False
    for node in (inner for statement in loop.body for inner in ast.walk(statement)):
        if isinstance(node, ast.Break | ast.Return | ast.Raise | ast.Yield):
            return False
        is_written = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        is_lent = isinstance(node, ast.Call) and names_used(node) & watched
        if is_lent or (is_written and names_used(node) & watched):
            return False
    return True
