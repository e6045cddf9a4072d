"""Recognising the parts of a secret in text, also after the usual encodings."""

import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from ..source.ignored import SHORTEST_SECRET, private_constants
from ..source.parsing import parse_quietly

PIECE = 8
"""A run of this many characters counts as part of a secret. A shorter one must be a whole word."""
_LONGEST_ENCODED = 500
_WORDS = (r"[^\W_]+", r"""[^\\'"\s:/@?&=;,]+""", r"""[^\\'"\s]+""")


class Secret:
    """Secret values, joined with their encoded forms into one `text` that marks can index."""

    def __init__(self, values: Sequence[str]) -> None:
        self.text = "\0".join([*values, *(form for each in values for form in _encoded(each))])
        self._pieces = set(_windows(self.text, PIECE))
        words = {word for each in values for kind in _WORDS for word in re.findall(kind, each)}
        short = (w for w in words if SHORTEST_SECRET <= len(w) < PIECE and not w.isdigit())
        choices = "|".join(map(re.escape, sorted(short, reverse=True))) or "(?!)"
        self._word = re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])")

    def replace(self, text: str, mark: Callable[[str], str]) -> str:
        """Return `text` with each longest part of the secret replaced by `mark(part)`."""
        result, start = [], 0
        while start < len(text):
            end = start + PIECE
            if text[start:end] in self._pieces:
                while end < len(text) and text[start : end + 1] in self.text:
                    end += 1
            else:
                end = word.end() if (word := self._word.match(text, start)) else start
            result.append(mark(text[start:end]) if end > start else text[start])
            start = max(end, start + 1)
        return "".join(result)

    def short_parts(self, text: str) -> Iterator[str]:
        return (part for part in _windows(text, SHORTEST_SECRET) if part in self.text)


def constants_in(file: Path) -> list[str]:
    """Return a module's private constants, or its whole text if it cannot be parsed."""
    try:
        text = file.read_text("utf-8-sig", "replace")
        values = [node.value for node in private_constants(parse_quietly(text))]
    except OSError:
        return []
    except (SyntaxError, ValueError, RecursionError):
        return [text]
    return [v.decode("latin-1") if isinstance(v, bytes) else str(v) for v in values]


def _encoded(value: str) -> list[str]:
    if len(value) > _LONGEST_ENCODED:
        return []
    data = value.encode(errors="replace")
    # Base64 spells a text in three ways, by how many bytes come before it.
    shifted = [bytes(shift) + data for shift in range(3)]
    base64 = [
        encode(each).decode() for each in shifted for encode in (b64encode, urlsafe_b64encode)
    ]
    return [value.lower(), value.upper(), quote(data, ""), unquote(value), data.hex(), *base64]


def _windows(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(len(text) - size + 1))
