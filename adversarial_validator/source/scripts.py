"""Reads a module as a script: the steps that it takes at its top level, besides definitions."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from adversarial_validator.source.files import SourceFile, split_lines
from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.modules import Module
from adversarial_validator.source.outline import (
    Function,
    Outline,
    comment_in,
    has_assertion,
    is_main_guard,
    is_test_definition,
    last_line,
    last_name,
    local_names,
    names_bound,
)

_DEFINITIONS = Function | ast.ClassDef | ast.Import | ast.ImportFrom
OUTPUT_LABEL = re.compile(
    r"(?:(?:expected )?outputs?:|expected:|(?:should )?prints?:|should print\b|=>|->)", re.I
)


@dataclass(frozen=True)
class ScriptStep:
    statement: ast.stmt
    comment: str
    """The comment that ends its line, or an `# Output:` on the line above or below."""


def scripts_in(tree: ast.Module, source: str) -> Iterator[list[ScriptStep]]:
    """Yield the module's own steps, with those under its main guard, and then each test's."""
    lines = split_lines(source)
    top: list[ast.stmt] = []
    for each in tree.body:
        top += each.body if isinstance(each, ast.If) and is_main_guard(each) else [each]
    yield _steps([each for each in top if not isinstance(each, _DEFINITIONS)], lines)
    for test in filter(is_test_definition, top):
        body = test.body if isinstance(test, ast.FunctionDef) and not test.args.args else [test]
        yield _steps(body, lines)


def _steps(statements: Sequence[ast.stmt], lines: Sequence[str]) -> list[ScriptStep]:
    steps, unclaimed = [], 0
    for statement in statements:
        end = last_line(statement)
        trailing = lines[end - 1].encode()[statement.end_col_offset :].decode()
        above = comment_in(lines[max(unclaimed, statement.lineno - 2) : statement.lineno - 1])
        below = comment_in(lines[end:])
        labelled = [text for text in (above, below) if OUTPUT_LABEL.match(text)]
        comment = comment_in([trailing]) or next(iter(labelled), "")
        # A comment between two steps belongs to only one of them.
        unclaimed = end + (len(below.splitlines()) if comment == below else 0)
        steps.append(ScriptStep(statement, comment))
    return steps


def changing_state(code: Outline, steps: Sequence[ast.stmt], path: Path | None) -> str:
    """Name a variable that the function reads and a call or a step may change, or return ""."""
    read = {name for each in _reached([code.holder], code.tree.body) for name in _free_names(each)}
    named = {name for each in steps for name in _free_names(each)}
    variables = {n for n, each in code.definitions.items() if not isinstance(each, _DEFINITIONS)}
    changed = Module(path or Path("paste.py"), SourceFile(code.source)).state | (named & variables)
    return min(read & changed, default="")


def interactive_part(code: Outline) -> list[ast.stmt]:
    """Return the steps from the first one that asks for input."""
    return _part_from(code, lambda node: last_name(node) in ("input", "stdin"))


def demonstration(code: Outline) -> list[ast.stmt]:
    """Return the steps from the first one that asserts something or calls the function."""
    steps = next(scripts_in(code.tree, code.source))
    if not any(has_assertion(step.statement) or step.comment for step in steps):
        return []
    return _part_from(code, lambda node: isinstance(node, ast.Assert) or node is code.function)


def _part_from(code: Outline, is_start: Callable[[ast.AST], bool]) -> list[ast.stmt]:
    """Return the steps from the first that reaches a start node, unless the function needs them."""
    body = [each for each in code.tree.body if not is_main_guard(each)]
    definitions = [each for each in body if isinstance(each, _DEFINITIONS)]

    def starts(step: ast.stmt) -> bool:
        return any(
            is_start(node) for each in _reached([step], definitions) for node in ast.walk(each)
        )

    steps = [each for each in body if each not in definitions]
    part = list(dropwhile(lambda step: not starts(step), steps))
    needed = _reached([code.holder], [each for each in body if each not in part])
    used = {name for each in needed for name in _free_names(each)}
    variables = {name for each in needed if each in steps for name in names_bound(each)}
    others = [each for each in _reached(part, definitions) if each not in needed]
    # Whatever those steps name, they may also change.
    changed = {name for each in others for name in names_bound(each) if each in part}
    changed |= variables & {name for each in others for name in _free_names(each)}
    declared = (n.names for each in others for n in ast.walk(each) if isinstance(n, ast.Global))
    return [] if used & changed.union(*declared) else part


def _reached(starts: Iterable[ast.stmt], among: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Return `starts` and, transitively, the statements that bind the names which they use."""
    bound = {each: set(names_bound(each)) for each in among}

    def binders(statement: ast.stmt) -> list[ast.stmt]:
        names = _free_names(statement)
        return [each for each in among if names & bound[each]]

    return list(reachable(starts, binders))


def _free_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    names = {name for child in ast.iter_child_nodes(node) for name in _free_names(child)}
    if not isinstance(node, Function):
        return names
    declared = {name for n in ast.walk(node) if isinstance(n, ast.Global) for name in n.names}
    return names - (set(local_names(node)) - declared)
