"""The tasks that come with `write` and `improve`. They are data, kept beside the suites."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adversarial_validator.commands.bench.suites import TASKS_FOLDER, Case, suites_folder
from adversarial_validator.errors import InputError
from adversarial_validator.source.files import read_source
from adversarial_validator.source.targets import Target

if TYPE_CHECKING:
    from adversarial_validator.commands.improve import Goal


@dataclass(frozen=True)
class WritingTask:
    id: str
    """The name of the function."""
    tier: int
    description: str
    case: Case
    """The hidden test and a solution. Only the scoring may look at it."""

    @property
    def summary(self) -> str:
        prose = next(line for line in self.description.split("\n") if not line.startswith("def "))
        return prose.partition(". ")[0].removesuffix(".") + "."


def writing_tasks() -> list[WritingTask]:
    tasks = []
    for folder in _folders("write"):
        name, facts = folder.name.partition("-")[2], _facts(folder)
        solution, test = (read_source(folder / file).text for file in ("solution.py", "hidden.py"))
        case = Case(name, name, None, solution, test)
        tasks.append(WritingTask(name, facts["tier"], facts["description"].strip(), case))
    return tasks


def writing_task(name: str) -> WritingTask:
    """Return a task by its name or by its number in the list."""
    tasks = writing_tasks()
    for place, task in enumerate(tasks, 1):
        if name == task.id or name.lstrip("0") == str(place):
            return task
    raise _unknown(name, (task.id for task in tasks))


def improving_tasks() -> dict[str, str]:
    """Return each task's summary, by its name."""
    return {folder.name: _facts(folder)["summary"] for folder in _folders("improve")}


def improving_task(name: str) -> tuple[Target, "Goal"]:
    from adversarial_validator.commands.improve import Judged, Scored

    folders = {folder.name: folder for folder in _folders("improve")}
    if name not in folders:
        raise _unknown(name, folders)
    facts = _facts(folders[name])

    def function(file: str, called: str) -> Target:
        """Return a target with no path, so that the sandbox cannot read the task's folder."""
        return Target(read_source(folders[name] / file), called, f"{name}.py", name)

    subject = function("subject.py", facts["function"])
    if "rubric" in facts:
        return subject, Judged(facts["rubric"].strip(), tuple(facts["questions"]))
    return subject, Scored(function("metric.py", "score"), function(facts["held_out"], "held_out"))


def _folders(command: str) -> list[Path]:
    files = suites_folder().glob(f"{TASKS_FOLDER}/{command}/*/task.toml")
    return [file.parent for file in sorted(files)]


def _facts(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "task.toml").read_text(encoding="utf-8"))


def _unknown(name: str, known: Iterable[str]) -> InputError:
    return InputError(f"There is no task {name!r}. Choose from: {', '.join(known)}.")
