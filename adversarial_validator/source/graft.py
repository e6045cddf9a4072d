"""Fits a model's version of a function into the user's file, changing as little as it can."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from adversarial_validator.source.files import split_lines, tree_of
from adversarial_validator.source.outline import (
    Function,
    Outline,
    body_of,
    first_line,
    last_line,
    names_used,
    parameters_of,
)
from adversarial_validator.source.patches import differing


@dataclass(frozen=True)
class LineEdit:
    """Replaces the file's lines from `start` up to `stop`, counted from 0."""

    start: int
    stop: int
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Graft:
    """The user's file, with the edits that put a model's function body into it."""

    outline: Outline
    hunks: tuple[LineEdit, ...]

    @property
    def source(self) -> str:
        lines = [line.rstrip("\n") + "\n" for line in self.outline.lines]
        for hunk in reversed(self.hunks):
            lines[hunk.start : hunk.stop] = hunk.lines
        return "".join(lines)

    def without(self, hunk: LineEdit) -> "Graft":
        return Graft(self.outline, tuple(kept for kept in self.hunks if kept != hunk))

    @property
    def parses(self) -> bool:
        return tree_of(self.source) is not None


def graft(outline: Outline, proposal: str) -> Graft | None:
    """Take the body from `proposal`; keep the signature, docstring, comments and equal lines."""
    donor = Outline(proposal, outline.function.name)
    own_body, new_body = body_of(outline.function), body_of(donor.function)
    if not own_body or not new_body or _names(donor.function) != _names(outline.function):
        return None
    own_indent = outline.indent(own_body[0])
    if not outline.starts_line(own_body[0]):
        own_indent = outline.indent(outline.function) + "    "
    unit = own_indent.removeprefix(outline.indent(outline.function))
    new_lines = [
        *_lines_of(donor, _new_definitions(outline, donor), own_indent, unit),
        *_lines_of(donor, new_body, own_indent, unit),
    ]
    start, stop = first_line(own_body[0]) - 1, last_line(outline.function)
    if outline.starts_line(own_body[0]):
        hunks = tuple(_hunks(outline.lines, start, stop, new_lines))
    else:
        head = outline.source[outline.line_start(start + 1) : outline.span(own_body[0])[0]]
        hunks = (LineEdit(start, stop, (head.rstrip("; ") + "\n", *new_lines)),)
    result = Graft(outline, hunks)
    return result if result.parses else None


def _names(function: Function) -> list[str]:
    return [parameter.arg for parameter in parameters_of(function)]


def _new_definitions(outline: Outline, donor: Outline) -> list[ast.stmt]:
    """Return the imports and helpers that the proposal needs and the user's module lacks."""
    needed = names_used(donor.function).union(*map(names_used, donor.dependencies))
    wanted = {donor.definitions.get(name) for name in needed - outline.definitions.keys()}
    return [node for node in donor.dependencies if node in wanted]


def _lines_of(donor: Outline, statements: list[ast.stmt], indent: str, unit: str) -> Iterator[str]:
    body = body_of(donor.function)[0]
    donor_unit = donor.indent(body) or "    "
    for statement in statements:
        if not donor.starts_line(statement):
            yield from (f"{indent}{line}\n" for line in ast.unparse(statement).split("\n"))
            continue
        margin = donor.indent(statement)
        for line in split_lines(donor.whole_lines(statement)):
            if _is_code(line):
                rest = line.rstrip("\n").removeprefix(margin)
                depth = (len(rest) - len(rest.lstrip())) // len(donor_unit)
                yield f"{indent}{unit * depth}{rest[depth * len(donor_unit) :]}\n"


def _hunks(lines: list[str], start: int, stop: int, new: list[str]) -> Iterator[LineEdit]:
    numbers = [number for number in range(start, stop) if _is_code(lines[number])]
    meanings = [_meaning(lines[n]) for n in numbers], [*map(_meaning, new)]
    for old_from, old_to, new_from, new_to in differing(*meanings, autojunk=False):
        old, replacement = numbers[old_from:old_to], new[new_from:new_to]
        if len(old) == len(replacement):
            for number, line in zip(old, replacement, strict=True):
                yield LineEdit(number, number + 1, (_with_comment_of(lines[number], line),))
        elif old:
            comments = [line for line in lines[old[0] : old[-1]] if line.lstrip().startswith("#")]
            yield LineEdit(old[0], old[-1] + 1, (*comments, *replacement))
        else:
            place = numbers[old_from - 1] + 1 if old_from else start
            yield LineEdit(place, place, tuple(replacement))


def _is_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|\w+|\S""")


def _meaning(line: str) -> tuple[str, ...]:
    """Return the line's indent and tokens, ignoring its comment and its choice of quotes."""
    tokens = [token for token in _TOKEN.findall(line) if not token.startswith("#")]
    indent = line[: len(line) - len(line.lstrip())]
    return (indent, *(f'"{t[1:-1]}"' if t.startswith("'") else t for t in tokens))


def _with_comment_of(old: str, new: str) -> str:
    comment = _TOKEN.findall(old)[-1]
    if not comment.startswith("#"):
        return new
    last = _TOKEN.findall(new)[-1]
    code = new.rstrip().removesuffix(last.rstrip()) if last.startswith("#") else new
    return f"{code.rstrip()}  {comment}\n"
