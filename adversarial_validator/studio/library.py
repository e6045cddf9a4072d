"""The log folder as a list that can be filtered. Only its own plain files are ever read."""

import os
import stat
import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

from adversarial_validator.commands.bench.report.rows import row_of
from adversarial_validator.errors import InputError
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.reports.text import excerpt, printable

PAGE_SIZE = 25
MAX_LOG_BYTES = 64_000_000
_LONGEST_TEXT = 240
_CHOSEN_FROM = ("verdict", "outcome", "kind", "model")
_FILTERS = (*_CHOSEN_FROM, "case", "arm", "sides")
_Stamp: TypeAlias = tuple[int, int, int]
"""A file's size, time of change in nanoseconds, and inode."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A log's line in the list."""

    name: str
    started: float
    verdict: str
    """Or `partial`, or `damaged`."""
    kind: str = ""
    target: str = ""
    detail: str = ""
    model: str = ""
    seconds: float | None = None
    suite: str = ""
    """For a run of a sweep, as are the rest."""
    case: str = ""
    condition: str = ""
    arm: str = ""
    sides: str = ""
    """`both`, if the case has a buggy side."""
    outcome: str = ""
    """By the hidden test, which may belie the verdict."""


@dataclass(frozen=True, slots=True)
class _Known:
    stamp: _Stamp
    file_name: str
    entry: Entry


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: list[_Known] = []
        self._stamps: dict[str, _Stamp] = {}
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        self._refreshed()

    def page(self, query: Mapping[str, str], number: int) -> dict[str, Any]:
        """Newest first. `name` is part of a target's or a file's name; the rest are whole."""
        everything = [known.entry for known in self._refreshed()]
        name = query.get("name", "").strip().lower()
        entries = [e for e in everything if name in e.target.lower() or name in e.name.lower()]
        for field in (field for field in _FILTERS if query.get(field)):
            wanted = query[field].split(",") if field == "outcome" else [query[field]]
            entries = [entry for entry in entries if getattr(entry, field) in wanted]
        pages = max(1, -(-len(entries) // PAGE_SIZE))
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

    def path_of(self, name: str) -> Path | None:
        """A name is only ever looked up among those listed, and never joined to the folder."""
        paths = (self.folder / k.file_name for k in self._refreshed() if k.entry.name == name)
        return next(paths, None)

    def paths_of_sweep(self, kind: str, suite: str) -> list[Path]:
        own = [k for k in self._refreshed() if (k.entry.kind, k.entry.suite) == (kind, suite)]
        return sorted(self.folder / known.file_name for known in own)

    def count_damaged(self) -> int:
        return sum(known.entry.verdict == "damaged" for known in self._refreshed())

    def _refreshed(self) -> list[_Known]:
        """Newest first. Reads only the files that are new or have changed."""
        with self._lock:
            stamps = _plain_logs(self.folder)
            if stamps != self._stamps:
                kept = [k for k in self._known if stamps.get(k.file_name) == k.stamp]
                unread = stamps.keys() - {known.file_name for known in kept}
                known = kept + [self._read(name, stamps[name]) for name in unread]
                self._known = sorted(known, key=lambda each: (-each.entry.started, each.file_name))
                self._stamps = stamps
            return self._known

    def _read(self, file_name: str, stamp: _Stamp) -> _Known:
        return _Known(stamp, file_name, _entry(self.folder / file_name, stamp))


def _sweeps_among(entries: list[Entry]) -> list[dict[str, Any]]:
    runs = Counter((entry.kind, entry.suite) for entry in entries if entry.suite)
    return [{"kind": kind, "suite": suite, "runs": count} for (kind, suite), count in runs.items()]


def require_readable(path: Path, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise InputError(f"{path.name} is too large for the studio. Read it with `advval show`.")


def _plain_logs(folder: Path) -> dict[str, _Stamp]:
    """No link, folder or pipe."""
    found = {}
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            try:
                status = file.stat(follow_symlinks=False)
            except OSError:
                continue  # Deleted since it was listed.
            if file.name.endswith(".json") and stat.S_ISREG(status.st_mode):
                found[file.name] = status.st_size, status.st_mtime_ns, status.st_ino
    return found


def _entry(path: Path, stamp: _Stamp) -> Entry:
    name, (size, changed, _) = printable(path.name), stamp
    try:
        require_readable(path, size)
        log = read_document(path)
        entry = _summary(name, log)
        if "experiment" not in log or entry.kind != RunKind.VALIDATION:
            return entry
        row = row_of(path, log)
        arm, sides = row.setup.arm_id(row.guided), "both" * row.has_buggy_side
        return replace(entry, arm=arm, sides=sides, outcome=row.outcome)
    except InputError as error:
        why = str(error).replace(str(path), "It")
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        why = f"A part of it is missing or wrong: {error}."
    return Entry(name, changed / 1e9, "damaged", detail=_brief(why))


def _summary(name: str, log: dict[str, Any]) -> Entry:
    experiment = log.get("experiment", {})
    models = dict.fromkeys(model["name"] for model in log.get("models", {}).values())
    calls = [each["call"] for each in log.get("findings", ()) if each.get("call")]
    detail = log.get("reason", "The run is still going, or was killed.")
    guidance = "guided" if log["settings"]["guided"] else "unguided"
    twin = [f"{experiment['side']} twin"] if "side" in experiment else []
    method = [experiment["method"]] if "method" in experiment else []
    return Entry(
        name,
        datetime.fromisoformat(log["started"]).timestamp(),
        "partial" if log["partial"] else _brief(log["verdict"]),
        log["kind"],
        _brief(log["target"]),
        _brief(f"{calls[0]} · {detail}" if calls else detail),
        _brief(", ".join(models) or "no model" * (not log["partial"])),
        None if log["partial"] else float(log["seconds"]),
        _brief(experiment.get("suite", "tasks")) if experiment else "",
        _brief(experiment.get("case", "")),
        _brief(", ".join([*twin, *method, guidance, f"seed {log['seed']}"])) if experiment else "",
    )


def _brief(text: str) -> str:
    return excerpt(text, _LONGEST_TEXT)
