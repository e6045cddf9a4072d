"""Reads and changes the parts of a value, however deeply they are nested."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, TypeAlias, TypeGuard

from adversarial_validator.sandbox.values import Construct, render

CONSTRUCTED_KINDS = ("date", "datetime", "timedelta", "Decimal", "Fraction")
"""The scalars that have no literal."""
_WHOLE_KINDS = ("date", "datetime", "Decimal", "Fraction", "slice")
"""The constructors whose arguments say nothing about a value's size or sign."""
COLLECTIONS = (list, tuple, set, frozenset)

PartChange: TypeAlias = Callable[[object, Any], object]
"""Takes a part's key (a parameter, keyword, dict key or index) and the part. Returns a new part."""
PartAlternatives: TypeAlias = Callable[[object, Any], Iterable[object]]


def members(collection: Iterable[object]) -> list[object]:
    """Return the items in an order that does not depend on the process's hash seed."""
    if isinstance(collection, set | frozenset):
        return sorted(collection, key=render)
    return list(collection)


def arguments_of(value: Construct) -> dict[str, object]:
    """Return a call's arguments by keyword, or by index: "0", "1" and so on."""
    return {str(place): part for place, part in enumerate(value.args)} | dict(value.kwargs)


def construct(name: str, arguments: Mapping[str, object]) -> Construct:
    by_position = tuple(part for key, part in arguments.items() if key.isdigit())
    return Construct(name, by_position, tuple(p for p in arguments.items() if not p[0].isdigit()))


def is_call_of(value: object, name: str) -> TypeGuard[Construct]:
    return isinstance(value, Construct) and value.name == name


def is_number(value: object) -> TypeGuard[float]:
    return type(value) in (int, float)


def contents(value: object, whole: Collection[str] = _WHOLE_KINDS) -> list[object]:
    """Return the value and everything inside it, but not the arguments of the `whole` calls.

    A whole `Decimal` contains its number.
    """
    found, pending = [], [value]
    while pending:
        found.append(part := pending.pop())
        if isinstance(part, COLLECTIONS):
            pending += reversed(members(part))
        elif isinstance(part, dict):
            pending += reversed([*part, *part.values()])
        elif isinstance(part, Construct) and part.name not in whole:
            pending += reversed(arguments_of(part).values())
        elif isinstance(part, Construct) and part.name == "Decimal":
            with suppress(ValueError, IndexError):
                found.append(float(str(part.args[0])))
    return found


def numbers_in(value: object) -> list[float]:
    return [part for part in contents(value) if is_number(part)]


def texts_in(value: object) -> list[str]:
    return [part for part in contents(value) if isinstance(part, str)]


def calls_in(value: object) -> set[str]:
    """Return all that evaluating the value would call."""
    return {part.name for part in contents(value, whole=()) if isinstance(part, Construct)}


def inside_of(value: object) -> dict[Any, object]:
    """Return a value's direct parts by key. Dates and decimals count as having none."""
    if isinstance(value, Construct) and value.name not in CONSTRUCTED_KINDS:
        return arguments_of(value)
    if isinstance(value, COLLECTIONS):
        return dict(enumerate(members(value)))
    return value if isinstance(value, dict) else {}


def rebuilt(value: Any, inside: dict[Any, object]) -> object:
    """Return a value of the same kind with these parts. This is the inverse of `inside_of`."""
    if not inside and not inside_of(value):
        return value
    if isinstance(value, Construct):
        return construct(value.name, inside)
    return inside if isinstance(value, dict) else type(value)(inside.values())


def keyed_parts(value: object) -> Iterator[tuple[object, object]]:
    """Yield a (key, part) pair for everything inside the value, at any depth."""
    for key, part in inside_of(value).items():
        yield key, part
        yield from keyed_parts(part)


def all_changed(key: object, value: object, change: PartChange) -> Any:
    """Apply `change` to every part of the value, innermost first, and then to the value itself."""
    inside = {k: all_changed(k, part, change) for k, part in inside_of(value).items()}
    return change(key, rebuilt(value, inside))


def variants_of(value: object, changes: PartAlternatives) -> Iterator[Any]:
    """Yield the value with one part changed, for each part inside it."""
    inside = inside_of(value)
    for key, part in inside.items():
        for other in chain(changes(key, part), variants_of(part, changes)):
            yield rebuilt(value, {**inside, key: other})
