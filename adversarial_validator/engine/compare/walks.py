"""Makes long random sequences of calls on objects that the two versions left different inside.

A hidden difference, such as the order of a cache, may take several more calls to come out.
"""

import random
from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.follow_ups import Followed
from adversarial_validator.engine.compare.pair import AnyPair, PairedRun
from adversarial_validator.sandbox.values import ATTEMPT

WALKS = 120
STEPS = 10


def walked(pair: AnyPair, starts: Sequence[Followed], calls: Sequence[str]) -> list[PairedRun]:
    """Return the shortest part of a walk that shows a difference, if one does."""
    rng = random.Random(0)
    walks: dict[Scenario, tuple[Followed, list[str]]] = {}
    for number in range(WALKS if starts and calls else 0):
        start, steps = starts[number % len(starts)], rng.choices(calls, k=STEPS)
        results = f"[{', '.join(map(_attempted, steps))}]"
        walks[pair.followed(start.parent, start.follow_up.then(results))] = start, steps
    for run in pair.run(walks):
        if run.differs:
            return _shortened(pair, *walks[run.scenario]) or [run]
    return []


def _shortened(pair: AnyPair, start: Followed, steps: Sequence[str]) -> list[PairedRun]:
    """Return runs of as few of the steps as still show a difference."""

    def shown_by(some: Sequence[str]) -> list[PairedRun]:
        # The plain steps come first, so errors are caught only if the walk needs that.
        tails = (some, [*map(_attempted, some[:-1]), some[-1]])
        runs = pair.run(pair.followed(start.parent, start.follow_up.then(*tail)) for tail in tails)
        return [run for run in runs if run.differs]

    prefixes = (steps[:length] for length in range(1, len(steps) + 1))
    kept = next((list(each) for each in prefixes if shown_by(each)), [])
    for place in reversed(range(len(kept) - 1)):
        if shown_by(shorter := kept[:place] + kept[place + 1 :]):
            kept = shorter
    return shown_by(kept) if kept else []


def _attempted(call: str) -> str:
    return f"{ATTEMPT}(lambda: {call})"
