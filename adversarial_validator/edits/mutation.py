"""Running small mutants of the current code against known outcomes."""

from collections.abc import Sequence

from adversarial_validator.edits import Edit, mutants_of
from adversarial_validator.run.casefile import Casefile, Outcomes
from adversarial_validator.run.runner import Demand, has_answer
from adversarial_validator.sandbox import Outcome

TIME_SHARE = 0.05
QUICK_CALL_SECONDS = 0.002


def is_quick_answer(outcome: Outcome) -> bool:
    """A mutant gets little time, so a slower call would kill it for the wrong reason."""
    return has_answer(outcome) and outcome.seconds < QUICK_CALL_SECONDS


def killing_calls(
    case: Casefile, mutants: Sequence[Edit], demands: Sequence[Demand]
) -> list[str | None]:
    """For each mutant, the first call that tells it from the code, if there is one."""
    overlays = [mutant.overlay(case.current) for mutant in mutants]
    verdicts = case.runner.screen(case.program, overlays, demands, TIME_SHARE)
    return [None if index is None or index < 0 else demands[index][0] for index in verdicts]


class Survivors:
    """The mutants of one version of the code that no input has told from it yet."""

    def __init__(self, case: Casefile) -> None:
        self.code = case.current
        self.mutants = mutants_of(self.code)
        self._case = case
        self._faced: set[str] = set()

    def face(self, outcomes: Outcomes) -> set[str]:
        """Drop the mutants that these outcomes kill, and return the calls that did it."""
        demands = [
            (candidate.call, outcome)
            for candidate, outcome in outcomes.items()
            if candidate.call not in self._faced and is_quick_answer(outcome)
        ]
        self._faced.update(call for call, _ in demands)
        killers = killing_calls(self._case, self.mutants, demands)
        self.mutants = [m for m, killer in zip(self.mutants, killers, strict=True) if not killer]
        return set(filter(None, killers))
