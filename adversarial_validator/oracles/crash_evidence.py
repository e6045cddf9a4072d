"""What shows that a crash is the code's fault, although the user never named the input."""

import ast
import re
from collections.abc import Sequence

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.small_changes import Licence
from adversarial_validator.inputs.ancestry import Descent, descents
from adversarial_validator.inputs.instances import Instances, changes_instance
from adversarial_validator.run.outcomes import Outcomes, lines_run
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import last_name, names_used, walk_body

_OF_A_MISSING_THING = re.compile(r"NoneType|empty|argument|unpack|indices")
_NEVER_MEANT = re.compile(r"generator raised StopIteration|changed size during|mutated during")
_NOT_FOUND = {"ValueError", "StopIteration", "LookupError"}
_TYPE_ERRORS = ("TypeError", "AttributeError")
_SLIPS = ("IndexError", "UnboundLocalError")
_MAX_SEQUENCES = 3
_MAX_RELATIVES = 5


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
    for scenario in () if subject.domain.guessed else ranked[:_MAX_RELATIVES]:
        for evidence in (_works_when_empty, _works_without_flag):
            if basis := evidence(subject, scenario, outcomes[scenario], runner):
                return scenario, basis
    return None


def _works_when_empty(
    subject: Subject, scenario: Scenario, outcome: Outcome, runner: Runner
) -> str | None:
    """It runs out of items on the way, though the same line copes when it is given none."""
    has_run_out = outcome.exception == "ZeroDivisionError" or "empty" in outcome.message
    numbers = shapes.numbers_in(list(scenario.values.values()))
    if not has_run_out or not subject.validity(scenario) or min(numbers, default=1) <= 0:
        return None
    for name, value in scenario.values.items():
        if isinstance(value, list | dict | set) and value:
            other = _outcome_with(subject, scenario, name, type(value)(), runner)
            if other.status is Status.RETURNED and outcome.line in lines_run([other]):
                return f"The input is ordinary, and the same line copes when `{name}` is empty."
    return None


def _works_without_flag(
    subject: Subject, scenario: Scenario, outcome: Outcome, runner: Runner
) -> str | None:
    """The only other argument is valid, as the function takes it when the flag is left alone."""
    flags = [
        name
        for name, value in scenario.values.items()
        if subject.domain.defaults.get(name) is (not value) and isinstance(value, bool)
    ]
    if len(flags) != 1 or len(scenario.values) != 2 or outcome.exception not in _SLIPS:
        return None
    other = _outcome_with(subject, scenario, flags[0], not scenario.values[flags[0]], runner)
    is_known = any(
        each.values.get(flags[0]) == scenario.values[flags[0]] for each in subject.domain.examples
    )
    if is_known and other.status is Status.RETURNED and not subject.statement.mentions("empty"):
        return f"It has a result for this input with the usual value of `{flags[0]}`."
    return None


def _outcome_with(
    subject: Subject, scenario: Scenario, name: str, value: object, runner: Runner
) -> Outcome:
    relative = subject.domain.signature.input({**scenario.values, name: value}, scenario.steps)
    return runner.outcome(subject, relative)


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


def unpacks_a_match(subject: Subject, outcome: Outcome) -> bool:
    """It cannot take apart what its own regular expression has just found."""
    found: set[str] = set()
    for node in walk_body(subject.code.function):
        match node:
            case ast.For(target=ast.Name(id=name), iter=ast.Call() as source) if last_name(
                source
            ) in ("findall", "finditer"):
                found.add(name)
    return "values to unpack" in outcome.message and any(
        isinstance(node, ast.Assign) and node.lineno == outcome.line and names_used(node) & found
        for node in walk_body(subject.code.function)
    )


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
        # A table of days need not have every day, nor a text suit the default way to read it.
        is_unread = "ValueError" in outcome.type_names and _drops_a_text_option(descent)
        return not is_unread and not (is_dated and "LookupError" in outcome.type_names)
    # The types are those of a call that works, so no precondition can be what is missing.
    is_about_a_type = outcome.exception in _TYPE_ERRORS or "object of type" in outcome.message
    is_missing = _OF_A_MISSING_THING.search(outcome.message)
    return licence is Licence.SAME_TYPE and is_about_a_type and not is_missing


def _drops_a_text_option(descent: Descent) -> bool:
    """Such as an encoding or a format, beside the text that it is for."""
    old, new = descent.parent.values, descent.change.value
    assert isinstance(new, dict)
    texts = {name for name, value in old.items() if isinstance(value, str | bytes)}
    return len(texts) > 1 and any(new.get(name) is None for name in texts)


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
    # A new instance may return before it looks at an argument whose type we only guessed.
    is_typed = all(p.annotation for p in subject.domain.signature.parameters[1:])
    if not is_query or (outcome.exception in _TYPE_ERRORS and not is_typed):
        return False
    instances = Instances(subject, runner)
    before = instances.outcome(instances.state_of(scenario))
    return {before.status, runner.outcome(subject, fresh).status} == {Status.RETURNED}
