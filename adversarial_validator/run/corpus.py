"""The scenarios that have been tried."""

import math
from collections.abc import Iterable

from adversarial_validator.arguments.scenario import Scenario, smallest_first
from adversarial_validator.run.outcomes import SMALL_NUMBER, STALLS, Outcomes
from adversarial_validator.run.subject import Subject

SLOW_SECONDS = 0.01


class Corpus:
    def __init__(self) -> None:
        self.as_made: dict[Scenario, None] = {}
        self.scenarios: list[Scenario] = []
        """Smallest first."""
        self._too_large = math.inf

    def is_new(self, subject: Subject, scenario: Scenario) -> bool:
        """Not tried yet, inside the stated limits, and smaller than what proved too slow."""
        return (
            scenario not in self.as_made
            and subject.domain.admits(scenario)
            and (scenario.magnitude < self._too_large or scenario in subject.domain.examples)
        )

    def add(self, subject: Subject, scenarios: Iterable[Scenario]) -> list[Scenario]:
        """Keep and return the new scenarios that the function may be given."""
        new = [each for each in dict.fromkeys(scenarios) if self.is_new(subject, each)]
        if new:
            self.as_made |= dict.fromkeys(new)
            self.scenarios = smallest_first([*self.scenarios, *new])
        return new

    def avoid_slow(self, subject: Subject, outcomes: Outcomes) -> None:
        """Take no more numbers as large as those that made the function slow."""
        for scenario, outcome in outcomes.items():
            is_slow = outcome.status in STALLS or outcome.seconds > SLOW_SECONDS
            if is_slow and scenario.magnitude > SMALL_NUMBER and subject.validity(scenario):
                self._too_large = min(self._too_large, scenario.magnitude)
