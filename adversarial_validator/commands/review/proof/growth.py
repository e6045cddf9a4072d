"""What the times of two versions at two sizes say."""

import math
from dataclasses import dataclass

FELT_SECONDS = 0.003
"""Below this at the largest size, nobody would mind."""
MANY_TIMES = 8
FAR_SLOWER = 100
LONG_SIZE = 100_000


@dataclass(frozen=True)
class Rung:
    size: int
    call: str
    old: float
    new: float

    @property
    def ratio(self) -> float:
        return self.new / self.old


@dataclass(frozen=True)
class Growth:
    small: Rung
    large: Rung

    @property
    def powers(self) -> tuple[float, float]:
        """For each version: 1 if its time is linear in the size, 2 if quadratic."""
        small, large = self.small, self.large
        span = large.size / small.size
        return math.log(large.old / small.old, span), math.log(large.new / small.new, span)

    @property
    def is_slower(self) -> bool:
        return self.large.ratio >= MANY_TIMES and self.large.new >= FELT_SECONDS

    def is_steeper(self, *, by_number: bool) -> bool:
        (old, new), small, large = self.powers, self.small, self.large
        if not self.is_slower:
            return False
        # Twice the rows of a square matrix are four times the data.
        data = len(large.call) / len(small.call)
        if new >= 1.5 and (by_number or large.new / small.new >= data**1.25):
            return new - old >= 0.6
        # Quick linear code looks flatter than it is, so a linear new version needs more.
        is_flat = old <= 0.25 and large.size >= LONG_SIZE
        is_flatter = new - old >= 0.35 and old <= 0.65 if by_number else is_flat
        return new >= 0.75 and is_flatter and large.ratio >= FAR_SLOWER
