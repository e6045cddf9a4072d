"""A Hypothesis strategy that spans some values, and a way to try it without running Hypothesis."""

import datetime
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import count
from random import Random
from typing import Any, NamedTuple

from adversarial_validator.arguments import shapes
from adversarial_validator.sandbox.values import FAKE, Construct, holds_code, render

MAX_ITEMS = 6
MAX_CHOICES = 3
MAX_LETTERS = 24
MAX_NUMBER = 1_000


class NoStrategyError(Exception):
    pass


class Strategy(NamedTuple):
    text: str
    draw: Callable[[Random], object]


def spanning(values: Sequence[Any], *, is_field: bool = False) -> Strategy:
    """The first values should be the most familiar. A field's text is only ever one of those."""
    kinds: dict[object, list[Any]] = {}
    for value in values:
        kinds.setdefault(value.name if isinstance(value, Construct) else type(value), []).append(
            value
        )
    kinds.pop("iter", None)  # Hypothesis would hand out one that is used up.
    if not kinds or FAKE in kinds or holds_code(list(values)):
        raise NoStrategyError
    options = [_of_one_kind(each, is_field) for each in list(kinds.values())[:MAX_CHOICES]]
    return Strategy(" | ".join(o.text for o in options), lambda rng: rng.choice(options).draw(rng))


def _of_one_kind(values: list[Any], is_field: bool) -> Strategy:
    match values[0]:
        case None:
            return Strategy("st.none()", lambda _: None)
        case bool():
            return _among(values)
        case int() | float():
            return _numbers(values)
        case str() if not is_field:
            return _texts(values)
        case list() | set() | frozenset():
            return _collections(values)
        case tuple() if len(set(map(len, values))) == 1:
            items = [spanning(each, is_field=True) for each in zip(*values, strict=True)]
            text = f"st.tuples({', '.join(item.text for item in items)})"
            return Strategy(text, lambda rng: tuple(item.draw(rng) for item in items))
        case Construct("Decimal"):
            return _decimals(values)
        case Construct("date", (int(), int(), int())):
            return _dates(values)
        case Construct(name, (), fields) if fields and name not in shapes.CONSTRUCTED_KINDS:
            return _objects(name, [dict(each.kwargs) for each in values if not each.args])
    return _among(values)


def _among(values: list[Any]) -> Strategy:
    few = list({render(value): value for value in values}.values())[:MAX_CHOICES]
    text = f"st.sampled_from({render(few)})" if few[1:] else f"st.just({render(few[0])})"
    return Strategy(text, lambda rng: rng.choice(few))


def _between(rng: Random, low: int, high: int) -> int:
    """Often at an end, as Hypothesis is."""
    return rng.choice([low, high, min(max(0, low), high), *[rng.randint(low, high)] * 5])


def _ends(numbers: Sequence[float]) -> tuple[int, int]:
    """Round numbers, and none of a sign that is not among them."""
    modest = [number for number in numbers if abs(number) <= MAX_NUMBER]
    if not modest:
        raise NoStrategyError
    high = next(10**power for power in count(1) if 10**power >= max(map(abs, modest)))
    return (-high if min(modest) < 0 else int(min(modest) > 0)), high


def _numbers(values: list[float]) -> Strategy:
    (low, high), kind = _ends(values), type(values[0])
    text = f"st.integers({low}, {high})" + ".map(float)" * (kind is float)
    return Strategy(text, lambda rng: kind(_between(rng, low, high)))


def _decimals(values: list[Construct]) -> Strategy:
    low, high = _ends(shapes.numbers_in(values))

    def draw(rng: Random) -> Construct:
        return Construct(
            "Decimal", (str(Decimal(_between(rng, low * 100, high * 100)).scaleb(-2)),)
        )

    return Strategy(f"st.decimals({low}, {high}, places=2)", draw)


def _dates(values: list[Any]) -> Strategy:
    year = values[0].args[0]
    low, high = datetime.date(year, 1, 1), datetime.date(year, 12, 31)

    def draw(rng: Random) -> object:
        day = datetime.date.fromordinal(_between(rng, low.toordinal(), high.toordinal()))
        return Construct("date", (day.year, day.month, day.day))

    return Strategy(f"st.dates({render(low)}, {render(high)})", draw)


def _texts(values: list[str]) -> Strategy:
    seen = list(dict.fromkeys("".join(values)))
    letters = "".join(sorted(sorted(seen, key=str.isalnum)[: MAX_LETTERS // 2] + seen[:6]))
    letters, least = "".join(dict.fromkeys(letters)), min(1, *map(len, values))
    if not letters:
        raise NoStrategyError

    def draw(rng: Random) -> str:
        return "".join(rng.choices(letters, k=_between(rng, least, 2 * MAX_ITEMS)))

    return Strategy(f"st.text({letters!r}, {_sizes(least, 2 * MAX_ITEMS)})", draw)


def _collections(values: list[Any]) -> Strategy:
    kind, least = type(values[0]), min(1, *map(len, values))
    item = spanning([each for value in values for each in shapes.members(value)])

    def draw(rng: Random) -> object:
        return kind(item.draw(rng) for _ in range(_between(rng, least, MAX_ITEMS)))

    return Strategy(f"st.{kind.__name__}s({item.text}, {_sizes(least, MAX_ITEMS)})", draw)


def _sizes(least: int, most: int) -> str:
    return f"min_size={least}, " * bool(least) + f"max_size={most}"


def _objects(name: str, rows: list[dict[str, object]]) -> Strategy:
    names = max(rows, key=len)
    fields = {n: spanning([row[n] for row in rows if n in row], is_field=True) for n in names}

    def draw(rng: Random) -> Construct:
        return Construct(name, (), tuple((n, field.draw(rng)) for n, field in fields.items()))

    arguments = ", ".join(f"{n}={field.text}" for n, field in fields.items())
    return Strategy(f"st.builds({name}, {arguments})", draw)
