"""Keeps track of the time that one function may take."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from adversarial_validator.errors import OutOfTimeError

MAX_GROWTH = 6


class Budget:
    def __init__(
        self, seconds: float, *, may_grow: bool = False, within: "Budget | None" = None
    ) -> None:
        """With `may_grow`, a slow model earns more time, and so does the budget it is `within`."""
        self.seconds = self.usual_seconds = seconds
        self.may_grow = may_grow
        self._within = within
        self._reserve = min(seconds * 0.15, 3.0)
        self.deadline = time.monotonic() + seconds - self._reserve
        self.cuts = 0
        """How often a deadline stopped some work, in which another run could get further."""

    @property
    def room_to_grow(self) -> float:
        return max(self.usual_seconds * MAX_GROWTH - self.seconds, 0) if self.may_grow else 0

    def grow(self, seconds: float) -> None:
        """Add time for a slow model, as far as there is room."""
        if (extra := min(seconds, self.room_to_grow)) > 0:
            self.seconds += extra
            self.deadline += extra
            if self._within:
                self._within.grow(extra)

    def check(self) -> None:
        if time.monotonic() >= self.deadline:
            self.cuts += 1
            raise OutOfTimeError(f"The {round(self.seconds, 1):g} s ran out. Raise --time-budget.")

    def share(self, fraction: float, at_most: float) -> float:
        """Return a deadline for one step, so that a slow function cannot use up the budget."""
        return min(self.deadline, time.monotonic() + min(self.seconds * fraction, at_most))

    @contextmanager
    def step(self, fraction: float = 1.0, at_most: float = math.inf) -> Iterator[float]:
        """Yield the deadline for one step, and count a cut if the step lasts until then."""
        deadline = self.share(fraction, at_most)
        yield deadline
        if time.monotonic() >= deadline:
            self.cuts += 1

    def release_reserve(self) -> None:
        """Add the time that was held back for writing up the result."""
        self.deadline += self._reserve * 0.8

    def extend(self, seconds: float) -> None:
        self.seconds += seconds
        self.deadline = max(self.deadline, time.monotonic()) + seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock for the duration of the block."""
        left = self.deadline - time.monotonic()
        try:
            yield
        finally:
            # Threads that wait together add the time once.
            self.deadline = max(self.deadline, time.monotonic() + left)
