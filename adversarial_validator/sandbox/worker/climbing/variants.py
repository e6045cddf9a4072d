"""Finds more inputs that take a rare branch.

Reaching a branch seldom shows its bug. That takes boundary values, and other ways into it.
"""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

from .mutating import Mutator
from .operands import gap_of, number_of
from .solving import Aim, Solver, aim_at
from .substituting import substitutions
from .trials import ClimbTrial, SiteOutcome, TrialPool

EFFORT_FOR_ONE = 30
MAX_EVENTS_READ = 200
_PLACES_FOR_AN_EDGE = 4
_EXACT_BITS = 4
_COUNTED = 3
_LATEST = 3


class Variants:
    def __init__(
        self, trials: TrialPool, solver: Solver, mutator: Mutator, rng: random.Random
    ) -> None:
        self._trials, self._solver, self._mutator, self._rng = trials, solver, mutator, rng

    def of(self, first: ClimbTrial, outcome: SiteOutcome, effort: float) -> list[ClimbTrial]:
        """Return inputs that are derived from `first` and aim at `outcome`, most novel first."""
        trials, aim = self._trials, Aim(*outcome)
        pool, seen, novelty = [first], set(_features(first)), {}
        until, latest = trials.spent + effort, trials.spent + 2 * effort
        directed = self._directed(first)
        while trials.spent < until:
            trials.spent += 0.1
            is_directed = self._rng.random() < 0.5
            trial = (is_directed and next(directed, None)) or self._random_variant(pool, aim)
            if trial and outcome not in trial.outcomes:
                trial = self._solver.solve(trial, aim, EFFORT_FOR_ONE / 3)
            if trial and trial not in novelty:
                new = set(_features(trial)) - seen
                seen |= new
                if new:
                    pool.append(trial)
                # Another way through the code is worth more than another size of value.
                ways = sum(kind == "way" for kind, *_ in new)
                novelty[trial] = 3 * ways + len(new)
                if ways:
                    until = min(trials.spent + effort, latest)
        return sorted(novelty, key=lambda each: -novelty[each])

    def _directed(self, first: ClimbTrial) -> Iterator[ClimbTrial | None]:
        """For each condition, last first, try its other outcome, its boundary, and 0 and -1."""
        solver = self._solver
        last_events = {event.site: at for at, event in enumerate(first.events[:MAX_EVENTS_READ])}
        for at in sorted(last_events.values(), reverse=True):
            event = first.events[at]
            aim = aim_at(first, at, not event.outcome)
            if gap_of(event) is None:
                yield solver.solve(first, aim, EFFORT_FOR_ONE / 3)
                continue
            for gap in (0, 1, -1):
                yield solver.solve(first, aim._replace(gap=gap), EFFORT_FOR_ONE / 3)
            for edge in (0, -1) if type(event.left) is int else ():
                edits = list(substitutions(first.parts, event.left, edge))
                for edit in self._rng.sample(edits, min(len(edits), _PLACES_FOR_AN_EDGE)):
                    yield self._trials.edited(first, edit)

    def _random_variant(self, pool: list[ClimbTrial], aim: Aim) -> ClimbTrial | None:
        rng, solver = self._rng, self._solver
        trial = pool[max(rng.randrange(len(pool)) for _ in range(2))]  # The newer, the likelier.
        if rng.random() < 0.15:
            at = rng.randrange(len(trial.events))
            flip = aim_at(trial, at, not trial.events[at].outcome)
            return solver.solve(trial, flip, EFFORT_FOR_ONE / 2)
        edit = self._mutator.edit(trial.parts)
        return edit and solver.edited(trial, edit, aim, rng.choice((0, 0, EFFORT_FOR_ONE)))


def _features(trial: ClimbTrial) -> Iterator[tuple[object, ...]]:
    """Yield the facts about a trial by which its novelty is judged."""
    outcomes = trial.outcomes[:MAX_EVENTS_READ]
    yield from (("way", *pair) for pair in pairwise(outcomes))
    if len(firsts := dict.fromkeys(outcomes)) < len(outcomes):
        # A loop or a sequence of calls may go wrong only when it takes a way for the second time.
        yield from (("way", *pair) for pair in Counter(outcomes).items() if pair[1] <= _COUNTED)
        lasts = list(dict.fromkeys(reversed(outcomes)))[:_LATEST]
        yield from (("order", *pair) for pair in product(firsts, lasts))
    for event in trial.events[:MAX_EVENTS_READ]:
        if (gap := gap_of(event)) is not None:
            yield "way", event.site, gap if abs(gap) in (0, 1) else None
            yield "operand", event.site, _size(event.left)
    for path, value, _ in trial.parts:
        yield "part", path[0], len(path), _size(value)


def _size(value: Any) -> object:
    """Return a coarse class for `value`: its type, and its sign and magnitude if it has them."""
    number = len(value) if type(value) in (str, bytes, list, dict) else number_of(value)
    if number is None:
        return value if type(value) is bool else type(value)
    bits = int(abs(number)).bit_length()
    return type(value), number < 0, bits if bits <= _EXACT_BITS else _EXACT_BITS + 1 + bits // 4
