"""Builds a Hypothesis strategy that spans some values, both as source text and to draw from."""

import datetime
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from hypothesis import strategies as st

from adversarial_validator.engine.arguments.parts import CONSTRUCTED_KINDS, members, numbers_in
from adversarial_validator.engine.inputs.strategies import examples_of
from adversarial_validator.sandbox.values import FAKE, Construct, holds_code, parse, render

MAX_ITEMS = 6
MAX_CHOICES = 3
MAX_LETTERS = 24
MAX_NUMBER = 1_000


class NoStrategyError(Exception):
    """No strategy that we can write spans the values."""


class Strategy(NamedTuple):
    text: str
    data: st.SearchStrategy[Any]
    """The same strategy, except that it describes the user's objects and does not build them."""


def draws_of(strategies: Mapping[str, Strategy], most: int) -> list[dict[str, object]]:
    rows = examples_of(st.tuples(*(each.data for each in strategies.values())), most, seed=0)
    return [{n: parse(render(v)) for n, v in zip(strategies, row, strict=True)} for row in rows]


def spanning(values: Sequence[Any], *, is_field: bool = False) -> Strategy:
    """Return a strategy for values like these, of which the most familiar should come first.

    With `is_field`, a string is sampled from those given and never made up.
    """
    kinds: dict[object, list[Any]] = {}
    for value in values:
        kind = value.name if isinstance(value, Construct) else type(value)
        kinds.setdefault(kind, []).append(value)
    kinds.pop("iter", None)  # Hypothesis would hand out one that is used up.
    if not kinds or FAKE in kinds or holds_code(list(values)):
        raise NoStrategyError
    options = [_of_one_kind(each, is_field) for each in list(kinds.values())[:MAX_CHOICES]]
    return Strategy(" | ".join(o.text for o in options), st.one_of([o.data for o in options]))


def _of_one_kind(values: list[Any], is_field: bool) -> Strategy:
    match first := values[0]:
        case None:
            return _call("none")
        case int() if not isinstance(first, bool):
            return _call("integers", *_ends(values))
        case float():
            whole = _call("integers", *_ends(values))
            return Strategy(f"{whole.text}.map(float)", whole.data.map(float))
        case str() if not is_field:
            return _texts(values)
        case list() | set() | frozenset():
            item = spanning([each for value in values for each in members(value)])
            return _call(f"{type(first).__name__}s", item, **_sizes(values, MAX_ITEMS))
        case tuple() if len(set(map(len, values))) == 1:
            return _call("tuples", *(spanning(c, is_field=True) for c in zip(*values, strict=True)))
        case Construct("Decimal"):
            return _call("decimals", *_ends(numbers_in(values)), places=2)
        case Construct("date", (int(year), int(), int())):
            return _call("dates", datetime.date(year, 1, 1), datetime.date(year, 12, 31))
        case Construct(name, (), fields) if fields and name not in CONSTRUCTED_KINDS:
            return _objects(name, [dict(each.kwargs) for each in values if not each.args])
    few = list({render(value): value for value in values}.values())[:MAX_CHOICES]
    return _call("sampled_from", few) if few[1:] else _call("just", first)


def _call(name: str, *arguments: object, **options: int) -> Strategy:
    texts = [each.text if isinstance(each, Strategy) else render(each) for each in arguments]
    texts += [f"{key}={value}" for key, value in options.items()]
    given = [each.data if isinstance(each, Strategy) else each for each in arguments]
    return Strategy(f"st.{name}({', '.join(texts)})", getattr(st, name)(*given, **options))


def _ends(numbers: Sequence[float]) -> tuple[int, int]:
    """Return round bounds for the numbers, which allow zero or negatives only if those occur."""
    modest = [number for number in numbers if abs(number) <= MAX_NUMBER]
    if not modest:
        raise NoStrategyError
    high = next(10**power for power in count(1) if 10**power >= max(map(abs, modest)))
    return (-high if min(modest) < 0 else int(min(modest) > 0)), high


def _texts(values: list[str]) -> Strategy:
    if not (seen := list(dict.fromkeys("".join(values)))):
        raise NoStrategyError
    letters = sorted({*sorted(seen, key=str.isalnum)[: MAX_LETTERS // 2], *seen[:6]})
    sizes = _sizes(values, 2 * MAX_ITEMS)
    # Drawing from `st.text` would write a table of characters to a `.hypothesis` folder.
    data = _call("lists", _call("sampled_from", letters), **sizes).data.map("".join)
    return Strategy(_call("text", "".join(letters), **sizes).text, data)


def _sizes(values: list[Any], most: int) -> dict[str, int]:
    return {"min_size": 1, "max_size": most} if all(values) else {"max_size": most}


def _objects(name: str, rows: list[dict[str, object]]) -> Strategy:
    names = max(rows, key=len)
    fields = {n: spanning([row[n] for row in rows if n in row], is_field=True) for n in names}
    arguments = ", ".join(f"{n}={field.text}" for n, field in fields.items())
    parts = st.tuples(*(field.data for field in fields.values()))
    built = parts.map(lambda drawn: Construct(name, (), tuple(zip(fields, drawn, strict=True))))
    return Strategy(f"st.builds({name}, {arguments})", built)
