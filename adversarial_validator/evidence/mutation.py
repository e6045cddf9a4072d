"""Running small mutants of the current code against known outcomes."""

from collections.abc import Sequence

from adversarial_validator.evidence.casefile import Casefile
from adversarial_validator.evidence.edits import Edit, mutants_of
from adversarial_validator.evidence.runner import Demand, has_answer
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


def standing_mutants(case: Casefile) -> list[Edit]:
    outcomes = case.observe(case.plain_inputs)
    demands = [(i.call, outcome) for i, outcome in outcomes.items() if is_quick_answer(outcome)]
    mutants = mutants_of(case.current) if demands else []
    killers = killing_calls(case, mutants, demands)
    return [mutant for mutant, killer in zip(mutants, killers, strict=True) if killer is None]
