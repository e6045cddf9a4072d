"""Edits that meet every trusted value, and still change what the code does."""

from collections.abc import Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.compare.changes import sure_changes
from adversarial_validator.compare.pair import ReferencePair
from adversarial_validator.edits import Edit
from adversarial_validator.edits.screening import edits_meeting, is_quick_answer
from adversarial_validator.inputs.ancestry import spread
from adversarial_validator.run.checks import Demand
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.outline import Outline

MAX_COMPARED = 12
MAX_SCREENED_CALLS = 200


def separating_call(
    subject: Subject, other: Outline, scenarios: Sequence[Scenario], runner: Runner
) -> str | None:
    """Return a call that `other` answers, and on which the subject behaves otherwise."""
    pair = ReferencePair(subject.with_code(other).program, subject, runner, scenarios)
    return next((change.run.call for change in sure_changes(pair)), None)


def unnoticed_difference(
    subject: Subject,
    edits: Sequence[Edit],
    demands: Sequence[Demand],
    scenarios: Sequence[Scenario],
    runner: Runner,
) -> str | None:
    """Return a call on which some edit that meets all the demands changes the behaviour."""
    code, survivors = subject.code, edits_meeting(subject, edits, demands, runner)
    outcomes = runner.observe(subject, spread(scenarios, MAX_SCREENED_CALLS))
    results = [
        (each.call, outcome) for each, outcome in outcomes.items() if is_quick_answer(outcome)
    ]
    # The screen is quick but sees only results, so it merely says which to compare first.
    alike = set(edits_meeting(subject, survivors, results, runner))
    for edit in sorted(survivors, key=lambda edit: edit in alike)[:MAX_COMPARED]:
        if call := separating_call(
            subject, Outline(edit.applied_to(code), code.name), scenarios, runner
        ):
            return call
    return None
