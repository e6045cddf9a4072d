"""Defines a scenario: one way of calling the function, as source text and as values."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.sandbox.values import Construct


@dataclass(frozen=True)
class Scenario:
    call: str
    values: Mapping[str, object] = field(compare=False)
    """The arguments by parameter name. One that is left to its default is absent."""
    steps: tuple[Construct, ...] = field(default=(), compare=False)
    """The methods that are called on the receiver first, each with its arguments."""

    @property
    def origin(self) -> "Scenario":
        """The function's own call, without any follow-up that inspects its effects."""
        return self

    def on(self, origin: "Scenario") -> "Scenario | None":
        """Return `origin` with this scenario's follow-up attached, or None if it cannot follow."""
        return origin

    @cached_property
    def size(self) -> tuple[int, float, str]:
        """A sort key. Smaller scenarios are tried first, and shrinking moves towards them."""
        return len(self.call), sum(min(number, 1e300) for number in self._numbers), self.call

    @property
    def magnitude(self) -> float:
        return max(self._numbers, default=0)

    @cached_property
    def _numbers(self) -> list[float]:
        numbers = map(abs, shapes.numbers_in([*self.values.values(), *self.steps]))
        return [number for number in numbers if number < math.inf]


def smallest_first(scenarios: Iterable[Scenario]) -> list[Scenario]:
    return sorted(scenarios, key=lambda scenario: scenario.size)
