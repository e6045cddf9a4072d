"""Prefers values that a reader would recognise from the project's tests, code and docs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from adversarial_validator.engine.arguments.parts import (
    inside_of,
    keyed_parts,
    numbers_in,
)
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Signature
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.errors import InputError
from adversarial_validator.sandbox.values import ON_DISK, Construct, NamedValue, render
from adversarial_validator.source.outline import Outline

_EVERYDAY: dict[type, tuple[object, ...]] = {
    str: ("apple", "pear", "Hello World"),
    int: (2, 5, 10),
    float: (1.5, 10.0, 100.0),
}
"""Values to use where the project shows none."""
MAX_OFFERS = 3
CALLS_OF_EACH_SIBLING = 8


class Oddness(NamedTuple):
    """How much of a call is new to a reader."""

    texts: int = 0
    """The number of unfamiliar strings, and of values of an unusual type for their name."""
    others: int = 0
    """The number of values that are new or negative."""
    parts: int = 0
    """The size of the call. A familiar object counts as one, whatever it holds."""


class Familiarity:
    """Ranks scenarios by how familiar their values are, and proposes more familiar ones."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.oddness = cache(self._oddness)
        everyday = (*range(11), "", *(each for kind in _EVERYDAY.values() for each in kind))
        self._known = set(map(render, (*everyday, *subject.words.strings, *subject.words.numbers)))
        self._by_name: dict[object, dict[str, object]] = defaultdict(dict)
        for scenario in (*subject.domain.examples, *_calls_of_siblings(subject)):
            for key, value in keyed_parts((dict(scenario.values), *scenario.steps)):
                self._known.add(text := render(value))
                if isinstance(key, str) and key.isidentifier():
                    self._by_name[key][text] = value

    def rank(self, scenario: Scenario) -> tuple[object, ...]:
        return *self.oddness(scenario), len(scenario.call), scenario.call

    def plainer(self, scenario: Scenario) -> list[Scenario]:
        """Return variants that read better, best first. They may behave differently."""
        domain = self._subject.domain
        signature, steps = domain.signature, scenario.steps
        renamings: dict[tuple[str, object], None] = {}

        def changes(key: object, part: object) -> Iterator[object]:
            if render(part) not in self._by_name[key]:
                yield from _without_a_part(part)
                for offer in self._offers(key, part):
                    yield offer
                    if isinstance(part, str) and isinstance(offer, str):
                        renamings[part, offer] = None

        def renamed(old: str, new: object) -> Scenario:
            return signature.with_all_changed(scenario, lambda _, p: new if p == old else p)

        found = [*signature.with_one_changed(scenario, changes)]
        found += [renamed(old, new) for old, new in renamings]
        found += [
            signature.input(scenario.values, (*steps[:at], *steps[at + 1 :]))
            for at in range(len(steps))
        ]
        better = {each for each in found if self.oddness(each) < self.oddness(scenario)}
        if ON_DISK in scenario.call:  # A file keeps its name.
            better = set(filter(domain.fits, better))
        return sorted(filter(domain.admits, better), key=self.rank)

    def _oddness(self, scenario: Scenario) -> Oddness:
        return self._of_part(None, (dict(scenario.values), *scenario.steps))

    def _of_part(self, key: object, value: object) -> Oddness:
        text, named = render(value), self._by_name[key]
        if text in named or value is None or isinstance(value, bool | NamedValue):
            return Oddness(parts=1)
        kinds = {_kind(each) for each in named.values() if each is not None}
        is_misfit = bool(kinds) and _kind(value) not in kinds
        if parts := [self._of_part(*pair) for pair in inside_of(value).items()]:
            return Oddness(*map(sum, zip(*parts, (is_misfit, 0, 1), strict=True)))
        is_new, is_text = text not in self._known, isinstance(value, str | bytes)
        is_negative = min(numbers_in(value), default=0) < 0
        others = (is_new or (is_text and bool(named))) + is_negative
        is_odd_text = is_text and (is_new or (bool(named) and not value))
        return Oddness(is_misfit or is_odd_text, others, 1)

    def _offers(self, key: object, part: object) -> list[object]:
        """Return familiar values that could replace this part."""
        known = list(filter(self._subject.domain.is_in_scope, self._by_name[key].values()))
        alike = [value for value in known if _kind(value) == _kind(part)]
        return [*(alike or known or _EVERYDAY.get(type(part), ()))][:MAX_OFFERS]


def _calls_of_siblings(subject: Subject) -> Iterator[Scenario]:
    for name, examples in subject.recorded.items():
        with suppress(InputError):
            signature = Signature(Outline(subject.original.source, name))
            calls = (signature.input_in(each.call) for each in examples[:CALLS_OF_EACH_SIBLING])
            yield from filter(None, calls)


def _kind(value: object) -> object:
    if isinstance(value, NamedValue):
        return value.dotted.partition(".")[0]
    return value.name if isinstance(value, Construct) else type(value)


def _without_a_part(value: object) -> Iterator[object]:
    if isinstance(value, list) and value[1:]:
        yield from (value[:at] + value[at + 1 :] for at in range(min(len(value), 8)))
    elif isinstance(value, Construct):
        for name, _ in value.kwargs:
            yield replace(value, kwargs=tuple(each for each in value.kwargs if each[0] != name))
