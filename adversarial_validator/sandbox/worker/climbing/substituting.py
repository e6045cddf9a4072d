"""Puts the operand that a condition wanted where the input supplied the other."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice, product
from typing import Any

from .operands import ANY, number_of, shifted
from .parts import COLLECTIONS, Edit, Part, members

MAX_IN_ONE_TEXT = 12
_TIME_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_NUMBERS = (int, float, Decimal)


def substitutions(parts: Sequence[Part], have: Any, want: Any) -> Iterator[Edit]:
    """Whole values come first, then those inside texts and dates, then items of the operand."""
    for part in parts:
        if _is_same(part.value, have):
            with suppress(TypeError, ValueError, ArithmeticError):
                yield Edit(part, _like(part.value, have, want))
    if type(have) in (str, bytes, *_NUMBERS):
        for part in parts:
            with suppress(TypeError, ValueError, ArithmeticError):
                yield from islice(_within(part, have, want), MAX_IN_ONE_TEXT)
    elif type(have) in (list, tuple) and type(want) in (list, tuple):
        for old, new in zip(have, want, strict=False):
            if new is not ANY and old != new:
                yield from substitutions(parts, old, new)


def _is_same(value: Any, have: Any) -> bool:
    if type(value) is type(have) is dict:  # The operand may hold objects, where we hold calls.
        return bool(value.keys() == have.keys())
    if type(value) in COLLECTIONS and type(have) in COLLECTIONS:
        return len(value) == len(have) and all(item in [*have] for item in members(value))
    is_alike = type(value) is type(have) or (type(value) in _NUMBERS and type(have) in _NUMBERS)
    return is_alike and bool(value == have)


def _like(value: Any, have: Any, want: Any) -> Any:
    """What is wanted, with the type that the input has."""
    if type(value) is type(want) is dict:
        kept = {
            key: item for key, item in want.items() if item is not ANY and item != have.get(key)
        }
        return {key: kept.get(key, value.get(key, ANY)) for key in want}
    if type(value) in COLLECTIONS and type(want) in COLLECTIONS:
        return type(value)(members(want))
    if type(value) in _NUMBERS and type(want) in _NUMBERS and type(value) is not type(want):
        return shifted(value, number_of(want) - number_of(value))
    return want


def _within(part: Part, have: Any, want: Any) -> Iterator[Edit]:
    value = part.value
    if type(value) in (datetime.date, datetime.datetime):
        fields = (name for name in _TIME_FIELDS if getattr(value, name, None) == have)
        yield from (Edit(part, value.replace(**{name: want})) for name in fields)
    elif type(value) in (str, bytes):
        spellings = _as_text(have, want) if type(value) is str else _as_bytes(have, want)
        for old, new in dict.fromkeys(spellings):
            for at in _occurrences(value, old):
                changed = value[:at] + new + value[at + len(old) :]
                yield Edit(part, changed, at, at + max(len(new), 1))


def _occurrences(text: Any, old: Any) -> list[int]:
    """Code often changes case before it compares. Nothing stands beside every separator."""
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
