"""Checking whether the new version's time grows faster with its input than the old one's.

Times are CPU times, and the two versions take turns. A busy machine can stretch them by a small
factor, which is far from the ratios that count here.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from adversarial_validator.commands.review.proof.texts import clipped
from adversarial_validator.engine.inputs.growing import Flavour, grown_call, is_sized
from adversarial_validator.engine.run.harness import Harness, MeasurementError
from adversarial_validator.loop.revisions.changed_pair import ChangedPair
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from adversarial_validator.sandbox import Status, agree

# The first steps are short, as the cost may be exponential.
SIZES = (4, 8, 12, 16, 20, 24, 32, 64, 256, 1024, 4096)
LARGE_NUMBERS = (2**14, 2**16, 2**18, 2**20)
LIMIT_SECONDS = 1.5
ENOUGH_SECONDS = 0.03
NOTICEABLE_SECONDS = 0.003
"""A slowdown does not count if the largest input still takes less time than this."""
MANY_TIMES = 8
STEEPER = 2.5
"""The factor by which the ratio of the two times must itself grow over the last two steps."""
LEVEL_SIZE, LEVEL_RATIO = 1024, 1.8
"""If the ratio is below `LEVEL_RATIO` at `LEVEL_SIZE` or above, no larger size is tried."""
_TICK = 1e-6


@dataclass(frozen=True)
class Timing:
    size: int
    call: str
    old: float
    new: float

    @property
    def ratio(self) -> float:
        return self.new / self.old


def grows_faster(small: Timing, large: Timing) -> bool:
    is_slower = large.ratio >= MANY_TIMES and large.new >= NOTICEABLE_SECONDS
    return is_slower and large.ratio >= STEEPER * small.ratio


def growth_finding(pair: ChangedPair, seed: int) -> ReviewFinding | None:
    domain, race = pair.old.subject.domain, _Race(pair)
    if not domain.shapes:
        return None
    has_size = any(map(is_sized, domain.shapes.values()))
    sizes = SIZES if has_size else (*SIZES, *LARGE_NUMBERS)
    flavours = list(Flavour) if has_size else list(Flavour)[:1]
    for flavour in flavours:
        if found := race.find_slowdown(sizes, partial(grown_call, domain, flavour, seed=seed)):
            return _finding(pair, *found, f"items of {flavour}" if has_size else "as the number")
    return None


class _Race:
    """Times both versions on the same calls."""

    def __init__(self, pair: ChangedPair) -> None:
        self._sides = [
            Harness(side.sandbox, side.subject.program, side.runner.budget)
            for side in (pair.old, pair.new)
        ]

    def find_slowdown(
        self, sizes: tuple[int, ...], call_at: Callable[[int], str | None]
    ) -> tuple[Timing, Timing] | None:
        """Return a small and a large timing, if the new version falls behind between them."""
        timings: list[Timing] = []
        with suppress(MeasurementError):
            for size in sizes:
                if not (call := call_at(size)):
                    break
                timings.append(last := self._timing(size, call, 1))
                is_level = size >= LEVEL_SIZE and last.ratio < LEVEL_RATIO
                if is_level or max(last.old, last.new) >= ENOUGH_SECONDS:
                    break
        span = timings[-3:]
        if not span or not grows_faster(span[0], span[-1]) or not self._agree(span[-1].call):
            return None
        with suppress(MeasurementError):
            small, large = (self._timing(each.size, each.call, 5) for each in (span[0], span[-1]))
            return (small, large) if grows_faster(small, large) else None
        return None

    def _timing(self, size: int, call: str, tries: int) -> Timing:
        times = [
            [side.seconds(side.original.source, [[call]], LIMIT_SECONDS) for side in self._sides]
            for _ in range(tries)
        ]
        old, new = (max(min(own), _TICK) for own in zip(*times, strict=True))
        return Timing(size, call, old, new)

    def _agree(self, call: str) -> bool:
        """Return whether both give the same result. More work for another result is no slowdown."""
        whole = [f"_advval_finished({call})"]
        [before], [after] = (s.run(s.original.source, whole, LIMIT_SECONDS) for s in self._sides)
        return before.status is Status.RETURNED and agree(before, after)


def _finding(pair: ChangedPair, small: Timing, large: Timing, unit: str) -> ReviewFinding:
    name, is_short = pair.touched.new.name, clipped(large.call) == large.call
    # One more pass, such as a check of the input, may be a fair price.
    is_superlinear = large.new / small.new >= (large.size / small.size) ** 1.4
    return ReviewFinding(
        topic=Specialty.PERFORMANCE,
        severity=Level.HIGH if is_superlinear else Level.MEDIUM,
        confidence=8 if is_superlinear else 6,
        file=pair.touched.new.file_label,
        line=pair.line_to_blame(),
        problem=f"`{name}` takes time that grows faster with its input than before, "
        "for the same results.",
        fix="Restore what saved the work: a set or dict for look-ups, a cache, an early exit.",
        proof=Proof.TIMING,
        evidence=f"CPU time with {small.size:,}, then {large.size:,} {unit}. "
        f"Before: {small.old * 1000:.3g} ms, then {large.old * 1000:.3g} ms. "
        f"Now: {small.new * 1000:.3g} ms, then {large.new * 1000:.3g} ms.",
        rule="grows-faster",
        function=name,
        call=large.call if is_short else f"{name}(<{large.size:,} {unit}>)",
        expected="about the time that it took",
        actual=f"at least {MANY_TIMES} times as long",
    )
