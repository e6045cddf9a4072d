"""Running versions of the target's module in the sandbox, each call once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from adversarial_validator.errors import LoadError
from adversarial_validator.records import Branch
from adversarial_validator.run.budget import Budget
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status

QUICK_SECONDS = 0.05
SCREEN_SECONDS = 0.01
MAX_STALLS = 3
STALLS = (Status.HUNG, Status.EXHAUSTED)

Demand: TypeAlias = tuple[str, Outcome | None]
"""A call and the outcome required of it. None requires only that it does not fail."""
_LOADS: Demand = ("None", None)
"""Even where nothing is asked of an edit, it must compile."""


class Runner:
    def __init__(self, sandbox: Sandbox, original: Program, budget: Budget) -> None:
        self.original = original
        self.budget = budget
        self.stalled_calls: set[str] = set()
        self.imports: tuple[str, ...] = ()
        """What the calls need beyond the module's own names."""
        self.awaited_call: str | None = None
        """The call that had not returned when the time ran out, if one is to blame."""
        self._sandbox = sandbox
        self._known: dict[tuple[Program, bool], dict[str, Outcome]] = defaultdict(dict)
        self._patient: set[tuple[Program, str]] = set()

    def version(self, source: str) -> Program:
        return replace(self.original, source=source)

    def load(self, program: Program) -> None:
        """Raise LoadError if the module does not import."""
        self._sandbox.run(program, [], deadline=self.budget.deadline)
        self.budget.check()

    def branches(self, program: Program) -> list[Branch]:
        branches = self._sandbox.branches(program, deadline=self.budget.deadline)
        self.budget.check()
        return branches

    def run(
        self, program: Program, calls: Sequence[str], *, measure: bool = False
    ) -> list[Outcome]:
        """Put small calls first: after a few stalls or a share of the time, it stops."""
        known = self._known[program, measure]
        if new := [call for call in dict.fromkeys(calls) if call not in known]:
            outcomes = self._run(program, new, measure, QUICK_SECONDS, MAX_STALLS, 0.1)
            known.update(zip(new, outcomes, strict=True))
        return [known[call] for call in calls]

    def run_patiently(
        self, program: Program, calls: Sequence[str], *, measure: bool
    ) -> list[Outcome]:
        """Like `run`, but the calls that stalled get long enough to tell slow from endless."""
        known = self._known[program, measure]
        for call, outcome in zip(calls, self.run(program, calls, measure=measure), strict=True):
            if (
                outcome.status in (Status.HUNG, Status.NOT_RUN)
                and (program, call) not in self._patient
            ):
                self._patient.add((program, call))
                limit = min(self.budget.seconds / 5, 5.0)
                self.budget.check()
                self.awaited_call = call
                [again] = self._run(program, [call], False, limit, 1, 1.0)
                self.awaited_call = None
                known[call] = replace(again, arcs=outcome.arcs)
            if known[call].status is Status.HUNG:
                break
        return [known[call] for call in calls]

    def run_again(
        self,
        program: Program,
        calls: Sequence[str],
        *,
        keep_state: bool = False,
        other_hash_seed: bool = False,
    ) -> list[Outcome]:
        """A second opinion, under other conditions than `run`'s."""
        with self.budget.step(0.1, 3.0) as deadline:
            return self._sandbox.run(
                self._equipped(program),
                calls,
                limit=QUICK_SECONDS,
                max_stalls=1,
                keep_state=keep_state,
                other_hash_seed=other_hash_seed,
                deadline=deadline,
            )

    def screen(
        self, program: Program, overlays: Sequence[str], demands: Sequence[Demand], share: float
    ) -> list[int | None]:
        """For each overlay, the first demand that it breaks; None for none, -1 if time ran out."""
        if not overlays:
            return []
        with self.budget.step(share, 15.0) as deadline:
            return self._sandbox.screen(
                self._equipped(program),
                overlays,
                demands or [_LOADS],
                limit=SCREEN_SECONDS,
                deadline=deadline,
            )

    def _equipped(self, program: Program) -> Program:
        return replace(program, imports=self.imports) if self.imports else program

    def _run(
        self,
        program: Program,
        calls: list[str],
        measure: bool,
        limit: float,
        stalls: int,
        share: float,
    ) -> list[Outcome]:
        self.budget.check()
        try:
            with self.budget.step(share, 30 * share) as deadline:
                outcomes = self._sandbox.run(
                    self._equipped(program),
                    calls,
                    measure=measure,
                    limit=limit,
                    max_stalls=stalls,
                    deadline=deadline,
                )
        except LoadError:
            if program == self.original:
                raise
            return [Outcome(Status.INVALID)] * len(calls)
        if outcomes[-1].status is Status.NOT_RUN:
            self.budget.check()
        if program == self.original:
            self.stalled_calls.update(
                call
                for call, outcome in zip(calls, outcomes, strict=True)
                if outcome.status in STALLS
            )
        return outcomes


def has_answer(outcome: Outcome) -> bool:
    """The call returned, or refused its input on purpose."""
    return outcome.status is Status.RETURNED or (
        outcome.status is Status.RAISED and outcome.deliberate
    )


def has_failed(outcome: Outcome) -> bool:
    return outcome.status in STALLS or (outcome.status is Status.RAISED and not outcome.deliberate)


def lines_run(outcomes: Iterable[Outcome]) -> set[int]:
    return {line for outcome in outcomes for arc in outcome.arcs for line in arc if line > 0}


def in_words(outcome: Outcome) -> str:
    match outcome.status:
        case Status.RETURNED:
            return outcome.value
        case Status.RAISED:
            return f"raises {outcome.exception}" + (
                f": {outcome.message}" if outcome.message else ""
            )
        case Status.HUNG:
            return "does not finish within the time limit"
        case Status.EXHAUSTED:
            return "reaches the memory or output limit"
        case Status.EXITED:
            return "exits the process"
    return outcome.message or str(outcome.status)
