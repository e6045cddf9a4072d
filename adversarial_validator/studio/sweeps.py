"""A sweep's scorecards, and the figures behind its plots, which the page draws."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adversarial_validator.commands.bench.report.rows import read_rows
from adversarial_validator.commands.bench.report.study import Arm, Study, Table
from adversarial_validator.commands.bench.report.writing import read_writing_rows, writing_tables
from adversarial_validator.extras import MissingExtraError
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.grouping import grouped
from adversarial_validator.reports.text import counted


def sweep_of(kind: str, paths: Sequence[Path], unreadable: int = 0) -> dict[str, Any]:
    """`unreadable` counts the folder's logs that do not even say which sweep they are of."""
    sweep = _writing_sweep(paths) if kind == RunKind.WRITE else _validation_sweep(paths)
    if unreadable:
        logs = counted(unreadable, "damaged log")
        sweep["notes"].append(f"Left out: {logs} in the folder, perhaps of this sweep.")
    return sweep


def _validation_sweep(paths: Sequence[Path]) -> dict[str, Any]:
    rows, damaged = read_rows(paths)
    study = Study(rows)
    notes = [f"Left out: {counted(len(damaged), 'damaged log')}."] if damaged else []
    scorecards: list[Table] = []
    try:
        scorecards = study.headline_tables
    except MissingExtraError as error:
        notes.append(f"The scorecards with intervals are left out. {error}")
    return {
        "description": study.description,
        "answers": study.answers,
        "notes": notes,
        "scorecards": scorecards,
        "details": study.function_tables,
        "arms": [_arm(study, arm) for arm in study.arms],
    }


def _arm(study: Study, arm: Arm) -> dict[str, Any]:
    by_case = grouped(arm.buggy, lambda row: row.case)
    return {
        "id": arm.id,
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
    rows = read_writing_rows(paths)
    titled = [
        [Table(f"{table.title}: {title}", table.header, table.lines, table.note) for table in both]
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
