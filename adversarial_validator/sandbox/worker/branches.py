"""Lists a function's branches, each with a sentence to show if it is never taken."""

import ast

from ..values.rendering import printable
from .coverage_runner import analyse

_MAX_QUOTE = 80
# coverage.py's phrases for an arc that skips a statement's body.
_PASSED_BY = ("was always true", "didn't complete", "always matched")

_FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_Decision = ast.If | ast.While | ast.For | ast.AsyncFor | ast.match_case


def find_branches(source: str, def_line: int) -> list[tuple[int, int, str]]:
    """Return each branch of the function at `def_line` as its line, destination and description."""
    source = source.removeprefix("\ufeff")
    nodes = ast.walk(ast.parse(source))
    function = next(n for n in nodes if isinstance(n, _FunctionNode) and n.lineno == def_line)
    first = min(node.lineno for node in [function, *function.decorator_list])
    lines = range(first, (function.end_lineno or first) + 1)
    parser = analyse(source)
    exits = parser.exit_counts()
    decisions = {
        parser.first_line((node.pattern if isinstance(node, ast.match_case) else node).lineno): node
        for node in ast.walk(function)
        if isinstance(node, _Decision)
    }
    # A one-line `def` has two exits, its own and the enclosing scope's, but makes no choice.
    definitions = {node.lineno for node in ast.walk(function) if isinstance(node, _FunctionNode)}
    encoded_lines = source.encode(errors="replace").split(b"\n")
    branches = []
    for line, to_line in sorted(parser.arcs(), key=lambda arc: (arc[0], arc[1] < 0, arc[1])):
        if line not in lines or exits[line] < 2 or line in definitions:
            continue
        if line in decisions:
            wording = parser.missing_arc_description(line, to_line)
            passes_by = any(phrase in wording for phrase in _PASSED_BY)
            words = _describe(decisions[line], passes_by, encoded_lines)
        else:
            words = f"never went on to line {to_line}" if to_line > 0 else "never left the function"
        branches.append((line, to_line, f"line {line}: {words}"))
    return branches


def _describe(node: _Decision, passes_by: bool, lines: list[bytes]) -> str:
    def text(part: ast.expr | ast.pattern) -> str:
        # ast.get_source_segment would split the whole source again for every branch.
        segment = lines[part.lineno - 1][part.col_offset : part.end_col_offset]
        is_one_line = part.lineno == part.end_lineno
        words = printable(segment.decode(errors="replace") if is_one_line else ast.unparse(part))
        return words if len(words) <= _MAX_QUOTE else words[: _MAX_QUOTE - 3] + "..."

    if isinstance(node, ast.If | ast.While):
        return f"`{text(node.test)}` was never {'false' if passes_by else 'true'}"
    if isinstance(node, ast.match_case):
        case = text(node.pattern) + (f" if {text(node.guard)}" if node.guard else "")
        return f"`case {case}` never {'failed to match' if passes_by else 'matched'}"
    loop = f"for {text(node.target)} in {text(node.iter)}"
    return f"the loop `{loop}` never {'finished' if passes_by else 'ran its body'}"
