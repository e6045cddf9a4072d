"""A search for missed branches: what the host asks of the worker, and what comes back."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

ITEM, KEY = "*", "*key"
"""The names of the forms for a collection's items, and for a dictionary's keys."""
STEPS = "*steps"
"""Stands beside the parameters, for the list of calls that are first made on the receiver."""


@dataclass
class Form:
    """What may stand at one place in an input."""

    kinds: list[str] = field(default_factory=list)
    """The types, by name, of which any value will do."""
    samples: list[str] = field(default_factory=list)
    """Values that will do, whatever their type."""
    inside: dict[str, "Form"] = field(default_factory=dict)
    """By key, by position, or for the argument of a call as `Name.key`."""
    optional: list[str] = field(default_factory=list)
    """Those of `inside` that may be left out."""
    low: float = -math.inf
    high: float = math.inf
    """On a number, or on the length of anything else."""
    is_open: bool = False
    """Its type was only guessed, so the code's own tests may suggest another."""


@dataclass(frozen=True)
class Climb:
    missed: list[tuple[int, int]]
    """The branches that chance does not reach."""
    lines: list[tuple[int, int]]
    """The first and last line of each top-level statement whose conditions are watched."""
    starts: list[tuple[str, str]]
    """Each a call with a `{field}` for each value, and a dict of those values. Best first."""
    typical: int
    """How many of the last starts were drawn at random, and so show what is usual."""
    form: Form
    """Of those dicts."""
    conditions: list[str]
    """Expressions over the parameters that an input must not make false."""
    variable: str
    """What the steps are called on."""
    words: list[str]
    numbers: list[float]
    formatted: list[str]
    """Texts in the formats that the code parses."""
    seed: int
    spares: int
    """How many more inputs to send that take those branches, with nothing else new in them."""


class Nearest(NamedTuple):
    """The input that came closest to an outcome which a condition has never had."""

    line: int
    condition: str
    wanted: bool
    operands: str
    """In words, such as "`len(code)` was 3"."""
    values: str


@dataclass
class Climbed:
    """Each input is a dict of values, as text."""

    found: list[str] = field(default_factory=list)
    spares: list[str] = field(default_factory=list)
    nearest: list[Nearest] = field(default_factory=list)
