"""The top-level steps of a script that ask for input, or follow one that does."""

import ast
from collections.abc import Iterable, Sequence
from itertools import dropwhile

from adversarial_validator.source.outline import (
    Function,
    Outline,
    is_main_guard,
    last_name,
    local_names,
)

_DEFINITIONS = Function | ast.ClassDef | ast.Import | ast.ImportFrom


def interactive_part(code: Outline) -> list[ast.stmt]:
    """Empty if there is none, or if the function may need what it does."""
    body = [each for each in code.tree.body if not is_main_guard(each)]
    definitions = [each for each in body if isinstance(each, _DEFINITIONS)]

    def asks(step: ast.stmt) -> bool:
        nodes = (node for each in _reached([step], definitions) for node in ast.walk(each))
        return any(last_name(node) in ("input", "stdin") for node in nodes)

    steps = [each for each in body if each not in definitions]
    part = list(dropwhile(lambda step: not asks(step), steps))
    needed = _reached([code.holder], [each for each in body if each not in part])
    used = {name for each in needed for name in _free_names(each)}
    variables = {name for each in needed if each in steps for name in _bound_by(each)}
    others = [each for each in _reached(part, definitions) if each not in needed]
    # Whatever those steps name, they may also change.
    changed = {name for each in others for name in _bound_by(each) if each in part}
    changed |= variables & {name for each in others for name in _free_names(each)}
    declared = (n.names for each in others for n in ast.walk(each) if isinstance(n, ast.Global))
    return [] if used & changed.union(*declared) else part


def _reached(starts: Iterable[ast.stmt], among: Sequence[ast.stmt]) -> list[ast.stmt]:
    """With the statements that bind what they use, and so on."""
    reached = list(starts)
    for statement in reached:
        names = _free_names(statement)
        reached += [each for each in among if each not in reached and names & _bound_by(each)]
    return reached


def _free_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    names = {name for child in ast.iter_child_nodes(node) for name in _free_names(child)}
    if not isinstance(node, Function):
        return names
    declared = {name for n in ast.walk(node) if isinstance(n, ast.Global) for name in n.names}
    return names - (set(local_names(node)) - declared)


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return {statement.name}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    defined = (n.name for n in ast.walk(statement) if isinstance(n, Function | ast.ClassDef))
    imported = (n.asname or n.name for n in ast.walk(statement) if isinstance(n, ast.alias))
    return {*(name.id for name in names if isinstance(name.ctx, ast.Store)), *defined, *imported}
