"""Both versions of one function, each in its own tree and sandbox, on the same inputs."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeAlias

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.commands.review.proof.changed_functions import ChangedFunction
from adversarial_validator.commands.review.proof.side import Side, open_side
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.inputs.shrinking import shrink, size_of
from adversarial_validator.run.budget import Budget
from adversarial_validator.run.runner import STALLS
from adversarial_validator.run.variability import variability_of
from adversarial_validator.sandbox import Outcome, Status

SEARCH_SECONDS = 12.0
MAX_SMALL_STALLS = 6
MAX_REPLAYED = 3
_NO_EVIDENCE = (Status.INVALID, Status.NOT_RUN, Status.FORBIDDEN)


@dataclass(frozen=True)
class Run:
    """One call of both versions. The input's names are those of the previous one."""

    input: Scenario
    before: Outcome
    after: Outcome

    @property
    def call(self) -> str:
        return self.input.call

    @property
    def both_return(self) -> bool:
        return self.before.status is self.after.status is Status.RETURNED


Test: TypeAlias = Callable[[Run], object]


class _SearchBudget(Budget):
    """It also runs out once the function keeps stalling on small inputs, as each costs a wait."""

    def __init__(self, whole: Budget, stalled: set[str]) -> None:
        super().__init__(whole.seconds)
        self.deadline = whole.share(0.2, SEARCH_SECONDS)
        self._stalled = stalled

    def check(self) -> None:
        super().check()
        if sum(not re.search(r"\d{3}|\de", call) for call in self._stalled) >= MAX_SMALL_STALLS:
            raise OutOfTimeError("The function keeps stalling.")


class Pair:
    def __init__(self, touched: ChangedFunction, old: Side, new: Side) -> None:
        self.touched, self.old, self.new = touched, old, new
        self.inputs: list[Scenario] = []
        self.in_new = cache(self._in_new)

    @cached_property
    def keeps_docstring(self) -> bool:
        old, new = (side.case.original.docstring.split() for side in (self.old, self.new))
        return old == new

    @cached_property
    def keeps_contract(self) -> bool:
        """The docstring and the annotations say what they said. Parameters may be added."""
        old, new = (_annotations(side) for side in (self.old, self.new))
        return self.keeps_docstring and all(new.get(n, old[n]) == old[n] for n in old)

    @cached_property
    def variability(self) -> tuple[str | None, str | None]:
        return variability_of(self.old.case), variability_of(self.new.case)

    @cached_property
    def runs(self) -> list[Run]:
        """Smallest first."""
        return self.run(self.inputs)

    @cached_property
    def plain_runs(self) -> list[Run]:
        return [run for run in self.runs if self.validity(run.input)]

    def search(self, run: WorkflowRun) -> None:
        """Each version leads the search to its own branches."""
        old, new = self.old.case, self.new.case
        for number, case in enumerate((new, old)):
            budget = case.runner.budget
            case.runner.budget = _SearchBudget(budget, case.runner.stalled_calls)
            with suppress(OutOfTimeError):
                run.search(case, number)
            case.runner.budget = budget
        found = filter(None, (old.domain.signature.input_in(i.call) for i in new.inputs))
        fitting = [i for i in found if old.domain.fits(i) and old.domain.admits(i)]
        self.inputs = sorted({*old.inputs, *fitting}, key=size_of)

    def validity(self, candidate: Scenario) -> Validity:
        renamed = self.in_new(candidate)
        if renamed is None:
            return Validity.DOUBTFUL
        return min(self.old.case.validity(candidate), self.new.case.validity(renamed))

    def run(self, inputs: Iterable[Scenario]) -> list[Run]:
        """Those of the inputs that both versions take."""
        shared = {i: renamed for i in inputs if (renamed := self.in_new(i))}
        before = self.old.case.observe(list(shared))
        # What was endless before says nothing, and would use up the new version's stalls.
        ended = [i for i, o in before.items() if o.status not in (*STALLS, *_NO_EVIDENCE)]
        after = self.new.case.observe([shared[i] for i in ended])
        return [
            Run(i, self.old.tidied(before[i]), self.new.tidied(after[i]))
            for i in ended
            if i in after and after[i].status not in _NO_EVIDENCE
        ]

    def smallest(self, test: Test, runs: Sequence[Run] | None = None) -> Run | None:
        """The surest of the plain runs that pass the test: shrunk, and seen to do so again."""
        passing = [run for run in (self.plain_runs if runs is None else runs) if test(run)]
        passing.sort(key=lambda run: -self.validity(run.input))
        for start in passing[:MAX_REPLAYED]:
            shrunk = start if start.after.status in STALLS else self._shrunk(start, test)
            if self._repeats(shrunk, test):
                return shrunk
        return None

    def _shrunk(self, start: Run, test: Test) -> Run:
        def first(smaller: Sequence[Scenario]) -> Scenario | None:
            as_sure = [i for i in smaller if self.validity(i) >= self.validity(start.input)]
            return next((run.input for run in self.run(as_sure) if test(run)), None)

        return self.run([shrink(start.input, self.old.case.domain, first)])[0]

    def _repeats(self, run: Run, test: Test) -> bool:
        [before], [after] = (side.again([run.call]) for side in (self.old, self.new))
        before, after = replace(before, arcs=run.before.arcs), replace(after, arcs=run.after.arcs)
        return bool(test(Run(run.input, before, after)))

    def _in_new(self, candidate: Scenario) -> Scenario | None:
        """The same call, unless the new version reads it otherwise or rules it out."""
        old, new = self.old.case.domain, self.new.case.domain
        if list(old.shapes) == list(new.shapes):
            values = candidate.values
        elif bound := new.signature.input_in(candidate.call):
            values = bound.values
        else:
            return None
        kept = old.shapes.keys() & new.shapes.keys()
        is_alike = all(repr(values.get(n)) == repr(candidate.values.get(n)) for n in kept)
        renamed = Scenario(candidate.call, values)
        return renamed if is_alike and new.admits(renamed) and new.fits(renamed) else None


@contextmanager
def open_pair(
    run: WorkflowRun, versions: Versions, touched: ChangedFunction, examples: Sequence[str] = ()
) -> Iterator[Pair]:
    assert touched.old
    with (
        open_side(run, versions, touched.old, examples) as old,
        open_side(run, versions, touched.new, examples) as new,
    ):
        yield Pair(touched, old, new)


def _annotations(side: Side) -> dict[str, str]:
    written = {p.name: p.annotation for p in side.case.domain.signature.parameters}
    written["return"] = side.case.original.function.returns
    return {name: ast.unparse(node) if node else "" for name, node in written.items()}
