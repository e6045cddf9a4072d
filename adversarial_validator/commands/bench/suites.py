"""Suites of cases: a function with a bug, its correct twin, and a hidden test."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.targets import pasted_targets

TASKS_FOLDER = "tasks"
"""The folder among the suites that holds the tasks of `write` and `improve`."""
_HERE = Path(__file__).parent
_FORMS = "`id`, `entry`, `buggy`, `correct` and `test`, or HumanEvalFix's own keys"


@dataclass(frozen=True)
class Case:
    id: str
    entry: str
    buggy: str | None
    correct: str | None
    test: str
    """Statements that run after a version of the source, and fail if it is wrong."""

    def as_line(self) -> str:
        return json.dumps(asdict(self)) + "\n"


@dataclass(frozen=True)
class CaseSuite:
    name: str
    cases: tuple[Case, ...]


def load_suite(name_or_path: str) -> CaseSuite:
    """Load a built-in suite by its name, or a JSON Lines file by its path."""
    ours = {folder.name: folder for folder in sorted(suites_folder().iterdir())}
    ours.pop(TASKS_FOLDER, None)
    if name_or_path in ours:
        folders = sorted(ours[name_or_path].glob("*-*"))
        return CaseSuite(name_or_path, tuple(map(_case_in_folder, folders)))
    path = Path(name_or_path)
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(
            f"Cannot read the suite {path}: {error.strerror}. "
            f"Give {', '.join(ours)} or a .jsonl file."
        ) from None
    except UnicodeError:
        raise InputError(f"The suite {path} is not UTF-8. Save it as UTF-8.") from None
    cases: dict[str, Case] = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            case = _case_in_line(line, f"{path}, line {number}")
            if cases.setdefault(case.id, case) is not case:
                raise InputError(f"{path}, line {number}: {case.id!r} is taken. Make ids unique.")
    if not cases:
        raise InputError(f"{path} holds no case. Put one JSON object on each line, with {_FORMS}.")
    return CaseSuite(path.stem, tuple(cases.values()))


def suites_folder() -> Path:
    """Return the folder of built-in suites: the wheel's copy, or else the checkout's original."""
    packaged = _HERE / "packaged_suites"
    return packaged if packaged.is_dir() else _HERE.parents[2] / "benchmark" / "suites"


def _case_in_folder(folder: Path) -> Case:
    def text(name: str) -> str | None:
        path = folder / name
        return path.read_text(encoding="utf-8") if path.exists() else None

    entry = folder.name.partition("-")[2]
    identifier = f"{folder.parent.name}/{entry}"
    return Case(identifier, entry, text("buggy.py"), text("correct.py"), text("hidden.py") or "")


def _case_in_line(line: str, place: str) -> Case:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(f"{place} is not JSON. Put one whole object on each line.") from None
    match data:
        case {"id": str(name) | int(name), "entry": str(entry), "test": str(test)}:
            sides = [data.get("buggy") or None, data.get("correct") or None]
        case {
            "task_id": str(name),
            "entry_point": str(entry),
            "prompt": str(prompt),
            "buggy_solution": str(buggy),
            "canonical_solution": str(correct),
            "test": str(test),
        }:
            sides = [prompt + buggy, prompt + correct]
            if not re.search(r"^check\(", test, re.M):
                test += f"\ncheck({entry})\n"
        case _:
            raise InputError(f"{place} is not a case. Give {_FORMS}.")
    has_source = any(sides) and all(isinstance(side, str | None) for side in sides)
    if not has_source or not test.strip():
        raise InputError(f"{place} needs a `test`, and source text in `buggy` or `correct`.")
    for source in filter(None, sides):
        try:
            pasted_targets(source, entry)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    return Case(str(name), entry, sides[0], sides[1], test)
