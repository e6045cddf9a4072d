"""Grows the time budget for a slow model, so that it can answer as often as a usual one."""

import time

from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.models.speed import longest_reading
from adversarial_validator.records import Prompt

USUAL_TOKENS_PER_SECOND = 10
_TOKENS_TO_JUDGE_BY = 8


class Pace:
    """Follows one request, and keeps it within the budget."""

    def __init__(self, budget: Budget, prompt: Prompt) -> None:
        self._budget = budget
        self._seconds_left = budget.deadline - time.monotonic()
        self._reads_until = time.monotonic() + longest_reading(prompt)
        self.latest_deadline = budget.deadline + budget.room_to_grow
        """The request ends here even if the budget grows all that it may."""

    def keep(self, tokens: int, speed: float) -> None:
        """Take the tokens written so far, and their rate. Raise once the time has run out."""
        budget = self._budget
        if not tokens:
            # Ollama sends nothing while it reads, so the clock stops until the first token.
            now = min(time.monotonic(), self._reads_until)
            budget.grow(now + self._seconds_left - budget.deadline)
        elif tokens >= _TOKENS_TO_JUDGE_BY and speed > 0:
            deserved = round(budget.usual_seconds * USUAL_TOKENS_PER_SECOND / speed)
            budget.grow(deserved - budget.seconds)
        budget.check()
