"""Turns a value into its canonical text."""

import dataclasses
import datetime
import enum
import hashlib
import keyword
import math
import re
import types
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MappingView
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

from .arrays import plain_form
from .symbols import PAUSED_IN, Construct, Lambda, NamedValue, Opaque, Pause

MAX_TEXT = 100_000
"""Longer text is replaced by its digest."""

_MAX_DEPTH = 60
# What one value may cost, in characters. Shared parts can make a small value's text endless.
_MAX_WORK = 20_000_000
_WORK_PER_ITEM = 40
# Python refuses to read or write a decimal integer of over 4,300 digits.
_MAX_DECIMAL_BITS = 14_000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}")


def render(value: object) -> str:
    """Return the canonical text of `value`: Python source where there is any, or else `<...>`."""
    scalar = _SCALARS.get(type(value))
    return scalar(value) if scalar else _Renderer().whole(value)


def printable(text: str) -> str:
    """Return `text` without memory addresses or lone surrogates."""
    return _ADDRESS.sub("", text).encode(errors="backslashreplace").decode()


def _digest(kind: str, chunks: Iterable[str | bytes]) -> str:
    digest = hashlib.blake2b(digest_size=12)
    for chunk in chunks:
        digest.update(chunk.encode(errors="surrogatepass") if isinstance(chunk, str) else chunk)
    return f"<large {kind} {digest.hexdigest()}>"


def _int(value: int) -> str:
    if value.bit_length() <= _MAX_DECIMAL_BITS:
        return repr(value)
    text = hex(value)
    return text if len(text) <= MAX_TEXT else _digest("int", [text])


def _float(value: float) -> str:
    return repr(value) if math.isfinite(value) else f"float('{value}')"


def _string(value: str | bytes) -> str:
    if len(value) <= MAX_TEXT and len(text := repr(value)) <= MAX_TEXT:
        return text
    chunks = (value[start : start + MAX_TEXT] for start in range(0, len(value), MAX_TEXT))
    return _digest(type(value).__name__, chunks)


def _calendar(value: datetime.datetime | datetime.time | datetime.date | datetime.timedelta) -> str:
    zone = getattr(value, "tzinfo", None)
    text = repr(value).replace("datetime.", "")
    if type(zone) is ZoneInfo and zone.key:
        return text.replace(repr(zone), _zone(zone))
    return text if zone is None or type(zone) is datetime.timezone else f"<{printable(text)}>"


def _zone(zone: ZoneInfo) -> str:
    return f"ZoneInfo({zone.key!r})" if zone.key else "<ZoneInfo>"


_SCALARS: dict[type, Callable[[Any], str]] = {
    type(None): repr,
    bool: repr,
    int: _int,
    float: _float,
    str: _string,
    bytes: _string,
    types.EllipsisType: lambda _: "...",
    NamedValue: lambda value: value.dotted,
    Lambda: lambda value: value.text,
    Opaque: lambda value: value.text,
    Pause: lambda value: f"{PAUSED_IN}{tuple(filter(None, dataclasses.astuple(value)))!r}",
    datetime.date: _calendar,
    datetime.datetime: _calendar,
    datetime.time: _calendar,
    datetime.timedelta: _calendar,
    datetime.timezone: _calendar,
    ZoneInfo: _zone,
}

# Unbound methods read the plain value of a subclass, whatever that overrides.
_PLAIN_VALUES: dict[type, Callable[[Any], object]] = {
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
    bytes: lambda value: bytes(memoryview(value)),
    complex: lambda value: Construct("complex", (value.real, value.imag)),
    bytearray: lambda value: Construct("bytearray", (bytes(value),)),
    Decimal: lambda value: Construct("Decimal", (Decimal.__str__(value),)),
    Fraction: lambda value: Construct("Fraction", (value.numerator, value.denominator)),
    deque: lambda value: Construct("deque", (list(value),)),
    range: lambda value: Construct(
        "range", (value.start, value.stop, value.step)[: 2 if value.step == 1 else 3]
    ),
}


class _Renderer:
    """Renders one value, within bounds on depth and work."""

    def __init__(self) -> None:
        self._work_left = _MAX_WORK
        self._ancestors: set[int] = set()
        self._too_deep: dict[int, object] = {}
        self._postponed: list[object] = []

    def whole(self, value: object) -> str:
        text = self._text(value)
        if len(text) <= MAX_TEXT and not self._postponed and self._work_left > 0:
            return text
        return _digest(type(value).__name__, self._with_deep_parts(text))

    def _with_deep_parts(self, text: str) -> Iterator[str]:
        yield text
        while self._postponed and self._work_left > 0:
            yield self._text(self._postponed.pop())

    def _text(self, value: object) -> str:
        if scalar := _SCALARS.get(type(value)):
            text = scalar(value)
            self._work_left -= len(text) + _WORK_PER_ITEM
            return text
        self._work_left -= _WORK_PER_ITEM
        identity = id(value)
        if identity in self._ancestors:
            return "<cycle>"
        if len(self._ancestors) >= _MAX_DEPTH:
            if identity not in self._too_deep:
                self._too_deep[identity] = value
                self._postponed.append(value)
            return "<deep>"
        self._ancestors.add(identity)
        text = self._compound(value)
        self._ancestors.remove(identity)
        return text

    def _each(self, items: Collection[object]) -> list[str]:
        texts = []
        for item in items:
            if self._work_left <= 0:
                texts.append(f"<{len(items)} in all>")
                break
            texts.append(self._text(item))
        return texts

    def _fields(self, fields: Iterable[tuple[str, object]]) -> list[str]:
        return [f"{name}={self._text(item)}" for name, item in fields if self._work_left > 0]

    def _compound(self, value: Any) -> str:
        if type(value).__module__.endswith(".worker.fakes"):  # It may pass for any class.
            return f"<{' '.join([repr(value), *self._fields(_public_attributes(value))])}>"
        if isinstance(value, enum.Enum):
            return self._member(value)
        if isinstance(value, list):
            return f"[{', '.join(self._each(value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(self._each(value))}{',' if len(value) == 1 else ''})"
        if isinstance(value, dict):
            texts = self._each([part for pair in value.items() for part in pair])
            return "{" + ", ".join(map("{}: {}".format, texts[::2], texts[1::2])) + "}"
        if isinstance(value, set | frozenset):
            return self._set(value)
        if isinstance(value, Construct):
            odd = {k: v for k, v in value.kwargs if not k.isidentifier() or keyword.iskeyword(k)}
            usual = [pair for pair in value.kwargs if pair[0] not in odd] if odd else value.kwargs
            arguments = self._each(value.args) + self._fields(usual)
            if odd:
                arguments.append(f"**{self._text(odd)}")
            return f"{value.name}({', '.join(arguments)})"
        for base, plain in _PLAIN_VALUES.items():
            if isinstance(value, base):
                return self._text(plain(value))
        return self._instance(value)

    def _set(self, value: set[object] | frozenset[object]) -> str:
        if all(type(item) is int for item in value):
            texts = self._each(sorted(value))  # type: ignore[type-var]
        else:
            texts = sorted(self._each(value))
        members = "{" + ", ".join(texts) + "}" if texts else ""
        return f"frozenset({members})" if isinstance(value, frozenset) else members or "set()"

    def _member(self, member: enum.Enum) -> str:
        owner = type(member).__qualname__
        if member.name in type(member).__members__ and member.name.isidentifier():
            text = f"{owner}.{member.name}"
        else:
            text = f"{owner}({self._text(member.value)})"
        return f"<{text.rpartition('<locals>.')[2]}>" if "<locals>" in owner else text

    def _instance(self, value: Any) -> str:
        kind = type(value)
        if _is_rebuildable_dataclass(kind):
            fields = [(f.name, getattr(value, f.name)) for f in dataclasses.fields(kind) if f.init]
            return f"{kind.__qualname__}({', '.join(self._fields(fields))})"
        if (plain := plain_form(value)) is not value:
            return self._text(plain)
        return printable(f"<{' '.join([kind.__name__, *self._state(value)])}>")

    def _state(self, value: Any) -> list[str]:
        if isinstance(value, type | types.FunctionType | types.ModuleType):
            return [value.__name__]
        if isinstance(value, BaseException):
            return self._each(value.args)
        if isinstance(value, Mapping):
            return [self._text(dict(value))]
        if isinstance(value, MappingView):
            return [self._text(list(value))]  # type: ignore[call-overload]
        if attributes := _public_attributes(value):
            return self._fields(attributes)
        if not _overrides(type(value), "__repr__"):
            return []
        try:
            text = repr(value)
        except Exception:
            return []
        self._work_left -= len(text)
        return [text]


def _overrides(kind: type, method: str) -> bool:
    return getattr(kind, method) is not getattr(object, method)


def _is_rebuildable_dataclass(kind: type) -> bool:
    """Return whether calling `kind` with an instance's fields gives an equal instance."""
    return (
        dataclasses.is_dataclass(kind)
        and _overrides(kind, "__eq__")
        and "<locals>" not in kind.__qualname__
        and all(field.init or not field.compare for field in dataclasses.fields(kind))
    )


def _public_attributes(value: object) -> list[tuple[str, object]]:
    names = {name for name in getattr(value, "__dict__", ()) if isinstance(name, str)}
    for base in type(value).__mro__:
        slots = vars(base).get("__slots__", ())
        names.update([slots] if isinstance(slots, str) else slots)
    public = sorted(name for name in names if not name.startswith("_"))
    return [(name, getattr(value, name)) for name in public if hasattr(value, name)]
