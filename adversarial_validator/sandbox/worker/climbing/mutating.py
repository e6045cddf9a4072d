"""Random changes to an input: another item, key, word or call. The host uses them too."""

import random
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from ...climb import ITEM, KEY
from ...values import Construct, render
from .operands import number_of, shifted
from .parts import COLLECTIONS, InputPart, InputSlot, PartEdit, children_of, members, replaced
from .variables import ALPHABETS, random_step, variables_in

_CHARACTERS = "0123456789" * 2 + "abcxyzABCXYZ -_.,:/"
_SECONDS = (1, 60, 3600, 86_400, 86_400)
_EDGE_BYTES = b"\x00\x7f\x80\xff"


class Mutator:
    def __init__(
        self,
        rng: random.Random,
        words: Sequence[str],
        numbers: Sequence[float],
        formatted: Sequence[str] = (),
    ) -> None:
        self._rng, self._formatted = rng, formatted
        self._words, self._numbers = [*words, "a", "1"], [*numbers, 0, 1]

    def edit(self, parts: Sequence[InputPart]) -> PartEdit | None:
        """Return a random edit, or None if the change that was drawn does not suit the value."""
        with suppress(TypeError, ValueError, ArithmeticError, IndexError):
            return self._edit(parts)
        return None

    def _edit(self, parts: Sequence[InputPart]) -> PartEdit:
        rng = self._rng
        # A list has one way to grow, and would lose it among its many items.
        part = min(rng.choices(parts, k=rng.choice((1, 1, 3))), key=lambda each: len(each.path))
        value, chance = part.value, rng.random()
        if chance < 0.07:
            return PartEdit(
                part, rng.choice([p.value for p in parts if type(p.value) is type(value)])
            )
        if type(value) in (dict, Construct) and chance > 0.2:
            return PartEdit(part, self._fields(part, parts))
        if chance < 0.2 or not part.slot.is_free(value):
            return PartEdit(part, part.slot.sample(rng))
        if type(value) is list and value[1:] and chance < 0.35:
            return PartEdit(part, [*value, _continued(*value[-2:])])
        if type(value) is list and value and chance < 0.5:
            return PartEdit(part, self._with_repeat(part))
        if type(value) is str and self._formatted and chance < 0.28:
            return PartEdit(part, rng.choice(self._formatted))
        if type(value) in (str, bytes) and chance < 0.35:
            return PartEdit(part, self._spliced(value, part.slot.sample(rng)))
        if type(value) in COLLECTIONS:
            return PartEdit(part, type(value)(self._items(part, parts)))
        if type(value) in (int, float, Decimal) and chance < 0.7:
            return PartEdit(part, shifted(value, self._number(value, parts) - number_of(value)))
        if type(value) in (str, bytes) and chance < 0.8:
            return PartEdit(part, self._text(value))
        if variables := list(variables_in(part)):
            unit = rng.choice(_SECONDS) if type(value) in (datetime, timedelta) else 1
            return rng.choice(variables).moved(unit * random_step(rng))
        return PartEdit(part, not value if type(value) is bool else part.slot.sample(rng))

    def _number(self, value: Any, parts: Sequence[InputPart]) -> Any:
        """Return a constant of the code, or a number that is related to another part."""
        rng, own = self._rng, number_of(value)
        other = rng.choice(parts).value
        other = len(other) if type(other) in (str, *COLLECTIONS) else other
        other = number_of(other) if type(other) in (int, float, Decimal) else own
        constant, step = rng.choice(self._numbers), rng.choice((-1, 1))
        return rng.choice(
            (
                *(constant, constant, constant * rng.randint(1, 12), rng.randint(0, 12), own // 2),
                *(own + step, other, other + step, own + other, own - other, other * 2),
            )
        )

    def _new(self, slot: InputSlot, parts: Sequence[InputPart]) -> Any:
        """Return a sample, or often a value from elsewhere in the input, as equal values matter."""
        other = self._rng.choice(parts).value
        fits = type(other) is type(sample := slot.sample(self._rng)) and slot.allows(other)
        return other if fits and self._rng.random() < 0.6 else sample

    def _with_repeat(self, part: InputPart) -> list[Any]:
        """Append a repeat of some of the list's items, to expose state that they left behind."""
        rng, items = self._rng, part.value
        start = rng.randrange(len(items))
        run = items[start : rng.choice((len(items), rng.randint(start + 1, len(items))))]
        gap = rng.choice((1, 1, 2, *self._numbers[:8])) + rng.choice((0, 1))
        return [*items, *(_shifted_after(each, items[0], run[0], items[-1], gap) for each in run)]

    def _spliced(self, one: Any, other: Any) -> Any:
        """Join the start of one text to the end of the other, at a character that both have."""
        at = self._rng.randint(0, len(one))
        found = other.find(one[at : at + 1], max(at - 3, 0)) if type(one) is type(other) else -1
        if found < 0:
            raise ValueError("they have nothing in common there")
        return self._rng.choice((one[:at] + other[found:], other[:found] + one[at:]))

    def _items(self, part: InputPart, parts: Sequence[InputPart]) -> list[Any]:
        rng, items = self._rng, members(part.value)
        new, at = self._new(part.slot.below(ITEM), parts), rng.randint(0, len(items))
        if rng.random() < 0.2:
            ordered = sorted(items, key=lambda each: (number_of(each) or 0, render(each)))
            return rng.choice((ordered, items[::-1], items[: at + 1] + items[at::-1]))
        before, item, after = items[:at], items[at : at + 1], items[at + 1 :]
        return rng.choice(
            (
                *([*items, new], [*items, new], [*before, new, *item, *after], [*items, *item]),
                *(before + after, before + item * rng.randint(2, 4) + after, items + items[-1:]),
                *(before + after + item, items + item + after),
            )
        )

    def _fields(self, part: InputPart, parts: Sequence[InputPart]) -> Any:
        rng, value, slot = self._rng, part.value, part.slot
        prefix = f"{value.name}." if type(value) is Construct else "."
        given = dict(value.kwargs if type(value) is Construct else value)
        keys = [key.removeprefix(prefix) for key in slot.form.optional if key.startswith(prefix)]
        if type(value) is dict and slot.is_free(value):
            keys += [*given, slot.below(KEY).sample(rng), self._new(slot.below(KEY), parts)]
        if not keys:
            return slot.sample(rng)
        if (key := rng.choice(keys)) in given:
            del given[key]
        else:
            given[key] = slot.below(prefix + key if type(key) is str else ITEM).sample(rng)
        if type(value) is dict:
            return given
        return Construct(value.name, value.args, tuple(given.items()))

    def _text(self, value: Any) -> Any:
        rng, is_bytes = self._rng, type(value) is bytes
        text = value.decode("latin-1") if is_bytes else value
        tokens = re.findall(r"[^\W\d]+|\d+|.", text, re.DOTALL) if rng.random() < 0.6 else [*text]
        at = rng.randint(0, len(tokens))
        stop = at + rng.choice((1, 1, 2, 3))
        before, middle, after = map("".join, (tokens[:at], tokens[at:stop], tokens[stop:]))
        byte = rng.choice((rng.randrange(8), rng.randrange(256), rng.choice(_EDGE_BYTES)))
        letter = chr(byte) if is_bytes else rng.choice(_CHARACTERS)
        new = rng.choice((letter, rng.choice(self._words), rng.choice([*tokens, letter])))
        text = rng.choice(
            (
                *(before + new + middle + after, before + new + "".join(tokens[at + 1 :])),
                *(text + new, text + new, new + text, before + after, before + middle * 2 + after),
                *(text + middle + after, before + middle.swapcase() + after),
                *(before + _same_classes(middle, rng) + after, _same_classes(text, rng)),
                rng.choice((before, text + before[::-1], text.upper(), text.lower())),
            )
        )
        return text.encode("latin-1") if is_bytes else text


def _same_classes(text: str, rng: random.Random) -> str:
    """Put other letters and digits in the same places, so that a format survives."""
    return "".join(rng.choice(next((c for c in ALPHABETS if char in c), char)) for char in text)


def _shifted_after(item: Any, first: Any, start: Any, last: Any, gap: float) -> Any:
    """Shift a repeated item's rising numbers, such as times, so that they come after `last`."""
    if len({type(each) for each in (item, first, start, last)}) > 1:
        return item
    if number_of(item) is not None:
        is_rising = number_of(last) > number_of(first)
        return shifted(item, number_of(last) - number_of(start) + gap) if is_rising else item
    for parts in zip(*map(children_of, (item, first, start, last)), strict=False):
        own, *others = (part for _, _, part in parts)
        item = replaced(
            item, (parts[0][0],), _shifted_after(own, others[0], others[1], others[2], gap)
        )
    return item


def _continued(earlier: Any, last: Any) -> Any:
    """Return the next item in a series: after `(1, 10)` and `(2, 15)` comes `(3, 20)`."""
    if type(earlier) is not type(last):
        return last
    if number_of(last) is not None:
        return shifted(last, number_of(last) - number_of(earlier))
    for (step, _, old), (_, _, new) in zip(children_of(earlier), children_of(last), strict=False):
        last = replaced(last, (step,), _continued(old, new))
    return last
