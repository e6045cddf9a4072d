"""The log folder as a list that can be searched. Only its own plain files are ever read."""

import os
import stat
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

from adversarial_validator.errors import InputError
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.reports.text import excerpt, printable

PAGE_SIZE = 25
MAX_LOG_BYTES = 64_000_000
_LONGEST_TEXT = 240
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
    """For a run of a sweep, as are `case` and `arm`."""
    case: str = ""
    arm: str = ""


@dataclass(frozen=True, slots=True)
class _Known:
    stamp: _Stamp
    file_name: str
    entry: Entry
    searchable: str


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: list[_Known] = []
        self._stamps: dict[str, _Stamp] = {}
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        self._refreshed()

    def page(self, search: str, kind: str, number: int) -> dict[str, Any]:
        """Newest first. Every word of `search` must match."""
        everything = found = self._refreshed()
        for word in search.lower().split():
            found = [known for known in found if word in known.searchable]
        kinds = Counter(known.entry.kind for known in found)
        entries = [known.entry for known in found if kind in ("", known.entry.kind)]
        pages = max(1, -(-len(entries) // PAGE_SIZE))
        number = min(max(number, 1), pages)
        return {
            "entries": entries[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
            "page": number,
            "pages": pages,
            "matches": len(entries),
            "kinds": kinds,
            "total": len(everything),
            "sweeps": _sweeps_among([known.entry for known in everything]),
        }

    def path_of(self, name: str) -> Path | None:
        """A name is only ever looked up among those listed, and never joined to the folder."""
        paths = (self.folder / k.file_name for k in self._refreshed() if k.entry.name == name)
        return next(paths, None)

    def paths_of_sweep(self, kind: str, suite: str) -> list[Path]:
        own = [k for k in self._refreshed() if (k.entry.kind, k.entry.suite) == (kind, suite)]
        return sorted(self.folder / known.file_name for known in own)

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
        entry = _entry(self.folder / file_name, stamp)
        words = (entry.name, entry.verdict, entry.kind, entry.target, entry.detail, entry.model)
        return _Known(stamp, file_name, entry, " ".join((*words, entry.case, entry.arm)).lower())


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
        return _summary(name, read_document(path))
    except (InputError, LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return Entry(name, changed / 1e9, "damaged", detail="This file cannot be read as a log.")


def _summary(name: str, log: dict[str, Any]) -> Entry:
    experiment = log.get("experiment", {})
    models = dict.fromkeys(model["name"] for model in log.get("models", {}).values())
    calls = [each["call"] for each in log.get("findings", ()) if each.get("call")]
    detail = log.get("reason", "The run is still going, or was killed.")
    guidance = "guided" if log["settings"]["guided"] else "unguided"
    arm = [experiment[key] for key in ("side", "method") if key in experiment]
    return Entry(
        name,
        datetime.fromisoformat(log["started"]).timestamp(),
        "partial" if log["partial"] else _brief(log["verdict"]),
        log["kind"],
        _brief(log["target"]),
        _brief(f"{calls[0]} · {detail}" if calls else detail),
        _brief(", ".join(models)),
        None if log["partial"] else float(log["seconds"]),
        _brief(experiment.get("suite", "tasks")) if experiment else "",
        _brief(experiment.get("case", "")),
        _brief(", ".join([*arm, guidance, f"seed {log['seed']}"])) if experiment else "",
    )


def _brief(text: str) -> str:
    return excerpt(text, _LONGEST_TEXT)
