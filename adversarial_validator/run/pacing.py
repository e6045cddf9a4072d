"""Giving a slow model as much of a hearing as a usual one."""

from adversarial_validator.run.budget import Budget

USUAL_TOKENS_PER_SECOND = 10
MAX_STRETCH = 6
_TOKENS_TO_JUDGE_BY = 8


class Pace:
    def __init__(self, budget: Budget, *, may_stretch: bool) -> None:
        self._budget = budget
        self._usual_seconds = budget.seconds
        self._most_seconds = budget.seconds * (MAX_STRETCH if may_stretch else 1)

    @property
    def latest_deadline(self) -> float:
        """For a request, during which the budget may grow. `keep` holds it to the real one."""
        return self._budget.deadline + (self._most_seconds - self._budget.seconds)

    def keep(self, tokens: int, speed: float) -> None:
        budget = self._budget
        if tokens >= _TOKENS_TO_JUDGE_BY and speed > 0:
            deserved = round(self._usual_seconds * USUAL_TOKENS_PER_SECOND / speed)
            if (extra := min(deserved, self._most_seconds) - budget.seconds) > 0:
                budget.seconds += extra
                budget.deadline += extra
        budget.check()
