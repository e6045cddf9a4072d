"""Turns repaired text back into the user's own file, and into a patch."""

import difflib
import os
import re
from collections.abc import Hashable, Sequence
from pathlib import PurePosixPath

from adversarial_validator.source.files import BYTE_ORDER_MARK, SourceFile, split_lines


def differing(
    old: Sequence[Hashable], new: Sequence[Hashable], *, autojunk: bool = True
) -> list[tuple[int, int, int, int]]:
    """Return the start and end, in `old` and then in `new`, of each run that was replaced."""
    opcodes = difflib.SequenceMatcher(None, old, new, autojunk).get_opcodes()
    return [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]


def as_saved(original: SourceFile, repaired: str) -> str:
    """Return `repaired` with the original's line ends, byte order mark and encodable characters.

    A changed line keeps its own end, and an added line takes its neighbour's.
    """
    saved = split_lines(original.saved_text.removeprefix(BYTE_ORDER_MARK))
    old = [line.rstrip("\r\n") for line in saved]
    new = [line.rstrip("\n") for line in split_lines(repaired)]
    ends = [whole.removeprefix(line) for whole, line in zip(saved, old, strict=True)]
    ends = [*filter(None, ends)] or ["\n"]
    lines = []
    matcher = difflib.SequenceMatcher(None, old, new)
    for _, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        replaced, written = old[old_from:old_to], new[new_from:new_to]
        for place, line in enumerate(written):
            if len(replaced) == len(written):
                origin = old_from + place
            elif alike := difflib.get_close_matches(line, replaced, 1, 0):
                origin = old_from + replaced.index(alike[0])
            else:
                origin = max(old_from - 1, 0)
            lines.append(line + ends[min(origin, len(ends) - 1)])
    text = "".join(lines)
    if not original.text.endswith("\n"):
        text = text.rstrip("\r\n")
    if original.saved_text.startswith(BYTE_ORDER_MARK):
        text = BYTE_ORDER_MARK + text
    return text.encode(original.encoding, "backslashreplace").decode(original.encoding)


def make_patch(before: str, after: str, file_label: str, encoding: str = "utf-8") -> str:
    """Return a unified diff for `git apply` in the folder that `file_label` starts from.

    The patch must be saved in the file's `encoding`.
    """
    path = PurePosixPath(file_label)
    name = path.name if path.is_absolute() or ".." in path.parts else file_label
    old, new = (_git_name(f"{side}/{name}", encoding) for side in "ab")
    lines = difflib.unified_diff(_git_lines(before), _git_lines(after), old, new)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def describe_change(before: str, after: str) -> str:
    old, new = split_lines(before), split_lines(after)
    changes = differing(old, new)
    old_from, old_to, new_from, new_to = changes[0]
    removed, added = (
        [line.partition("  #")[0] for line in lines]
        for lines in (old[old_from:old_to], new[new_from:new_to])
    )
    if len(changes) > 1 or max(len(removed), len(added)) > 1:
        return f"changed several lines, from line {old_from + 1}"
    if removed and added:
        return f"line {old_from + 1}: `{removed[0].strip()}` becomes `{added[0].strip()}`"
    verb = "added" if added else "removed"
    return f"line {old_from + 1}: {verb} `{(added or removed)[0].strip()}`"


def _git_name(name: str, encoding: str) -> str:
    if name.isprintable() and '"' not in name and (name.isascii() or encoding == "utf-8"):
        return f"{name}\t" if " " in name else name  # git reads a name with spaces up to a tab.
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(name)) + '"'


def _git_lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
