"""Merging the repairs of several functions in one file, each made against the original."""

from collections.abc import Sequence
from dataclasses import dataclass

from adversarial_validator.records import Result
from adversarial_validator.reports.grouping import file_of
from adversarial_validator.source.files import split_lines
from adversarial_validator.source.graft import LineEdit
from adversarial_validator.source.patches import differing, make_patch


@dataclass(frozen=True)
class FileRepair:
    source: str
    patch: str
    encoding: str
    left_out: tuple[str, ...] = ()
    """The targets whose repair was dropped, because an earlier one changes the same lines."""


def merge_repairs(results: Sequence[Result]) -> FileRepair | None:
    """Merge the repairs in `results`, which all belong to one file. Return None if none has one."""
    repaired = [result for result in results if result.patch and result.fixed_source]
    if not repaired:
        return None
    first = repaired[0]
    if len(repaired) == 1:
        return FileRepair(first.fixed_source or "", first.patch or "", first.encoding)
    lines = split_lines(first.source)
    edits: set[LineEdit] = set()
    left_out = []
    for result in repaired:
        new = split_lines(result.fixed_source or "")
        own = [LineEdit(start, end, tuple(new[a:b])) for start, end, a, b in differing(lines, new)]
        if any(_clash(edit, other) for edit in own for other in edits):
            left_out.append(result.target)
        else:
            edits.update(own)
    for edit in sorted(edits, key=lambda edit: -edit.start):
        lines[edit.start : edit.stop] = edit.lines
    source = "".join(lines)
    patch = make_patch(first.source, source, file_of(first))
    return FileRepair(source, patch, first.encoding, tuple(left_out))


def _clash(one: LineEdit, other: LineEdit) -> bool:
    overlap = one.start == other.start or (one.start < other.stop and other.start < one.stop)
    return overlap and one != other
