"""Compiles a script without some of its statements. Emitted tests get a copy of this."""

import ast
from types import CodeType


def compiled_without(omitted: tuple[str, ...], source: str, filename: str) -> CodeType:
    """Compile `source` without the top-level statements whose first line is in `omitted`.

    Statements above the first match of `omitted[0]` are always kept.
    """
    tree, lines = ast.parse(source), source.split("\n")
    starts = [lines[each.lineno - 1].strip() for each in tree.body]
    first = starts.index(omitted[0]) if omitted[0] in starts else len(starts)
    tree.body = [
        each
        for place, each in enumerate(tree.body)
        if place < first or starts[place] not in omitted
    ]
    return compile(tree, filename, "exec", dont_inherit=True)
