"""Finds an operand's value in the input, and replaces it with the value that a condition wants."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice, product
from typing import Any

from .operands import ANY, number_of, shifted
from .parts import COLLECTIONS, InputPart, PartEdit, members

MAX_IN_ONE_TEXT = 12
_TIME_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_NUMBERS = (int, float, Decimal)


def substitutions(parts: Sequence[InputPart], have: Any, want: Any) -> Iterator[PartEdit]:
    """Yield edits that turn `have` into `want`: whole parts, inside texts and dates, by item."""
    for part in parts:
        if _is_same(part.value, have):
            with suppress(TypeError, ValueError, ArithmeticError):
                yield PartEdit(part, _like(part.value, have, want))
    if type(have) in (str, bytes, *_NUMBERS):
        for part in parts:
            with suppress(TypeError, ValueError, ArithmeticError):
                yield from islice(_within(part, have, want), MAX_IN_ONE_TEXT)
    elif type(have) in (list, tuple) and type(want) in (list, tuple):
        for old, new in zip(have, want, strict=False):
            if new is not ANY and old != new:
                yield from substitutions(parts, old, new)


def _is_same(value: Any, have: Any) -> bool:
    if type(value) is type(have) is dict:  # Its values may be objects, where ours are `Construct`s.
        return bool(value.keys() == have.keys())
    if type(value) in COLLECTIONS and type(have) in COLLECTIONS:
        return len(value) == len(have) and all(item in [*have] for item in members(value))
    is_alike = type(value) is type(have) or (type(value) in _NUMBERS and type(have) in _NUMBERS)
    return is_alike and bool(value == have)


def _like(value: Any, have: Any, want: Any) -> Any:
    """Return `want`, converted to the type of the input's `value`."""
    if type(value) is type(want) is dict:
        changed = {k: item for k, item in want.items() if item is not ANY and item != have.get(k)}
        return {key: changed.get(key, value.get(key, ANY)) for key in want}
    if type(value) in COLLECTIONS and type(want) in COLLECTIONS:
        return type(value)(members(want))
    if type(value) in _NUMBERS and type(want) in _NUMBERS and type(value) is not type(want):
        return shifted(value, number_of(want) - number_of(value))
    return want


def _within(part: InputPart, have: Any, want: Any) -> Iterator[PartEdit]:
    value = part.value
    if type(value) in (datetime.date, datetime.datetime):
        fields = (name for name in _TIME_FIELDS if getattr(value, name, None) == have)
        yield from (PartEdit(part, value.replace(**{name: want})) for name in fields)
    elif type(value) in (str, bytes):
        spellings = _as_text(have, want) if type(value) is str else _as_bytes(have, want)
        for old, new in dict.fromkeys(spellings):
            for at in _occurrences(value, old):
                changed = value[:at] + new + value[at + len(old) :]
                yield PartEdit(part, changed, at, at + max(len(new), 1))


def _occurrences(text: Any, old: Any) -> list[int]:
    """Return the positions of `old`, ignoring case since code often changes it before comparing.

    An empty `old` is found at both ends of the text, and on both sides of each separator.
    """
    if not old:
        marks = re.finditer(r"[\W_]" if type(text) is str else rb"[\W_]", text)
        return list(dict.fromkeys([len(text), 0, *(at for mark in marks for at in mark.span())]))
    text, old = text.lower(), old.lower()
    return [at for at in range(len(text)) if text.startswith(old, at)] if old in text else []


def _as_text(have: Any, want: Any) -> Iterator[tuple[str, str]]:
    if type(have) is type(want) is str:
        yield have, want
    elif type(have) is type(want) is bytes:
        yield from ((have.decode("latin-1"), want.decode("latin-1")), (have.hex(), want.hex()))
    elif type(have) is type(want) is int:
        width = max(len(str(have)), len(str(want)))
        for form in (f"0{width}d", "d", "02d", "02X", "X"):
            yield format(have, form), format(want, form)
        if 32 <= min(have, want) <= max(have, want) < 127:
            yield chr(have), chr(want)
    elif type(have) in _NUMBERS and type(want) in _NUMBERS:
        yield from ((str(have), str(want)), (str(have).removesuffix(".0"), str(want)))


def _as_bytes(have: Any, want: Any) -> Iterator[tuple[bytes, bytes]]:
    if type(have) is type(want) is bytes:
        yield have, want
    elif type(have) is type(want) is int:
        for size, order in product((1, 2, 4, 8), ("big", "little")):
            if all(-(256**size) // 2 <= number < 256**size for number in (have, want)):
                old, new = ((n % 256**size).to_bytes(size, order) for n in (have, want))
                yield old, new
        yield str(have).encode(), str(want).encode()
    elif type(have) is type(want) is str:
        yield have.encode(), want.encode()
