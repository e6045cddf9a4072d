"""Removes from two versions' outcomes what does not count: private parts, chance and the clock.

Each version may have been run several times. A part differs only if one version always gives the
same value for it, and the other never gives that value.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from adversarial_validator.sandbox import FakeCall, Outcome
from adversarial_validator.sandbox.values import Construct, Opaque, parse, render, same

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_OBJECT_MARK = re.compile(rf"{_STRING}|<function [^<>]*>|<(\w+) ?|>|(?<!,) (?=\w+=)")


def aligned(befores: Sequence[Outcome], afters: Sequence[Outcome], *, any_order: bool) -> Outcome:
    """Return the first of `afters`, with the baseline's value wherever they do not differ."""
    before, after = befores[0], afters[0]
    old, new = ({(each.status, each.exception) for each in side} for side in (befores, afters))
    if old != new or len(old) > 1:
        is_steady = old.isdisjoint(new) and min(len(old), len(new)) == 1
        return after if is_steady else replace(before, arcs=after.arcs)
    kept = {}
    for field, form in (("value", "{}"), ("changed_arguments", "f({})"), ("printed", "{!r}")):
        olds, news = (
            [form.format(getattr(each, field)) for each in side] for side in (befores, afters)
        )
        is_reordered = any_order and sorted(olds[0]) == sorted(news[0])
        if is_reordered or not texts_differ(olds, news):
            kept[field] = getattr(before, field)
    for field in ("message", "type_names"):
        if not _differ(*([repr(getattr(o, field)) for o in side] for side in (befores, afters))):
            kept[field] = getattr(before, field)
    return replace(after, **kept, fake_calls=_aligned_calls(befores, afters))


def _aligned_calls(befores: Sequence[Outcome], afters: Sequence[Outcome]) -> tuple[FakeCall, ...]:
    """Return the new calls to fakes, with the baseline's arguments where those do not differ."""
    olds, news = (
        [[call.name for call in each.fake_calls] for each in side] for side in (befores, afters)
    )
    if not all(names == side[0] for side in (olds, news) for names in side):
        return (afters if _differ(olds, news) else befores)[0].fake_calls
    calls = []
    for place, call in enumerate(afters[0].fake_calls):
        namesakes = [at for at, name in enumerate(olds[0]) if name == call.name]
        for at in namesakes[news[0][:place].count(call.name) :][:1]:
            old = [_given(each.fake_calls[at]) for each in befores]
            if not _differ(old, [_given(each.fake_calls[place]) for each in afters]):
                call = call._replace(arguments=befores[0].fake_calls[at].arguments)
        calls.append(call)
    return tuple(calls)


def _given(call: FakeCall) -> object:
    """Return the arguments without names, as a fake of no class cannot match them to positions."""
    arguments = _value_of(call.arguments)
    return list(arguments.values()) if isinstance(arguments, dict) else arguments


def texts_differ(olds: Sequence[str], news: Sequence[str]) -> bool:
    return olds[0] != news[0] and _differ([*map(_value_of, olds)], [*map(_value_of, news)])


def _value_of(text: str) -> object:
    """Parse a value's text, reading `<Cart items=[] total=0>` as `Cart(items=[], total=0)`."""

    def as_source(mark: re.Match[str]) -> str:
        if mark[0].startswith("<"):
            return f"{mark[1]}(" if mark[1] else "function()"
        return {">": ")", " ": ", "}.get(mark[0], mark[0])

    value = parse(_OBJECT_MARK.sub(as_source, text) if "<" in text else text)
    return Opaque(text) if isinstance(value, Opaque) else value


def _differ(olds: Sequence[object], news: Sequence[object]) -> bool:
    values = [*olds, *news]
    parts = list(map(_parts_of, values))
    if all(parts) and len({frame for frame, _ in filter(None, parts)}) == 1:
        tables = [table for _, table in filter(None, parts)]
        # A field that one version lacks may have become a property. A follow-up reads it.
        keys = [key for key in tables[0] if all(key in table for table in tables)]
        columns = ([table[key] for table in tables] for key in keys)
        return any(_differ(column[: len(olds)], column[len(olds) :]) for column in columns)
    if len(values) == 2:
        return not same(render(olds[0]), render(news[0]))
    if all(isinstance(value, dict) for value in values):
        # The keys may be steady although a value, such as a new id, is not.
        names = [sorted(map(render, value)) for value in values if isinstance(value, dict)]
        if _differ(names[: len(olds)], names[len(olds) :]):
            return True
    return any(
        not any(_differ(side[:1], [each]) for each in side[1:])
        and all(_differ(side[:1], [each]) for each in other)
        for side, other in ((olds, news), (news, olds))
    )


def _parts_of(value: object) -> tuple[object, Mapping[object, object]] | None:
    """Split a value into its frame and its public parts. Only equal frames are compared by part."""
    match value:
        case list() | tuple():
            return (type(value), len(value)), dict(enumerate(value))
        case dict():
            return frozenset(map(render, value)), {render(k): v for k, v in value.items()}
        case Construct(name, args, fields) if name not in ("Decimal", "Fraction", "timedelta"):
            public = {key: part for key, part in fields if not key.startswith("_")}
            frame = name.startswith("_") or name, len(args)  # A private class may be renamed.
            return frame, dict([*enumerate(args), *public.items()])
    return None
