"""Finds mutants that meet every trusted value, and still change what the code does."""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.changes import sure_changes
from adversarial_validator.engine.compare.pair import ReferencePair
from adversarial_validator.engine.edits import Edit
from adversarial_validator.engine.edits.screening import edits_meeting, is_quick_answer
from adversarial_validator.engine.run.checks import demand_of, holds
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox import Outcome
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.modules import changed_variables
from adversarial_validator.source.outline import Outline, mutable_defaults

MAX_COMPARED = 12
MAX_SCREENED_CALLS = 200
_SCALAR = int | float | str | bytes | None


def separating_call(
    subject: Subject, other: Outline, scenarios: Sequence[Scenario], runner: Runner
) -> str | None:
    """Return a call that `other` answers, and on which the subject behaves otherwise."""
    pair = ReferencePair(subject.with_code(other).program, subject, runner, scenarios)
    return next((change.run.call for change in sure_changes(pair)), None)


def unnoticed_difference(
    subject: Subject,
    edits: Sequence[Edit],
    checks: Sequence[Check],
    scenarios: Sequence[Scenario],
    runner: Runner,
) -> str | None:
    """Return a call on which some edit that meets all the checks changes the behaviour."""
    # The screens are quick but see only results, so they merely say which edits to run in full.
    outcomes = zip(checks, runner.run_checks(subject, checks), strict=True)
    demands = [demand_of(check) for check, outcome in outcomes if is_quick_answer(outcome)]
    survivors = edits_meeting(subject, edits, demands, runner)
    results = runner.observe(subject, spread(scenarios, MAX_SCREENED_CALLS)).items()
    unchanged = [(each.call, outcome) for each, outcome in results if is_quick_answer(outcome)]
    alike = set(edits_meeting(subject, survivors, unchanged, runner))
    is_screened = len(unchanged) == len(scenarios) and not _keeps_state(subject.code)
    if is_screened and all(_has_only_a_result(*each) for each in results):
        survivors = [edit for edit in survivors if edit not in alike]
    for edit in sorted(survivors, key=lambda edit: edit in alike)[:MAX_COMPARED]:
        mutant = Outline(edit.applied_to(subject.code), subject.code.name)
        given = runner.run(subject.with_code(mutant).program, [check.call for check in checks])
        if all(map(holds, checks, given)) and (
            call := separating_call(subject, mutant, scenarios, runner)
        ):
            return call
    return None


def _keeps_state(code: Outline) -> bool:
    return bool(changed_variables(code.tree) or mutable_defaults(code.function))


def _has_only_a_result(scenario: Scenario, outcome: Outcome) -> bool:
    """Return whether the call takes and gives only scalars, so that its result shows it all."""
    values = (*scenario.values.values(), parse(outcome.value or "None"))
    return all(isinstance(each, _SCALAR) for each in values) and not outcome.printed
