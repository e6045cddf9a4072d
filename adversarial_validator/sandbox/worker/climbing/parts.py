"""Splits an input into its parts, and replaces a part with a value that its form allows."""

import datetime
import math
import random
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from ...climb import ITEM, KEY, Form
from ...values import Construct, NamedValue, parse, render
from .operands import ANY, number_of

MAX_SAMPLES = 40
MAX_NUMBER = 1e13
COLLECTIONS = (list, tuple, set, frozenset)
_BUILT: dict[str, Any] = {
    kind.__name__: kind for kind in (datetime.date, datetime.datetime, datetime.timedelta, Decimal)
}
_LITERALS = {"NoneType", "bool", "int", "float", "str", "bytes", "list", "tuple", "set", "dict"}
_SIZED = (str, bytes, dict, *COLLECTIONS)

PartPath = tuple[Any, ...]


class _DictKey(NamedTuple):
    """A step in a path that leads to a dictionary's key itself, and not to its value."""

    key: Any


class InputSlot:
    """A position in an input: its form, and sample values that it has been seen to hold."""

    def __init__(self, form: dict[str, Any] | None = None, *, is_open: bool = False) -> None:
        self.form = Form(**(form or {"is_open": is_open}))
        self.inside = {key: InputSlot(each) for key, each in (form or {}).get("inside", {}).items()}
        self.samples = {
            render(value): value for value in map(with_real_values, map(parse, self.form.samples))
        }

    def below(self, key: str) -> "InputSlot":
        """Return the slot for the part named `key`, creating one if the form has none."""
        if key not in self.inside:
            if ITEM in self.inside and key != KEY and not self.form.is_open:
                return self.inside[ITEM]
            self.inside[key] = InputSlot(is_open=self.form.is_open)
            self.inside[key].samples |= getattr(self.inside.get(ITEM), "samples", {})
        return self.inside[key]

    def is_free(self, value: object) -> bool:
        """Return whether any other value of the same type is allowed here."""
        kind = value.name if type(value) is Construct else type(value).__name__
        is_plain = kind in _LITERALS or (kind in _BUILT and type(value) is not Construct)
        return kind in self.form.kinds or (self.form.is_open and is_plain)

    def parts(self, value: Any) -> Iterator[tuple[Any, Any, "InputSlot"]]:
        """Yield the step, the value and the slot of each part directly inside `value`."""
        for step, key, part in children_of(value):
            is_row = type(value) is tuple and str(step) in self.inside
            yield step, part, self.below(str(step) if is_row else key)

    def allows(self, value: Any) -> bool:
        if not self.is_free(value) and not self._has_fixed_fields(value):
            return render(value) in self.samples
        if type(value) in (*_SIZED, int, float, Decimal):
            measure = len(value) if type(value) in _SIZED else number_of(value)
            low, high = max(self.form.low, -MAX_NUMBER), min(self.form.high, MAX_NUMBER)
            if measure is None or not low <= measure <= high:
                return False
        is_fixed = not self.is_free(value)
        parts = self.parts(value)
        return all((is_fixed and type(s) is _DictKey) or slot.allows(p) for s, p, slot in parts)

    def sample(self, rng: random.Random) -> Any:
        return rng.choice([*self.samples.values()] or (1, "a"))

    def filled(self, value: Any, rng: random.Random) -> Any:
        """Return `value` with each `ANY` inside it replaced by a sample."""
        if value is ANY:
            return self.sample(rng)
        for step, part, slot in self.parts(value):
            if (new := slot.filled(part, rng)) is not part:
                value = _with(value, step, new)
        return value

    def _has_fixed_fields(self, value: Any) -> bool:
        """Return whether `value` is a tuple or a dictionary with the fields that the form fixes."""
        if type(value) is tuple:
            return 0 < len(value) == sum(map(str.isdigit, self.inside))
        if type(value) is not dict or not (fields := {k for k in self.inside if k[0] == "."}):
            return False
        return fields - {*self.form.optional} <= {f".{key}" for key in value} <= fields


class PartEdit(NamedTuple):
    """A new value for one part of an input."""

    part: "InputPart"
    new: Any
    start: float = -math.inf
    stop: float = math.inf
    """`start` and `stop` give the span that changed, if the part is a text."""

    def applied_to(self, values: dict[str, Any], rng: random.Random) -> dict[str, Any] | None:
        """Return the edited values, or None if the part's form does not allow the new value."""
        with suppress(TypeError):  # An item of a set must be hashable.
            new = self.part.slot.filled(self.new, rng)
            if self.part.slot.allows(new):
                return dict(replaced(values, self.part.path, new))
        return None

    def overlaps(self, other: "PartEdit") -> bool:
        is_same = self.part.path == other.part.path
        return is_same and self.start < other.stop and other.start < self.stop


class InputPart(NamedTuple):
    """A value inside an input, with the path that leads to it."""

    path: PartPath
    value: Any
    slot: InputSlot


def parts_of(value: Any, slot: InputSlot, path: PartPath = ()) -> Iterator[InputPart]:
    """Yield every part inside `value`, at any depth."""
    for step, inner, below in slot.parts(value):
        if type(step) is not _DictKey or slot.is_free(value):
            yield (part := InputPart((*path, step), inner, below))
            yield from parts_of(inner, below, part.path)


def remember_samples(values: dict[str, Any], root: InputSlot) -> None:
    """Add each part of `values` to the samples of its slot."""
    for _, value, slot in parts_of(values, root):
        if len(slot.samples) < len(slot.form.samples) + MAX_SAMPLES:
            slot.samples.setdefault(render(value), value)


def replaced(value: Any, path: PartPath, new: object) -> Any:
    """Return a copy of `value` in which the part at `path` is `new`."""
    step, *rest = path
    if rest:
        child = next(part for each, _, part in children_of(value) if each is step or each == step)
        new = replaced(child, tuple(rest), new)
    return _with(value, step, new)


def members(collection: Any) -> list[Any]:
    is_set = type(collection) in (set, frozenset)
    return sorted(collection, key=render) if is_set else list(collection)


def with_real_values(value: Any) -> Any:
    """Return `value` with real dates and decimals, to compare with the code's operands."""
    if type(value) is Construct and value.name in _BUILT:
        zone = NamedValue("timezone.utc")
        keywords = {k: datetime.timezone.utc if v == zone else v for k, v in value.kwargs}  # noqa: UP017
        with suppress(TypeError, ValueError, ArithmeticError):
            return _BUILT[value.name](*value.args, **keywords)
        return value
    if type(value) in (set, frozenset):
        return value
    for step, _, part in children_of(value):
        if (new := with_real_values(part)) is not part and type(step) is not _DictKey:
            value = _with(value, step, new)
    return value


def children_of(value: Any) -> list[tuple[Any, str, Any]]:
    """Return the step, the form's name and the value of each part directly inside `value`."""
    kind = type(value)
    if kind in COLLECTIONS:
        return [(at, ITEM, item) for at, item in enumerate(members(value))]
    if kind is dict:
        items = [(k, f".{k}" if type(k) is str else ITEM, item) for k, item in value.items()]
        return items + [(_DictKey(key), KEY, key) for key in value]
    if kind is Construct:
        arguments = (*enumerate(value.args), *value.kwargs)
        return [(key, f"{value.name}.{key}", item) for key, item in arguments]
    return []


def _with(value: Any, step: Any, new: object) -> Any:
    if type(value) is dict:
        if type(step) is _DictKey:
            return {new if key == step.key else key: item for key, item in value.items()}
        return {**value, step: new}
    if type(value) is not Construct:
        return type(value)(new if at == step else item for at, item in enumerate(members(value)))
    if type(step) is int:
        return Construct(value.name, _with(value.args, step, new), value.kwargs)
    return Construct(value.name, value.args, tuple({**dict(value.kwargs), step: new}.items()))
