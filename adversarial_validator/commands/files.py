"""Writing a command's output files, without ever replacing a file of the user's."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from adversarial_validator.commands.session import Session
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.records.improving import ImproveResult
from adversarial_validator.records.writing import WriteResult
from adversarial_validator.reports.files import Files, improved_files, written_files
from adversarial_validator.reports.pytest_file import is_ours
from adversarial_validator.source.targets import Target
from adversarial_validator.storage import make_ignored_folder, write_atomically

USUAL_FOLDER = Path("advval_output")
_REPORT_OPENINGS = {
    "--junit": re.compile(rb"\s*(<\?xml[^>]*>)?\s*<testsuite"),
    "--markdown": re.compile(rb"<!-- advval review -->"),
    "--sarif": re.compile(rb'\s*\{.{0,200}?("\$schema": ?"[^"]*sarif|"runs")', re.DOTALL),
}


def refuse_same_names(paths: Iterable[Path | None]) -> None:
    real = [os.path.realpath(path) for path in paths if path]
    if len(set(real)) < len(real):
        raise InputError("Two outputs have the same name. Give each its own.")


def check_destination(path: Path, flag: str) -> None:
    """Raise `InputError` unless `path` is free or holds an earlier output of the same kind."""
    content = _present_content(path, flag)
    if flag == "--tests-out":
        is_free = not content or is_ours(content)
        fault = "exists, and is not marked as written by advval"
    elif flag == "--patch-out":
        is_free = not content or content.startswith(b"--- a/")
        fault = "exists, and is not a patch of advval's"
    else:
        is_report = bool(_REPORT_OPENINGS[flag].match(content)) or not content.strip()
        is_free = is_report and path.suffix not in (".py", ".pyi")
        fault = "is no place for a report"
    if not is_free:
        raise InputError(f"{path} {fault}, so it is left alone. Give {flag} another name.")


def _present_content(path: Path, flag: str) -> bytes:
    """Return what `path` holds. Fail now, and not after the run, if it cannot be written."""
    try:
        holder = next(folder for folder in path.resolve().parents if folder.exists())
        if not holder.is_dir() or not os.access(holder, os.W_OK):
            raise InputError(f"Cannot write in {holder}. Give {flag} another place.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file. Give {flag} a file name.")
        return path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise InputError(f"Cannot use {path}: {error.strerror}. Give {flag} another.") from None


def write_output(path: Path, flag: str, content: bytes) -> None:
    check_destination(path, flag)  # Again, as the user may have saved something there meanwhile.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path.resolve(), content)
    except OSError as error:
        raise AdvvalError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def numbered(name: str) -> Iterator[str]:
    """Yield `name`, `name_2`, `name_3` and so on."""
    return (f"{name}_{number}" if number > 1 else name for number in count(1))


def fresh_folder(name: str, parent: Path | None = None) -> Path:
    if parent is None:
        parent = USUAL_FOLDER
        make_ignored_folder(parent)
    names = numbered(name)
    while True:
        folder = parent / next(names)
        with suppress(FileExistsError):
            folder.mkdir()
            return folder


def save_files(session: Session, folder: Path, files: Files) -> None:
    for label, (name, content) in files.items():
        if content:
            write_atomically(folder / name, content)
            session.mention(label, folder / name)


class OutFolder:
    """The folder for the files of `write` and `improve`. Saving again replaces them."""

    def __init__(self, session: Session, out: Path | None) -> None:
        self._session, self._out = session, out
        self._folder: Path | None = None
        if out:
            folder = out.absolute()
            holder = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
            if not holder.is_dir() or not os.access(holder, os.W_OK):
                raise InputError(f"Cannot write in {holder}. Give --out another folder.")

    def save_written(self, result: WriteResult) -> None:
        if result.source:
            files = written_files(result)
            (module, _), (tests_name, tests) = files["code"], files["tests"]
            if (folder := self._save(Path(module).stem, files)) and tests:
                command = [sys.executable, "-m", "pytest", str(folder / tests_name)]
                self._session.suggestions["run them"] = shlex.join(command)

    def save_improved(self, target: Target, result: ImproveResult) -> None:
        if result.baseline is None:
            return
        files = improved_files(result)
        if target.path is None:
            files["original"] = (target.file_label, result.source.encode())
        if (folder := self._save(target.name, files)) and result.patch and target.path:
            command = ["git", "apply", str(folder / files["patch"][0])]
            self._session.suggestions["apply"] = shlex.join(command)

    def _save(self, name: str, files: Files) -> Path | None:
        try:
            self._folder = self._folder or self._free_folder(name, files)
            save_files(self._session, self._folder, files)
        except OSError as error:
            self._session.warn(
                f"Cannot save the files in {self._out or USUAL_FOLDER}: {error.strerror}. "
                "The log holds the result. Choose another --out."
            )
            return None
        return self._folder

    def _free_folder(self, name: str, files: Files) -> Path:
        if self._out:
            self._out.mkdir(parents=True, exist_ok=True)
            if not any(os.path.lexists(self._out / file) for file, _ in files.values()):
                return self._out
        return fresh_folder(name, self._out)
