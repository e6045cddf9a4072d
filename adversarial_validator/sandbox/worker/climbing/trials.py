"""Running inputs under the tracer, and keeping those that did something new or came nearer."""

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
from .parts import Edit, Part, Place, parts_of
from .tracing import MAX_EVENTS, Event

MAX_CALL_CHARS = 600
MAX_VALUES_AT_A_SITE = 24
MAX_REMEMBERED = 3000
COST_OF_A_TEST = 60
_WITNESSES = 6
_EXACT_COUNTS = 4
_site_and_outcome = itemgetter(0, 1)

Outcome = tuple[int, bool]
"""Of a site."""


@dataclass(eq=False)
class Trial:
    template: str
    values: dict[str, Any]
    root: Place
    call: str
    events: list[Event]

    @cached_property
    def parts(self) -> list[Part]:
        return list(parts_of(self.values, self.root))

    @cached_property
    def outcomes(self) -> tuple[Outcome, ...]:
        return tuple(map(_site_and_outcome, self.events))


@dataclass(eq=False)
class Goal:
    """An outcome that a condition has not had, although it has been evaluated."""

    outcome: Outcome
    nearest: Trial
    event: Event
    distance: float = math.inf
    witnesses: list[Trial] = field(default_factory=list)
    """Other inputs that evaluate it, as the nearest may be a dead end."""
    spent: float = 0
    attempts: int = 0


class Trials:
    def __init__(
        self,
        climb: Climb,
        run: Callable[[str, dict[str, Any]], list[Event] | None],
        on_new: Callable[[Trial], None],
        rng: random.Random,
    ) -> None:
        """`run` gives None for an input that may not be used."""
        self._climb, self._run, self._on_new, self._rng = climb, run, on_new, rng
        self.root = Place(climb.form)  # type: ignore[arg-type]
        self.spent = self.progressed_at = 0.0
        """In units of about one small call. Unlike time, it is the same in every run."""
        self.goals: dict[int, Goal] = {}
        self.kept: dict[object, Trial] = {}
        """The shortest input for each outcome, count of outcomes, and looked-up value."""
        self.reached: list[Outcome] = []
        self._unexplored: list[tuple[int, float, Trial]] = []
        self._known: dict[str, Trial | None] = {}
        self._paths: dict[int, int] = {}
        self._values: dict[int, set[object]] = defaultdict(set)
        self._words = set(climb.words)

    def edited(self, trial: Trial, edit: Edit) -> Trial | None:
        values = self.changed(trial.values, edit)
        return None if values is None else self.trial(trial.template, values)

    def changed(self, values: dict[str, Any], edit: Edit) -> dict[str, Any] | None:
        self.spent += 0.1
        return edit.applied_to(values, self._rng)

    def trial(self, template: str, values: dict[str, Any]) -> Trial | None:
        texts = {name: render(value) for name, value in values.items() if name != STEPS}
        steps = (f"{self._climb.variable}.{render(step)}, " for step in values.get(STEPS, ()))
        call = template.format_map(texts | {STEPS: "".join(steps)})
        if call in self._known or len(call) > MAX_CALL_CHARS:
            return self._known.get(call)
        if len(self._known) > MAX_REMEMBERED:
            self._known.clear()
        events = self._run(call, values)
        self.spent += 0.7 + len(call) / 60 + len(events or ()) / 50
        self.spent += COST_OF_A_TEST * (PAUSED_IN in call)
        trial = None if events is None else Trial(template, values, self.root, call, events)
        if trial is None or len(trial.events) < MAX_EVENTS / 10:
            self._known[call] = trial
        if trial:
            self._judge(trial)
        return trial

    def next_unexplored(self) -> Trial | None:
        return heapq.heappop(self._unexplored)[-1] if self._unexplored else None

    def _judge(self, trial: Trial) -> None:
        ranks = [*self._by_outcomes(trial), *self._by_values(trial), *self._by_distance(trial)]
        if not ranks:
            return
        if min(ranks) < 3:
            self.progressed_at = self.spent
        if len(trial.events) <= MAX_EVENTS:
            heapq.heappush(self._unexplored, (min(ranks), -self.spent, trial))
        if min(ranks) != 2:
            self._on_new(trial)

    def _by_outcomes(self, trial: Trial) -> list[int]:
        path, size = hash(trial.outcomes), len(trial.call)
        if self._paths.get(path, math.inf) <= size:
            return []
        self._paths[path], ranks = size, []
        for outcome, count in Counter(trial.outcomes).items():
            if self._keep(outcome, trial):
                ranks.append(0)
                self.reached.append(outcome)
                site = outcome[0]
                if not self.goals.pop(site, None):
                    event = trial.events[trial.outcomes.index(outcome)]
                    self.goals[site] = Goal((site, not outcome[1]), trial, event)
            band = count if count <= _EXACT_COUNTS else _EXACT_COUNTS + count.bit_length()
            if self._keep((*outcome, band), trial):
                ranks.append(3)
        return ranks

    def _by_values(self, trial: Trial) -> list[int]:
        """A state that lives in a table, or in a variable, has no branch of its own."""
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
                ranks.append(1)
        return ranks

    def _by_distance(self, trial: Trial) -> list[int]:
        ranks, met = [], set()
        for event in trial.events[: MAX_EVENTS // 5]:
            if (goal := self.goals.get(event.site)) is None:
                continue
            away = distance(event, goal.outcome[1])
            if (away, len(trial.call)) < (goal.distance, len(goal.nearest.call)):
                ranks += [2] * (away < goal.distance * 0.95)
                goal.nearest, goal.event, goal.distance = trial, event, away
            if event.site not in met:
                met.add(event.site)
                if len(goal.witnesses) < _WITNESSES:
                    goal.witnesses.append(trial)
                elif self._rng.random() < 0.03:
                    goal.witnesses[self._rng.randrange(_WITNESSES)] = trial
        return ranks

    def _keep(self, feature: object, trial: Trial) -> bool:
        """Whether it is new."""
        old = self.kept.get(feature)
        if old is None or len(trial.call) < len(old.call):
            self.kept[feature] = trial
        return old is None
