"""Wording that every report shares, and escaping for text that comes from code or a model."""

import math
import re
from collections.abc import Collection

_LINE_END = re.compile(r"\r\n|\r|\n")


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters, direction marks and lone surrogates, except those in `keep`."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in keep else ascii(character)[1:-1]
        for character in text
    )


def shortened(text: str, limit: int) -> str:
    """Keep the beginning and the end of a long text."""
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, limit // 6
    return f"{text[:head]} ... {text[-tail:]} ({len(text):,} characters)"


def excerpt(text: str, limit: int) -> str:
    return printable(shortened(text, limit))


def source_lines(source: str) -> list[str]:
    """Split where Python does. `str.splitlines` also splits at form feeds and the like."""
    lines = _LINE_END.split(source)
    return lines if lines[-1] else lines[:-1]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def lines_in_words(numbers: Collection[int]) -> str:
    """Return "line 3" or "lines 3, 7"."""
    noun = "line" if len(numbers) == 1 else "lines"
    return f"{noun} {', '.join(map(str, sorted(numbers)))}"


def percent(value: float) -> str:
    """Format a percentage without ever rounding to a false 0% or 100%."""
    return "<1%" if 0 < value < 1 else f"{math.floor(value)}%"


def code_span(text: str) -> str:
    """Return `text` as a Markdown code span, in which nothing becomes a link, HTML or a mention."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    return f"{fence} {text} {fence}" if longest_run or not text else f"`{text}`"
