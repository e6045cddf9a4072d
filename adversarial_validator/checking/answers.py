"""Answers to questions, kept in a file that a team can read, edit and commit."""

import json
import re
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from adversarial_validator.checking.layout import ANSWERS_FILE, project_root
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.records import Result
from adversarial_validator.reports.text import counted
from adversarial_validator.source.examples import parse_given_example
from adversarial_validator.source.targets import Target
from adversarial_validator.storage import write_atomically

FORMAT = 1
_OPENING = f"""\
# Answers given to `advval check --ask`. Commit this file; edit or delete entries freely.
format = {FORMAT}
"""
_ENTRY_START = re.compile(r"\s*\[\[\s*answer\s*\]\]")


class Answers:
    """Each project has its own file, in its root."""

    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}
        self._roots: dict[Path, Path] = {}

    def examples(self, target: Target) -> list[str]:
        if not target.path:
            return []
        file, key = self._entry(target)
        return file.examples.get(key, [])

    def without_waived(self, target: Target, result: Result) -> Result:
        """`result`, less the questions that were left open for good."""
        if not target.path:
            return result
        file, key = self._entry(target)
        waived = file.left_open.get(key, ())
        kept = tuple(f for f in result.findings if f.is_bug or f.call not in waived)
        if not (count := len(result.findings) - len(kept)):
            return result
        note = f"{ANSWERS_FILE} leaves {counted(count, 'question')} open for good."
        return replace(result, findings=kept, notes=(*result.notes, note))

    def save_example(self, target: Target, example: str) -> Path:
        return self._append(target, "example", example)

    def leave_open(self, target: Target, call: str) -> Path:
        return self._append(target, "open", call)

    def _entry(self, target: Target) -> tuple["_File", str]:
        assert target.path
        folder = target.path.parent
        if folder not in self._roots:
            self._roots[folder] = project_root(folder)
        root = self._roots[folder]
        if root not in self._files:
            self._files[root] = _File(root / ANSWERS_FILE, _read(root / ANSWERS_FILE))
        return self._files[root], f"{target.path.relative_to(root).as_posix()}::{target.name}"

    def _append(self, target: Target, kind: str, value: str) -> Path:
        """Adds to what is there now, so comments and edits made meanwhile are kept."""
        old, key = self._entry(target)
        path = old.path
        text = _read(path)
        text = text if text.strip() else _OPENING
        entry = f"\n[[answer]]\nfunction = {_quoted(key)}\n{kind} = {_quoted(value)}\n"
        entry = entry if text.endswith("\n") else f"\n{entry}"
        text += entry.replace("\n", "\r\n") if "\r\n" in text else entry
        self._files[path.parent] = _File(path, text)
        try:
            like = path.stat() if path.exists() else None
            write_atomically(path, text.encode(), like=like)
        except (OSError, UnicodeError) as error:
            raise AdvvalError(f"Cannot write {path}: {error}. Add this by hand:{entry}") from None
        return path


class _File:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.examples: dict[str, list[str]] = defaultdict(list)
        self.left_open: dict[str, set[str]] = defaultdict(set)
        starts = [n for n, line in enumerate(text.split("\n"), 1) if _ENTRY_START.match(line)]
        for index, entry in enumerate(_entries(path, text)):
            self._add(entry, starts[index] if index < len(starts) else 1)

    def _add(self, entry: object, line: int) -> None:
        match entry:
            case {"function": str(key), "example": str(example), **rest} if _fits(key, rest):
                try:
                    parse_given_example(example, key.rpartition("::")[2])
                except InputError as error:
                    raise InputError(f"{self.path}, line {line}: {error}") from None
                self.examples[key].append(f"{example.strip()}  # {ANSWERS_FILE}:{line}")
            case {"function": str(key), "open": str(call), **rest} if _fits(key, rest):
                self.left_open[key].add(call.strip())
            case _:
                raise _damaged(
                    self.path,
                    f'the answer at line {line} needs function = "file.py::name", and either '
                    'example = "..." or open = "..."',
                )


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
        raise _damaged(path, "it is not UTF-8") from None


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
    """JSON's escapes are TOML's too."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
