"""Defines shapes: descriptions of a parameter's values, in enough detail to generate them."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias, TypeGuard

from adversarial_validator.engine.arguments.parts import (
    CONSTRUCTED_KINDS,
    arguments_of,
    construct,
    is_call_of,
    members,
    numbers_in,
)
from adversarial_validator.sandbox.values import (
    FAKE,
    GIVES,
    LIVE,
    ON_DISK,
    RAISES,
    Construct,
    Lambda,
    NamedValue,
)


@dataclass(frozen=True)
class Unknown:
    """A value about which nothing is known."""


class Limit(NamedTuple):
    """A limit on a number, or on the length of anything else."""

    relation: str
    """`ge`, `gt`, `le` or `lt`."""
    value: float


@dataclass(frozen=True)
class _Limited:
    limits: tuple[Limit, ...] = field(default=(), compare=False, kw_only=True)


@dataclass(frozen=True)
class Scalar(_Limited):
    kind: str
    """A type's name, one of SCALAR_KINDS."""
    samples: tuple[object, ...] = field(default=(), compare=False, kw_only=True)
    """Values that are known to be accepted, where most others are not."""


@dataclass(frozen=True)
class Enumerated:
    """One of a fixed set of values, as for a `Literal`, an enumeration or a bool."""

    options: tuple[object, ...]


@dataclass(frozen=True)
class Many(_Limited):
    """A list, tuple or set of any length, whose items have one shape."""

    container: type
    item: "Shape"


@dataclass(frozen=True)
class FixedTuple:
    """A tuple of fixed length, with one shape for each position."""

    items: tuple["Shape", ...]


@dataclass(frozen=True)
class DictOf(_Limited):
    """A dict with any number of keys."""

    key: "Shape"
    value: "Shape"


@dataclass(frozen=True)
class Structure:
    """An instance that a call builds or, without a class name, a dict with fixed keys.

    The key of a positional argument is its index: "0", "1" and so on.
    """

    class_name: str | None
    fields: tuple[tuple[str, "Shape"], ...]
    optional: frozenset[str] = frozenset()
    """The keys that its declaration lets a value leave out."""
    by_position: tuple[str, ...] = field(default=(), compare=False)
    """The keywords that a call's positional arguments stand for, in order."""

    def with_fields(self, change: Callable[[str, "Shape"], "Shape"]) -> "Structure":
        return replace(self, fields=tuple((key, change(key, part)) for key, part in self.fields))

    def given_in(self, value: Construct | Mapping[str, object]) -> dict[str, object]:
        """Return the parts of `value`, keyed as the fields are."""
        if not isinstance(value, Construct):
            return dict(value)
        if len(value.args) > len(self.by_position):
            return arguments_of(value)
        return dict(zip(self.by_position, value.args, strict=False)) | dict(value.kwargs)

    def built(self, parts: Mapping[str, object]) -> object:
        return construct(self.class_name, parts) if self.class_name else dict(parts)


@dataclass(frozen=True)
class OneOf:
    """A union of shapes."""

    options: tuple["Shape", ...]


Shape: TypeAlias = Unknown | Scalar | Enumerated | Many | FixedTuple | DictOf | Structure | OneOf

SCALAR_KINDS = ("int", "float", "str", "bytes", *CONSTRUCTED_KINDS)
UNKNOWN = Unknown()
NOTHING = OneOf(())
"""The shape that no value has. It occurs only while an annotation is being read."""
INT, FLOAT, STR, DATE = Scalar("int"), Scalar("float"), Scalar("str"), Scalar("date")
BOOL, NONE = Enumerated((False, True)), Enumerated((None,))
_CONVERTERS = (NamedValue("str"), NamedValue("int"), NamedValue("float"))


def shape_of(value: object) -> Shape:
    match value:
        case bool():
            return BOOL
        case int() | float() | str() | bytes():
            return Scalar(type(value).__name__)
        case tuple() if 2 <= len(value) <= 4:
            return FixedTuple(tuple(map(shape_of, value)))
        case list() | tuple() | set() | frozenset():
            return Many(type(value), common_shape(members(value)))
        case dict():
            return DictOf(common_shape(value), common_shape(value.values()))
        case Construct(name=name) if name in CONSTRUCTED_KINDS:
            return Scalar(name)
        case Construct("on_disk", (name, content)):
            contents = shape_of(content)
            if isinstance(content, dict):
                contents = Structure(None, tuple((k, shape_of(v)) for k, v in content.items()))
            return Structure(ON_DISK, (("0", Enumerated((name,))), ("1", contents)))
        case Construct(name="range"):
            return OneOf((Enumerated((value,)), Many(list, INT)))
        case Construct(name=name) if arguments := arguments_of(value):
            return Structure(name, tuple((key, shape_of(part)) for key, part in arguments.items()))
        case NamedValue() if value in _CONVERTERS:  # Where one is passed, the others may be.
            return Enumerated(tuple(dict.fromkeys([value, *_CONVERTERS])))
        case None | Construct() | NamedValue() | Lambda():
            return Enumerated((value,))
    return UNKNOWN


def common_shape(values: Iterable[object]) -> Shape:
    return union(map(shape_of, values))


def union(shapes: Iterable[Shape]) -> Shape:
    merged: Shape = UNKNOWN
    for shape in shapes:
        merged = _merge(merged, shape)
    return merged


def builds(shape: Shape, class_name: str) -> TypeGuard[Structure]:
    return isinstance(shape, Structure) and shape.class_name == class_name


def options_of(shape: Shape) -> tuple[Shape, ...]:
    return shape.options if isinstance(shape, OneOf) else (shape,)


def _merge(known: Shape, other: Shape) -> Shape:
    options = [option for option in options_of(known) if option != UNKNOWN]
    for new in options_of(other):
        for index, option in enumerate(options):
            if (joined := _join(option, new)) is not None:
                options[index] = joined
                break
        else:
            options.append(new)
    return options[0] if len(options) == 1 else OneOf(tuple(options))


def _join(left: Shape, right: Shape) -> Shape | None:
    """Return one shape that covers both, or None if they are of different kinds."""
    match left, right:
        case _ if right in (left, UNKNOWN):
            return left
        case Many(), Many() if left.container is right.container:
            return Many(left.container, _merge(left.item, right.item))
        case DictOf(), DictOf():
            return DictOf(_merge(left.key, right.key), _merge(left.value, right.value))
        case FixedTuple(), FixedTuple() if len(left.items) == len(right.items):
            return FixedTuple(tuple(map(_merge, left.items, right.items)))
        case Structure(), Structure(fields=other) if _may_join(left, right):
            joined = left.with_fields(lambda key, part: _merge(part, dict(other)[key]))
            order = left.by_position or right.by_position
            return replace(joined, optional=left.optional | right.optional, by_position=order)
    return None


def _may_join(left: Structure, right: Structure) -> bool:
    """Tell whether both have the same class and keys. Fakes must also fake the same class."""
    if _form(left) != _form(right):
        return False
    return left.class_name != FAKE or dict(left.fields).get("0") == dict(right.fields).get("0")


def _form(record: Structure) -> tuple[str | None, set[str]]:
    return record.class_name, {key for key, _ in record.fields}


def fill(shape: Shape, hint: Shape) -> Shape:
    """Return `shape` with its unknown parts taken from `hint`."""
    if shape == UNKNOWN:
        return hint
    if isinstance(shape, OneOf):
        return union(fill(option, hint) for option in shape.options)
    for option in options_of(hint):
        match shape, option:
            case Many(item=item), Many(item=item_hint):
                return replace(shape, item=fill(item, item_hint))
            case DictOf(key, value), DictOf(key_hint, value_hint):
                return replace(shape, key=fill(key, key_hint), value=fill(value, value_hint))
            case DictOf(), Structure(class_name=None):
                return option
            case Structure(fields=own), Structure(fields=hints) if _form(shape) == _form(option):
                filled = tuple((key, fill(part, dict(hints)[key])) for key, part in own)
                return replace(shape, fields=filled)
    return shape


def parts_of(shape: Shape) -> Iterator[Shape]:
    """Yield the shape and every shape inside it."""
    yield shape
    match shape:
        case Many():
            inner: Iterable[Shape] = (shape.item,)
        case FixedTuple(items=inner) | OneOf(options=inner):
            pass
        case DictOf():
            inner = (shape.key, shape.value)
        case Structure():
            inner = (part for _, part in shape.fields)
        case _:
            return
    for part in inner:
        yield from parts_of(part)


def is_known(shape: Shape) -> bool:
    return UNKNOWN not in parts_of(shape)


def option_for(shape: Shape, value: object) -> Shape | None:
    """Return the alternative of `shape` that describes the outermost layer of `value`."""
    if not isinstance(shape, OneOf):
        return shape if _describes(shape, value) else None
    options = [option for option in options_of(shape) if _describes(option, value)]
    if isinstance(value, Construct):  # A class may be built in several ways.
        form = (value.name, set(arguments_of(value)))
        options.sort(key=lambda option: not isinstance(option, Structure) or _form(option) != form)
    if len(options) > 1:
        options.sort(key=lambda option: not fits(value, option))
    return next(iter(options), None)


def is_live(value: object) -> bool:
    """Tell whether the value is an object of a paused test. Such an object fits any shape."""
    return isinstance(value, NamedValue) and value.dotted.startswith(f"{LIVE}.")


def _describes(shape: Shape, value: object) -> bool:
    if is_live(value):
        return True
    match shape:
        case Scalar(kind=kind):
            own = value.name if isinstance(value, Construct) else type(value).__name__
            return own == kind or (own, kind) in (("int", "float"), (ON_DISK, "str"))
        case Enumerated():
            return any(type(value) is type(option) and value == option for option in shape.options)
        case Many():
            return type(value) is shape.container
        case FixedTuple():
            return isinstance(value, tuple) and len(value) == len(shape.items)
        case DictOf():
            return isinstance(value, dict)
        case Structure(class_name=None):
            return isinstance(value, dict) and _required(shape) <= value.keys()
        case Structure(class_name=name):
            if not isinstance(value, Construct) or value.name != name:
                return False
            given = shape.given_in(value)
            has_class = "0" in dict(shape.fields)
            if name == FAKE and (has_class or "0" in given):
                return has_class and "0" in given  # Its methods may be left out.
            return "0" in given or _required(shape) - {"0"} <= given.keys()
    return True


def _required(record: Structure) -> set[str]:
    return {key for key, _ in record.fields} - record.optional


def shaped_parts(value: object, shape: Shape) -> Iterator[tuple[object, Shape | None]]:
    """Yield the value and everything inside it, each with its shape, or None if it fits none."""
    option = option_for(shape, value)
    yield value, option
    inner: Iterable[tuple[object, Shape]] = ()
    match option, value:
        case Many(item=item), list() | tuple() | set() | frozenset():
            inner = ((member, item) for member in members(value))
        case FixedTuple(items=items), tuple():
            inner = zip(value, items, strict=True)
        case DictOf(key, item), dict():
            inner = (*((k, key) for k in value), *((v, item) for v in value.values()))
        case Structure(fields=fields), dict() | Construct():
            given = option.given_in(value)
            if option.class_name == GIVES:  # Any answer may be a failure.
                given = {k: v for k, v in given.items() if not is_call_of(v, RAISES)}
            inner = ((given[name], part) for name, part in fields if name in given)
    for part, part_shape in inner:
        yield from shaped_parts(part, part_shape)


def fits(value: object, shape: Shape) -> bool:
    return all(option is not None for _, option in shaped_parts(value, shape))


def keeps_limits(value: object, shape: Shape) -> bool:
    return all(
        getattr(operator, limit.relation)(measure, limit.value)
        for part, option in shaped_parts(value, shape)
        for limit in getattr(option, "limits", ())
        for measure in ([len(part)] if isinstance(part, Sized) else numbers_in(part))
    )


def range_of(shape: Shape) -> tuple[float, float]:
    """Return the shape's limits in whole numbers. An open end is infinite."""
    limits: tuple[Limit, ...] = getattr(shape, "limits", ())
    step = shape not in (FLOAT, Scalar("Decimal"))  # These get a fractional part later.
    lows = [value + (step and name == "gt") for name, value in limits if name in ("ge", "gt")]
    highs = [value - (name == "lt") for name, value in limits if name in ("le", "lt")]
    return max(lows, default=-math.inf), min(highs, default=math.inf)


def is_numeric(shape: Shape) -> bool:
    return shape in (INT, FLOAT, Scalar("Decimal"))


def simplest(shape: Shape) -> object:
    """Return one ordinary value of this shape."""
    match shape:
        case Scalar(samples=(first, *_)) | Enumerated(options=(first, *_)):
            return first
        case Scalar(kind):
            literals = {"int": 2, "float": 2.5, "str": "a", "bytes": b"a"}
            numbers = (2024, 3, 5) if kind.startswith("date") else (2,)
            return literals.get(kind, Construct(kind, numbers))
        case OneOf(options=(option, *_)):
            return simplest(option)
        case Many(container, item):
            return container([simplest(item)] if container in (list, tuple) else [])
        case FixedTuple(items):
            return tuple(map(simplest, items))
        case DictOf():
            return {}
        case Structure(fields=fields, optional=optional):
            return shape.built({key: simplest(part) for key, part in fields if key not in optional})
    return 2
