"""Whether the new version's time grows faster than the old one's.

Times are CPU times, the least of several, and the two versions take turns. A busy machine can
stretch them by a small factor, which is far from the ratios that count here.
"""

import ast
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.commands.review.proof.blame import (
    concern_about,
    high,
    medium,
)
from adversarial_validator.commands.review.proof.growth import (
    FELT_SECONDS,
    MANY_TIMES,
    Growth,
    Rung,
)
from adversarial_validator.commands.review.proof.ladders import NUMBERS, REPEATS, Ladder, ladders_of
from adversarial_validator.compare.pair import Run
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat
from adversarial_validator.revisions.changed_pair import ChangedPair
from adversarial_validator.run.harness import Harness, MeasurementError
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.source.outline import walk_body

LIMIT_SECONDS = 1.5
ENOUGH_SECONDS = 0.03
QUICK_SECONDS = 0.0001
TELLING_SIZE = 1024
"""If the two are about level here, no larger size is tried."""
LEVEL_RATIO = 1.8
MAX_SHOWN_CHARS = 80
_TICK = 1e-6


def scaling_concern(pair: ChangedPair, seed: int) -> Concern | None:
    race, found = _Race(pair), None
    for ladder in ladders_of(pair, seed):
        concern = race.on(ladder, only_growth=found is not None)
        if concern and concern.blocks:
            return concern
        found = found or concern
    return found


def _can_skip(last: Rung, size: int) -> bool:
    """What is still this quick is not exponential, so the steps may be longer."""
    is_quick = last.size >= 16 and max(last.old, last.new) < QUICK_SECONDS
    return is_quick and size < 4 * last.size and size < TELLING_SIZE


class _Race:
    def __init__(self, pair: ChangedPair) -> None:
        self._pair = pair
        self._old, self._new = (
            Harness(side.sandbox, side.subject.program, side.runner.budget)
            for side in (pair.old, pair.new)
        )

    def on(self, ladder: Ladder, *, only_growth: bool) -> Concern | None:
        rungs, failed = self._climb(ladder)
        if failed and (overflow := self._overflow(ladder, *failed)):
            return overflow
        if len(rungs) < 2:
            return None
        by_number = ladder.sizes is NUMBERS
        try:
            growth = self._span(ladder, rungs)
            if not growth or not growth.is_slower:
                return None
            old, new = growth.powers
            if (only_growth and new - old < 0.3) or not self._agree(growth.large.call):
                return None
            timings = [self._measured(growth), self._measured(growth)]
            if len({each.is_steeper(by_number=by_number) for each in timings}) > 1:
                timings.append(self._measured(growth))  # Other load spoilt one of them.
        except MeasurementError:
            return None
        steeper = [each for each in timings if each.is_steeper(by_number=by_number)]
        if len(steeper) >= 2:
            return self._concern(ladder, steeper[-1], is_steeper=True)
        is_slower = all(each.is_slower for each in timings)
        return self._concern(ladder, timings[-1], is_steeper=False) if is_slower else None

    def _climb(self, ladder: Ladder) -> tuple[list[Rung], tuple[int, str] | None]:
        """The sizes that both versions manage, and the last call that one of them did not."""
        rungs: list[Rung] = []
        failures: list[tuple[int, str]] = []
        for size in ladder.sizes:
            if rungs and _can_skip(rungs[-1], size):
                continue
            if len(failures) == 2 or not (call := ladder.call_at(size)):
                break
            try:
                rungs.append(self._rung(size, call))
            except MeasurementError as error:
                failures.append((size, call))
                if "limit" in str(error):
                    break
                continue
            last = rungs[-1]
            is_long = max(last.old, last.new) >= ENOUGH_SECONDS and len(rungs) > 1
            if is_long or (size >= TELLING_SIZE and last.ratio < LEVEL_RATIO):
                break
        return rungs, failures[-1] if failures else None

    def _span(self, ladder: Ladder, rungs: list[Rung]) -> Growth | None:
        large = rungs[-1]
        is_flat = large.old <= 4 * min(rung.old for rung in rungs)
        is_unfelt = large.ratio >= MANY_TIMES and large.new < FELT_SECONDS
        if is_flat and is_unfelt and large.size >= TELLING_SIZE and ladder.long_call_at:
            # A lost early exit costs little, until the list is long.
            sizes = (TELLING_SIZE // 64, TELLING_SIZE)
            calls = {size * REPEATS: ladder.long_call_at(size) for size in sizes}
            long = [self._rung(size, call) for size, call in calls.items() if call]
            return Growth(*long) if len(long) == 2 else None
        step = 4 if large.size >= 64 else 2
        smaller = [rung for rung in rungs if rung.size * step <= large.size]
        return Growth(smaller[-1], large) if smaller else None

    def _rung(self, size: int, call: str) -> Rung:
        old, new = (
            rig.seconds(rig.original.source, [[call]], LIMIT_SECONDS)
            for rig in (self._old, self._new)
        )
        return Rung(size, call, max(old, _TICK), max(new, _TICK))

    def _measured(self, growth: Growth) -> Growth:
        def least(rung: Rung) -> Rung:
            tries = [self._rung(rung.size, rung.call) for _ in range(3)]
            return replace(rung, old=min(t.old for t in tries), new=min(t.new for t in tries))

        return Growth(least(growth.small), least(growth.large))

    def _outcomes(self, call: str) -> list[Outcome]:
        whole = [f"_advval_finished({call})"]
        return [r.run(r.original.source, whole, LIMIT_SECONDS)[0] for r in (self._old, self._new)]

    def _agree(self, call: str) -> bool:
        """More work for another result is no slowdown."""
        before, after = self._outcomes(call)
        return before.status is Status.RETURNED and agree(before, after)

    def _overflow(self, ladder: Ladder, size: int, call: str) -> Concern | None:
        before, after = self._outcomes(call)
        if before.status is not Status.RETURNED or after.exception != "RecursionError":
            return None
        reason = "Python allows about 1,000 nested calls."
        topic, is_count = Seat.PERFORMANCE, ladder.sizes is NUMBERS
        return concern_about(
            self._pair,
            Run(Scenario(self._shown(ladder, size, call), {}), before, replace(after, message="")),
            medium(reason, topic) if is_count else high(8, reason, topic),
            rule="recursion-overflow",
            problem="now runs out of stack on a large input that it handled.",
            fix="Use a loop.",
            expected="a result",
        )

    def _shown(self, ladder: Ladder, size: int, call: str) -> str:
        name = self._pair.touched.new.name
        return call if len(call) <= MAX_SHOWN_CHARS else f"{name}(<{size:,} {ladder.label}>)"

    def _concern(self, ladder: Ladder, growth: Growth, is_steeper: bool) -> Concern:
        touched, small, large = self._pair.touched, growth.small, growth.large
        # One pass to check the input is a fair price, even in a function that needed none.
        is_grave = is_steeper and not (growth.powers[1] < 1.5 and self._checks_more())
        times = (
            f"{label}: {small_time * 1000:.3g} ms, then {large_time * 1000:.3g} ms."
            for label, small_time, large_time in (
                ("Before", small.old, large.old),
                ("Now", small.new, large.new),
            )
        )
        how = (
            "takes time that grows faster with its input" if is_steeper else "is many times slower"
        )
        return Concern(
            topic=Seat.PERFORMANCE,
            severity=Level.HIGH if is_grave else Level.MEDIUM,
            confidence=8 if is_grave else 6,
            file=touched.new.file_label,
            line=self._pair.line_to_blame(),
            problem=f"`{touched.new.name}` {how} than before, for the same results.",
            fix="Restore what saved the work: a set or dict for look-ups, a cache, an early exit.",
            proof=Proof.TIMING,
            evidence=f"CPU time with {small.size:,}, then {large.size:,} {ladder.label}. "
            f"{' '.join(times)} A second measurement agreed.",
            rule="grows-faster" if is_steeper else "slower",
            function=touched.new.name,
            call=self._shown(ladder, large.size, large.call),
            expected="about the time that it took",
            actual=f"at least {MANY_TIMES} times as long",
        )

    def _checks_more(self) -> bool:
        old, new = (
            sum(
                isinstance(n, ast.Raise | ast.Assert)
                for n in walk_body(s.subject.original.function)
            )
            for s in (self._pair.old, self._pair.new)
        )
        return new > old
