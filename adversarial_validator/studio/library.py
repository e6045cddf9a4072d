"""The log folder as a list that can be filtered. Only its own plain files are ever read."""

import math
import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from adversarial_validator.commands.bench.report.rows import DAMAGE, row_of
from adversarial_validator.commands.bench.report.study import NO_BUGGY_SIDE
from adversarial_validator.commands.bench.report.writing import writing_row_of
from adversarial_validator.errors import InputError
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.reports.text import excerpt, printable

PAGE_SIZE = 25
MAX_LOG_BYTES = 64_000_000
_LONGEST_TEXT = 240
_CHOSEN_FROM = ("verdict", "outcome", "kind", "model")
_FILTERS = (*_CHOSEN_FROM, "suite", "case", "arm")


@dataclass(frozen=True, slots=True)
class LogEntry:
    """A log's line in the list."""

    name: str
    started: float
    verdict: str
    """The run's verdict, or else `partial` or `damaged`."""
    kind: str = ""
    target: str = ""
    detail: str = ""
    model: str = ""
    seconds: float | None = None
    suite: str = ""
    """This and the fields below are set only for a run of a sweep."""
    case: str = ""
    side: str = ""
    condition: str = ""
    arm: str = ""
    groups: tuple[str, ...] = ()
    """The groups of runs, which the sweep's counts are out of, that this run is in."""
    outcome: str = ""
    """What the hidden test showed, which may contradict the verdict."""


class _LogVersion(NamedTuple):
    """One version of a file in the log folder. Any change makes it unequal."""

    name: str
    size: int
    changed_ns: int
    inode: int


class Library:
    """An index of the log folder, brought up to date on each use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._entries: dict[_LogVersion, LogEntry] = {}
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        self._refreshed()

    def page(self, query: Mapping[str, str], number: int) -> dict[str, Any]:
        """Return one page, newest first. `name` may match part of a value; no other filter may."""
        everything = list(self._refreshed().values())
        name = query.get("name", "").strip().lower()
        entries = [e for e in everything if name in e.target.lower() or name in e.name.lower()]
        for field in (field for field in _FILTERS if query.get(field)):
            wanted = query[field].split(",") if field == "outcome" else [query[field]]
            entries = [entry for entry in entries if getattr(entry, field) in wanted]
        if group := query.get("group"):
            entries = [entry for entry in entries if group in entry.groups]
        pages = max(1, math.ceil(len(entries) / PAGE_SIZE))
        number = min(max(number, 1), pages)
        return {
            "entries": entries[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
            "page": number,
            "pages": pages,
            "matches": len(entries),
            "choices": {
                field: sorted({getattr(entry, field) for entry in everything} - {""})
                for field in _CHOSEN_FROM
            },
            "total": len(everything),
            "sweeps": _sweeps_among(everything),
        }

    def find(self, name: str) -> tuple[Path, LogEntry] | None:
        """Look the name up among those listed. It is never joined to the folder, to stay inside."""
        for file, entry in self._refreshed().items():
            if entry.name == name:
                return self.folder / file.name, entry
        return None

    def paths_of_sweep(self, kind: str, suite: str) -> list[Path]:
        listed = self._refreshed().items()
        return sorted(self.folder / f.name for f, e in listed if (e.kind, e.suite) == (kind, suite))

    def damaged_names(self) -> list[str]:
        return [entry.name for entry in self._refreshed().values() if entry.verdict == "damaged"]

    def _refreshed(self) -> dict[_LogVersion, LogEntry]:
        """Read the files that are new or have changed, and return all, newest first."""
        with self._lock:
            files = set(_plain_logs(self.folder))
            if files != self._entries.keys():
                entries = {f: self._entries.get(f) or _entry(self.folder, f) for f in files}
                newest_first = sorted(files, key=lambda file: (-entries[file].started, file.name))
                self._entries = {file: entries[file] for file in newest_first}
            return self._entries


def _sweeps_among(entries: list[LogEntry]) -> list[dict[str, Any]]:
    runs = Counter((entry.kind, entry.suite) for entry in entries if entry.suite)
    return [{"kind": kind, "suite": suite, "runs": count} for (kind, suite), count in runs.items()]


def require_readable(path: Path, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise InputError(f"{path.name} is too large for the studio. Read it with `advval show`.")


def _plain_logs(folder: Path) -> Iterator[_LogVersion]:
    """Yield the `.json` files, leaving out links, folders and pipes."""
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            with suppress(OSError):  # It may have been deleted since it was listed.
                if file.name.endswith(".json") and file.is_file(follow_symlinks=False):
                    status = file.stat(follow_symlinks=False)
                    yield _LogVersion(file.name, status.st_size, status.st_mtime_ns, status.st_ino)


def _entry(folder: Path, file: _LogVersion) -> LogEntry:
    path, name = folder / file.name, printable(file.name)
    try:
        require_readable(path, file.size)
        log = read_document(path)
        entry = _summary(name, log)
        return _with_experiment(entry, path, log) if "experiment" in log else entry
    except InputError as error:
        why = str(error).replace(str(path), "It")
    except DAMAGE as error:
        why = f"A part of it is missing or wrong: {error}."
    return LogEntry(name, file.changed_ns / 1e9, "damaged", detail=_brief(why))


def _summary(name: str, log: dict[str, Any]) -> LogEntry:
    is_partial = log["partial"]
    models = ", ".join(dict.fromkeys(model["name"] for model in log.get("models", {}).values()))
    if not (models or is_partial):
        models = "no model"
    calls = [each["call"] for each in log.get("findings", ()) if each.get("call")]
    detail = log.get("reason", "The run is still going, or was killed.")
    return LogEntry(
        name,
        started=datetime.fromisoformat(log["started"]).timestamp(),
        verdict="partial" if is_partial else _brief(log["verdict"]),
        kind=log["kind"],
        target=_brief(log["target"]),
        detail=_brief(f"{calls[0]} · {detail}" if calls else detail),
        model=_brief(models),
        seconds=None if is_partial else float(log["seconds"]),
    )


def _with_experiment(entry: LogEntry, path: Path, log: dict[str, Any]) -> LogEntry:
    """Add where the run stands in its sweep, and what the hidden test showed."""
    if entry.kind == RunKind.WRITE:
        task = writing_row_of(path, log)
        first_draft = "first draft right" if task.single_passes else "first draft wrong"
        return replace(
            entry,
            suite="tasks",
            case=_brief(task.task),
            condition=f"{first_draft}, seed {task.seed}",
            arm=task.arm_id,
            groups=task.rates,
            outcome=task.outcome,
        )
    row = row_of(path, log)
    setup = row.setup
    method = f"{setup.method}, {'guided' if row.guided else 'unguided'}"
    if setup.is_baseline:
        method = f"{setup.method} baseline"
    condition = f"{row.side} twin, {method}, seed {row.seed}"
    if setup.twin_as_reference:
        condition += ", twin as reference"
    return replace(
        entry,
        suite=_brief(setup.suite),
        case=_brief(row.case),
        side=row.side,
        condition=_brief(condition),
        arm=setup.arm_id(row.guided),
        groups=(row.side if row.has_buggy_side else NO_BUGGY_SIDE,),
        outcome=row.outcome,
    )


def _brief(text: str) -> str:
    return excerpt(text, _LONGEST_TEXT)
