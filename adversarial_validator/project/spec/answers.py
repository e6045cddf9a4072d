"""Keeps answers to questions in a file that a team can read, edit and commit."""

import json
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.project.spec.properties import parse_property
from adversarial_validator.records import Result
from adversarial_validator.reports.reasons import reason_of
from adversarial_validator.reports.text import counted
from adversarial_validator.source.layout import ANSWERS_FILE, project_root
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target
from adversarial_validator.storage import write_atomically

FORMAT = 1
_OPENING = f"""\
# Answers given to `advval check --ask`. Commit this file; edit or delete entries freely.
format = {FORMAT}
"""
_ENTRY_START = re.compile(r"\s*\[\[\s*answer\s*\]\]")


class Answers:
    """The saved answers of any number of projects, each of which has a file in its root."""

    def __init__(self) -> None:
        self._files: dict[Path, _AnswersFile] = {}
        self._roots: dict[Path, Path] = {}

    def examples(self, target: Target) -> list[str]:
        return self._saved(target, "example")

    def properties(self, target: Target) -> list[str]:
        return self._saved(target, "property")

    def without_waived(self, target: Target, result: Result) -> Result:
        """Return `result` without the questions that the user chose to leave open."""
        waived = self._saved(target, "open")
        kept = tuple(f for f in result.findings if f.is_bug or f.call not in waived)
        if not (count := len(result.findings) - len(kept)):
            return result
        note = f"{ANSWERS_FILE} leaves {counted(count, 'question')} open for good."
        result = replace(result, findings=kept, notes=(*result.notes, note))
        return replace(result, reason=reason_of(result))

    def unused(self, folders: Iterable[Path], project: Project) -> Iterator[str]:
        """Yield a warning for each answer that can never apply, in the projects of `folders`."""
        for file in dict.fromkeys(map(self._file_for, folders)):
            for line, key, statement in file.entries:
                if fault := _why_unused(file.path.parent, key, project):
                    yield f"{ANSWERS_FILE}:{line}: `{statement}` for {key} is not used, as {fault}."

    def save_example(self, target: Target, example: str) -> Path:
        return self._append(target, "example", example)

    def leave_open(self, target: Target, call: str) -> Path:
        return self._append(target, "open", call)

    def _saved(self, target: Target, kind: str) -> list[str]:
        if not target.path:
            return []
        file, key = self._entry(target)
        return file.answers.get((key, kind), [])

    def _entry(self, target: Target) -> tuple["_AnswersFile", str]:
        assert target.path
        file = self._file_for(target.path.parent)
        return file, f"{target.path.relative_to(file.path.parent).as_posix()}::{target.name}"

    def _file_for(self, folder: Path) -> "_AnswersFile":
        if folder not in self._roots:
            self._roots[folder] = project_root(folder)
        root = self._roots[folder]
        if root not in self._files:
            self._files[root] = _AnswersFile(root / ANSWERS_FILE, _read(root / ANSWERS_FILE))
        return self._files[root]

    def _append(self, target: Target, kind: str, value: str) -> Path:
        """Read the file again and append to it, so that edits made in the meantime are kept."""
        old, key = self._entry(target)
        path = old.path
        text = _read(path)
        text = text if text.strip() else _OPENING
        entry = f"\n[[answer]]\nfunction = {_quoted(key)}\n{kind} = {_quoted(value)}\n"
        entry = entry if text.endswith("\n") else f"\n{entry}"
        text += entry.replace("\n", "\r\n") if "\r\n" in text else entry
        self._files[path.parent] = _AnswersFile(path, text)
        try:
            like = path.stat() if path.exists() else None
            write_atomically(path, text.encode(), like=like)
        except (OSError, UnicodeError) as error:
            raise AdvvalError(f"Cannot write {path}: {error}. Add this by hand:{entry}") from None
        return path


class _AnswersFile:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.answers: dict[tuple[str, str], list[str]] = defaultdict(list)
        """The answers by function and kind. Examples and properties end with their place."""
        self.entries: list[tuple[int, str, str]] = []
        """The line, function and text of each answer."""
        starts = [n for n, line in enumerate(text.split("\n"), 1) if _ENTRY_START.match(line)]
        for index, entry in enumerate(_entries(path, text)):
            self._add(entry, starts[index] if index < len(starts) else 1)

    def _add(self, entry: object, line: int) -> None:
        match entry:
            case {"function": str(key), "example": str(text), **rest} if _fits(key, rest):
                read = partial(parse_given_example, name=key.rpartition("::")[2])
                kind, answer = "example", self._placed(text, line, read)
            case {"function": str(key), "property": str(text), **rest} if _fits(key, rest):
                kind, answer = "property", self._placed(text, line, parse_property)
            case {"function": str(key), "open": str(text), **rest} if text and _fits(key, rest):
                kind, answer = "open", text.strip()
            case _:
                raise _damaged(
                    self.path,
                    f'the answer at line {line} needs function = "file.py::name", and either '
                    'example = "...", property = "..." or open = "..."',
                )
        key = _tidied(key, self.path.parent)
        self.answers[key, kind].append(answer)
        self.entries.append((line, key, text.strip()))

    def _placed(self, text: str, line: int, read: Callable[[str], object]) -> str:
        try:
            read(text)
        except InputError as error:
            raise InputError(f"{self.path}, line {line}: {error}") from None
        return f"{text.strip()}  # {ANSWERS_FILE}:{line}"


def _tidied(key: str, root: Path) -> str:
    """Return the key with no `./`, backslash or link in its path."""
    name, _, function = key.rpartition("::")
    path = root / name.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 - it never raises
        return key
    return f"{Path(os.path.relpath(path.resolve(), root)).as_posix()}::{function}"


def _why_unused(root: Path, key: str, project: Project) -> str | None:
    name, _, function = key.rpartition("::")
    path = Path(os.path.normpath(root / name))
    if not os.path.isfile(path):  # noqa: PTH113
        return "there is no such file. Correct the path, or delete the answer"
    if project_root(path.parent) != root:
        return f"its file is in another project. Move it to that project's {ANSWERS_FILE}"
    if (module := project.usable(path)) and function not in module.functions:
        return "there is no such function. Correct the name, or delete the answer"
    return None


def _fits(key: str, rest: dict[Any, Any]) -> bool:
    return "::" in key and not rest


def _read(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise _damaged(path, "it is not a plain file")
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise _damaged(path, str(error.strerror)) from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None


def _entries(path: Path, text: str) -> list[object]:
    if not text.strip():
        return []
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _damaged(path, str(error)) from None
    version, entries = document.pop("format", None), document.pop("answer", [])
    if type(version) is not int or version < 1:
        raise _damaged(path, f"it does not begin with `format = {FORMAT}`")
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this advval reads format {FORMAT}. Upgrade advval."
        )
    if document or not isinstance(entries, list):
        raise _damaged(path, "each entry must begin with [[answer]]")
    return entries


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(f"Cannot use {path}: {fault}. Mend it, or restore it from git.")


def _quoted(text: str) -> str:
    """Return `text` as a TOML string. JSON's escapes are also valid in TOML."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
