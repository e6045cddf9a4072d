"""Runs inputs under the tracer, and keeps those that do something new or come nearer a goal."""

import heapq
import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any

from ...climb import STEPS, Climb
from ...values import PAUSED_IN, render
from .operands import distance, plain
from .parts import InputPart, InputSlot, PartEdit, parts_of
from .tracing import MAX_EVENTS, ConditionEvent

MAX_CALL_CHARS = 600
MAX_VALUES_AT_A_SITE = 24
MAX_REMEMBERED = 3000
COST_OF_A_TEST = 60
_WITNESSES = 6
_EXACT_COUNTS = 4
# What was new about a trial. Lower ranks are explored first.
_NEW_OUTCOME, _NEW_VALUE, _NEARER, _NEW_COUNT = range(4)
_site_and_outcome = itemgetter(0, 1)

SiteOutcome = tuple[int, bool]
"""A condition's site, and whether it was true."""


@dataclass(eq=False)
class ClimbTrial:
    """An input that was run, and the conditions that it evaluated."""

    template: str
    values: dict[str, Any]
    root: InputSlot
    call: str
    events: list[ConditionEvent]

    @cached_property
    def parts(self) -> list[InputPart]:
        return list(parts_of(self.values, self.root))

    @cached_property
    def outcomes(self) -> tuple[SiteOutcome, ...]:
        return tuple(map(_site_and_outcome, self.events))


@dataclass(eq=False)
class ClimbGoal:
    """An outcome that a condition has not had, although it has been evaluated."""

    outcome: SiteOutcome
    nearest: ClimbTrial
    event: ConditionEvent
    distance: float = math.inf
    witnesses: list[ClimbTrial] = field(default_factory=list)
    """Other inputs that evaluate the condition, as the nearest may be a dead end."""
    spent: float = 0
    attempts: int = 0


class TrialPool:
    """The inputs tried so far, the goals that remain, and the effort spent."""

    def __init__(
        self,
        climb: Climb,
        run: Callable[[str, dict[str, Any]], list[ConditionEvent] | None],
        on_new: Callable[[ClimbTrial], None],
        rng: random.Random,
    ) -> None:
        """`run` returns None for an input that may not be used."""
        self._climb, self._run, self._on_new, self._rng = climb, run, on_new, rng
        self.root = InputSlot(climb.form)  # type: ignore[arg-type]
        self.spent = self.progressed_at = 0.0
        """Effort, in units of about one small call. Unlike time, it is the same in every run."""
        self.goals: dict[int, ClimbGoal] = {}
        self.kept: dict[object, ClimbTrial] = {}
        """The shortest input for each outcome, count of outcomes, and looked-up value."""
        self.reached: list[SiteOutcome] = []
        self._unexplored: list[tuple[int, float, ClimbTrial]] = []
        self._known: dict[str, ClimbTrial | None] = {}
        self._paths: dict[int, int] = {}
        self._values: dict[int, set[object]] = defaultdict(set)
        self._words = set(climb.words)

    def edited(self, trial: ClimbTrial, edit: PartEdit) -> ClimbTrial | None:
        values = self.changed(trial.values, edit)
        return None if values is None else self.trial(trial.template, values)

    def changed(self, values: dict[str, Any], edit: PartEdit) -> dict[str, Any] | None:
        self.spent += 0.1
        return edit.applied_to(values, self._rng)

    def trial(self, template: str, values: dict[str, Any]) -> ClimbTrial | None:
        """Run an input, unless it is known. Return None if it is too long or may not be used."""
        texts = {name: render(value) for name, value in values.items() if name != STEPS}
        steps = (f"{self._climb.variable}.{render(step)}, " for step in values.get(STEPS, ()))
        call = template.format_map(texts | {STEPS: "".join(steps)})
        if call in self._known or len(call) > MAX_CALL_CHARS:
            return self._known.get(call)
        if len(self._known) > MAX_REMEMBERED:
            self._known.clear()
        events = self._run(call, values)
        self.spent += 0.7 + len(call) / 60 + len(events or ()) / 50
        if PAUSED_IN in call:
            self.spent += COST_OF_A_TEST
        trial = None if events is None else ClimbTrial(template, values, self.root, call, events)
        if trial is None or len(trial.events) < MAX_EVENTS / 10:
            self._known[call] = trial
        if trial:
            self._judge(trial)
        return trial

    def next_unexplored(self) -> ClimbTrial | None:
        return heapq.heappop(self._unexplored)[-1] if self._unexplored else None

    def _judge(self, trial: ClimbTrial) -> None:
        ranks = [*self._by_outcomes(trial), *self._by_values(trial), *self._by_distance(trial)]
        if not ranks:
            return
        if min(ranks) != _NEW_COUNT:
            self.progressed_at = self.spent
        if len(trial.events) <= MAX_EVENTS:
            heapq.heappush(self._unexplored, (min(ranks), -self.spent, trial))
        if min(ranks) != _NEARER:
            self._on_new(trial)

    def _by_outcomes(self, trial: ClimbTrial) -> list[int]:
        path, size = hash(trial.outcomes), len(trial.call)
        if self._paths.get(path, math.inf) <= size:
            return []
        self._paths[path], ranks = size, []
        for outcome, count in Counter(trial.outcomes).items():
            if self._keep(outcome, trial):
                ranks.append(_NEW_OUTCOME)
                self.reached.append(outcome)
                site = outcome[0]
                if not self.goals.pop(site, None):
                    event = trial.events[trial.outcomes.index(outcome)]
                    self.goals[site] = ClimbGoal((site, not outcome[1]), trial, event)
            band = count if count <= _EXACT_COUNTS else _EXACT_COUNTS + count.bit_length()
            if self._keep((*outcome, band), trial):
                ranks.append(_NEW_COUNT)
        return ranks

    def _by_values(self, trial: ClimbTrial) -> list[int]:
        """Reward each new key that a lookup finds, as a table's entries have no branches."""
        ranks = []
        for site, outcome, relation, left, right, _ in trial.events:
            if relation == "in" and outcome and type(right) is not str:
                value = left if type(left) is str else repr(plain(left, 1))
                is_named = value in self._words or type(left) not in (str, int)
            elif relation == "in" and outcome and type(left) is str:
                value, is_named = str(min(right.count(left), 8)), len(right) > 1
            else:
                continue
            seen = self._values[site]
            if is_named and value not in seen and len(seen) < MAX_VALUES_AT_A_SITE:
                seen.add(value)
                self._keep((site, "value", value), trial)
                ranks.append(_NEW_VALUE)
        return ranks

    def _by_distance(self, trial: ClimbTrial) -> list[int]:
        ranks, met = [], set()
        for event in trial.events[: MAX_EVENTS // 5]:
            if (goal := self.goals.get(event.site)) is None:
                continue
            away = distance(event, goal.outcome[1])
            if (away, len(trial.call)) < (goal.distance, len(goal.nearest.call)):
                if away < goal.distance * 0.95:
                    ranks.append(_NEARER)
                goal.nearest, goal.event, goal.distance = trial, event, away
            if event.site not in met:
                met.add(event.site)
                if len(goal.witnesses) < _WITNESSES:
                    goal.witnesses.append(trial)
                elif self._rng.random() < 0.03:
                    goal.witnesses[self._rng.randrange(_WITNESSES)] = trial
        return ranks

    def _keep(self, feature: object, trial: ClimbTrial) -> bool:
        """Keep the shortest trial that has `feature`, and return whether the feature is new."""
        old = self.kept.get(feature)
        if old is None or len(trial.call) < len(old.call):
            self.kept[feature] = trial
        return old is None
