"""The `doctest_optionflags` that pytest would use for a file."""

import configparser
import tomllib
from pathlib import Path
from typing import Any

from adversarial_validator.errors import InputError

_SECTIONS = {
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
"""In pytest's order. Its own files count even when they lack the section."""


def configured_flags(path: Path | None) -> tuple[str, ...] | None:
    """None if the nearest of pytest's configurations does not set them."""
    for folder in path.absolute().parents if path else ():
        for name, section in _SECTIONS.items():
            if (options := _options_in(folder / name, section)) is not None:
                flags = options.get("doctest_optionflags")
                return flags if flags is None else tuple(_words(flags))
    return None


def _words(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else str(value).split()


def _options_in(file: Path, section: str) -> dict[str, Any] | None:
    absent: dict[str, Any] | None = {} if "pytest" in file.name else None
    try:
        content = file.read_bytes() if file.is_file() else None
        if content is None or b"pytest" not in content:
            return None if content is None else absent
        text = content.decode("utf-8-sig")
        if file.suffix != ".toml":
            parser = configparser.ConfigParser(interpolation=None, allow_no_value=True)
            parser.read_string(text)
            return dict(parser[section]) if section in parser else absent
        table = tomllib.loads(text)
    except (OSError, ValueError, configparser.Error) as error:
        raise InputError(
            f"Cannot read pytest's doctest flags in {file}. Mend it: {error}"
        ) from None
    for key in section.split("."):
        table = table.get(key, {})
    return dict(table.get("ini_options", table)) if table else absent
