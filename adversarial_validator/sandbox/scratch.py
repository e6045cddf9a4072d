"""The one folder in which sandboxed code may write."""

import contextlib
import os
import stat
import sys
from pathlib import Path

WORK = "work"
"""The subfolder in which calls run. The rest is the home folder."""


def is_empty(folder: Path) -> bool:
    """Return whether `folder` holds nothing, apart from an empty working folder."""
    with os.scandir(folder) as entries:
        return all(
            entry.name == WORK and entry.is_dir(follow_symlinks=False) and _is_bare(entry.path)
            for entry in entries
        )


def _is_bare(folder: str) -> bool:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return next(entries, None) is None
    return False


def empty(folder: Path) -> None:
    """Delete all that is in `folder`. Nothing may be running in it.

    Subfolders are moved up and not descended into, as they may nest deeper than the longest
    path, and may have been made without permissions.
    """
    while entries := list(folder.iterdir()):
        for entry in entries:
            if not _unlock_if_folder(entry):
                entry.unlink()
                continue
            for child in list(entry.iterdir()):
                _unlock_if_folder(child)
                child.rename(folder / os.urandom(12).hex())
            entry.rmdir()


def remove(folder: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        empty(folder)
        folder.rmdir()


def _unlock_if_folder(path: Path) -> bool:
    is_folder = stat.S_ISDIR(path.lstat().st_mode)
    if is_folder:
        path.chmod(stat.S_IRWXU)
    return is_folder


if __name__ == "__main__":  # Started by `temporary_folder`, whose end closes our input.
    sys.stdin.read()
    remove(Path(sys.argv[1]))
