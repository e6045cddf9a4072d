"""A function that sorts and merges intervals leaves none of them uncovered."""

from collections.abc import Iterator, Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.ancestry import known_calls
from adversarial_validator.oracles.properties.guessing import Relation, guessed
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox.values import Construct, parse
from adversarial_validator.source.outline import last_name, walk_body
from adversarial_validator.spec.properties import RESULT


def covered_intervals(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Relation]:
    # One that does not sort may rightly need its intervals in order.
    if not {"sorted", "sort"} & set(map(last_name, walk_body(subject.code.function))):
        return
    for scenario, outcome in runner.judged(subject, known_calls(subject, runner)).items():
        for name, given in scenario.values.items():
            if ends := _merged_ends(given, parse(outcome.value)):
                low, high = ends
                is_inside = f"whole{low} <= part{low} and part{high} <= whole{high}"
                expression = (
                    f"all(any({is_inside} for whole in {RESULT}) "
                    f"for part in old({name}) if part{low} < part{high})"
                )
                basis = "It merges intervals, so each should lie inside one of the result."
                yield Relation(subject, guessed(expression, basis, "covers them all"), is_law=True)
                return


def _merged_ends(given: object, result: object) -> tuple[str, ...]:
    """How to read an item's two ends, if the result has fewer items and one of them is new."""
    if not (isinstance(given, list) and isinstance(result, list) and 0 < len(result) < len(given)):
        return ()
    forms = set(map(_ends, [*given, *result]))
    return forms.pop() if len(forms) == 1 and any(item not in given for item in result) else ()


def _ends(item: object) -> tuple[str, ...]:
    match item:
        case (low, high) if _kind(low) == _kind(high):
            return "[0]", "[1]"
        case Construct(args=(), kwargs=((first, low), (second, high))) if _kind(low) == _kind(high):
            return f".{first}", f".{second}"
    return ()


def _kind(value: object) -> object:
    return value.name if isinstance(value, Construct) else type(value)
