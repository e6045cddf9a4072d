"""The cache of results. It lies in the user's cache folder, where a clone cannot plant one."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from adversarial_validator.commands.check.fingerprints import Fingerprints
from adversarial_validator.commands.check.relocation import moved
from adversarial_validator.commands.check.work import Job
from adversarial_validator.models.locations import cache_root
from adversarial_validator.project.spec.examples import split_place
from adversarial_validator.records import Result
from adversarial_validator.reports.json_data import reader_of, to_json
from adversarial_validator.source.modules import digest_of
from adversarial_validator.source.project import Project
from adversarial_validator.storage import write_atomically

FORMAT = 1


@dataclass(frozen=True)
class _Entry:
    format: int
    key: str
    file: str
    """A digest of the whole file and its label, which a patch depends on."""
    places: list[str]
    """The locations of the examples when the result was stored."""
    result: Result
    """The result, without its source text."""


class ResultStore:
    """Keeps two results for each function: the latest with a model, and the latest without."""

    def __init__(self, project: Project, fingerprints: Fingerprints | None) -> None:
        """If `fingerprints` is None, nothing is stored or reused."""
        self._project = project
        self._fingerprints = fingerprints
        self._keys: dict[tuple[str, tuple[str, ...]], str] = {}

    def find(self, job: Job, model_digests: tuple[str, ...] = ()) -> Result | None:
        target = job.target
        if not self._fingerprints or not target.path:
            return None
        key = digest_of(self._fingerprints.of(job), model_digests)
        self._keys[target.label, model_digests] = key
        try:
            content = _path_of(job, model_digests).read_bytes()
            entry = reader_of(_Entry).validate_json(content) if key.encode() in content else None
        except (OSError, ValueError):
            return None
        if not entry or (entry.format, entry.key) != (FORMAT, key) or _cites_old_place(entry, job):
            return None
        result: Result | None = entry.result
        if entry.file != self._file_of(job):
            lines = self._project.read(target.path).functions[target.name]
            result = moved(entry.result, lines.first_line)
        file = target.file
        return result and replace(
            result, target=target.label, source=file.saved_text, encoding=file.encoding, reused=True
        )

    def keep(self, job: Job, result: Result, model_digests: tuple[str, ...] = ()) -> None:
        """Store `result` under the key that `find` computed before the run began."""
        key = self._keys.get((job.target.label, model_digests))
        if not key or not self._fingerprints or result.cut_short:
            return
        if self._fingerprints.still_hold(job.target):
            bare = replace(result, source="")
            entry = _Entry(FORMAT, key, self._file_of(job), _places(job), bare)
            path = _path_of(job, model_digests)
            with suppress(OSError):
                path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It quotes code.
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, to_json(entry))

    def _file_of(self, job: Job) -> str:
        assert job.target.path
        digest = self._project.read(job.target.path).digest
        return digest_of(digest, job.target.file.encoding, job.target.file_label)


def _path_of(job: Job, model_digests: tuple[str, ...]) -> Path:
    name = digest_of(job.target.path, job.target.name, bool(model_digests))
    return cache_root() / "results" / name[:2] / f"{name[2:]}.json"


def _places(job: Job) -> list[str]:
    recorded = job.recording.calls.get(job.target.name, ())
    places = [split_place(text)[1] for text in (*job.examples, *job.properties)]
    return places + [example.place for example in recorded]


def _cites_old_place(entry: _Entry, job: Job) -> bool:
    """Return whether the result mentions the location of an example that has since moved."""
    gone = [old for old, new in zip(entry.places, _places(job), strict=False) if old and old != new]
    return any(re.search(rf"{re.escape(place)}\b", repr(entry.result)) for place in gone)
