"""Stand-ins for values that have no literal, so that the host never has to build them."""

from collections.abc import Iterator
from dataclasses import dataclass

KNOWN_CONSTRUCTORS: dict[str, str] = {
    "date": "datetime",
    "datetime": "datetime",
    "time": "datetime",
    "timedelta": "datetime",
    "timezone": "datetime",
    "ZoneInfo": "zoneinfo",
    "Decimal": "decimal",
    "Fraction": "fractions",
    "deque": "collections",
    "UserDict": "collections",
}
"""The module of each bare name that rendered text may use, built-ins aside."""
KNOWN_MODULES = {"np": "numpy", "pd": "pandas"}
"""The libraries whose values are written under their usual short names."""
LIVE, PAUSED_IN = "live", "paused_in"
"""The variable that holds a paused test's objects, and the helper that returns them."""


@dataclass(frozen=True)
class Construct:
    """A call that builds a value, such as `Box(kg=1)`."""

    name: str
    args: tuple[object, ...] = ()
    kwargs: tuple[tuple[str, object], ...] = ()


@dataclass(frozen=True)
class NamedValue:
    """A value that is known by its name, such as `Lamp.ON`."""

    dotted: str


@dataclass(frozen=True)
class Lambda:
    """A function that is given as an argument."""

    text: str


@dataclass(frozen=True)
class Pause:
    """A moment in one of the project's tests: just before one of its calls of the function.

    A scenario names it where only that test can build the arguments or their surroundings:
    `(live := paused_in('tests/test_tree.py::test_move', 2), live.move(live.self, 'left'))[-1]`.
    """

    test: str
    number: int
    """Which of the test's calls of the function it is, counted from 1."""
    inner: str = ""
    """The name of a nested function, if the test calls that instead, as with a decorator."""


@dataclass(frozen=True)
class Opaque:
    """A value that can be shown and compared, but not built again from its text."""

    text: str


def names_in(value: object) -> set[str]:
    """Return the names that must be in scope for the text of `value` to run."""
    return {
        (part.name if isinstance(part, Construct) else part.dotted).partition(".")[0]
        for part in _parts(value)
        if isinstance(part, Construct | NamedValue)
    }


def holds_code(value: object) -> bool:
    return any(isinstance(part, Lambda) for part in _parts(value))


def is_opaque(value: object) -> bool:
    """Return whether `value` or anything inside it is `Opaque`."""
    return any(isinstance(part, Opaque) for part in _parts(value))


def _parts(value: object) -> Iterator[object]:
    pending = [value]
    seen: set[int] = set()
    while pending:
        part = pending.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, dict):
            pending += [*part, *part.values()]
        elif isinstance(part, list | tuple | set | frozenset):
            pending += part
        elif isinstance(part, Construct):
            pending += [*part.args, *(item for _, item in part.kwargs)]
