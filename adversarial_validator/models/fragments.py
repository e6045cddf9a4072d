"""Finds the pieces of Python in text that is mostly something else. Nothing here runs them."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from adversarial_validator.source.parsing import parse_quietly

# These bound the lookahead, so that a reply that repeats itself is still read in linear time.
_MAX_OPEN_BRACKETS = 64
_MAX_DECORATOR_LINES = 20
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_UNFINISHED = re.compile(r"was never closed|unterminated triple-quoted|unexpected EOF")
_NEXT_CLAUSE = re.compile(r"\s*(elif\b|else\s*:|except\b|finally\s*:)")
_STRAY_BODY = re.compile(r"\s*(return|yield)\b")
_DEFINITION = re.compile(r"\s*(async def|def|class) ")
_LEXEME = re.compile(
    r"""
      (?P<quote>"{3}|'{3}) (?:\\.|[^\\])*? (?P=quote)
    | "(?:\\.|[^\\"\n])*" | '(?:\\.|[^\\'\n])*'
    | \#[^\n]* | \\\n
    | (?P<opener>[(\[{]) | (?P<closer>[)\]}]) | \n | (?P<open_string>["'])
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Fragment:
    """A statement, and its source moved to the left margin."""

    source: str
    node: ast.stmt


def parse(source: str) -> list[ast.stmt]:
    """Return the statements of `source`, or an empty list if it does not parse."""
    try:
        return _module(source).body
    except _UNPARSABLE:
        return []


def compiles(source: str) -> bool:
    """Return whether `source` compiles. Mere parsing accepts a stray `break`, for example."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(_module(source), "<reply>", "exec", dont_inherit=True)
    except _UNPARSABLE:
        return False
    return True


def statements_in(text: str) -> Iterator[Fragment]:
    """Yield each outermost statement that parses. Prose and fences do not, so they drop out."""
    lines = text.split("\n")
    start = 0
    while start < len(lines):
        found, start = _statements_at(lines, start)
        yield from found


def end_of_brackets(text: str, opener: int) -> int | None:
    """Return the position after the bracket that closes the one at `opener`."""
    for lexeme, depth in _lexemes(text, opener):
        if lexeme["open_string"] or depth > _MAX_OPEN_BRACKETS:
            break
        if depth == 0:
            return lexeme.end()
    return None


def _lexemes(text: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each lexeme, with the number of brackets that are open after it."""
    depth = 0
    for lexeme in _LEXEME.finditer(text, start):
        depth += bool(lexeme["opener"]) - bool(lexeme["closer"])
        yield lexeme, depth


def _first_closed_end(lines: list[str], start: int, end: int) -> int | None:
    """Return the first end past `end` at which `lines[start:]` has no open bracket or string."""
    text = "\n".join(lines[start:]) + "\n"
    known_open = sum(len(line) + 1 for line in lines[start:end])
    for lexeme, depth in _lexemes(text, 0):
        if lexeme["open_string"] or depth > _MAX_OPEN_BRACKETS:
            break
        if lexeme[0] == "\n" and depth <= 0 and lexeme.start() >= known_open:
            return start + text.count("\n", 0, lexeme.end())
    return None


def _statements_at(lines: list[str], start: int) -> tuple[list[Fragment], int]:
    """Return the statements that start on this line, and the line at which to go on."""
    if not _is_code(lines[start]) or _NEXT_CLAUSE.match(lines[start]):
        return [], start + 1
    margin = _margin(lines[start])
    is_definition = _DEFINITION.match(lines[start]) is not None
    # After a broken definition, skip its whole body. After prose, skip just that line.
    after_failure = next(_possible_ends(lines, start)) if is_definition else start + 1
    earliest_end = start
    for end in _possible_ends(lines, start):
        if end < earliest_end:
            continue
        block = [line.removeprefix(margin) for line in lines[start:end]]
        source = "\n".join(block)
        try:
            node, *others = _module(source).body
        except _UNPARSABLE as error:
            if _UNFINISHED.search(str(error)) and (closed := _first_closed_end(lines, start, end)):
                earliest_end = closed
                continue
            break
        if is_definition and end < len(lines) and _STRAY_BODY.match(lines[end]):
            break  # The body lost its indentation, so what parsed is only a part of it.
        joined = [each for each in others if each.lineno == node.end_lineno]  # By semicolons.
        first = Fragment("\n".join(block[: node.end_lineno]), node)
        return [first, *(Fragment(ast.unparse(each), each) for each in joined)], end
    return [], after_failure


def _possible_ends(lines: list[str], start: int) -> Iterator[int]:
    """Yield each line before which the statement at `start` might end, judging by indentation."""
    depth = len(_margin(lines[start]))
    lines_to_await = _MAX_DECORATOR_LINES if lines[start].lstrip().startswith("@") else 0
    for end in range(start + 1, len(lines)):
        line = lines[end]
        if line.lstrip().startswith("```"):
            yield end
        elif _is_code(line) and len(_margin(line)) <= depth and not _NEXT_CLAUSE.match(line):
            if lines_to_await:
                lines_to_await = 0 if _DEFINITION.match(line) else lines_to_await - 1
            else:
                yield end
    yield len(lines)


def _is_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _module(source: str) -> ast.Module:
    return cast("ast.Module", parse_quietly(source))
