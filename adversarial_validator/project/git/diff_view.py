"""Shows a change to a reviewer as numbered lines in context, split into parts that fit a prompt."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.source.files import split_lines, tree_of
from adversarial_validator.source.outline import Function, first_line, last_line

NEARBY_LINES = 3
_LONGEST_ROW = 1_000


@dataclass(frozen=True)
class DiffRow:
    file: str
    heading: str
    text: str
    """It begins with a gutter, so that no line of the change can pass for part of the prompt."""


@dataclass(frozen=True)
class DiffPart:
    rows: tuple[DiffRow, ...]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(row.file for row in self.rows))

    @property
    def text(self) -> str:
        lines, heading = [], None
        for row in self.rows:
            if row.heading != heading:
                lines.append(heading := row.heading)
            lines.append(row.text)
        return "\n".join(lines)

    def halves(self) -> list["DiffPart"]:
        """Split the part in two. A single row cannot be split, and gives an empty list."""
        middle = len(self.rows) // 2
        return [DiffPart(self.rows[:middle]), DiffPart(self.rows[middle:])] if middle else []


def parts_of(files: Iterable[FileChange], characters: int) -> list[DiffPart]:
    """Split the diff into parts of about `characters`. Only overlong blocks are divided."""
    parts: list[list[DiffRow]] = [[]]
    room = characters
    for block in (block for file in files for block in _blocks(file)):
        for rows in [block] if _size(block) <= characters else [[row] for row in block]:
            if _size(rows) > room and parts[-1]:
                parts.append([])
                room = characters
            parts[-1] += rows
            room -= _size(rows)
    return [DiffPart(tuple(rows)) for rows in parts if rows]


def lines_in_change(file: FileChange) -> set[int]:
    """Return the changed lines, the lines near them, and those of the functions that hold them."""
    if file.after is None:
        return set(file.removed_lines)
    count = len(split_lines(file.new_text))
    # A removal lies between two lines.
    spans = [hunk.new or range(hunk.new.start - 1, hunk.new.start + 1) for hunk in file.hunks]
    touched = {line for span in spans for line in span}
    lines = {n for s in spans for n in range(s.start - NEARBY_LINES, s.stop + NEARBY_LINES)}
    for holder, span in _definitions(file):
        if not touched.isdisjoint(span):
            lines.update(span, [holder])
    return {line for line in lines if 1 <= line <= max(count, 1)}


def _definitions(file: FileChange) -> Iterator[tuple[int, range]]:
    """Yield the line of each function's class (or else its own), and the lines that it spans."""
    tree = tree_of(file.new_text) if file.is_python else None
    for node in tree.body if tree else ():
        for member in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(member, Function):
                yield node.lineno, range(first_line(member), last_line(member) + 1)


def _blocks(file: FileChange) -> Iterator[list[DiffRow]]:
    """Yield the file's diff as runs of adjacent rows."""
    renamed = f" from {file.old_path!r}" if file.old_path else ""
    remarks = ", ".join(filter(None, [file.status + renamed, file.special]))
    heading = f"File {file.path if file.path.isprintable() else ascii(file.path)} ({remarks}):"
    old, new = split_lines(file.old_text), split_lines(file.new_text)
    removed_before = {hunk.new.start: hunk.old for hunk in file.hunks}
    shown = set() if file.after is None else lines_in_change(file)
    block: list[DiffRow] = []

    def add(gutter: str, line: str) -> None:
        line = line.rstrip("\n")
        for start in range(0, len(line) or 1, _LONGEST_ROW):
            block.append(DiffRow(file.path, heading, gutter + line[start : start + _LONGEST_ROW]))

    previous = None
    for number in sorted(shown | removed_before.keys()):
        if previous is not None and number > previous + 1:
            yield block
            block = []
        previous = number
        for gone in removed_before.get(number, ()):
            add(f"{gone if file.after is None else '':>3} -|", old[gone - 1])
        if number <= len(new):
            add(f"{number:>3} {'+' if number in file.added_lines else ' '}|", new[number - 1])
    yield block or [DiffRow(file.path, heading, "No line changed.")]


def _size(rows: Sequence[DiffRow]) -> int:
    return len(rows[0].heading) // 4 + sum(len(row.text) + 1 for row in rows)
