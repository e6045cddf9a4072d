"""The time that one function may take."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from adversarial_validator.errors import OutOfTimeError


class Budget:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._reserve = min(seconds * 0.15, 3.0)
        self.deadline = time.monotonic() + seconds - self._reserve
        self.cuts = 0
        """How often a deadline stopped some work, in which another run could get further."""

    def check(self) -> None:
        if time.monotonic() >= self.deadline:
            self.cuts += 1
            raise OutOfTimeError(f"The {self.seconds:g} s ran out. Raise --time-budget.")

    def share(self, fraction: float, at_most: float) -> float:
        """A deadline for one step, so that a slow function cannot spend everything on it."""
        return min(self.deadline, time.monotonic() + min(self.seconds * fraction, at_most))

    @contextmanager
    def step(self, fraction: float = 1.0, at_most: float = math.inf) -> Iterator[float]:
        """Yields the step's `share`, and records whether the step lasted until then."""
        deadline = self.share(fraction, at_most)
        yield deadline
        self.cuts += time.monotonic() >= deadline

    def release_reserve(self) -> None:
        """Add the time that was held back for writing up the result."""
        self.deadline += self._reserve * 0.8

    def extend(self, seconds: float) -> None:
        self.seconds += seconds
        self.deadline = max(self.deadline, time.monotonic()) + seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        left = self.deadline - time.monotonic()
        try:
            yield
        finally:
            # Threads that wait together add the time once.
            self.deadline = max(self.deadline, time.monotonic() + left)
