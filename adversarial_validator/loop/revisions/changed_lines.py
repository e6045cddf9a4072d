"""Finds the statements that must run before two versions of a function can be said to agree."""

import ast
from collections.abc import Collection, Iterator

from adversarial_validator.source.outline import Function, Outline, functions_in, last_name
from adversarial_validator.source.patches import differing

_BLOCKS = ast.stmt | ast.ExceptHandler | ast.match_case


def changed_lines(
    code: Outline, other: Outline, altered: Collection[str] = (), apart: Collection[str] = ()
) -> set[int]:
    """Return the lines of `code` and its helpers that `other` lacks, or that use `altered` names.

    The helpers in `apart` are left out, since they are compared by themselves.
    """
    theirs, used = functions_in(other.tree), {*code.own_parts, *code.dependencies}
    lines: set[int] = set()
    for name, function in functions_in(code.tree).items():
        if function is code.function or (function in used and name not in apart):
            counterpart = other.function if function is code.function else theirs.get(name)
            own = list(_steps(function))
            old_texts = [text for _, text, _ in _steps(counterpart)] if counterpart else []
            new_texts = [text for _, text, _ in own]
            for _, _, start, end in differing(old_texts, new_texts, autojunk=False):
                lines.update(line for line, _, _ in own[start:end])
            lines.update(line for line, _, names in own if not names.isdisjoint(altered))
    return lines - {0}


def _steps(node: ast.AST, depth: int = 0) -> Iterator[tuple[int, str, set[str]]]:
    """Yield for each statement the line which shows that it ran, and its head's text and names."""
    children = list(ast.iter_child_nodes(node))
    head = [child for child in children if not isinstance(child, _BLOCKS)]
    inner = [child for child in children if isinstance(child, _BLOCKS) and not _is_inert(child)]
    if isinstance(node, Function):
        head = [*node.decorator_list, *_without_annotations(node.args)]
    # A handler, a case or a signature has done its work only when its body runs.
    is_opening = isinstance(node, Function | ast.ExceptHandler | ast.match_case)
    shown_by = next(iter(inner), None) if is_opening else node
    text = f"{depth} {type(node).__name__} {[*map(ast.dump, head)]}"
    names = {last_name(part) for each in head for part in ast.walk(each)}
    yield getattr(shown_by, "lineno", 0), text, names
    for child in inner:
        yield from _steps(child, depth + 1)


def _without_annotations(arguments: ast.arguments) -> Iterator[ast.AST]:
    for part in ast.iter_child_nodes(arguments):
        yield ast.Constant(part.arg) if isinstance(part, ast.arg) else part


def _is_inert(node: ast.AST) -> bool:
    """Return whether Python compiles the statement to nothing, so that it never shows as run."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            return True
    return isinstance(node, ast.Global | ast.Nonlocal)
