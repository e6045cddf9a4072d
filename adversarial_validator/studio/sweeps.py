"""A sweep's scorecards, and the figures behind its plots, which the page draws."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from adversarial_validator.commands.bench.plan import Side
from adversarial_validator.commands.bench.report.rows import read_rows
from adversarial_validator.commands.bench.report.study import Arm, ReportTable, Study
from adversarial_validator.commands.bench.report.writing import read_writing_rows, writing_tables
from adversarial_validator.extras import MissingExtraError
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.text import counted
from adversarial_validator.sampling import grouped

_MOST_NAMED = 5
_OUTCOMES = {
    "rightly fixed": (Side.BUGGY, "fixed"),
    "found, no repair": (Side.BUGGY, "found"),
    "wrong repair": (Side.BUGGY, "wrong"),
    "missed": (Side.BUGGY, "missed"),
    "rightly quiet": (Side.CORRECT, "quiet"),
    "false alarm": (Side.CORRECT, "alarm"),
    "broke right code": (Side.CORRECT, "broken"),
}


def sweep_of(kind: str, paths: Sequence[Path], damaged: Sequence[str] = ()) -> dict[str, Any]:
    """`damaged` names the folder's unreadable logs, any of which may belong to this sweep."""
    sweep = _writing_sweep(paths) if kind == RunKind.WRITE else _validation_sweep(paths)
    if damaged:
        names = ", ".join(damaged[:_MOST_NAMED])
        if len(damaged) > _MOST_NAMED:
            names += " and more"
        logs = counted(len(damaged), "damaged log")
        sweep["notes"].append(f"Left out: {logs} in the folder, perhaps of this sweep: {names}.")
    return sweep


def _validation_sweep(paths: Sequence[Path]) -> dict[str, Any]:
    rows, _ = read_rows(paths)  # The library has already set the damaged logs apart.
    study = Study(rows)
    notes = []
    scorecards: list[ReportTable] = []
    try:
        scorecards = study.headline_tables
    except MissingExtraError as error:
        notes.append(f"The scorecards with intervals are left out. {error}")
    return {
        "description": study.description,
        "answers": study.answers,
        "notes": notes,
        "outcomes": _outcome_table(study),
        "scorecards": scorecards,
        "details": study.function_tables,
        "arms": [_arm(study, arm) for arm in study.arms],
    }


def _outcome_table(study: Study) -> ReportTable:
    """Count each arm's runs by outcome, so that every kind of failure is one click away."""
    lines, links = [], []
    for arm in study.arms:
        counts = Counter(row.outcome for row in arm.rows if row.has_buggy_side)
        lines.append([arm.label, *(str(counts[outcome]) for _, outcome in _OUTCOMES.values())])
        links.append(
            {
                column: {**arm.runs(side), "outcome": outcome}
                for column, (side, outcome) in _OUTCOMES.items()
                if counts[outcome]
            }
        )
    return ReportTable("Runs by outcome", ["arm", *_OUTCOMES], lines, links=links)


def _arm(study: Study, arm: Arm) -> dict[str, Any]:
    by_case = grouped(arm.buggy, lambda row: row.case)
    return {
        "runs": arm.runs(Side.BUGGY),
        "label": arm.label,
        "setup": list(study.setups).index(arm.setup),
        "guided": arm.guided,
        "coverage_by_round": arm.coverage_by_round,
        "tokens_and_fixes": arm.tokens_and_fixes,
        "cases": [
            {"case": case, "fixed": sum(row.is_fixed for row in rows), "runs": len(rows)}
            for case, rows in by_case.items()
        ],
    }


def _writing_sweep(paths: Sequence[Path]) -> dict[str, Any]:
    rows, _ = read_writing_rows(paths)
    titled = [
        [replace(table, title=f"{table.title}: {title}") for table in both]
        for title, both in writing_tables(rows)
    ]
    return {
        "description": f"{counted(len(rows), 'run')} of `advval bench write`.",
        "answers": [],
        "notes": [],
        "scorecards": [overall for _, overall in titled],
        "details": [by_task for by_task, _ in titled],
        "arms": [],
    }
