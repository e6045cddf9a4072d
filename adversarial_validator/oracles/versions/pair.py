"""Two versions of one function, on the same scenarios."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Generic, TypeAlias, TypeVar

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.inputs.shrinking import shrink
from adversarial_validator.oracles.versions.differences import Aspect, Difference, differences
from adversarial_validator.run.outcomes import STALLS, Outcomes
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status

MAX_REPLAYED = 3
NO_EVIDENCE = (Status.INVALID, Status.NOT_RUN, Status.FORBIDDEN)


@dataclass
class Version:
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
        """`elsewhere` is another process, whose sets have another order."""
        return self.runner.run_again(
            self.subject.program, calls, keep_state=keep_state, other_hash_seed=elsewhere
        )


@dataclass(frozen=True)
class Run:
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


Test: TypeAlias = Callable[[Run], object]
Kind = TypeVar("Kind", bound=Version)


class Pair(Generic[Kind]):
    def __init__(self, old: Kind, new: Kind, scenarios: Sequence[Scenario] = ()) -> None:
        self.old, self.new, self.scenarios = old, new, scenarios
        self.in_new = cache(self._in_new)

    @cached_property
    def runs(self) -> list[Run]:
        """Smallest first."""
        return self.run(self.scenarios)

    @cached_property
    def plain_runs(self) -> list[Run]:
        return [run for run in self.runs if self.validity(run.scenario)]

    def validity(self, scenario: Scenario) -> Validity:
        renamed = self.in_new(scenario)
        if renamed is None:
            return Validity.DOUBTFUL
        return min(self.old.subject.validity(scenario), self.new.subject.validity(renamed))

    def run(self, scenarios: Iterable[Scenario]) -> list[Run]:
        """Those of the scenarios that both versions take."""
        shared = {each: renamed for each in scenarios if (renamed := self.in_new(each))}
        before = self.old.observe(list(shared))
        # What was endless before says nothing, and would use up the new version's stalls.
        ended = [each for each, o in before.items() if o.status not in (*STALLS, *NO_EVIDENCE)]
        after = self.new.observe([shared[each] for each in ended])
        return [Run(each, before[each], after[each]) for each in ended if each in after]

    def smallest(self, test: Test, runs: Sequence[Run] | None = None) -> Run | None:
        """The surest of the plain runs that pass the test: shrunk, and seen to do so again."""
        passing = [run for run in (self.plain_runs if runs is None else runs) if test(run)]
        passing.sort(key=lambda run: -self.validity(run.scenario))
        for start in passing[:MAX_REPLAYED]:
            shrunk = start if start.after.status in STALLS else self._shrunk(start, test)
            if self._repeats(shrunk, test):
                return shrunk
        return None

    def _shrunk(self, start: Run, test: Test) -> Run:
        def passing(smaller: Sequence[Scenario]) -> Iterable[Scenario]:
            return (run.scenario for run in self.run(smaller) if test(run))

        domain = self.old.subject.domain
        return self.run([shrink(start.scenario, domain, self.validity, passing)])[0]

    def _repeats(self, run: Run, test: Test) -> bool:
        [before], [after] = (side.again([run.call]) for side in (self.old, self.new))
        before, after = replace(before, arcs=run.before.arcs), replace(after, arcs=run.after.arcs)
        return bool(test(Run(run.scenario, before, after)))

    def _in_new(self, scenario: Scenario) -> Scenario | None:
        """The same call, unless the new version reads it otherwise or rules it out."""
        old, new = self.old.subject.domain, self.new.subject.domain
        if old is new:
            return scenario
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
