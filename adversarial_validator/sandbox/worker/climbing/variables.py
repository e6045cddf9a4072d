"""The numbers in an input that can be raised and lowered: values, digits, bytes and lengths."""

import random
import re
import string
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from .operands import ANY, number_of, shifted
from .parts import InputPart, PartEdit

MAX_LENGTH = 300
ALPHABETS = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_PRINTABLE = "".join(map(chr, range(32, 127)))
_FIRST_ITEMS: dict[type, Any] = {str: "1", bytes: b"\x01", list: [ANY], tuple: (ANY,)}
_WIDE_STEPS = (1, -1, 8, 100, 4000, 100_000, 3_000_000)
_NARROW_STEPS = (1, -1, 16)


class Variable(NamedTuple):
    """One number in an input that the solver can move."""

    name: tuple[object, ...]
    """Identifies the variable across similar inputs."""
    moved: Callable[[float], PartEdit]
    """Returns the edit for a move. Raises ValueError or ArithmeticError if that is too far."""
    steps: tuple[int, ...]
    """The moves to try in turn, until one has an effect."""
    is_minor: bool = False
    """It is only one of the many characters of a text."""


def variables_in(part: InputPart) -> Iterator[Variable]:
    value, path = part.value, part.path
    if type(value) is tuple and value[1:] and all(number_of(each) is not None for each in value):
        # They may be the two ends of a span, which must keep their distance.
        yield Variable((*path, "together"), partial(_together, part), _WIDE_STEPS)
    if not part.slot.is_free(value):
        return
    if number_of(value) is not None:
        yield Variable(path, lambda by: PartEdit(part, shifted(value, by)), _WIDE_STEPS)
    if type(value) in (str, bytes, list, tuple):
        yield Variable((*path, "length"), partial(_resized, part), (1, -1))
    if type(value) is str:
        for at, digits in enumerate(re.finditer("[0-9]+", value)):
            yield Variable((*path, "digits", at), partial(_number, part, digits), _WIDE_STEPS[:5])
    if type(value) in (str, bytes):
        for at in range(len(value)):
            # Count from the end, so that a check digit keeps its name as the text grows.
            name = (*path, at - len(value))
            yield Variable(name, partial(_character, part, at), _NARROW_STEPS, is_minor=True)


def random_step(rng: random.Random) -> float:
    size = rng.choice((1, 1, rng.randint(1, 12), rng.randint(1, 120), 2 ** rng.randrange(12), 0.5))
    return rng.choice((size, size, -size))


def _together(part: InputPart, by: float) -> PartEdit:
    return PartEdit(part, tuple(shifted(each, by) for each in part.value))


def _resized(part: InputPart, by: float) -> PartEdit:
    value, length = part.value, len(part.value) + round(by)
    if not 0 <= length <= MAX_LENGTH:
        raise ValueError("no such length")
    first = _FIRST_ITEMS[type(value)]
    # The span lies before the text, so that this does not conflict with edits of its characters.
    return PartEdit(part, (value + (value[-1:] or first) * round(by))[:length], -1, 0)


def _number(part: InputPart, digits: re.Match[str], by: float) -> PartEdit:
    if (number := int(digits[0]) + round(by)) < 0:
        raise ValueError("a sign is not a digit")
    is_padded = len(digits[0]) > 4 or digits[0].startswith("0")
    new = str(number).zfill(len(digits[0]) if is_padded else 0)
    start, stop = digits.span()
    return PartEdit(part, part.value[:start] + new + part.value[stop:], start, start + len(new))


def _character(part: InputPart, at: int, by: float) -> PartEdit:
    value, old = part.value, part.value[at]
    if type(value) is bytes:
        new: Any = bytes([(old + round(by)) % 256])
    else:
        alphabet = next((each for each in ALPHABETS if old in each), _PRINTABLE)
        new = alphabet[(alphabet.index(old) + round(by)) % len(alphabet)]
    return PartEdit(part, value[:at] + new + value[at + 1 :], at, at + 1)
