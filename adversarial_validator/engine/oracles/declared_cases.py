"""A crash is a bug when its call differs from a working one only in a case that the types declare.

The cases are an optional key left out, `None` for an `Optional`, another member of an enum, a
month's end for a date, and an empty collection where the result is `Optional`.
"""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.ancestry import Derivation, derivations
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import ON_DISK, names_in


def declared_crash(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, failing: Sequence[Scenario]
) -> tuple[Scenario, str] | None:
    """Return one of the failing scenarios that is such a case, with the reason in words."""
    near, outcomes = derivations(subject, scenarios, runner), runner.observe(subject, failing)
    for scenario in sorted(outcomes, key=lambda each: (not subject.validity(each), each.size)):
        derivation, outcome = near.get(scenario), outcomes[scenario]
        if derivation and derivation.change.declared and outcome.status is Status.RAISED:
            # A date may be any day, but a table of days need not hold them all.
            is_unlisted = derivation.change.is_of_a_date and "LookupError" in outcome.type_names
            # No type says what a file holds, and its contents may suit only the working call.
            has_file = ON_DISK in names_in([*scenario.values.values()])
            is_unsuited = has_file and "ValueError" in outcome.type_names
            if not is_unlisted and not is_unsuited:
                return scenario, _in_words(subject, derivation)
    return None


def _in_words(subject: Subject, derivation: Derivation) -> str:
    parent, examples = derivation.parent, subject.statement.examples
    if parent not in subject.domain.examples:
        origin = f"{parent.call}, which works,"
    else:
        places = (e.place for e in examples if subject.domain.signature.input_in(e.call) == parent)
        origin = f"the call at {place}" if (place := next(places, "")) else f"your {parent.call}"
    change = derivation.change.declared
    return f"It differs from {origin} only in that {change}, as the types allow."
