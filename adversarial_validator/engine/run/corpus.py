"""Keeps the scenarios that have been tried."""

import math
from collections.abc import Iterable

from adversarial_validator.engine.arguments.scenario import Scenario, smallest_first
from adversarial_validator.engine.arguments.signature import PAUSE
from adversarial_validator.engine.run.outcomes import SMALL_NUMBER, STALLS, Outcomes
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sampling import spread

SLOW_SECONDS = 0.01
PAUSED_IN_A_BATCH = 6
PAUSED_IN_ALL = 80


class Corpus:
    def __init__(self) -> None:
        self.as_made: dict[Scenario, None] = {}
        self.scenarios: list[Scenario] = []
        """The same scenarios as in `as_made`, smallest first."""
        self._too_large = math.inf
        self._paused_left = PAUSED_IN_ALL

    def is_new(self, subject: Subject, scenario: Scenario) -> bool:
        """Tell whether it is untried, within the stated limits and not known to be too large."""
        return (
            scenario not in self.as_made
            and subject.domain.admits(scenario)
            and (scenario.magnitude < self._too_large or scenario in subject.domain.examples)
        )

    def add(self, subject: Subject, scenarios: Iterable[Scenario]) -> list[Scenario]:
        """Keep and return the new scenarios that the function may be given."""
        new = [each for each in dict.fromkeys(scenarios) if self.is_new(subject, each)]
        new = self._within_allowance(subject, new)
        if new:
            self.as_made |= dict.fromkeys(new)
            self.scenarios = smallest_first([*self.scenarios, *new])
        return new

    def _within_allowance(self, subject: Subject, new: list[Scenario]) -> list[Scenario]:
        """Keep only a few scenarios in paused tests, since each costs a run of its test."""
        varied = [s for s in new if PAUSE in s.values and s not in subject.domain.examples]
        count = min(len(varied), PAUSED_IN_A_BATCH, self._paused_left)
        self._paused_left -= count
        kept = set(spread(varied, count))
        dropped = set(varied) - kept
        return [each for each in new if each not in dropped]

    def stop_pausing(self) -> None:
        """Take no more variations of the paused calls."""
        self._paused_left = 0

    def avoid_slow(self, subject: Subject, outcomes: Outcomes) -> None:
        """Take no more numbers as large as those that made the function slow."""
        for scenario, outcome in outcomes.items():
            is_slow = outcome.status in STALLS or outcome.seconds > SLOW_SECONDS
            if is_slow and scenario.magnitude > SMALL_NUMBER and subject.validity(scenario):
                self._too_large = min(self._too_large, scenario.magnitude)
