"""The options that a command runs with, and the pyproject.toml that may set some of them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adversarial_validator.errors import InputError
from adversarial_validator.records.reviewing import UNPROVEN_CAP
from adversarial_validator.settings import Settings


@dataclass(frozen=True)
class Configuration:
    """The validator's settings, together with the options that only commands use."""

    settings: Settings
    log_folder: Path
    strict: bool
    traps: str | None = None
    confidence_cap: int = UNPROVEN_CAP


@dataclass(frozen=True)
class Pyproject:
    """A pyproject.toml. Its content may come from git, and so differ from the file on disk."""

    path: Path
    content: bytes

    @property
    def excludes(self) -> tuple[str, ...]:
        value = self.table.get("exclude", [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise InputError(
                f"{self.path}: exclude in [tool.advval] is {value!r}. "
                'Give a list of patterns, such as ["migrations", "*_pb2.py"].'
            )
        return tuple(value)

    @property
    def opts_into_evidence(self) -> bool:
        table = self.table
        value = table.get("review-profile", table.get("review_profile", "full"))
        if value not in ("full", "evidence"):
            raise InputError(
                f"{self.path}: review-profile in [tool.advval] is {value!r}. "
                'Give "evidence" or "full".'
            )
        return bool(value == "evidence")

    @property
    def table(self) -> dict[str, Any]:
        """Return the `[tool.advval]` table, which is empty if there is none."""
        try:
            text = self.content.decode("utf-8-sig")
        except UnicodeError:
            text = None
        # UTF-16 with no byte order mark does decode, with a NUL beside each letter.
        if text is None or "\0" in text:
            raise InputError(f"{self.path} is not UTF-8. Save it as UTF-8.")
        if "advval" not in text.lower():
            return {}
        import tomllib

        try:
            document = tomllib.loads(text)
        except ValueError as error:
            raise _unreadable(self.path, error) from None
        for name in _names_in(document):
            if name != "tool.advval" and re.fullmatch(r"(?i)(tools?\.)?advval", name):
                raise InputError(f"{self.path}: [{name}] is never read. Name it [tool.advval].")
        tools = document.get("tool")
        table = tools.get("advval", {}) if isinstance(tools, dict) else {}
        if not isinstance(table, dict):
            raise InputError(f"{self.path}: tool.advval is not a table. Write it as [tool.advval].")
        return table


def _names_in(document: Mapping[str, Any]) -> Iterator[str]:
    for name, value in document.items():
        yield name
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in value)


def pyproject_in_force() -> Pyproject | None:
    path = _nearest_pyproject(Path.cwd())
    return _read(path) if path else None


def excludes_around(folders: Iterable[Path]) -> dict[Path, tuple[str, ...]]:
    """Return the `exclude` of each folder's nearest pyproject.toml, keyed by that file's folder."""
    projects = sorted(set(filter(None, map(_nearest_pyproject, folders))))
    return {path.parent: _read(path).excludes for path in projects}


def unused_settings(folders: Iterable[Path]) -> list[Path]:
    """Return the pyproject.toml files of `folders` that hold settings but are not in force."""
    others = set(map(_nearest_pyproject, folders)) - {_nearest_pyproject(Path.cwd())}
    return sorted(path for path in others if path and _read(path).table.keys() - {"exclude"})


def _nearest_pyproject(here: Path) -> Path | None:
    candidates = (folder / "pyproject.toml" for folder in (here, *here.parents))
    return next((path for path in candidates if path.is_file()), None)


def _read(path: Path) -> Pyproject:
    try:
        return Pyproject(path, path.read_bytes())
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"Cannot read the settings in {path}: {error}. Mend the file.")
