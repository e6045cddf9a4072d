"""What shows that a crash is the code's fault, although the user never named the input."""

import ast
import re
from collections.abc import Sequence

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.small_changes import Licence
from adversarial_validator.inputs.ancestry import Descent, descents
from adversarial_validator.inputs.instances import changes_instance
from adversarial_validator.run.outcomes import Outcomes
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import walk_body

_OF_A_MISSING_THING = re.compile(r"NoneType|empty|argument|unpack")
_NEVER_MEANT = re.compile(r"generator raised StopIteration|changed size during|mutated during")
_NOT_FOUND = {"ValueError", "StopIteration", "LookupError"}
_TYPE_ERRORS = ("TypeError", "AttributeError")
_MAX_SEQUENCES = 3


def shown_valid(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, failing: Sequence[Scenario]
) -> tuple[Scenario, str] | None:
    """One of the failing scenarios that is valid, and why."""
    near, outcomes = descents(subject, scenarios, runner), runner.observe(subject, failing)
    ranked = sorted(outcomes, key=lambda each: (not subject.validity(each), each.size))
    for scenario in ranked:
        if scenario in near and _is_allowed(near[scenario], outcomes[scenario]):
            return scenario, _in_words(subject, near[scenario])
    for scenario in subject.plain(ranked)[:_MAX_SEQUENCES]:
        if scenario.steps and _follows_from_steps(subject, scenario, runner):
            return scenario, "The call works on a new instance, and each call before it returned."
    return None


def is_never_meant(
    subject: Subject, scenario: Scenario, outcome: Outcome, others: Outcomes
) -> str | None:
    """Why this crash is a fault on any input of the declared types, if it is."""
    if outcome.exception == "RuntimeError" and _NEVER_MEANT.search(outcome.message):
        return "This error is Python's report of a slip in a loop, and no way to refuse an input."
    if not _NOT_FOUND & {*outcome.type_names}:
        return None
    returns = subject.code.function.returns
    is_optional = returns and re.search(
        r"\| None$|^Optional\[|^None \|", ast.unparse(returns).strip("'")
    )
    has_none = any(
        isinstance(n, ast.Constant) and n.value is None for n in walk_body(subject.code.function)
    )
    returned = {other.value for other in others.values() if other.status is Status.RETURNED}
    if (
        is_optional
        and returned
        and "None" not in returned
        and not has_none
        and not has_text(scenario)
    ):
        return "It is annotated to return None, which it never does. This may be the case meant."
    return None


def has_text(scenario: Scenario) -> bool:
    return any(isinstance(value, str) and value for value in scenario.values.values())


def _is_allowed(descent: Descent, outcome: Outcome) -> bool:
    licence, is_dated = (
        descent.change.licence,
        re.search(r" is date(time)?\(", descent.change.words),
    )
    if outcome.status is not Status.RAISED or "offset-" in outcome.message:
        return False
    if licence is Licence.DECLARED:
        # A table of days need not have every day.
        return not (is_dated and "LookupError" in outcome.type_names)
    # The types are those of a call that works, so no precondition can be what is missing.
    is_about_a_type = outcome.exception in _TYPE_ERRORS or "object of type" in outcome.message
    is_missing = _OF_A_MISSING_THING.search(outcome.message)
    return licence is Licence.SAME_TYPE and is_about_a_type and not is_missing


def _in_words(subject: Subject, descent: Descent) -> str:
    parent, examples = descent.parent, subject.statement.examples
    if parent not in subject.domain.examples:
        origin = f"{parent.call}, which works,"
    else:
        places = (e.place for e in examples if subject.domain.signature.input_in(e.call) == parent)
        origin = f"the call at {place}" if (place := next(places, "")) else f"your {parent.call}"
    return f"It differs from {origin} only in that {descent.change.words}, as the types allow."


def _follows_from_steps(subject: Subject, scenario: Scenario, runner: Runner) -> bool:
    """A question that a new instance can answer has no precondition that calls could break."""
    outcome, fresh = (
        runner.outcome(subject, scenario),
        subject.domain.signature.input(scenario.values),
    )
    last = scenario.steps[-1]
    is_closed = "NoneType" in outcome.message or not (last.args or last.kwargs)
    if outcome.status is not Status.RAISED or (
        is_closed and "LookupError" not in outcome.type_names
    ):
        return False
    receiver = scenario.values[str(subject.domain.signature.receiver)]
    is_filled = any(
        isinstance(p, list | dict | set | tuple) and p for p in shapes.contents(receiver)
    )
    methods = (subject.code.function, *subject.code.helpers)
    is_query = not any(map(changes_instance, methods)) and not is_filled
    return is_query and runner.outcome(subject, fresh).status is Status.RETURNED
