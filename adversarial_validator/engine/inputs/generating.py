"""Builds random inputs from the shapes of the parameters.

An object whose parts are all drawn freely nearly always has one that is empty, zero or at odds
with the others. So each part is either free or ordinary: small, positive and not empty.
"""

import datetime
import math
import random
import string
from contextlib import suppress

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.library_types import UTC
from adversarial_validator.engine.arguments.moments import in_zone
from adversarial_validator.engine.arguments.parts import texts_in
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import Shape
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.project.spec.preconditions import Quantity
from adversarial_validator.sandbox.values import Construct

MAX_LENGTH = 50
MAX_PARTS = 12
"""Hypothesis takes seconds to draw objects with more parts than this."""
_FIRST_DAY = datetime.date(2024, 1, 15)
_ODD_CHARACTERS = " \t\n.,-_/!?'\"0123456789éß"
Range = tuple[float, float]


def draw_inputs(domain: Domain, words: Vocabulary, count: int, seed: int) -> list[Scenario]:
    """Return random scenarios. If they hold objects, most have only ordinary parts."""
    # Hypothesis is slow to import, and bad input should not wait for it.
    from adversarial_validator.engine.inputs.strategies import built_at_random

    rng, drawn = random.Random(seed), []
    if any(not key.isdigit() for key, _ in _fields_of(domain)):
        ordinary = ScenarioGenerator(domain, words, percent_free=0)
        drawn = [ordinary.scenario(rng) for _ in range(count)]
        count //= 2
    if drawn and len(domain.parts) > MAX_PARTS:
        mixed = ScenarioGenerator(domain, words, percent_free=35)
        drawn += [mixed.scenario(rng) for _ in range(count)]
    else:
        free = ScenarioGenerator(domain, words, percent_free=100)
        drawn += built_at_random(free.scenario, count, seed)
    if domain.wants_aware:
        return [domain.signature.with_all_changed(each, in_zone(UTC)) for each in drawn]
    return drawn


def _fields_of(domain: Domain) -> list[tuple[str, Shape]]:
    records = [part for part in domain.parts if isinstance(part, shapes.Structure)]
    return [field for record in records for field in record.fields]


class ScenarioGenerator:
    """Draws scenarios in which each part is free with a chance of `percent_free`."""

    def __init__(self, domain: Domain, words: Vocabulary, *, percent_free: int) -> None:
        self._domain, self._words, self._percent_free = domain, words, percent_free
        self._boundaries = [int(number) for number in words.boundaries()]
        self._samples = {k: s for k, f in _fields_of(domain) if (s := getattr(f, "samples", ()))}

    def scenario(self, rng: random.Random) -> Scenario:
        self._rng, values = rng, {}
        self._shared: dict[tuple[str, str], object] = {}
        """The value shared by all fields of one name, such as a currency, or None if they vary."""
        for parameter in self._domain.signature.parameters:
            if not parameter.is_optional or self._chance(50):
                self._parameter = name = parameter.name
                values[name] = self._value("", self._domain.shapes[name], 0)
        return self._domain.signature.input(values)

    def _chance(self, percent: int) -> bool:
        """Return True with this chance. Hypothesis's floats are far from uniform, so use an int."""
        return percent == 100 or self._rng.randint(1, 100) > 100 - percent

    def _value(self, key: str, shape: Shape, depth: int) -> object:
        match shape:
            case shapes.Enumerated(options):
                return self._rng.choice(options)
            case shapes.OneOf(options):
                return self._value(key, self._rng.choice(options), depth)
            case shapes.FixedTuple(items):
                return tuple(self._value("", item, depth + 1) for item in items)
            case shapes.Many(container, item):
                return self._collection(shape, container, item, depth)
            case shapes.DictOf(keys, item):
                return self._collection(shape, dict, shapes.FixedTuple((keys, item)), depth)
            case shapes.Structure(fields=fields, optional=optional):
                kept = [each for each in fields if each[0] not in optional or self._chance(50)]
                return shape.built({name: self._value(name, part, depth) for name, part in kept})
            case shapes.Scalar(kind) if key.isidentifier():
                value = self._scalar(key, shape, depth)
                first = value if self._chance(85 if key in self._samples else 30) else None
                return self._shared.setdefault((key, kind), first) or value
        return self._scalar("", shape if isinstance(shape, shapes.Scalar) else shapes.INT, depth)

    def _collection(self, shape: Shape, container: type, item: Shape, depth: int) -> object:
        usual = (0, 5) if self._chance(self._percent_free) else (1, 2 if depth else 3)
        count = self._length(usual, shape, depth)
        with suppress(TypeError):  # Unhashable items, from an annotation such as set[list[int]].
            return container([self._value("", item, depth + 1) for _ in range(count)])
        return container()

    def _scalar(self, key: str, shape: shapes.Scalar, depth: int) -> object:
        rng, kind = self._rng, shape.kind
        if samples := shape.samples or (kind == "str" and self._samples.get(key)):
            return rng.choice(samples)
        is_free = self._chance(self._percent_free)
        if kind in ("str", "bytes"):
            text = self._free_text() if is_free else self._word()
            length = self._length((len(text), len(text)), shape, depth)
            text = (text * MAX_LENGTH)[:length]
            return text if kind == "str" else text.encode(errors="replace")
        if kind in ("date", "datetime"):
            days = (-10_000, 4_000) if is_free else (0, rng.choice((50, 500)))
            day = (_FIRST_DAY + datetime.timedelta(rng.randint(*days))).timetuple()[:3]
            if kind == "date":
                return Construct(kind, day)
            return Construct(kind, (*day, rng.randint(0, 23), rng.choice((0, 30, 1, 59))))
        number = self._number(shape, is_free)
        match kind:
            case "float":
                return number + rng.choice((0.0, 0.5, 0.25, 0.1, 0.75))
            case "Decimal":
                cents = rng.choice(("00", "50", "05", "99", "125" if is_free else "25"))
                return Construct(kind, (f"{number}.{cents}",))
            case "Fraction":
                return Construct(kind, (number, rng.randint(1, 9)))
            case "timedelta":
                return Construct(kind, (), ((rng.choice(("days", "hours", "seconds")), number),))
        return number

    def _number(self, shape: Shape, is_free: bool) -> int:
        stated = self._domain.limits(Quantity(self._parameter))
        low, high = shapes.range_of(shape) if getattr(shape, "limits", ()) else stated
        marks = [n for n in self._boundaries if low <= n <= high and (is_free or 0 < n < 1e9)]
        if marks and self._chance(30):
            return self._rng.choice(marks)
        ranges = ((1, 12), (-9, 30), (-100, 999)) if is_free else ((1, 4), (1, 400))
        return self._within(self._rng.choice(ranges), (low, high))

    def _length(self, usual: Range, shape: Shape, depth: int) -> int:
        low, high = shapes.range_of(shape)
        if not depth and not getattr(shape, "limits", ()):
            low, high = self._domain.limits(Quantity(self._parameter, is_length=True))
        return self._within(usual, (min(max(low, 0), MAX_LENGTH), high))

    def _within(self, usual: Range, limits: Range) -> int:
        """Draw from a range as wide as the usual one, moved inside the limits."""
        (low, high), width = limits, usual[1] - usual[0]
        start = math.ceil(max(min(usual[0], high - width), low))
        return self._rng.randint(start, max(start, math.floor(min(start + width, high))))

    def _word(self) -> str:
        words = [word for word in self._words.strings if word.isalpha()]
        return self._rng.choice(words if words and self._chance(50) else ("a", "b", "c"))

    def _free_text(self) -> str:
        rng, words = self._rng, self._words.strings
        shown = texts_in([example.values.get(self._parameter) for example in self._domain.examples])
        if self._chance(17):
            return rng.choice([*shown, *words, "a", ""])
        alphabets = (
            "".join(shown) or "abc",
            string.ascii_lowercase,
            string.ascii_letters + " " * 8,
            "abAB" + "".join(words),
            "abAB" + _ODD_CHARACTERS,
        )
        alphabet = rng.choice(alphabets)
        return "".join(rng.choice(alphabet) for _ in range(rng.randint(1, rng.choice((4, 10)))))
