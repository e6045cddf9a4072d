"""Events and results as the page takes them: the records, with their wording and properties."""

from base64 import b64encode
from typing import Any

from adversarial_validator.events import DraftJudged, Event, FindingMade
from adversarial_validator.records import Finding, Result
from adversarial_validator.records.improving import ImproveResult
from adversarial_validator.records.reviewing import ReviewFinding, ReviewResult
from adversarial_validator.records.workflows import WorkflowResult
from adversarial_validator.records.writing import Draft, WriteResult
from adversarial_validator.reports.files import (
    Files,
    improved_files,
    validation_files,
    written_files,
)
from adversarial_validator.reports.json_data import fields_of
from adversarial_validator.reports.measures import value_in_words
from adversarial_validator.reports.python_text import statements_of
from adversarial_validator.reports.reasons import reason_of
from adversarial_validator.reports.run_log import LoggedRun
from adversarial_validator.reports.steps import draft_in_words, step_in_words

Data = dict[str, Any]


def step_of(event: Event, round_number: int, at: float) -> Data:
    """Describe an event. `role` and `words` are the terminal's line for it, if it has one."""
    own_words = getattr(event, "role", None), getattr(event, "activity", "")
    role, words = step_in_words(event) or own_words
    shown = fields_of(event)
    if isinstance(event, DraftJudged):
        shown["draft"] = _draft(event.draft)
    if isinstance(event, FindingMade):
        shown["finding"] = with_steps(event.finding)
    return {"at": round(at, 3), "round": round_number, "role": role, "words": words, "event": shown}


def outcome_of(result: Result | WorkflowResult, pasted: str = "") -> Data:
    """Describe a result and its files. The patch applies to `pasted`, the text in the box."""
    data, files = fields_of(result), Files()
    match result:
        case Result():
            files = validation_files(result, pasted)
            data["findings"] = [*map(with_steps, result.findings)]
            data["reason"] = reason_of(result)
        case WriteResult():
            files = written_files(result)
            data["drafts"] = [*map(_draft, result.drafts)]
        case ImproveResult():
            files = improved_files(result)
            data["value_words"] = _value_words(result)
        case ReviewResult():
            data["findings"] = [
                {**with_steps(each), "blocks": each.blocks, "showing": each.showing}
                for each in result.findings
            ]
    downloads = [
        {"label": label, "name": name, "base64": b64encode(content).decode()}
        for label, (name, content) in files.items()
        if content
    ]
    return {"result": data, "files": downloads}


def with_steps(finding: Finding | ReviewFinding) -> Data:
    """Describe a finding, with its call split into statements."""
    return {**fields_of(finding), "steps": statements_of(finding.call)}


def replay_of(run: LoggedRun) -> Data:
    return {
        "kind": run.kind,
        "target": run.target,
        "started": run.started,
        "settings": run.settings,
        "steps": [
            step_of(timed.event, round_.number, timed.at)
            for round_ in run.rounds
            for timed in round_.events
        ],
        "outcome": run.result and outcome_of(run.result),
    }


def _draft(draft: Draft) -> Data:
    return {**fields_of(draft), "is_approved": draft.is_approved, "words": draft_in_words(draft)}


def _value_words(result: ImproveResult) -> Data:
    def words(value: float | None) -> str | None:
        return None if value is None else value_in_words(result.metric, value)

    held = result.held_out
    return {
        "baseline": words(result.baseline),
        "best": words(result.best),
        "held_out": held and [words(held.before), words(held.after)],
        "steps": [step.measurement and words(step.measurement.value) for step in result.steps],
    }
