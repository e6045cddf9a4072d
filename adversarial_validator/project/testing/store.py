"""Keeps what the tests showed of each module in the user's cache folder."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from adversarial_validator.models.locations import cache_root
from adversarial_validator.project.spec.examples import Example
from adversarial_validator.records import Expectation
from adversarial_validator.reports.json_data import to_json
from adversarial_validator.source.modules import digest_of
from adversarial_validator.storage import write_atomically


@dataclass
class CachedRecording:
    key: str
    calls: dict[str, tuple[Example, ...]] = field(default_factory=dict)
    passing: dict[str, list[str]] = field(default_factory=dict)
    """The tests that reach each function and pass."""
    failing: dict[str, list[str]] = field(default_factory=dict)
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why each test, or file of tests, could not run."""
    done: list[str] = field(default_factory=list)
    """The tests and whole files that a later run need not come back to."""
    is_whole: bool = False


def load(path: Path, key: str) -> CachedRecording:
    """Return the recording of the module at `path`, or an empty one if its key differs."""
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(_file_for(path).read_bytes())
        if stored["key"] == key:
            calls = {name: tuple(map(_example, rows)) for name, rows in stored["calls"].items()}
            return CachedRecording(**stored | {"calls": calls})
    return CachedRecording(key)


def save(path: Path, entry: CachedRecording) -> None:
    file = _file_for(path)
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It quotes the tests' data.
        write_atomically(file, to_json(entry))


def _file_for(path: Path) -> Path:
    return cache_root() / "recordings" / f"{digest_of(path)}.json"


def _example(row: dict[str, object]) -> Example:
    example = Example(**row)  # type: ignore[arg-type]
    expectation = example.expectation and Expectation(example.expectation)
    imports = tuple((name, statement) for name, statement in example.imports)
    return replace(example, expectation=expectation, imports=imports)
