"""Reads the acceptance criteria in a requirement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from adversarial_validator.source.files import split_lines

_TITLE = re.compile(r"acceptance|criteri|done when|definition of done", re.IGNORECASE)
_LABEL = re.compile(r"\*\*[^*]+\*\*:?|\w.{0,60}:")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+(\[[ xX]\]\s+)?(.*)")
_NUMBERED = re.compile(r"\**AC[- ]?\d+\**[:.)]\**\s*(.*)")
_LABEL_DEPTH = 7


@dataclass(frozen=True)
class StatedCriterion:
    """One acceptance criterion, and the line on which it starts."""

    text: str
    line: int


def criteria_in(requirement: str) -> list[StatedCriterion]:
    """Return the checkboxes, `AC1:` lines and items under a heading like "Acceptance criteria"."""
    found: list[StatedCriterion] = []
    section = 0  # The depth of the heading that opened a list of criteria.
    is_open = is_bare = False
    for number, line, depth in _lines(requirement):
        item = _ITEM.fullmatch(line)
        text = item[2] if item else line.strip()
        numbered = _NUMBERED.fullmatch(text)
        if numbered or item:
            is_open, is_bare = bool(numbered or section or (item and item[1])), False
            if is_open:
                found.append(StatedCriterion(numbered[1] if numbered else text, number))
        elif depth:
            if not section or depth <= section:
                section = depth if _TITLE.search(text) else 0
            is_open, is_bare = False, bool(section)
        elif not text:
            is_bare, is_open = is_bare and not is_open, False
        elif is_bare:  # This list has no bullets.
            found.append(StatedCriterion(text, number))
            is_open = True
        elif is_open:
            found[-1] = StatedCriterion(f"{found[-1].text} {text}", found[-1].line)
    return [criterion for criterion in found if criterion.text]


def _lines(text: str) -> Iterator[tuple[int, str, int]]:
    """Yield the number, text and heading depth (or 0) of each line outside code blocks."""
    lines = [line.rstrip() for line in split_lines(text)]
    is_code = False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
        is_fence = line.lstrip().startswith("```")
        is_code ^= is_fence
        if not (is_code or is_fence or _is_rule(line)):
            yield number, line, _depth(line, following)


def _depth(line: str, following: str) -> int:
    if hashes := re.match(r"(#{1,6})\s", line):
        return len(hashes[1])
    if line and _is_rule(following):
        return 1 if following[0] == "=" else 2
    is_title = _TITLE.match(line) and len(line.split()) <= 3
    return _LABEL_DEPTH if is_title or _LABEL.fullmatch(line) else 0


def _is_rule(line: str) -> bool:
    return len(line) >= 3 and not line.strip("=-")
