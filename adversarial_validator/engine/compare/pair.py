"""Runs two versions of one function on the same scenarios."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Generic, TypeAlias, TypeVar

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.compare.alignment import aligned
from adversarial_validator.engine.compare.differences import Aspect, Difference, differences
from adversarial_validator.engine.compare.follow_ups import Followed, FollowUp
from adversarial_validator.engine.inputs.shrinking import shrink
from adversarial_validator.engine.run.outcomes import STALLS, Outcomes, has_answer, is_attributable
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import SET_ORDER, variability_of
from adversarial_validator.sampling import grouped
from adversarial_validator.sandbox import Outcome, Program, Status

MAX_REPLAYED = 3
REPEATS = 10
NO_EVIDENCE = (Status.INVALID, Status.NOT_RUN, Status.FORBIDDEN)


@dataclass(eq=False)
class Version:
    """One side of a pair: the code, and the runner that runs it."""

    subject: Subject
    runner: Runner
    is_measured: bool = True
    """Whether its outcomes say which lines ran."""

    def observe(self, scenarios: Sequence[Scenario]) -> Outcomes:
        if self.is_measured:
            return self.runner.observe(self.subject, scenarios)
        return self.runner.consult(self.subject, self.subject.program, scenarios)

    def again(
        self, calls: Sequence[str], *, keep_state: bool = False, elsewhere: bool = False
    ) -> list[Outcome]:
        """Run the calls afresh. `elsewhere` uses another process, where sets have another order."""
        return self.runner.run_again(
            self.subject.program, calls, keep_state=keep_state, other_hash_seed=elsewhere
        )

    def patiently(self, call: str) -> Outcome:
        """Run the call for long enough to tell a slow one from an endless one."""
        return self.runner.run_patiently(self.subject.program, [call], measure=self.is_measured)[0]


@dataclass(frozen=True)
class PairedRun:
    """One call of both versions. The scenario's names are those of the old one."""

    scenario: Scenario
    before: Outcome
    after: Outcome

    @property
    def call(self) -> str:
        return self.scenario.call

    @property
    def both_return(self) -> bool:
        return self.before.status is self.after.status is Status.RETURNED

    @cached_property
    def differences(self) -> dict[Aspect, Difference]:
        return differences(self.before, self.after)

    @property
    def differs(self) -> bool:
        return bool(self.differences)


RunPredicate: TypeAlias = Callable[[PairedRun], object]
VersionT = TypeVar("VersionT", bound=Version)


def by_path(runs: Iterable[PairedRun]) -> list[list[PairedRun]]:
    """Group the runs by the path that they take through both versions."""
    return list(grouped(runs, lambda run: (run.before.arcs, run.after.arcs)).values())


class Pair(Generic[VersionT]):
    """Two versions of a function. The old one is the baseline that the new one should match."""

    is_exact = True
    """Whether the baseline's answer shows that a call is valid, even where we guessed the types."""

    def __init__(self, old: VersionT, new: VersionT, scenarios: Sequence[Scenario] = ()) -> None:
        self.old, self.new, self.scenarios = old, new, scenarios
        self.in_new = cache(self._in_new)
        self.has_variable_parts = False
        """Whether something was left out of the comparison because it varies between runs."""
        self._settled: dict[str, PairedRun] = {}

    @property
    def compares_names(self) -> bool:
        """Whether the parameters must keep their names."""
        return False

    @cached_property
    def runs(self) -> list[PairedRun]:
        """The runs of the pair's scenarios, smallest first."""
        return self.run(self.scenarios)

    @property
    def finished_runs(self) -> list[PairedRun]:
        """All the runs made so far. Reading this runs nothing."""
        return list(self._settled.values())

    @cached_property
    def plain_runs(self) -> list[PairedRun]:
        return [run for run in self.runs if self.validity(run.scenario)]

    def validity(self, scenario: Scenario) -> Validity:
        renamed = self.in_new(scenario.origin)
        if renamed is None:
            return Validity.DOUBTFUL
        return min(self.old.subject.validity(scenario), self.new.subject.validity(renamed))

    def followed(self, parent: Scenario, follow_up: FollowUp) -> Followed:
        return follow_up.following(parent, self.old.subject.domain.signature)

    def follow(self, runs: Iterable[PairedRun], follow_up: FollowUp) -> list[PairedRun]:
        """Run the scenarios of these runs once more, each with the follow-up."""
        return self.run(self.followed(run.scenario, follow_up) for run in runs)

    def run(self, scenarios: Iterable[Scenario]) -> list[PairedRun]:
        """Run those of the scenarios that both versions take."""
        wanted = list(scenarios)
        fresh = self._first_runs(each for each in wanted if each.call not in self._settled)
        self._settled |= {run.call: run for run in self._steadied(fresh, 1)}
        return [self._settled[each.call] for each in wanted if each.call in self._settled]

    def _first_runs(self, scenarios: Iterable[Scenario]) -> list[PairedRun]:
        shared = {each: renamed for each in scenarios if (renamed := self.in_new(each))}
        before = self.old.observe(list(shared))
        # A call that stalled the baseline proves nothing, and would waste the new version's time.
        ended = [each for each, o in before.items() if o.status not in (*STALLS, *NO_EVIDENCE)]
        after = self.new.observe([shared[each] for each in ended])
        return [
            PairedRun(each, before[each], after[shared[each]])
            for each in ended
            if shared[each] in after
        ]

    def _steadied(self, runs: Sequence[PairedRun], rounds: int) -> list[PairedRun]:
        """Run the calls that differ again, to take out what chance or the clock decides.

        They are repeated `rounds` times, and for as long as that makes some of them alike.
        """
        seen = {run.call: ([run.before], [run.after]) for run in runs}
        steadied = {run.call: self._aligned(run, *seen[run.call]) for run in runs}
        for number in range(REPEATS):
            calls = [
                call
                for call, run in steadied.items()
                if run.differs and run.after.status not in STALLS
            ]
            # Another process first, as a value may be drawn when the module is imported.
            for place, side in enumerate((self.old, self.new) if calls else ()):
                again = side.again(calls, elsewhere=number == 0)
                for call, outcome in zip(calls, again, strict=True):
                    if outcome.status not in (*NO_EVIDENCE, *STALLS):
                        seen[call][place].append(outcome)
            steadied |= {call: self._aligned(steadied[call], *seen[call]) for call in calls}
            is_settled = all(steadied[call].differs for call in calls)
            self.has_variable_parts |= not is_settled
            if is_settled and number + 1 >= rounds:
                break
        return list(steadied.values())

    def _aligned(self, run: PairedRun, befores: list[Outcome], afters: list[Outcome]) -> PairedRun:
        if len(befores) == 1 and not run.differs:
            return run
        return replace(run, after=aligned(befores, afters, any_order=self._leaves_order_open))

    @cached_property
    def _leaves_order_open(self) -> bool:
        return variability_of(self.old.subject, self.scenarios, self.old.runner) == SET_ORDER

    def smallest(
        self, test: RunPredicate, runs: Sequence[PairedRun] | None = None
    ) -> PairedRun | None:
        """Return a shrunk run that passes the test repeatably. The most valid are tried first.

        `runs` defaults to the plain runs.
        """
        passing = [run for run in (self.plain_runs if runs is None else runs) if test(run)]
        passing.sort(key=lambda run: -self.validity(run.scenario))
        for start in passing[:MAX_REPLAYED]:
            shrunk = start if start.after.status in STALLS else self._shrunk(start, test)
            if self._repeats(shrunk, test):
                return shrunk
        return None

    def _shrunk(self, start: PairedRun, test: RunPredicate) -> PairedRun:
        def passing(smaller: Sequence[Scenario]) -> Iterable[Scenario]:
            return (run.scenario for run in self.run(smaller) if test(run))

        domain = self.old.subject.domain
        return self.run([shrink(start.scenario, domain, self.validity, passing)])[0]

    def _repeats(self, run: PairedRun, test: RunPredicate) -> bool:
        if run.after.status in STALLS:
            return self.new.patiently(run.call).status in STALLS
        [again] = self._steadied([run], REPEATS)
        self.old.runner.budget.check()  # If time ran out, the call was not really repeated.
        return bool(test(again))

    def _in_new(self, scenario: Scenario) -> Scenario | None:
        """Return the new version's scenario, or None if it binds differently or is invalid."""
        old, new = self.old.subject.domain, self.new.subject.domain
        if old is new:
            return scenario
        if isinstance(scenario, Followed):
            parent = self.in_new(scenario.parent)
            return parent and replace(scenario, values=parent.values)
        if list(old.shapes) == list(new.shapes):
            values = scenario.values
        elif bound := new.signature.input_in(scenario.call):
            values = bound.values
        else:
            return None
        kept = old.shapes.keys() & new.shapes.keys()
        is_alike = all(repr(values.get(n)) == repr(scenario.values.get(n)) for n in kept)
        renamed = Scenario(scenario.call, values)
        return renamed if is_alike and new.admits(renamed) and new.fits(renamed) else None


class ReferencePair(Pair[Version]):
    """The code, compared with a reference that defines only what valid calls should do."""

    def __init__(
        self, reference: Program, subject: Subject, runner: Runner, scenarios: Sequence[Scenario]
    ) -> None:
        baseline = Version(replace(subject, program=reference), runner, is_measured=False)
        super().__init__(baseline, Version(subject, runner), scenarios)

    def _first_runs(self, scenarios: Iterable[Scenario]) -> list[PairedRun]:
        """Leave out the calls on which the reference fails, since those are not valid."""
        return [
            run
            for run in super()._first_runs(scenarios)
            if has_answer(run.before) and not run.before.outside_use
            if is_attributable(run.scenario, run.after)
        ]


AnyPair: TypeAlias = Pair[Any]
