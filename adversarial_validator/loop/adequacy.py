"""Checks that the trusted values are varied enough for `passed`, beyond taking every branch."""

from collections.abc import Collection, Iterator, Sequence

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import Shape
from adversarial_validator.engine.arguments.signature import Passing
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.compare.survivors import unnoticed_difference
from adversarial_validator.engine.edits import small_edits
from adversarial_validator.engine.edits.scope import Rank
from adversarial_validator.engine.run.outcomes import Outcomes
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check, Origin
from adversarial_validator.reports.text import counted
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import Construct, holds_code, render

EDITS_AT_ONCE = 60


def unchecked_kind(subject: Subject, outcomes: Outcomes, trusted: Collection[str]) -> str | None:
    """Describe a kind of input that works, but that none of the `trusted` calls covers."""
    working = [s for s, outcome in outcomes.items() if outcome.status is Status.RETURNED]
    working = subject.plain(working)
    if all(scenario.call in trusted for scenario in working):
        return None
    searched = {scenario.call: scenario for scenario in outcomes}
    read = (searched.get(call) or subject.domain.signature.input_in(call) for call in trusted)
    checked = list(filter(None, read))
    longest = max((len(scenario.steps) for scenario in working), default=0)
    # Mutants cannot reveal lost state, so a trusted call must have as many steps as any we tried.
    if longest and not any(len(each.steps) >= longest for each in checked):
        return f"an instance after {counted(longest, 'call')}"
    covered = {kind for scenario in checked for kind in kinds_of(subject, scenario)}
    missing = (kind for each in working for kind in kinds_of(subject, each) if kind not in covered)
    return next(missing, None)


def unnoticed_fault(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, trusted: Sequence[Check]
) -> str | None:
    """Return a doubt if some mutant meets every trusted value, and yet behaves differently."""
    if any(check.origin in (Origin.USER_REFERENCE, Origin.MODEL_REFERENCES) for check in trusted):
        return None  # A reference has been compared on every call that a mutant could differ on.
    edits = [
        e for e in small_edits(subject.code, Vocabulary()) if e.is_mutant or e.rank < Rank.RARE
    ]
    plain, cuts = subject.plain(scenarios), runner.budget.cuts
    for start in range(0, len(edits), EDITS_AT_ONCE):
        batch = edits[start : start + EDITS_AT_ONCE]
        if call := unnoticed_difference(subject, batch, trusted, plain, runner):
            return (
                f"The trusted values would not notice a small fault that shows on {call}. "
                "Say what that should give, in a test, the docstring or --example."
            )
    if runner.budget.cuts > cuts:
        return "Time ran out before the trusted values were put to the test. Raise --time-budget."
    return None


def kinds_of(subject: Subject, scenario: Scenario) -> Iterator[str]:
    """Yield the annotated cases that the scenario covers, such as "`mode` as 'fast'"."""
    for parameter in subject.domain.signature.parameters:
        name = parameter.name
        if name in scenario.values or name in subject.domain.defaults:
            value = scenario.values.get(name, subject.domain.defaults.get(name))
            if parameter.annotation or parameter.passing is Passing.RECEIVER:
                yield from _cases(value, subject.domain.shapes[name], name)


def _class_of(shape: Shape) -> object:
    """Return the shape's class if it has one, since several shapes may build the same class."""
    return getattr(shape, "class_name", None) or shape


def _cases(value: object, shape: Shape, place: str) -> Iterator[str]:
    option, options = shapes.option_for(shape, value), shapes.options_of(shape)
    if isinstance(option, shapes.Enumerated):
        if not holds_code(value) and (options[1:] or option.options[1:]):
            yield f"`{place}` as {render(value)}"
    elif option and any(_class_of(each) != _class_of(option) for each in options):
        name = value.name if isinstance(value, Construct) else type(value).__name__
        yield f"`{place}` of type {name}"
    match option, value:
        case shapes.Many(item=item), list() | tuple():
            for member in value:
                yield from _cases(member, item, place)
        case shapes.Structure(fields=fields, optional=optional), dict() | Construct():
            parts = option.given_in(value)
            for key, field in fields:
                if key in parts:
                    yield from _cases(parts[key], field, key)
                if key in optional and isinstance(value, dict):
                    yield f"`{place}` {'with' if key in parts else 'without'} {key!r}"
