"""Which names in the text of a call are our helpers, and not the user's own."""

import ast
from collections.abc import Container, Iterator

ATTEMPT, FAKE, GIVES, RAISES = "attempt", "Fake", "Gives", "Raises"
CALLS_TO = "calls_to"
ON_DISK, WRITTEN_BY, SUMMARY = "on_disk", "written_by", "summary_of"
HELPERS = (ATTEMPT, CALLS_TO, FAKE, GIVES, RAISES, "prepared", ON_DISK, WRITTEN_BY, SUMMARY)
"""The helpers' names. They are defined in `worker.fakes`, `worker.files` and `worker.summaries`."""


def helper_names(tree: ast.AST, theirs: Container[str]) -> list[ast.Name]:
    """Return the names in `tree` that call our helpers.

    A name that is also in `theirs`, the user's names, counts only in the form that we generate.
    """
    ours = {part for node in ast.walk(tree) for part in _in_our_form(node)}
    return [
        node.func
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        if node.func.id in HELPERS and (node in ours or node.func.id not in theirs)
    ]


def _in_our_form(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Tuple):  # The steps of a scenario.
        for step in node.elts:
            match step:
                case ast.Call(func=ast.Name(id=name), args=[ast.Lambda()]) if name in HELPERS:
                    yield step
    elif isinstance(node, ast.Call):
        kinds = [type(each) for each in node.args]
        if _calls(node, "prepared") and kinds == [ast.Call, ast.Lambda]:
            yield node
        if _calls(node, CALLS_TO) and kinds == [ast.List, ast.Lambda]:
            yield node
        methods = [each.value for each in node.keywords if _calls(each.value, GIVES)]
        if _calls(node, FAKE) and (methods or kinds in ([ast.Name], [ast.Attribute])):
            yield from (node, *methods)
            yield from (part for m in methods for part in ast.walk(m) if _calls(part, RAISES))


def _calls(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name
