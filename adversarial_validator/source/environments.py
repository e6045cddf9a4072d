"""Learns what an interpreter can import from its files, as running it could run project code."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from adversarial_validator.source.files import content_of
from adversarial_validator.source.modules import digest_of


@dataclass(frozen=True)
class Environment:
    digest: str
    """A digest of the interpreter and its installed packages."""
    source_roots: tuple[Path, ...]
    """The folders of PYTHONPATH and editable installs, whose code changes with no new version."""


def read_environment(python: Path | None) -> Environment:
    """Describe the environment of `python`. None means our own interpreter."""
    program = python or Path(sys.executable)
    real = program.resolve()
    settings = content_of(program.parent.parent / "pyvenv.cfg")
    prefixes = [program.parent.parent]
    if b"include-system-site-packages = false" not in settings:
        prefixes += [real.parent.parent, real.parent.parent / "local", Path.home() / ".local"]
    folders = sorted({f for prefix in prefixes for f in prefix.glob("lib*/python*/*-packages")})
    roots = [Path(part) for part in os.environ.get("PYTHONPATH", "").split(os.pathsep) if part]
    for file in (file for folder in folders for file in sorted(folder.glob("*.pth"))):
        lines = os.fsdecode(content_of(file)).splitlines()
        roots += [file.parent / line for line in lines if os.path.isdir(file.parent / line)]  # noqa: PTH112
    found = tuple(dict.fromkeys(root.resolve() for root in roots))
    packages = [list(_packages(folder)) for folder in folders]
    return Environment(digest_of(real, real.stat().st_size, settings, packages, found), found)


@cache
def own_code_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.rglob("*.j2")])
    return digest_of(*map(file_digest, files))


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, or "" for anything but a readable file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _packages(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield each entry with a digest of its content, so that a reinstall still matches."""
    for path in sorted(folder.glob("*")):
        if path.suffix == ".dist-info":
            yield path.name, file_digest(path / "RECORD")
        elif path.name != "__pycache__":
            yield path.name, file_digest(path) if path.suffix in (".py", ".pth") else ""
