"""Objects in which every part is ordinary.

Drawn freely, an object of many parts nearly always has one that is empty, zero or at odds with
the others, and so tells us little.
"""

import datetime
import math
import random
from contextlib import suppress

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.domain import Domain
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.shapes import Shape
from adversarial_validator.arguments.vocabulary import Vocabulary
from adversarial_validator.sandbox.values import Construct
from adversarial_validator.spec.preconditions import Quantity

_FIRST_DAY = datetime.date(2024, 1, 15)


def takes_objects(domain: Domain) -> bool:
    return any(not key.isdigit() for key, _ in _fields(domain))


def ordinary_inputs(
    domain: Domain, words: Vocabulary, count: int, seed: int, edges: float = 0
) -> list[Scenario]:
    """`edges` is the share of the parts that are empty, zero or negative after all."""
    drawer = _Drawer(domain, words, random.Random(seed), edges)
    return [drawer.scenario() for _ in range(count)]


def _fields(domain: Domain) -> list[tuple[str, Shape]]:
    return [
        each for part in domain.parts if isinstance(part, shapes.Record) for each in part.fields
    ]


class _Drawer:
    def __init__(self, domain: Domain, words: Vocabulary, rng: random.Random, edges: float) -> None:
        self._domain, self._rng, self._edges = domain, rng, edges
        self._texts = [word for word in words.strings if word.isalpha()]
        self._marks = [int(number) for number in words.landmarks() if 0 < number < 1e9]
        self._samples = {k: s for k, part in _fields(domain) if (s := getattr(part, "samples", ()))}
        self._shared: dict[tuple[str, str], object] = {}
        """The value that all fields of one name have, as a currency or a tie needs, or None."""

    def scenario(self) -> Scenario:
        self._shared, signature = {}, self._domain.signature
        names = [p.name for p in signature.parameters if not p.is_optional or self._toss()]
        return signature.input({n: self._value(n, self._domain.shapes[n], 0) for n in names})

    def _toss(self) -> bool:
        return self._rng.random() < 0.5

    def _value(self, key: str, shape: Shape, depth: int) -> object:
        match shape:
            case shapes.Choice(options):
                return self._rng.choice(options)
            case shapes.OneOf(options):
                return self._value(key, self._rng.choice(options), depth)
            case shapes.Row(items):
                return tuple(self._value("", item, depth) for item in items)
            case shapes.Many(container, item):
                with suppress(TypeError):
                    return container(self._several(item, self._count(shape, depth), depth))
                return container()
            case shapes.Table(keys, item):
                count = self._count(shape, depth)
                pairs = zip(*(self._several(s, count, depth) for s in (keys, item)), strict=True)
                with suppress(TypeError):
                    return dict(pairs)
                return {}
            case shapes.Record(fields=fields, optional=optional):
                kept = [each for each in fields if each[0] not in optional or self._toss()]
                return shape.built({name: self._value(name, part, depth) for name, part in kept})
            case shapes.Scalar(kind) if key.isidentifier():
                value = self._scalar(key, shape)
                chance = 0.85 if key in self._samples else 0.3
                first = value if self._rng.random() < chance else None
                return self._shared.setdefault((key, kind), first) or value
        return self._scalar("", shape if isinstance(shape, shapes.Scalar) else shapes.INT)

    def _several(self, item: Shape, count: int, depth: int) -> list[object]:
        return [self._value("", item, depth + 1) for _ in range(count)]

    def _count(self, shape: Shape, depth: int) -> int:
        return self._within(shapes.range_of(shape), self._rng.randint(1, 2 if depth else 3))

    def _within(self, limits: tuple[float, float], number: int) -> int:
        low, high = limits
        if self._rng.random() < self._edges:
            number = self._rng.choice((0, 0, -number))
        if not low <= number <= high and math.isfinite(high - low):
            return self._rng.randint(math.ceil(low), max(math.ceil(low), math.floor(high)))
        return int(min(max(number, low), high))

    def _scalar(self, key: str, shape: shapes.Scalar) -> object:
        rng, kind = self._rng, shape.kind
        if samples := shape.samples or (kind == "str" and self._samples.get(key)):
            return rng.choice(samples)
        limits = shapes.range_of(shape) if shape.limits else self._domain.limits(Quantity(key))
        wanted = rng.choice((rng.randint(1, 4), rng.randint(1, 400), rng.choice(self._marks)))
        number = self._within(limits, wanted)
        day = _FIRST_DAY + datetime.timedelta(rng.choice((rng.randint(0, 50), rng.randint(0, 500))))
        match kind:
            case "str" | "bytes":
                text = rng.choice(self._texts if self._texts and self._toss() else ("a", "b", "c"))
                text = (text * 50)[: max(0, self._within(shapes.range_of(shape), len(text)))]
                return text if kind == "str" else text.encode()
            case "float":
                return number + rng.choice((0.0, 0.5, 0.25))
            case "Decimal":
                return Construct(kind, (f"{number}.{rng.choice(('00', '50', '05', '99'))}",))
            case "Fraction":
                return Construct(kind, (number, rng.randint(1, 4)))
            case "date":
                return Construct(kind, day.timetuple()[:3])
            case "datetime":
                return Construct(kind, (*day.timetuple()[:3], rng.choice((0, 9, 12, 23)), 30))
            case "timedelta":
                return Construct(kind, (), ((rng.choice(("days", "hours")), number),))
        return number
