"""The ways in which two versions can differ on one call."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from adversarial_validator.engine.compare.effects import as_value, calls_in_words, effects_of
from adversarial_validator.engine.run.outcomes import fault_in, has_answer, in_words
from adversarial_validator.records import Fault
from adversarial_validator.sandbox import MAX_FAKE_CALLS, Outcome, Status, agree
from adversarial_validator.sandbox.values import same


class Aspect(Enum):
    """What differs between two outcomes."""

    VALUE = auto()
    ENDING = auto()
    """One returns and the other does not, or an `except` for the old error misses the new."""
    EXCEPTION = auto()
    """The new error is of a subclass."""
    TYPE = auto()
    ARGUMENTS = auto()
    OUTPUT = auto()
    CALLS = auto()
    """The effects on collaborators differ."""
    MESSAGE = auto()
    """Both refuse the input with the same error, but in other words."""


class Difference(NamedTuple):
    """The kind of fault, and what each version does, in words."""

    fault: Fault
    before: str
    after: str


def differences(before: Outcome, after: Outcome) -> dict[Aspect, Difference]:
    """Return each way in which the outcomes differ, plainest first."""
    both_return = before.status is after.status is Status.RETURNED
    found = {}
    if not agree(before, after):
        is_narrower = after.status is Status.RAISED and before.exception in after.type_names
        how_it_ends = Aspect.EXCEPTION if is_narrower else Aspect.ENDING
        aspect = Aspect.VALUE if both_return else how_it_ends
        found[aspect] = Difference(fault_in(after), in_words(before), in_words(after))
    elif lost := lost_bases(before, after):
        words = (f"raises {before.exception}, which is {verb} {lost[0]}" for verb in ("a", "no"))
        found[Aspect.ENDING] = Difference(Fault.WRONG_TYPE, *words)
    for aspect, fault, describe in _BESIDE_THE_VALUE if both_return else ():
        if describe(before) != describe(after):
            found[aspect] = Difference(fault, describe(before), describe(after))
    if before.fake_calls != after.fake_calls and has_answer(before) and has_answer(after):
        old, new = effects_of(before, [after]), effects_of(after, [before])
        is_whole = max(len(before.fake_calls), len(after.fake_calls)) < MAX_FAKE_CALLS
        if is_whole and not same(as_value(old), as_value(new)):
            found[Aspect.CALLS] = Difference(Fault.WRONG_CALLS, *map(calls_in_words, (old, new)))
    if not found and before.deliberate and after.deliberate and before.message != after.message:
        found[Aspect.MESSAGE] = Difference(Fault.WRONG_VALUE, in_words(before), in_words(after))
    return found


def lost_bases(before: Outcome, after: Outcome) -> list[str]:
    """Return the public base classes that the same error had before, and has no longer."""
    bases = before.type_names if before.exception and before.exception == after.exception else ()
    return [name for name in bases if name not in after.type_names and not name.startswith("_")]


def _type_of(outcome: Outcome) -> str:
    return "an iterator" if outcome.is_iterator else f"a value of type {outcome.type_names[0]}"


def _arguments_after(outcome: Outcome) -> str:
    changed = outcome.changed_arguments
    return f"the arguments become {changed}" if changed else "the arguments as they were"


def _output_of(outcome: Outcome) -> str:
    return f"prints {outcome.printed!r}" if outcome.printed else "prints nothing"


_BESIDE_THE_VALUE: list[tuple[Aspect, Fault, Callable[[Outcome], str]]] = [
    (Aspect.TYPE, Fault.WRONG_TYPE, _type_of),
    (Aspect.ARGUMENTS, Fault.CHANGED_ARGUMENT, _arguments_after),
    (Aspect.OUTPUT, Fault.WRONG_VALUE, _output_of),
]
