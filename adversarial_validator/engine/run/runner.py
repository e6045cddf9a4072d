"""Runs versions of the target's module in the sandbox, and caches each call's outcome."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments.binding import truth_call
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.checks import Demand
from adversarial_validator.engine.run.outcomes import STALLS, Outcomes, is_attributable
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.errors import LoadError
from adversarial_validator.records import Branch, Check, Origin
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from adversarial_validator.sandbox.climb import Climb, Climbed
from adversarial_validator.sandbox.values import pauses_in

QUICK_SECONDS = 0.05
SCREEN_SECONDS = 0.01
MAX_PAUSED_AGAIN = 16
MAX_STALLS = 3
_LOADS: Demand = ("None", None)
"""The demand to use if there is no other, since an edit must at least compile."""


class Runner:
    def __init__(self, sandbox: Sandbox, original: Program, budget: Budget) -> None:
        self.budget = budget
        self.variables = sandbox.env.keys()
        """The names of the environment variables that the user passed in."""
        self.stalled_calls: set[str] = set()
        """The calls that hung or ran out of memory or output on the original code."""
        self.seconds_in_tests = 0.0
        """The time spent on calls in the project's paused tests."""
        self.awaited_call: str | None = None
        """The call that had not returned when the time ran out, if one is to blame."""
        self._sandbox, self._original = sandbox, original
        self._known: dict[tuple[Program, bool], dict[str, Outcome]] = defaultdict(dict)
        self._branches: dict[Program, list[Branch]] = {}
        self._patient: set[tuple[Program, str]] = set()

    def observe(self, subject: Subject, scenarios: Sequence[Scenario]) -> Outcomes:
        """Return the subject's outcomes, with coverage. A scenario that was not run is absent."""
        return self._outcomes(subject, subject.program, scenarios, measure=True)

    def outcome(self, subject: Subject, scenario: Scenario) -> Outcome:
        return self.run(subject.program, [scenario.call], measure=True)[0]

    def judged(self, subject: Subject, scenarios: Sequence[Scenario]) -> Outcomes:
        """Like `observe`, but keep only the outcomes that the code itself is responsible for."""
        return {s: o for s, o in self.observe(subject, scenarios).items() if is_attributable(s, o)}

    def consult(self, subject: Subject, other: Program, scenarios: Sequence[Scenario]) -> Outcomes:
        """Return the outcomes of another implementation of the subject."""
        return self._outcomes(subject, other, scenarios, measure=False)

    def run_checks(self, subject: Subject, checks: Sequence[Check]) -> list[Outcome]:
        """Run each check's call. Only those that the user wrote get extra time if they stall."""
        stated = [check.call for check in checks if check.origin is Origin.USER]
        self.run_patiently(subject.program, stated, measure=True)
        return self.run(subject.program, [check.call for check in checks], measure=True)

    def load(self, program: Program) -> None:
        """Raise LoadError if the module does not import."""
        self._wait_for_setup(program)
        self._sandbox.run(program, [], deadline=self.budget.deadline)
        self.budget.check()

    def _wait_for_setup(self, program: Program, other_hash_seed: bool = False) -> None:
        """Start the project's pytest if need be, without charging the time to the budget."""
        if not self._sandbox.is_ready(program, other_hash_seed=other_hash_seed):
            self.budget.check()
            with self.budget.paused():
                self._sandbox.run(program, [], other_hash_seed=other_hash_seed)

    def branches(self, program: Program) -> list[Branch]:
        if program not in self._branches:
            branches = self._sandbox.branches(program, deadline=self.budget.deadline)
            self.budget.check()
            self._branches[program] = branches
        return self._branches[program]

    def run(
        self, program: Program, calls: Sequence[str], *, measure: bool = False
    ) -> list[Outcome]:
        """Return each call's outcome. Put small calls first, as stalls or a deadline stop it."""
        known = self._known[program, measure]
        if not measure and (measured := self._known.get((program, True))):
            known |= {c: measured[c] for c in calls if c in measured and pauses_in(c)}
        if new := [call for call in dict.fromkeys(calls) if call not in known]:
            share = 0.3 if program.setup else 0.1  # Hitting a deadline loses the set-up.
            outcomes = self._run(program, new, measure, QUICK_SECONDS, MAX_STALLS, share)
            known.update(zip(new, outcomes, strict=True))
        return [known[call] for call in calls]

    def run_patiently(
        self, program: Program, calls: Sequence[str], *, measure: bool
    ) -> list[Outcome]:
        """Like `run`, but the calls that stalled get long enough to tell slow from endless."""
        known = self._known[program, measure]
        for call, outcome in zip(calls, self.run(program, calls, measure=measure), strict=True):
            is_unfinished = outcome.status in (Status.HUNG, Status.NOT_RUN)
            if is_unfinished and (program, call) not in self._patient:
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
        """Run the calls afresh, past the cache, to see whether their outcomes change."""
        # Each call in a paused test costs a run of that test, so only the first few are made.
        paused = [at for at, call in enumerate(calls) if pauses_in(call)]
        count = paused[MAX_PAUSED_AGAIN] if len(paused) > MAX_PAUSED_AGAIN else len(calls)
        self._wait_for_setup(program, other_hash_seed)
        with self.budget.step(0.1, 3.0) as deadline:
            outcomes = self._sandbox.run(
                program,
                calls[:count],
                limit=QUICK_SECONDS,
                max_stalls=1,
                keep_state=keep_state,
                other_hash_seed=other_hash_seed,
                deadline=deadline,
            )
        return outcomes + [Outcome(Status.NOT_RUN)] * (len(calls) - count)

    def screen(
        self,
        program: Program,
        overlays: Sequence[str],
        demands: Sequence[Demand],
        share: float,
        lines: Sequence[int | None] = (),
    ) -> list[int | None]:
        """Return the first demand that each overlay breaks: None for none, -1 if time ran out."""
        if not overlays:
            return []
        self._wait_for_setup(program)
        with self.budget.step(share, 15.0) as deadline:
            return self._sandbox.screen(
                program,
                overlays,
                demands or [_LOADS],
                limit=SCREEN_SECONDS,
                lines=lines,
                deadline=deadline,
            )

    def climb(self, program: Program, climb: Climb) -> Climbed:
        self.budget.check()
        self._wait_for_setup(program)
        started = time.monotonic()
        deadline = self.budget.share(0.15 if program.setup else 0.4, 10.0)
        found = self._sandbox.climb(program, climb, limit=SCREEN_SECONDS, deadline=deadline)
        if time.monotonic() - started >= 0.9 * (deadline - started):
            self.budget.cuts += 1
        return found

    def _outcomes(
        self, subject: Subject, program: Program, scenarios: Sequence[Scenario], *, measure: bool
    ) -> Outcomes:
        known = self._known[program, measure]
        for condition in subject.statement.preconditions:
            scenarios = self._meeting(subject, condition, scenarios)
        if new := [scenario for scenario in scenarios if scenario.call not in known]:
            # Plain inputs go first, so that stalls on doubtful ones cannot keep them from running.
            for batch in (subject.plain(new), new):
                self.run(program, [scenario.call for scenario in batch], measure=measure)
        outcomes = ((scenario, known[scenario.call]) for scenario in scenarios)
        return {each: outcome for each, outcome in outcomes if outcome.status is not Status.NOT_RUN}

    def _meeting(
        self, subject: Subject, condition: str, scenarios: Sequence[Scenario]
    ) -> list[Scenario]:
        """Return the scenarios that satisfy a precondition."""
        calls = [truth_call(subject.domain.signature, s.origin, condition) for s in scenarios]
        outcomes = self.run(replace(subject.program, source=subject.original.source), calls)
        pairs = zip(scenarios, outcomes, strict=True)
        return [scenario for scenario, outcome in pairs if outcome.value == "True"]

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
        is_original = replace(program, imports=(), omitted=(), setup=None) == self._original
        try:
            self._wait_for_setup(program)
            started = time.monotonic()
            with self.budget.step(share, 30 * share) as deadline:
                outcomes = self._sandbox.run(
                    program,
                    calls,
                    measure=measure,
                    limit=limit,
                    max_stalls=stalls,
                    deadline=deadline,
                )
        except LoadError:
            if is_original:
                raise
            return [Outcome(Status.INVALID)] * len(calls)
        if program.setup and any(map(pauses_in, calls)):
            self.seconds_in_tests += time.monotonic() - started
        if outcomes[-1].status is Status.NOT_RUN:
            self.budget.check()
        if is_original:
            pairs = zip(calls, outcomes, strict=True)
            self.stalled_calls.update(call for call, outcome in pairs if outcome.status in STALLS)
        return outcomes
