"""Changes an input until one of its conditions has the wanted outcome."""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ...climb import Climb
from .operands import OperandChange, distance, gap_of, operand_changes, wanted_gap
from .parts import PartEdit
from .roots import find_root
from .substituting import substitutions
from .tracing import ConditionEvent
from .trials import ClimbTrial, SiteOutcome, TrialPool
from .variables import Variable, variables_in

MAX_SUBSTITUTIONS = 24
MAX_REPAIRS = 3
_TRIES_AT_A_REPAIR = 3
_PATIENCE_FOR_CHARACTERS = 8


class Aim(NamedTuple):
    """The outcome that one condition should have."""

    site: int
    outcome: bool
    occurrence: int | None = None
    """Which evaluation of the condition is meant, or None for any."""
    gap: float | None = None
    """If set, this exact difference between the operands is wanted, instead of the outcome."""

    def event_in(self, trial: ClimbTrial) -> ConditionEvent | None:
        events = [event for event in trial.events if event.site == self.site]
        if self.occurrence is not None:
            return events[self.occurrence] if self.occurrence < len(events) else None
        return min(reversed(events), key=lambda each: distance(each, self.outcome), default=None)

    def is_met(self, event: ConditionEvent) -> bool:
        return event.outcome is self.outcome if self.gap is None else gap_of(event) == self.gap


def aim_at(trial: ClimbTrial, index: int, outcome: bool) -> Aim:
    """Return the aim of giving the trial's event number `index` this outcome."""
    site = trial.events[index].site
    return Aim(site, outcome, sum(event.site == site for event in trial.events[:index]))


class _Goal(NamedTuple):
    aim: Aim
    fixed: tuple[PartEdit, ...]
    """The changes that a repair must not undo."""
    repairs: int
    """How many more earlier conditions may be repaired, when an edit flips them."""


class Solver:
    def __init__(self, trials: TrialPool, rng: random.Random, climb: Climb) -> None:
        self._trials, self._rng, self._climb = trials, rng, climb
        self._helpful: dict[int, object] = {}
        """The variable that last solved each condition, such as a check digit."""
        self._idle_characters = Counter[int]()
        """By condition, how often changing one character had no effect on it."""
        self._until = 0.0

    def solve(self, trial: ClimbTrial, aim: Aim, effort: float) -> ClimbTrial | None:
        self._until = self._trials.spent + effort
        return next(self._solutions(trial, _Goal(aim, (), MAX_REPAIRS)), None)

    def edited(
        self, trial: ClimbTrial, edit: PartEdit, aim: Aim, effort: float
    ) -> ClimbTrial | None:
        """Apply the edit, and repair the input if it then no longer reaches the condition."""
        self._until = self._trials.spent + effort
        return self._edited(trial, edit, _Goal(aim, (), MAX_REPAIRS))

    def substitutions(
        self, trial: ClimbTrial, event: ConditionEvent, outcome: bool
    ) -> list[PartEdit]:
        """Return edits that may give `event` this outcome, the best for each operand first."""
        wanted: list[OperandChange] = []
        with suppress(TypeError, ValueError, ArithmeticError):  # Such as a day after the last.
            wanted += operand_changes(event, outcome, self._climb.formatted, self._climb.words)
        found: list[tuple[int, PartEdit]] = []
        for have, want in self._rng.sample(wanted, min(len(wanted), MAX_SUBSTITUTIONS)):
            edits = list(islice(substitutions(trial.parts, have, want), 3 * MAX_SUBSTITUTIONS))
            edits[1:] = self._rng.sample(edits[1:], len(edits[1:]))
            found += enumerate(edits)
        self._trials.spent += len(wanted[:MAX_SUBSTITUTIONS]) * (1 + len(trial.parts)) / 40
        return [edit for _, edit in sorted(found, key=lambda pair: pair[0])][:MAX_SUBSTITUTIONS]

    def _solutions(self, trial: ClimbTrial, goal: _Goal) -> Iterator[ClimbTrial]:
        aim = goal.aim
        if (event := aim.event_in(trial)) is None:
            return
        variables = self._variables(trial, aim.site) if gap_of(event) is not None else []
        if variables and variables[0].name == self._helpful.get(aim.site):
            best = self._move_variable(trial, variables.pop(0), goal)
            if self._meets(best, aim):
                yield best
        for edit in self.substitutions(trial, event, aim.outcome) if aim.gap is None else ():
            if (child := self._edited(trial, edit, goal)) and self._meets(child, aim):
                yield child
        start = trial
        for name in [variable.name for variable in variables]:
            if self._trials.spent > self._until:
                return
            if trial is not start:
                start, variables = trial, self._variables(trial, aim.site)
            if variable := next((each for each in variables if each.name == name), None):
                best = self._move_variable(trial, variable, goal)
                if self._meets(best, aim):
                    self._helpful[aim.site] = name
                    yield best
                elif not event.modulus:
                    trial = best

    def _variables(self, trial: ClimbTrial, site: int) -> list[Variable]:
        found = [variable for part in trial.parts for variable in variables_in(part)]
        self._trials.spent += len(found) / 60
        if self._idle_characters[site] > _PATIENCE_FOR_CHARACTERS and self._rng.random() < 0.9:
            found = [variable for variable in found if not variable.is_minor]
        self._rng.shuffle(found)
        return sorted(found, key=lambda v: (v.name != self._helpful.get(site), v.is_minor))

    def _move_variable(self, trial: ClimbTrial, variable: Variable, goal: _Goal) -> ClimbTrial:
        """Return the input nearest to the aim that moving one variable gives."""
        aim, first = goal.aim, goal.aim.event_in(trial)
        assert first is not None
        target = wanted_gap(first, aim.outcome) if aim.gap is None else aim.gap
        points: dict[float, tuple[float, ClimbTrial]] = {0: (gap_of(first) - target, trial)}

        def error_at(by: float) -> float | None:
            if by not in points:
                child = None
                with suppress(ValueError, ArithmeticError):
                    child = self._edited(trial, variable.moved(by), goal)
                event = child and aim.event_in(child)
                if not child or not event or (gap := gap_of(event)) is None:
                    return None
                points[by] = 0 if aim.is_met(event) else gap - target, child
            return points[by][0]

        find_root(error_at, variable.steps, first.modulus, is_whole=not target % 1)
        if variable.is_minor:
            has_effect = len({error for error, _ in points.values()}) > 1
            self._idle_characters[aim.site] += -_PATIENCE_FOR_CHARACTERS if has_effect else 1
        return min(points.values(), key=lambda point: abs(point[0]))[1]

    def _meets(self, trial: ClimbTrial, aim: Aim) -> bool:
        return (event := aim.event_in(trial)) is not None and aim.is_met(event)

    def _edited(self, trial: ClimbTrial, edit: PartEdit, goal: _Goal) -> ClimbTrial | None:
        if self._trials.spent > self._until or any(map(edit.overlaps, goal.fixed)):
            return None
        child = self._trials.edited(trial, edit)
        if child is None:
            return None
        goal = goal._replace(fixed=(*goal.fixed, edit))
        if goal.aim.event_in(child) is None:
            return self._repaired(trial, child, goal)
        if type(edit.new) is type(edit.part.value) is list and len(edit.new) > len(edit.part.value):
            return self._conform_new_item(trial, child, goal)
        return child

    def _conform_new_item(self, parent: ClimbTrial, child: ClimbTrial, goal: _Goal) -> ClimbTrial:
        """Make a list's new item take the same branches as the earlier items, where possible."""
        usual, after = set(parent.outcomes), -1
        for _ in range(goal.repairs):
            at = _first_unusual(usual, child)
            if at is None or at <= after:
                break
            earlier = _Goal(aim_at(child, at, not child.events[at].outcome), goal.fixed, 1)
            child, after = next(self._solutions(child, earlier), child), at
        return child

    def _repaired(
        self, parent: ClimbTrial, child: ClimbTrial, goal: _Goal, after: int = -1
    ) -> ClimbTrial | None:
        """Restore, in order, the earlier outcomes that lead to the condition."""
        if goal.aim.event_in(child):
            return child
        at = _first_divergence(parent, child)
        if not goal.repairs or at is None or at <= after:
            return None
        earlier = _Goal(
            aim_at(child, at, not child.events[at].outcome), goal.fixed, goal.repairs // 3
        )
        rest = goal._replace(repairs=goal.repairs - 1)
        for repaired in islice(self._solutions(child, earlier), _TRIES_AT_A_REPAIR):
            if found := self._repaired(parent, repaired, rest, at):
                return found
        return None


def _first_unusual(usual: set[SiteOutcome], child: ClimbTrial) -> int | None:
    """Return the index of the first event whose condition usually has only the other outcome."""
    for at, (site, outcome) in enumerate(child.outcomes):
        if (site, outcome) not in usual and (site, not outcome) in usual:
            return at
    return None


def _first_divergence(parent: ClimbTrial, child: ClimbTrial) -> int | None:
    """Return the index of the first event at which `child` departs from `parent`."""
    if (at := _first_unusual(set(parent.outcomes), child)) is not None:
        return at
    pairs = enumerate(zip(parent.outcomes, child.outcomes, strict=False))
    return next((at for at, (old, new) in pairs if old != new), None)
