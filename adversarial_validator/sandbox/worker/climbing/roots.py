"""Finds, in a few tries, how far to move one number so that an error becomes zero."""

import math
from collections.abc import Callable, Iterator, Sequence

MAX_STEPS = 10
_MAX_ERROR = 1e30

ErrorAt = Callable[[float], float | None]
"""Returns the error after a move, or None if it cannot be measured. It must cache its answers."""


def find_root(error_at: ErrorAt, steps: Sequence[int], modulus: int, *, is_whole: bool) -> None:
    """Search for a move with zero error. The caller learns the result through `error_at`."""
    start, step = error_at(0) or 0, _first_effective(error_at, steps)
    if not step or not (error := error_at(step)):
        return
    is_remainder = abs(step) == 1 and modulus > 1
    moves = _congruent(start, (error - start) * step, modulus) if is_remainder else ()
    if not any(error_at(by) == 0 for by in moves):
        _secant(error_at, step, is_whole=is_whole)


def _first_effective(error_at: ErrorAt, steps: Sequence[int]) -> int:
    failures = 0
    for step in steps:
        if step == -1 and not failures:
            continue
        if (error := error_at(step)) is None:
            if (failures := failures + 1) > 1 or step > 1:
                break
        elif error != error_at(0):
            return step
    return 0


def _secant(error_at: ErrorAt, current: float, *, is_whole: bool) -> None:
    previous = 0.0
    for _ in range(MAX_STEPS):
        before, now = error_at(previous) or 0, error_at(current)
        if not now or now == before or abs(now) > _MAX_ERROR:
            return
        by = current - now * (current - previous) / (now - before)
        by = _away_from(current, by) if is_whole and not now % 1 else round(by, 2)
        shorter = (_away_from(current, current + (by - current) / part) for part in (2, 8))
        moved = next((each for each in (by, *shorter) if error_at(each) is not None), None)
        if moved is None or moved in (current, previous):
            return
        # Keep the root between the two, once it is. On a flat stretch, keep the far end.
        after = error_at(moved) or 0
        if after != now and not (before * after < 0 < now * after):
            previous = current
        current = moved


def _away_from(origin: float, to: float) -> int:
    return math.ceil(to) if to > origin else math.floor(to)


def _congruent(error: float, slope: float, modulus: int) -> Iterator[int]:
    """Yield the smallest moves, up and down, that cancel the error of a remainder."""
    error, slope = int(error), int(slope)
    common = math.gcd(slope, modulus)
    if not error % common and (period := modulus // common) > 1:
        by = -error // common * pow(slope // common, -1, period) % period
        yield from (by, by - period)
