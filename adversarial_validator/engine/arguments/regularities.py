"""Learns what all the written calls of a function have in common, to tell odd inputs from others.

If every interval in the tests has two ends and starts low, `[1, 0]` is odd. That is no proof that
it is invalid. It decides which of several calls is shown, and it can keep one from convicting.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import TypeAlias

from adversarial_validator.engine.arguments.parts import inside_of
from adversarial_validator.engine.arguments.scenario import Scenario

MIN_SIGHTINGS = 2
Trait: TypeAlias = tuple[object, ...]
"""A place in the arguments, followed by what is measured there."""


class Regularities:
    def __init__(self, written: Iterable[Scenario]) -> None:
        seen = defaultdict(list)
        for scenario in written:
            for trait, value in _traits(dict(scenario.values), ()):
                seen[trait].append(value)
        self._usual = {
            trait: values[0]
            for trait, values in seen.items()
            if len(values) >= MIN_SIGHTINGS and len(set(values)) == 1
        }

    def broken_by(self, scenario: Scenario) -> int:
        """Count the regularities that the scenario does not keep."""
        return len(self._broken(scenario))

    def has_odd_item(self, scenario: Scenario) -> bool:
        """Tell whether an item of a list lacks the form that all the written items have."""
        return any(... in trait for trait in self._broken(scenario))

    def _broken(self, scenario: Scenario) -> set[Trait]:
        traits = _traits(dict(scenario.values), ())
        return {trait for trait, value in traits if self._usual.get(trait, value) != value}


def _traits(value: object, place: Trait) -> Iterator[tuple[Trait, Hashable]]:
    """Yield the lengths of the sequences in the value, its dicts' keys, and its numbers' order."""
    parts = inside_of(value)
    numbers = {key: part for key, part in parts.items() if isinstance(part, int | float)}
    is_sequence = isinstance(value, list | tuple)
    if place and isinstance(value, dict):
        yield (*place, dict), frozenset(parts)
    if is_sequence:
        yield (*place, len), len(parts)
        if len(numbers) > 1:
            yield (*place, sorted), list(numbers.values()) == sorted(numbers.values())
    else:
        for one, other in combinations(numbers, 2):
            yield (*place, one, other, sorted), numbers[one] <= numbers[other]
    for key, part in parts.items():
        yield from _traits(part, (*place, ... if is_sequence else key))
