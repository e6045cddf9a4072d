"""The request and the result of a climb: a hill-climbing search for missed branches."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

ITEM, KEY = "*", "*key"
"""The keys in `Form.inside` for a collection's items, and for a dictionary's keys."""
STEPS = "*steps"
"""A pseudo-parameter that holds the method calls made on the receiver before the main call."""


@dataclass
class Form:
    """The values that are allowed for an input, or for one part of an input."""

    kinds: list[str] = field(default_factory=list)
    """The names of the types of which any value is allowed."""
    samples: list[str] = field(default_factory=list)
    """Particular values that are allowed, whatever their type."""
    inside: dict[str, "Form"] = field(default_factory=dict)
    """The forms of the parts: `.key` in a dict, `0` in a tuple, `Box.kg` in a call of `Box`."""
    optional: list[str] = field(default_factory=list)
    """The keys of `inside` whose parts may be left out."""
    low: float = -math.inf
    high: float = math.inf
    """`low` and `high` bound a number, or the length of a text or a collection."""
    is_open: bool = False
    """The type was only guessed, so the code's own conditions may suggest another."""


@dataclass(frozen=True)
class Climb:
    """A request to search for inputs that take the missed branches."""

    missed: list[tuple[int, int]]
    """The branches that no input has taken yet."""
    lines: list[tuple[int, int]]
    """The first and last line of each top-level statement whose conditions are watched."""
    starts: list[tuple[str, str]]
    """The starting inputs, best first: a call with a `{field}` per value, and a dict of values."""
    typical: int
    """How many of the last starts were drawn at random, and so show what is usual."""
    form: Form
    """The form of those dicts of values."""
    conditions: list[str]
    """Preconditions: expressions over the parameters that an input must not make false."""
    variable: str
    """The name of the variable that the steps are called on."""
    words: list[str]
    numbers: list[float]
    formatted: list[str]
    """Texts in the formats that the code parses."""
    seed: int
    spares: int
    """How many extra inputs to report that take those branches, but show nothing else new."""


class Nearest(NamedTuple):
    """The input that came closest to giving a condition the outcome that it has never had."""

    line: int
    condition: str
    wanted: bool
    operands: str
    """The operands in words, such as "`len(code)` was 3"."""
    values: str


@dataclass
class Climbed:
    """The result of a climb. Each input is the text of a dict of values."""

    found: list[str] = field(default_factory=list)
    spares: list[str] = field(default_factory=list)
    nearest: list[Nearest] = field(default_factory=list)
