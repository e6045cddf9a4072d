"""Turns the path of a test's temporary file into a call that makes that file again."""

import os
import posix
from functools import partial
from pathlib import Path

from .job import SCRATCH

_MAX_BYTES = 1_500
_MAX_ENTRIES = 8
_LONGEST_PATH = 300
_exists = partial(posix.access, mode=os.F_OK)
"""Every string is tried as a path, so this avoids the sandbox's slower `os.access`."""


def on_disk(text: str) -> str | None:
    """Write an `on_disk(...)` call, if `text` is the path of a small file or folder of the test's.

    An absolute path keeps only its last part, since the folders above differ in each run.
    """
    if len(text) > _LONGEST_PATH or not text.isprintable() or text.strip("./") == "":
        return None
    is_absolute = text.startswith(str(SCRATCH))
    if not (is_absolute or _exists(text)) or ".." in text:
        return None
    path = Path(text).absolute()
    if not path.is_relative_to(SCRATCH) or path.resolve() != path:
        return None
    try:
        return f"on_disk({path.name if is_absolute else text!r}, {_content_of(path)!r})"
    except (OSError, ValueError):
        return None


def _content_of(path: Path) -> object:
    if path.is_symlink():
        raise ValueError("a link")
    if path.is_dir():
        entries = sorted(path.iterdir())
        if len(entries) > _MAX_ENTRIES:
            raise ValueError("a large folder")
        return {entry.name: _content_of(entry) for entry in entries}
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise ValueError("no small file")
    content = path.read_bytes()
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content
