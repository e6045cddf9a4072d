"""Growing inputs until they are large enough to show how a function scales."""

import ast
import random
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from math import isqrt

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.domain import Domain
from adversarial_validator.arguments.signature import Passing, Scenario
from adversarial_validator.errors import InputError
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.harness import Harness, MeasurementError
from adversarial_validator.run.runner import in_words
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import Construct, render
from adversarial_validator.source.files import expression_in
from adversarial_validator.spec.examples import mentions

ENOUGH_SECONDS = 0.01
TIMEABLE_SECONDS = 0.0005
GROWTH_LIMIT_SECONDS = 1.0
OWN_LIMIT_SECONDS = 30.0
MAX_CALL_CHARS = 80_000
MAX_NUMBER = 10**13
MAX_PRIME = 10**10
INNER_SIZE = 4
MAX_BATCH = 500
_REMEDY = "Give a typical large call with --workload."


class Flavour(StrEnum):
    """An early exit hides a function's cost on some data, and a wrong shortcut shows on other."""

    DISTINCT = "distinct values"
    REPEATING = "repeated values"
    SORTED = "sorted values"


@dataclass
class Workloads:
    timed: list[list[str]] = field(default_factory=list)
    """In batches."""
    compared: list[str] = field(default_factory=list)
    """The timed calls, and the smaller ones that led up to them."""
    labels: list[str] = field(default_factory=list)


def given_workloads(harness: Harness, texts: Sequence[str]) -> Workloads:
    name, calls = harness.original.name, []
    for text in texts:
        node = expression_in(text)
        if not isinstance(node, ast.Call) or not mentions(node.func, name):
            raise InputError(
                f"The workload {text!r} is not a call of {name}. "
                f"Write it as in --workload '{name}(list(range(5000)))'."
            )
        calls.append(ast.unparse(node))
        [outcome] = harness.run(harness.original.source, calls[-1:], OWN_LIMIT_SECONDS)
        if outcome.status is not Status.RETURNED:
            raise InputError(
                f"The workload {text!r} does not return: {in_words(outcome)}. "
                "Give a call that the function completes."
            )
    return Workloads([[call] for call in calls], calls, calls)


def grown_workloads(harness: Harness, case: Casefile, seed: int) -> Workloads:
    found = Workloads()
    for flavour in Flavour:
        ladder = list(_ladder(harness, case.domain, flavour, seed))
        found.compared += [call for call, _, _ in ladder]
        # Not always the last, as the cost may depend on more than the size.
        call, size, seconds = max(ladder, key=lambda rung: rung[2], default=("", 0, 0.0))
        if seconds >= TIMEABLE_SECONDS and [call] not in found.timed:
            found.timed.append([call])
            found.labels.append(f"size {size:,}, {flavour}" if len(call) > 60 else call)
    found.compared = sorted(dict.fromkeys(found.compared), key=len)
    if not found.timed:
        # No input is repeated, so that remembering answers gains nothing.
        outcomes = case.observe(case.plain_inputs or case.inputs)
        small = [i.call for i, outcome in outcomes.items() if outcome.status is Status.RETURNED]
        calls = [c for c in dict.fromkeys(found.compared + small) if _is_call(c)][:MAX_BATCH]
        if not calls:
            raise InputError(f"No input of ours made {harness.original.name} return. {_REMEDY}")
        found.timed.append(calls)
        found.labels.append(f"{len(calls)} different inputs, as no large one took long")
    return found


def _ladder(
    harness: Harness, domain: Domain, flavour: Flavour, seed: int
) -> Iterator[tuple[str, int, float]]:
    """Calls of growing size that return, each with its size and its seconds."""
    has_collection = any(map(is_sized, domain.shapes.values()))
    size, failures = 4, 0
    while size < MAX_NUMBER and failures < 3:
        candidate = Grower(flavour, size, random.Random(seed + size)).input(domain)
        if len(candidate.call) > MAX_CALL_CHARS or not _is_call(candidate.call):
            return
        try:
            if not domain.admits(candidate):
                raise MeasurementError("It is outside the stated limits.")
            seconds = harness.seconds(
                harness.original.source, [[candidate.call]], GROWTH_LIMIT_SECONDS
            )
        except MeasurementError:
            failures += 1
        else:
            yield candidate.call, size, seconds
            if seconds >= ENOUGH_SECONDS and size > 4:  # The first may have paid for an import.
                return
        # Slowly at first, as the cost may be exponential.
        size += size // 4 if size < 32 else size if has_collection else size // 2


def _is_call(text: str) -> bool:
    """A property is not called, and a value that is too long is rendered as a digest."""
    return isinstance(expression_in(text), ast.Call)


def _prime_from(number: int) -> int:
    return next(n for n in count(max(number, 2)) if all(n % d for d in range(2, isqrt(n) + 1)))


def is_sized(shape: shapes.Shape) -> bool:
    return any(
        isinstance(part, shapes.Many | shapes.Table) or part in (shapes.STR, shapes.Scalar("bytes"))
        for part in shapes.parts_of(shape)
    )


class Grower:
    def __init__(self, flavour: Flavour, size: int, rng: random.Random) -> None:
        self._flavour, self._size, self._rng = flavour, size, rng

    def input(self, domain: Domain) -> Scenario:
        return domain.signature.input(self.values(domain))

    def many(self, item: shapes.Shape) -> object:
        return self._value(shapes.Many(list, item), 0, 0)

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
        """Equal numbers give equal scalars, which is how a flavour controls repetition."""
        match shape:
            case shapes.Many(container, item):
                items = [self._value(item, n, depth + 1) for n in self._numbers(depth)]
                return container(items)
            case shapes.Table(key, item):
                pairs = zip(self._numbers(depth), self._numbers(depth), strict=True)
                return {self._value(key, k, 2): self._value(item, v, depth + 1) for k, v in pairs}
            case shapes.Row(items):
                return tuple(self._value(s, number + i, depth) for i, s in enumerate(items))
            case shapes.Record(class_name, fields):
                values = {name: self._value(part, number, depth) for name, part in fields}
                return Construct(class_name, (), tuple(values.items())) if class_name else values
            case shapes.OneOf(options):
                return self._value(next(o for o in options if o != shapes.NONE), number, depth)
            case shapes.Choice(options):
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
    """Words sort as their numbers do."""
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
