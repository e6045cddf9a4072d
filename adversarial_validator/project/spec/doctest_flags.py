"""Finds the `doctest_optionflags` that pytest would use for a file."""

from pathlib import Path

from adversarial_validator.source.pytest_settings import nearest_settings


def configured_flags(path: Path | None) -> tuple[str, ...] | None:
    """Return the flags in the nearest pytest configuration, or None if it sets none."""
    found = nearest_settings(path.absolute().parents, strict=True) if path else None
    flags = found[1].get("doctest_optionflags") if found else None
    return None if flags is None else tuple(flags.split())
