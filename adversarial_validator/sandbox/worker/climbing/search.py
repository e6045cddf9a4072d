"""The search itself: which input to change next, and when to stop."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ...climb import Climb, Nearest
from ...values import parse, render
from .instrumenting import Instrumented
from .mutating import Mutator
from .operands import plain
from .parts import remember_samples, with_real_values
from .solving import Aim, Solver, aim_at
from .tracing import MAX_EVENTS, ConditionEvent
from .trials import ClimbGoal, ClimbTrial, SiteOutcome, TrialPool
from .variants import Variants

PATIENCE = 1500
"""The effort that may be spent without progress. Earlier progress extends it."""
MAX_EFFORT = 40_000
EFFORT_FOR_A_GOAL = 80
EFFORT_FOR_AN_INPUT = 60
MUTATIONS = 25
MAX_FLIPS = 8
LAST_ATTEMPTS = 3
EFFORT_FOR_VARIANTS = 5000
VARIANTS = 30
_FOR_A_RARE_OUTCOME = 100, 6
"""The effort and the number of variants for an outcome that opened no missed branch."""
MAX_VARIED = 16
MAX_OPERAND_CHARS = 60

Arcs = frozenset[tuple[int, int]]


class StopError(Exception):
    """No more calls can be made."""


class SearchHooks(NamedTuple):
    """The functions through which the search runs inputs and reports them."""

    run: Callable[[str, dict[str, Any]], list[ConditionEvent] | None]
    arcs_of: Callable[[str], Arcs]
    report: Callable[[str, bool], None]
    """Takes the text of an input's values, and whether the input is a spare."""


class BranchSearch:
    def __init__(self, climb: Climb, code: Instrumented, hooks: SearchHooks) -> None:
        self._climb, self._code, self._hooks = climb, code, hooks
        self._rng = rng = random.Random(climb.seed)
        self._trials = TrialPool(climb, hooks.run, self._on_new, rng)
        self._solver = Solver(self._trials, rng, climb)
        self._mutator = Mutator(rng, climb.words, climb.numbers, climb.formatted)
        self._missed = {(line, to_line) for line, to_line in climb.missed}
        self._reported: set[str] = set()
        self._openers: set[SiteOutcome] = set()
        """The outcomes that opened a missed branch."""
        self._times_reported = Counter[SiteOutcome]()
        """How many of the reported inputs have each outcome."""

    def run(self) -> None:
        trials, climb = self._trials, self._climb
        starts = [(template, with_real_values(parse(values))) for template, values in climb.starts]
        with suppress(StopError):
            for _, values in starts:
                if type(values) is dict:
                    remember_samples(values, trials.root)
            # In reverse, since the input that was tried last is explored first.
            tried = [trials.trial(*each) for each in reversed(starts) if type(each[1]) is dict]
            common = Counter(o for t in tried[: climb.typical] if t for o in set(t.outcomes))
            self._reach()
            self._report_rare({outcome for outcome in common if common[outcome] > 1})

    def _reach(self) -> None:
        """Pursue the missed branches, and then briefly the conditions with only one outcome."""
        trials, sites = self._trials, self._code.sites
        trials.progressed_at = begun = trials.spent
        while self._missed and trials.kept and trials.spent < MAX_EFFORT:
            bonus = 3 * PATIENCE if self._openers else 0
            earned = trials.progressed_at - begun + bonus
            if trials.spent - trials.progressed_at > PATIENCE + earned:
                return
            self._step()
        for _ in range(LAST_ATTEMPTS):
            for site in [site for site in trials.goals if not sites[site].is_implicit]:
                if site in trials.goals and trials.spent < MAX_EFFORT:
                    self._pursue(trials.goals[site])

    def nearest(self) -> Iterator[Nearest]:
        """Yield the nearest input for each one-sided condition, if a branch is still missed."""
        for site, goal in self._trials.goals.items():
            line, whole, left, right, is_implicit = self._code.sites[site]
            if self._missed and not is_implicit:
                pairs = ((left, goal.event.left), (right, goal.event.right))
                shown = ((span, render(plain(value))) for span, value in pairs if span)
                operands = " and ".join(
                    f"`{self._code.text(span)}` was {text}"
                    for span, text in shown
                    if len(text) <= MAX_OPERAND_CHARS and "<object>" not in text
                )
                condition, values = self._code.text(whole), render(goal.nearest.values)
                yield Nearest(line, condition, goal.outcome[1], operands, values)

    def _step(self) -> None:
        trials, rng = self._trials, self._rng
        if fresh := trials.next_unexplored():
            self._pass_checks(fresh)
            self._explore(fresh)
        if goal := min(trials.goals.values(), key=self._cost_of, default=None):
            before = trials.spent
            self._pursue(goal)
            goal.spent += trials.spent - before + 1
        pool = [*trials.kept.values(), *(goal.nearest for goal in trials.goals.values())]
        for _ in range(MUTATIONS // 2):
            self._mutate(rng.choice(pool))

    def _cost_of(self, goal: ClimbGoal) -> float:
        """Return the effort spent on a goal, weighted to favour the lines of missed branches."""
        site = self._code.sites[goal.outcome[0]]
        is_guard = any(line == site.line for line, _ in self._missed)
        return goal.spent * (1 if is_guard else 8 if site.is_implicit else 3)

    def _explore(self, trial: ClimbTrial) -> None:
        """Try substitutions that flip each condition, last first, and then random mutations."""
        trials, seen = self._trials, set()
        until = trials.spent + EFFORT_FOR_AN_INPUT
        for event in reversed(trial.events):
            if trials.spent > until:
                break
            if event[:2] not in seen:
                seen.add(event[:2])
                # A membership test that succeeded may also succeed with another member.
                is_member = event.outcome and event.relation == "in"
                for outcome in (False, True) if is_member else (not event.outcome,):
                    most = 12 if event.relation in ("in", "not in") else 3
                    for edit in self._solver.substitutions(trial, event, outcome)[:most]:
                        trials.edited(trial, edit)
        for _ in range(MUTATIONS):
            self._mutate(trial)

    def _pass_checks(self, trial: ClimbTrial) -> None:
        """Keep flipping the last condition for as long as that takes the call further."""
        sites = self._code.sites
        for _ in range(MAX_FLIPS):
            tests = [at for at, e in enumerate(trial.events) if not sites[e.site].is_implicit]
            if not tests:
                return
            aim = aim_at(trial, tests[-1], not trial.events[tests[-1]].outcome)
            further = self._solver.solve(trial, aim, EFFORT_FOR_A_GOAL / 2)
            if further is None or len(further.events) <= len(trial.events):
                return
            trial = further

    def _pursue(self, goal: ClimbGoal) -> None:
        """Solve the goal's condition, or else earlier ones that it may depend on."""
        rng, solver, aim = self._rng, self._solver, Aim(*goal.outcome)
        goal.attempts += 1
        effort = EFFORT_FOR_A_GOAL * min(goal.attempts, 8)
        until = self._trials.spent + 2 * effort
        is_nearest = goal.attempts == 1 or not goal.witnesses or rng.random() < 0.4
        trial = goal.nearest if is_nearest else rng.choice(goal.witnesses)
        if goal.attempts > 2 and rng.random() < 0.5:
            trial = self._varied(trial, aim) or trial
        for _ in range(MAX_FLIPS):
            if solver.solve(trial, aim, effort) or self._trials.spent > until:
                return
            effort = EFFORT_FOR_A_GOAL // 2
            end = max((at for at, e in enumerate(trial.events) if e.site == aim.site), default=-1)
            if end < 0 or trial.events[end].relation == "loop":
                end = len(trial.events)
            at = end - 1 - int(rng.expovariate(1.5 if rng.random() < 0.7 else 0.2))
            if at < 0 or aim.site not in self._trials.goals:
                return
            flip = aim_at(trial, at, not trial.events[at].outcome)
            flipped = solver.solve(trial, flip, EFFORT_FOR_A_GOAL)
            trial = flipped if flipped and aim.event_in(flipped) else trial

    def _mutate(self, trial: ClimbTrial) -> None:
        trials, values = self._trials, trial.values
        trials.spent += 0.1
        for _ in range(self._rng.choice((1, 1, 2, 3))):
            if values is not trial.values:
                trial = ClimbTrial(trial.template, values, trials.root, "", [])
            if edit := self._mutator.edit(trial.parts):
                values = trials.changed(values, edit) or values
        trials.trial(trial.template, values)

    def _varied(self, trial: ClimbTrial, aim: Aim) -> ClimbTrial | None:
        edit = self._mutator.edit(trial.parts)
        return edit and self._solver.edited(trial, edit, aim, EFFORT_FOR_A_GOAL // 2)

    def _on_new(self, trial: ClimbTrial) -> None:
        """Report a new input if it takes a missed branch, and note the outcome that opened it."""
        if self._missed and (reached := self._missed & self._hooks.arcs_of(trial.call)):
            self._missed -= reached
            sites, guards = self._code.sites, {line for line, _ in reached}
            for outcome in reversed(self._trials.reached):
                site = sites[outcome[0]]
                if outcome in trial.outcomes and site.line in guards and not site.is_implicit:
                    self._openers.add(outcome)
                    break
            self._report(trial)

    def _report(self, trial: ClimbTrial) -> None:
        if trial.call not in self._reported:
            self._reported.add(trial.call)
            remember_samples(trial.values, self._trials.root)
            self._times_reported.update(set(trial.outcomes))
            self._hooks.report(render(trial.values), False)

    def _report_rare(self, usual: set[SiteOutcome]) -> None:
        """Report an input, and then variants of it, for the outcomes that are not `usual`."""
        trials, sites = self._trials, self._code.sites
        rare = [
            outcome
            for outcome in reversed(trials.reached)
            if outcome not in usual
            and not sites[outcome[0]].is_implicit
            and len(trials.kept[outcome].events) <= MAX_EVENTS
        ]
        for outcome in rare:
            self._report(trials.kept[outcome])
        variants = Variants(trials, self._solver, self._mutator, self._rng)
        openers = max(len(self._openers), 1)
        spares, share = self._climb.spares // openers, EFFORT_FOR_VARIANTS / max(openers, 3)
        for _ in range(min(len(rare), MAX_VARIED)):
            # Outcomes that opened a branch come first, then those with the fewest reported inputs.
            outcome = min(rare, key=lambda o: (o not in self._openers, self._times_reported[o]))
            rare.remove(outcome)
            effort, most = (share, VARIANTS) if outcome in self._openers else _FOR_A_RARE_OUTCOME
            if outcome in self._openers or self._times_reported[outcome] < most:
                found = variants.of(trials.kept[outcome], outcome, effort)
                for variant in found[:most]:
                    self._report(variant)
                for variant in found[most : most + spares]:
                    self._hooks.report(render(variant.values), True)
