"""Interprets what an outcome says about the code."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.records import Fault
from adversarial_validator.sandbox import Outcome, Status

STALLS = (Status.HUNG, Status.EXHAUSTED)
SMALL_NUMBER = 20
SMALL_CALL_CHARS = 80
_GROWS_WITH_INPUT = ("RecursionError", "OverflowError", "MemoryError")
Outcomes: TypeAlias = Mapping[Scenario, Outcome]


def is_attributable(scenario: Scenario, outcome: Outcome) -> bool:
    """Tell whether the code caused the outcome, and not the sandbox or the input's sheer size."""
    if outside_use_in(outcome):
        return False
    is_costly = outcome.status in STALLS or outcome.exception in _GROWS_WITH_INPUT
    return not is_costly or (
        scenario.magnitude <= SMALL_NUMBER and len(scenario.call) < SMALL_CALL_CHARS
    )


def outside_use_in(outcome: Outcome) -> str:
    """Return what the call did that the sandbox refuses or cannot vouch for, or else ""."""
    if outcome.status is Status.FORBIDDEN:
        return outcome.message or "tried something that the sandbox refuses"
    return outcome.outside_use


def fault_in(outcome: Outcome) -> Fault:
    """Classify an outcome that is known to be wrong."""
    if outcome.status in STALLS:
        return Fault.HANG
    return Fault.CRASH if has_failed(outcome) else Fault.WRONG_VALUE


def has_answer(outcome: Outcome) -> bool:
    """Tell whether the call returned, or rejected its input on purpose."""
    return outcome.status is Status.RETURNED or (
        outcome.status is Status.RAISED and outcome.deliberate
    )


def has_failed(outcome: Outcome) -> bool:
    return outcome.status in STALLS or (outcome.status is Status.RAISED and not outcome.deliberate)


def lines_run(outcomes: Iterable[Outcome]) -> set[int]:
    return {line for outcome in outcomes for arc in outcome.arcs for line in arc if line > 0}


def in_words(outcome: Outcome) -> str:
    match outcome.status:
        case Status.RETURNED:
            return outcome.value
        case Status.RAISED:
            message = f": {outcome.message}" if outcome.message else ""
            return f"raises {outcome.exception}{message}"
        case Status.HUNG:
            return "does not finish within the time limit"
        case Status.EXHAUSTED:
            return "reaches the memory or output limit"
        case Status.EXITED:
            return "exits the process"
    return outcome.message or str(outcome.status)
