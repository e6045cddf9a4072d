"""Grows a function's arguments until they are large enough to show how it scales."""

import ast
import random
import string
from enum import StrEnum
from itertools import count
from math import isqrt

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Passing
from adversarial_validator.sandbox.values import Construct, render
from adversarial_validator.source.files import expression_in

MAX_PRIME = 10**10
INNER_SIZE = 4


class Flavour(StrEnum):
    """The kind of data to grow. Some data hides a function's cost, or hides a wrong shortcut."""

    DISTINCT = "distinct values"
    REPEATING = "repeated values"
    SORTED = "sorted values"


def grown_call(domain: Domain, flavour: Flavour, size: int, seed: int) -> str | None:
    """Return a call with arguments of this size, or None if no valid one can be written."""
    values = _Grower(flavour, size, seed).values(domain)
    texts = {name: render(value) for name, value in values.items()}
    scenario = Scenario(domain.signature.call(texts), values)
    return scenario.call if is_call(scenario.call) and domain.admits(scenario) else None


def is_call(text: str) -> bool:
    """Tell whether the text is a call. Reading a property is not, nor is a value's digest."""
    return isinstance(expression_in(text), ast.Call)


def _prime_from(number: int) -> int:
    return next(n for n in count(max(number, 2)) if all(n % d for d in range(2, isqrt(n) + 1)))


def is_sized(shape: shapes.Shape) -> bool:
    return any(
        isinstance(part, shapes.Many | shapes.DictOf)
        or part in (shapes.STR, shapes.Scalar("bytes"))
        for part in shapes.parts_of(shape)
    )


class _Grower:
    def __init__(self, flavour: Flavour, size: int, seed: int) -> None:
        self._flavour, self._size, self._rng = flavour, size, random.Random(seed + size)

    def values(self, domain: Domain) -> dict[str, object]:
        names = [
            parameter.name
            for parameter in domain.signature.parameters
            if not parameter.is_optional or parameter.passing is Passing.STARRED
        ] or list(domain.shapes)
        has_collection = any(is_sized(domain.shapes[name]) for name in names)
        values = {}
        for place, name in enumerate(names):
            number = self._size // 3 if has_collection else self._size // (place + 1)
            number += self._rng.randrange(2)
            if self._flavour is Flavour.DISTINCT and not has_collection and number < MAX_PRIME:
                number = _prime_from(number)  # The worst case of a search for divisors.
            values[name] = self._value(domain.shapes[name], number, 0)
        return values

    def _value(self, shape: shapes.Shape, number: int, depth: int) -> object:
        """Build a value from `number`. Equal numbers give equal scalars, so repeats carry over."""
        match shape:
            case shapes.Many(container, item):
                items = [self._value(item, n, depth + 1) for n in self._numbers(depth)]
                return container(items)
            case shapes.DictOf(key, item):
                pairs = zip(self._numbers(depth), self._numbers(depth), strict=True)
                return {self._value(key, k, 2): self._value(item, v, depth + 1) for k, v in pairs}
            case shapes.FixedTuple(items):
                return tuple(self._value(s, number + i, depth) for i, s in enumerate(items))
            case shapes.Structure(fields=fields):
                values = {name: self._value(part, number, depth) for name, part in fields}
                return shape.built(values)
            case shapes.OneOf(options):
                return self._value(next(o for o in options if o != shapes.NONE), number, depth)
            case shapes.Enumerated(options):
                return options[number % len(options)]
            case shapes.Scalar("str" | "bytes" as kind):
                text = _word(number) if depth else self._text()
                return text if kind == "str" else text.encode()
            case shapes.Scalar(kind):
                return _scalar(kind, number)
        return number

    def _numbers(self, depth: int) -> list[int]:
        # One flavour makes nested lists square, as a function on matrices needs.
        is_square = depth == 1 and self._flavour is Flavour.SORTED and self._size <= 256
        length = self._size if depth == 0 or is_square else INNER_SIZE
        if self._flavour is Flavour.REPEATING:
            return self._rng.choices(range(self._size // 2), k=length)
        numbers = self._rng.sample(range(3 * self._size), length)
        return sorted(numbers) if self._flavour is Flavour.SORTED else numbers

    def _text(self) -> str:
        if self._flavour is Flavour.SORTED:
            return "".join(sorted(self._rng.choices(string.ascii_lowercase, k=self._size)))
        return " ".join(map(_word, self._numbers(0)))


def _word(number: int) -> str:
    """Return a four-letter word. The words sort in the order of their numbers."""
    return "".join(string.ascii_lowercase[number // 26**place % 26] for place in (3, 2, 1, 0))


def _scalar(kind: str, number: int) -> object:
    day = (2000 + number // 336 % 5000, number // 28 % 12 + 1, number % 28 + 1)
    arguments: dict[str, tuple[object, ...]] = {
        "date": day,
        "datetime": day,
        "timedelta": (number % 10**6,),
        "Decimal": (render(number / 4),),
        "Fraction": (number, 4),
    }
    if kind in arguments:
        return Construct(kind, arguments[kind], ())
    return number / 4 if kind == "float" else number
