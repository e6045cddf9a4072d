"""Turning what people paste into Python: fences, prompts, indentation and odd spaces."""

import doctest
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import SourceFile, parse_module

_FENCED = re.compile(r"^[ \t]*(```|~~~)[\w+ ]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.M | re.S)
_DEFINITION = ("def ", "async def ", "class ", "@", "import ", "from ")
_TYPOGRAPHY = str.maketrans("\u00a0\u201c\u201d\u2018\u2019", " \"\"''", "\u200b")


@dataclass(frozen=True)
class Paste:
    code: str
    notes: tuple[str, ...] = ()


def clean_paste(text: str) -> Paste:
    """Text that is already Python is left exactly as it is."""
    code = SourceFile(text).text
    notes = []
    for clean, note in _CLEANERS:
        if _parses(code):
            break
        cleaned = clean(code)
        if cleaned != code:
            code = cleaned
            notes.append(note)
    return Paste(code if code.endswith("\n") else code + "\n", tuple(notes))


def _parses(code: str) -> bool:
    try:
        parse_module(code)
    except InputError:
        return False
    return True


def _inside_fences(text: str) -> str:
    return "\n".join(match[2] for match in _FENCED.finditer(text)) or text


def _without_prompts(text: str) -> str:
    if not text.lstrip().startswith(">>>"):
        return text
    try:
        entries = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return text
    return "\n".join(
        entry.source
        for entry in entries
        if entry.source.startswith(_DEFINITION) or re.match(r"\w+\s*(:.*)?=[^=]", entry.source)
    )


def _without_margin(text: str) -> str:
    # The first line sets the margin: lines inside a string may lie further left.
    first = next((line for line in text.split("\n") if line.strip()), "")
    margin = first[: len(first) - len(first.lstrip(" \t"))]
    trimmed = "\n".join(line.removeprefix(margin) for line in text.split("\n"))
    return trimmed if _parses(trimmed) or not margin else textwrap.dedent(text)


def _with_plain_typography(text: str) -> str:
    plain = text.translate(_TYPOGRAPHY)
    return text if plain == text else _without_margin(plain)


_CLEANERS: tuple[tuple[Callable[[str], str], str], ...] = (
    (_inside_fences, "Took the code from inside the Markdown fences."),
    (_without_prompts, "Removed the >>> prompts, and the calls and output between them."),
    (_without_margin, "Removed the paste's indentation."),
    (_with_plain_typography, "Replaced curly quotes and non-breaking spaces."),
)
