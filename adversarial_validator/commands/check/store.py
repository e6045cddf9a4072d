"""The cache of results. It lies in the user's cache folder, where a clone cannot plant one."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from adversarial_validator.commands.check.fingerprints import Fingerprints
from adversarial_validator.commands.check.work import Job
from adversarial_validator.models.locations import cache_root
from adversarial_validator.project.spec.examples import split_place
from adversarial_validator.records import Result
from adversarial_validator.reports.json_data import reader_of, to_json
from adversarial_validator.source.modules import digest_of
from adversarial_validator.source.project import Project
from adversarial_validator.storage import write_atomically

FORMAT = 1
_LINE_OR_CODE = re.compile(r"`[^`]*`|\bline (\d+)")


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
            result = _moved(entry.result, lines.first_line)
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


def _moved(result: Result, first_line: int) -> Result | None:
    """Return the result as it would be with the function at `first_line`, or None if unsure."""
    own = range(result.first_line, result.last_line + 1)
    shift = first_line - result.first_line
    # Line numbers in these may belong to a helper or to a quoted message, so they cannot be moved.
    remarks = [*result.notes, *(f"{f.basis} {f.actual}" for f in result.findings)]
    if result.has_bug or any(re.search(r"\blines? \d", remark) for remark in remarks):
        return None
    if any(finding.line and finding.line not in own for finding in result.findings):
        return None

    def line(number: int) -> int:
        if number < 0:  # A branch that leaves the function ends at a negative line.
            return number - shift
        return number + shift if number else 0

    def words(text: str) -> str:
        return _LINE_OR_CODE.sub(lambda m: f"line {line(int(m[1]))}" if m[1] else m[0], text)

    checks = tuple(replace(check, reason=words(check.reason)) for check in result.suite.checks)
    return replace(
        result,
        reason=words(result.reason),
        first_line=first_line,
        last_line=line(result.last_line),
        findings=tuple(replace(f, line=f.line and line(f.line)) for f in result.findings),
        missed_branches=tuple(
            replace(b, line=line(b.line), to_line=line(b.to_line), description=words(b.description))
            for b in result.missed_branches
        ),
        suite=replace(result.suite, checks=checks),
    )
