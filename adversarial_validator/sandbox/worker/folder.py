"""The folder in which a call runs: what the call finds there, and what it leaves."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..model import SCRATCH
from ..scratch import WORK


class Folder:
    """The working folder. Each call finds it as the import left it."""

    def __init__(self) -> None:
        self._scratch, self.path = Path.cwd(), Path.cwd() / WORK
        self.path.mkdir(exist_ok=True)
        os.chdir(self.path)
        os.environ["TMPDIR"] = tempfile.tempdir = str(self.path)
        self.databases: list[Any] = []
        """The SQLite connections that were opened."""
        self._lasting = {self.path}
        self._absent: dict[Path, None] = {}
        self.is_in_test = self.is_given_files = self._has_written = self._is_dirty = False
        self._row_changes: dict[Any, int] = {}

    def keep_present_files(self) -> None:
        folders = _entries(self._scratch)
        self._lasting = {*folders, *(each for folder in folders for each in _entries(folder))}
        self._is_dirty = False

    def begin_call(self, *, is_given_files: bool, is_in_test: bool) -> None:
        """Start tracking a call. In a project's test, it also owns pytest's temporary folders."""
        self.is_given_files, self.is_in_test, self._has_written = is_given_files, is_in_test, False
        self._absent = {}
        self._row_changes = self._count_row_changes() if self.databases else {}

    def note(self, path: Path | None, *, changes: bool, is_given: bool = False) -> bool:
        """Note a use of `path`, and return whether it is the same wherever the call runs."""
        if path is None or not path.is_relative_to(self._scratch):
            return False
        self._is_dirty |= changes
        self._has_written |= changes and not is_given
        if self.is_in_test:  # Outside the sandbox, the home folder and the project are real.
            inside = path.relative_to(self._scratch).parts
            return not changes or "".join(inside[:1]).startswith((WORK, "temp"))
        if not path.is_relative_to(self.path) or self._is_from_import(path):
            return False
        if _exists(path):
            self._absent.pop(path, None)
        else:
            self._absent[path] = None
        return True

    def missing(self, call: str) -> str:
        """Return a file that the call looked for in vain, preferring one that its text names."""
        still = [p.relative_to(self.path).as_posix() for p in self._absent if not _exists(p)]
        return min(still, key=lambda name: name.partition("/")[0] not in call, default="")

    @property
    def has_changed(self) -> bool:
        before = self._row_changes
        now = self._count_row_changes() if before else {}
        return self._has_written or any(now.get(each, n) != n for each, n in before.items())

    def without_path(self, text: str) -> str:
        """Replace the scratch folder's path in `text`, since it differs between workers."""
        return text.replace(str(self._scratch), SCRATCH) if "/" in text else text

    def clean(self) -> None:
        """Remove what calls have made. The host empties the whole folder in the end."""
        if not self._is_dirty:
            return
        self._is_dirty = False
        if not _exists(self.path):
            self.path.mkdir()
            os.chdir(self.path)
        folders = [self._scratch, *(each for each in self._lasting if each.parent == self._scratch)]
        for entry in {each for folder in folders for each in _entries(folder)} - self._lasting:
            with suppress(OSError, RecursionError):
                (shutil.rmtree if entry.is_dir() and not entry.is_symlink() else os.unlink)(entry)

    def _is_from_import(self, path: Path) -> bool:
        inside = path.relative_to(self.path).parts
        return bool(inside) and self.path / inside[0] in self._lasting

    def _count_row_changes(self) -> dict[Any, int]:
        counts = {}
        for database in self.databases:
            with suppress(Exception):  # It has been closed.
                counts[database] = database.total_changes
        self.databases = list(counts)
        return counts


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else []


def _exists(path: Path, stat: Any = os.lstat) -> bool:
    """Return whether `path` exists, by an `lstat` that was bound before the guard wrapped it."""
    try:
        stat(path)
    except (OSError, ValueError):
        return False
    return True
