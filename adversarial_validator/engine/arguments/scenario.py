"""Defines a scenario: one way of calling the function, as source text and as values."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from adversarial_validator.engine.arguments.parts import contents, is_number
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

    @property
    def parts(self) -> list[object]:
        """Everything inside the arguments and the steps, at any depth."""
        return contents([*self.values.values(), *self.steps])

    @property
    def arguments(self) -> list[object]:
        """The values that are passed to the function, and to the steps before it."""
        return [*self.values.values(), *([step.args, step.kwargs] for step in self.steps)]

    @cached_property
    def size(self) -> tuple[int, float, str]:
        """A sort key. Smaller scenarios are tried first, and shrinking moves towards them."""
        return len(self.call), sum(min(number, 1e300) for number in self._numbers), self.call

    @property
    def magnitude(self) -> float:
        return max(self._numbers, default=0)

    @cached_property
    def _numbers(self) -> list[float]:
        return [abs(part) for part in self.parts if is_number(part) and abs(part) < math.inf]


def smallest_first(scenarios: Iterable[Scenario]) -> list[Scenario]:
    return sorted(scenarios, key=lambda scenario: scenario.size)
