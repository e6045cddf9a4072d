"""Reads a project's pytest settings from whichever file holds them."""

import configparser
import json
import shlex
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from adversarial_validator.errors import InputError
from adversarial_validator.source.layout import ANSWERS_FILE, nearest_with

SETTINGS_FILES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)
"""The files in the order that pytest tries them. Its own count even without the section."""
_LISTS_OF_WORDS = ("pythonpath", "testpaths", "addopts")
_MALFORMED = (ValueError, TypeError, AttributeError, configparser.Error)


def nearest_settings(
    folders: Iterable[Path], *, strict: bool = False
) -> tuple[Path, dict[str, str]] | None:
    """Return the first folder with settings, and those. A broken file raises only if `strict`."""
    for file in (folder / name for folder in folders for name in SETTINGS_FILES):
        try:
            if not file.is_file():
                continue
            values = _parse(file.name, file.read_text("utf-8-sig", "replace"))
        except (OSError, *_MALFORMED) as error:
            if strict:
                raise InputError(
                    f"Cannot read pytest's settings in {file}. Mend it: {error}"
                ) from None
            continue
        if values or "pytest" in file.name:
            return file.parent, values
    return None


def settings_in(name: str, text: str) -> dict[str, str]:
    """Parse the settings in the text of the file `name`. A broken file has none."""
    try:
        return _parse(name, text)
    except _MALFORMED:
        return {}


def env_table_in(folder: Path) -> str:
    """Return only pytest-env's table, as the text of a pyproject.toml, or "" if there is none."""
    for name in ("pytest.toml", ".pytest.toml", "pyproject.toml"):
        with suppress(OSError, KeyError, *_MALFORMED):
            tables = tomllib.loads((folder / name).read_text("utf-8-sig", "replace"))
            table = tables.get("tool", tables)["pytest_env"]
            # With these separators, a JSON object is an inline table of TOML.
            inline = json.dumps(table, separators=(", ", " = "), ensure_ascii=False, default=str)
            return f"tool.pytest_env = {inline}"
    return ""


def words_of(value: str) -> list[str]:
    try:
        return shlex.split(value)
    except ValueError:
        return []


def pythonpath_for(folder: Path | None) -> tuple[Path, ...]:
    """Return what pytest's `pythonpath` setting adds for the code in `folder`.

    The sandbox can read these folders, so a cloned project may name none outside itself.
    """
    found = folder and nearest_settings([folder, *folder.parents])
    if not found:
        return ()
    home, values = found
    bound = (nearest_with(home, ".git") or nearest_with(home, ANSWERS_FILE) or home).resolve()
    entries = (entry for entry in words_of(values.get("pythonpath", "")) if "\0" not in entry)
    paths = dict.fromkeys((home / entry).resolve() for entry in entries if (home / entry).is_dir())
    return tuple(path for path in paths if path.is_relative_to(bound))


@lru_cache(maxsize=64)  # One file serves every folder below it.
def _parse(name: str, text: str) -> dict[str, str]:
    if "pytest" not in text:
        return {}
    if not name.endswith(".toml"):
        parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
        parser.optionxform = str  # type: ignore[assignment, method-assign]
        parser.read_string(text)
        section = "tool:pytest" if name == "setup.cfg" else "pytest"
        return {k: v or "" for k, v in parser[section].items()} if section in parser else {}
    table: Any = tomllib.loads(text)
    table = table.get("tool", table).get("pytest", {})
    return {key: _as_text(key, value) for key, value in table.get("ini_options", table).items()}


def _as_text(key: str, value: object) -> str:
    if not isinstance(value, list):
        return str(value)
    return (shlex.join if key in _LISTS_OF_WORDS else "\n".join)(map(str, value))
