"""New inputs made by changing known ones a little, where boundary bugs live."""

import calendar
import datetime
import random
import re
import string
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.domain import Domain
from adversarial_validator.arguments.fakes import holds_failure
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.shapes import Shape
from adversarial_validator.arguments.vocabulary import Vocabulary
from adversarial_validator.sandbox.values import GIVES, Construct, render

MAX_CALL_CHARS = 300
MAX_SPECIMENS = 200
Key = TypeVar("Key")


class Varier:
    def __init__(self, domain: Domain, words: Vocabulary, rng: random.Random) -> None:
        self._domain, self._words, self._rng = domain, words, rng
        self._landmarks = words.landmarks()
        self._specimens: dict[str, list[object]] = defaultdict(list)
        self._neighbours: list[object] = []
        self._known_contents: dict[int, list[object]] = {}

    def learn(self, inputs: Iterable[Scenario]) -> None:
        """Keep parts of these inputs, to use where a whole new value is needed."""
        for known in inputs:
            for name, value in known.values.items():
                for part, shape in shapes.shaped_parts(value, self._domain.shapes[name]):
                    if len(specimens := self._specimens[repr(shape)]) < MAX_SPECIMENS:
                        specimens.append(part)

    def vary(self, parent: Scenario) -> Scenario:
        values = dict(parent.values)
        for _ in range(self._rng.choice((1, 1, 2, 3)) if self._domain.shapes else 0):
            self._neighbours = [p for value in values.values() for p in self._contents(value)]
            name = self._rng.choice(list(self._domain.shapes))
            # An unhashable item or an impossible date only loses this one change.
            with suppress(TypeError, ValueError, OverflowError):
                shape = self._domain.shapes[name]
                values[name] = (
                    self._vary(values[name], shape) if name in values else self._new(shape)
                )
        child = self._domain.signature.input(values, parent.steps)
        return child if len(child.call) <= max(MAX_CALL_CHARS, len(parent.call)) else parent

    def _contents(self, value: object) -> list[object]:
        """A parent is varied many times. The list holds the value, so its id stays its own."""
        if id(value) not in self._known_contents:
            self._known_contents[id(value)] = list(shapes.contents(value))
        return self._known_contents[id(value)]

    def _new(self, shape: Shape) -> object:
        """A value from elsewhere in the same input if one fits, since equal values matter."""
        option = self._rng.choice(shapes.options_of(shape))
        if isinstance(option, shapes.Choice):
            return self._rng.choice(option.options)
        if isinstance(option, shapes.Scalar) and option.samples:
            return self._rng.choice(option.samples)
        nearby = [part for part in self._neighbours if shapes.fits(part, option)]
        specimens = self._specimens[repr(option)]
        if getattr(option, "class_name", None) == GIVES:  # A failure belongs to its own method.
            nearby, specimens = (
                [e for e in s if not holds_failure(e)] for s in (nearby, specimens)
            )
        candidates = nearby if nearby and self._rng.random() < 0.6 else specimens or nearby
        if not candidates:
            raise ValueError(f"no value of {option} is known yet")
        return self._rng.choice(candidates)

    def _vary(self, value: object, shape: Shape) -> object:
        option = shapes.option_for(shape, value)
        if option is None or self._rng.random() < 0.15:
            return self._new(shape)
        match option, value:
            case shapes.Scalar(samples=samples), _ if samples:
                return self._new(option)
            case shapes.Scalar(kind), int() | float():
                number = self._number(value)
                return round(float(number), 4) if kind == "float" else int(number)
            case shapes.Scalar(), str():
                return self._text(value)
            case shapes.Scalar("date" | "datetime"), Construct(
                name, (int(y), int(m), int(d), *rest)
            ):
                return Construct(name, (*self._day(datetime.date(y, m, d)), *rest), value.kwargs)
            case shapes.Many(container, item), list() | tuple() | set() | frozenset():
                return container(self._items(shapes.members(value), item))
            case shapes.Row(items), tuple():
                varied = self._one_of(dict(enumerate(value)), dict(enumerate(items)))
                return tuple(varied.values())
            case shapes.Table(key, item), dict():
                return self._table(value, key, item)
            case shapes.Record(), dict() | Construct():
                return option.built(self._fields(option.given_in(value), option))
        return self._new(shape)

    def _fields(self, given: dict[str, object], record: shapes.Record) -> dict[str, object]:
        fields = dict(record.fields)
        if not record.optional or self._rng.random() < 0.7:
            return self._one_of(given, fields)
        key = self._rng.choice(sorted(record.optional))
        if key in given:
            return {k: part for k, part in given.items() if k != key}
        return {**given, key: self._new(fields[key])}

    def _one_of(
        self, values: Mapping[Key, object], by_key: Mapping[Key, Shape]
    ) -> dict[Key, object]:
        keys = [key for key in values if key in by_key]
        chosen = self._rng.sample(keys, min(1, len(keys)))
        return {**values, **{key: self._vary(values[key], by_key[key]) for key in chosen}}

    def _number(self, number: float) -> float:
        rng = self._rng
        nearby = [part for part in self._neighbours if shapes.is_number(part)]
        sizes = [len(part) for part in self._neighbours if isinstance(part, str | list | tuple)]
        other, landmark = rng.choice([*nearby, *sizes, 1]), rng.choice(self._landmarks)
        step = rng.choice((-1, 1))
        return rng.choice(
            (
                *(number + step, number + 2 * step, number + step / 2, -number),
                *(number * 2, number // 2, rng.randint(0, 12), rng.randint(0, 120)),
                *(landmark, landmark, landmark * rng.randint(1, 12)),
                *(other, other + step, number + other, number - other, other * rng.randint(2, 4)),
            )
        )

    def _text(self, text: str) -> str:
        rng = self._rng
        start = rng.randint(0, len(text))
        stop = min(len(text), start + rng.choice((1, 1, 2, 4)))
        before, middle, after = text[:start], text[start:stop], text[stop:]
        word = rng.choice([*self._words.strings, *map(str, self._landmarks[:6]), " "])
        letter = rng.choice(rng.choice((text or "a", word or "a", string.ascii_letters)))
        token = rng.choice(re.findall(r"\w+|\W+", text) or [""])
        separator = rng.choice(re.findall(r"[\W_]", text) or [" "])
        return rng.choice(
            (
                *(before + after, before, middle + after, text[::-1], text + before[::-1]),
                *(
                    before + letter + after,
                    before + letter + middle + after,
                    before + middle * 2 + after,
                ),
                *(before + middle.swapcase() + after, before + _same_classes(middle, rng) + after),
                *(_same_classes(text, rng), text.replace(token, _same_classes(token, rng), 1)),
                *(word, text + word, word + text, text + letter, text + separator + token),
                *(text + separator, text.rpartition(separator)[0], text.upper(), text.lower()),
            )
        )

    def _day(self, day: datetime.date) -> tuple[int, int, int]:
        rng = self._rng
        others = [p.args for p in self._neighbours if isinstance(p, Construct) and "date" in p.name]
        year, month, day_of_month = map(int, map(str, rng.choice(others or [day.timetuple()])[:3]))
        moved = rng.choice(
            (
                day + datetime.timedelta(rng.choice((-7, -1, 1, 2, 7, 30, 365))),
                day.replace(day=calendar.monthrange(day.year, day.month)[1]),
                datetime.date(day.year, rng.choice((1, 2, 12)), rng.choice((1, 28))),
                datetime.date(day.year - day.year % 4, 2, 29),
                datetime.date(day.year, month, day_of_month),
                datetime.date(year, month, day_of_month) + datetime.timedelta(rng.randint(-1, 14)),
            )
        )
        return moved.year, moved.month, moved.day

    def _items(self, items: list[object], item: Shape) -> list[object]:
        rng = self._rng
        place = rng.randrange(len(items)) if items else 0
        match (
            rng.choice(("add", "add", "vary", "vary", "drop", "order", "repeat"))
            if items
            else "add"
        ):
            case "add":
                new = self._new(item)
                items.insert(
                    rng.choice((place, len(items))), rng.choice((new, self._vary(new, item)))
                )
            case "vary":
                items[place] = self._vary(items[place], item)
            case "drop":
                del items[rng.choice((slice(place, place + 1), slice(place, None)))]
            case "repeat":
                items.insert(rng.choice((place, len(items))), items[place])
            case _:
                ordered = sorted(items, key=lambda x: (shapes.numbers_in(x), render(x)))
                mirrored = items[: place + 1] + items[place::-1]
                return rng.choice((ordered, items[::-1], mirrored, rng.sample(items, len(items))))
        return items

    def _table(self, table: dict[object, object], key: Shape, item: Shape) -> dict[object, object]:
        action = self._rng.random() if table else 0
        if action < 0.4:
            keys = [k for part in self._neighbours if isinstance(part, dict) for k in part]
            return {**table, self._rng.choice([*keys, self._new(key)]): self._new(item)}
        if action < 0.8:
            return self._one_of(table, dict.fromkeys(table, item))
        dropped = self._rng.choice(list(table))
        return {k: v for k, v in table.items() if k != dropped}


def _same_classes(text: str, rng: random.Random) -> str:
    """Other letters and digits in the same places, so that a format survives."""
    classes = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
    return "".join(rng.choice(next((c for c in classes if char in c), char)) for char in text)
