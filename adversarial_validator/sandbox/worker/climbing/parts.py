"""The parts of an input, and replacing one with a value that its form allows."""

import datetime
import math
import random
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from ...climb import ITEM, KEY, Form
from ...values import Construct, Name, parse, render
from .operands import ANY, number_of

MAX_SAMPLES = 40
MAX_NUMBER = 1e13
COLLECTIONS = (list, tuple, set, frozenset)
_BUILT: dict[str, Any] = {
    kind.__name__: kind for kind in (datetime.date, datetime.datetime, datetime.timedelta, Decimal)
}
_LITERALS = {"NoneType", "bool", "int", "float", "str", "bytes", "list", "tuple", "set", "dict"}
_SIZED = (str, bytes, dict, *COLLECTIONS)

Path = tuple[Any, ...]


class _Key(NamedTuple):
    """In a path, a dictionary's key itself, and not the value under it."""

    key: Any


class Place:
    """A form, with the values that it has been seen to hold."""

    def __init__(self, form: dict[str, Any] | None = None, *, is_open: bool = False) -> None:
        self.form = Form(**(form or {"is_open": is_open}))
        self.inside = {key: Place(each) for key, each in (form or {}).get("inside", {}).items()}
        self.samples = {render(value): value for value in map(live, map(parse, self.form.samples))}

    def below(self, key: str) -> "Place":
        if key not in self.inside:
            if ITEM in self.inside and key != KEY and not self.form.is_open:
                return self.inside[ITEM]
            self.inside[key] = Place(is_open=self.form.is_open)
            self.inside[key].samples |= getattr(self.inside.get(ITEM), "samples", {})
        return self.inside[key]

    def is_free(self, value: object) -> bool:
        """Whether other values of the same type may stand here."""
        kind = value.name if type(value) is Construct else type(value).__name__
        is_plain = kind in _LITERALS or (kind in _BUILT and type(value) is not Construct)
        return kind in self.form.kinds or (self.form.is_open and is_plain)

    def parts(self, value: Any) -> Iterator[tuple[Any, Any, "Place"]]:
        """Each part directly inside the value, between its step in a path and its place."""
        for step, key, part in inside(value):
            is_row = type(value) is tuple and str(step) in self.inside
            yield step, part, self.below(str(step) if is_row else key)

    def allows(self, value: Any) -> bool:
        if not self.is_free(value) and not self._has_usual_parts(value):
            return render(value) in self.samples
        if type(value) in (*_SIZED, int, float, Decimal):
            measure = len(value) if type(value) in _SIZED else number_of(value)
            low, high = max(self.form.low, -MAX_NUMBER), min(self.form.high, MAX_NUMBER)
            if measure is None or not low <= measure <= high:
                return False
        is_fixed = not self.is_free(value)
        parts = self.parts(value)
        return all((is_fixed and type(s) is _Key) or place.allows(p) for s, p, place in parts)

    def sample(self, rng: random.Random) -> Any:
        return rng.choice([*self.samples.values()] or (1, "a"))

    def filled(self, value: Any, rng: random.Random) -> Any:
        """With a sample for each part that may be anything."""
        if value is ANY:
            return self.sample(rng)
        for step, part, place in self.parts(value):
            if (new := place.filled(part, rng)) is not part:
                value = _with(value, step, new)
        return value

    def _has_usual_parts(self, value: Any) -> bool:
        """A tuple or a dictionary of a fixed form."""
        if type(value) is tuple:
            return 0 < len(value) == sum(map(str.isdigit, self.inside))
        if type(value) is not dict or not (fields := {k for k in self.inside if k[0] == "."}):
            return False
        return fields - {*self.form.optional} <= {f".{key}" for key in value} <= fields


class Edit(NamedTuple):
    part: "Part"
    new: Any
    start: float = -math.inf
    stop: float = math.inf
    """The span that changed, in a text."""

    def applied_to(self, values: dict[str, Any], rng: random.Random) -> dict[str, Any] | None:
        """Return None if the part's form does not allow the new value."""
        with suppress(TypeError):  # An item of a set must be hashable.
            new = self.part.place.filled(self.new, rng)
            if self.part.place.allows(new):
                return dict(replaced(values, self.part.path, new))
        return None

    def overlaps(self, other: "Edit") -> bool:
        is_same = self.part.path == other.part.path
        return is_same and self.start < other.stop and other.start < self.stop


class Part(NamedTuple):
    path: Path
    value: Any
    place: Place


def parts_of(value: Any, place: Place, path: Path = ()) -> Iterator[Part]:
    """Everything inside the value."""
    for step, inner, below in place.parts(value):
        if type(step) is not _Key or place.is_free(value):
            yield (part := Part((*path, step), inner, below))
            yield from parts_of(inner, below, part.path)


def learn(values: dict[str, Any], root: Place) -> None:
    for _, value, place in parts_of(values, root):
        if len(place.samples) < len(place.form.samples) + MAX_SAMPLES:
            place.samples.setdefault(render(value), value)


def replaced(value: Any, path: Path, new: object) -> Any:
    step, *rest = path
    if rest:
        new = replaced(
            next(p for s, _, p in inside(value) if s is step or s == step), (*rest,), new
        )
    return _with(value, step, new)


def members(collection: Any) -> list[Any]:
    is_set = type(collection) in (set, frozenset)
    return sorted(collection, key=render) if is_set else list(collection)


def live(value: Any) -> Any:
    """Return it with real dates and decimals, as the code's operands are."""
    if type(value) is Construct and value.name in _BUILT:
        zone = Name("timezone.utc")
        keywords = {k: datetime.timezone.utc if v == zone else v for k, v in value.kwargs}  # noqa: UP017
        with suppress(TypeError, ValueError, ArithmeticError):
            return _BUILT[value.name](*value.args, **keywords)
        return value
    for step, _, part in inside(value) if type(value) not in (set, frozenset) else ():
        if (new := live(part)) is not part and type(step) is not _Key:
            value = _with(value, step, new)
    return value


def inside(value: Any) -> list[tuple[Any, str, Any]]:
    """Each part's step in a path, the name of its form, and the part."""
    kind = type(value)
    if kind in COLLECTIONS:
        return [(at, ITEM, item) for at, item in enumerate(members(value))]
    if kind is dict:
        items = [(k, f".{k}" if type(k) is str else ITEM, item) for k, item in value.items()]
        return items + [(_Key(key), KEY, key) for key in value]
    if kind is Construct:
        arguments = (*enumerate(value.args), *value.kwargs)
        return [(key, f"{value.name}.{key}", item) for key, item in arguments]
    return []


def _with(value: Any, step: Any, new: object) -> Any:
    if type(value) is dict:
        if type(step) is _Key:
            return {new if key == step.key else key: item for key, item in value.items()}
        return {**value, step: new}
    if type(value) is not Construct:
        return type(value)(new if at == step else item for at, item in enumerate(members(value)))
    if type(step) is int:
        return Construct(value.name, _with(value.args, step, new), value.kwargs)
    return Construct(value.name, value.args, tuple({**dict(value.kwargs), step: new}.items()))
