"""Turns the tool's arguments into a job, without ever leaving the server's folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os.path import isfile
from pathlib import Path

from adversarial_validator.commands.check.against import open_against
from adversarial_validator.commands.check.jobs import with_project_examples, with_project_tests
from adversarial_validator.commands.check.single import is_path, only_function
from adversarial_validator.commands.check.work import Job
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.project.spec.answers import Answers
from adversarial_validator.settings import Settings
from adversarial_validator.source.interpreter import prepare_to_parse
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target, find_targets, pasted_targets


def target_function(
    root: Path, path: str, code: str, name: str, python: str | None = None
) -> Target:
    if bool(path) == bool(code):
        raise InputError("Give either `path`, such as 'file.py::name', or `code`, but not both.")
    prepare_to_parse(path and python_file_below(root, path.partition("::")[0]), python)
    targets = _in_file(root, path, name) if path else pasted_targets(code, name)
    return only_function(targets, "Set `name` to one of")


def reference_function(root: Path, reference: str, name: str) -> Target:
    """Return the reference from a path or source text. Of several functions, prefer `name`."""
    try:
        targets = _in_file(root, reference, "") if is_path(reference) else pasted_targets(reference)
        return only_function(targets, "Give only one, or 'file.py::name' with one of", name)
    except InputError as error:
        raise InputError(f"`reference`: {error}") from None


def with_project_evidence(root: Path, job: Job, settings: Settings) -> Job:
    """Add the project's test examples and saved answers, unless it reaches above `root`."""
    target, project, answers = job.target, Project(settings.python), Answers()
    if not target.path or not project_root(target.path.parent).is_relative_to(root):
        return with_project_tests([job], project, replace(settings, project_tests=False))[0]
    [job] = with_project_examples([job], answers, project, settings)
    notes = (*target.notes, *answers.unused([target.path.parent], project))
    return replace(job, target=replace(target, notes=notes))


@contextmanager
def with_earlier_version(root: Path, job: Job, ref: str, settings: Settings) -> Iterator[Job]:
    """Yield the job with the function's version at the git revision `ref`, if one is named."""
    if not ref:
        yield job
        return
    path = job.target.path
    if not path or job.reference or job.spec:
        raise InputError("`against` needs `path`, and takes no `reference` or `spec`.")
    if not Repository.around(path.parent).root.is_relative_to(root):
        raise InputError(f"The repository reaches above {root}. Start the server at its top.")
    with open_against(ref, path.parent, settings) as against:
        if (earlier := against.earlier(job.target, ())) is None:
            raise InputError(against.as_new(job.target).reason)
        yield replace(job, earlier=earlier)


def python_file_below(root: Path, path: str) -> Path:
    """Resolve `path`, and refuse it unless it is a .py file below `root`, even through symlinks."""
    try:
        file = (root / path).resolve()
    except (OSError, RuntimeError, ValueError):
        raise InputError(f"{path[:200]!r} is not a usable path. Check it.") from None
    if not file.is_relative_to(root):
        raise InputError(
            f"{path} is outside {root}, where the server was started. "
            "Use a path below that folder, or pass source text."
        )
    if file.suffix != ".py":
        raise InputError(f"{path} is not a Python file. Give a path that ends in .py.")
    return file


def _in_file(root: Path, spec: str, name: str) -> list[Target]:
    path, _, own_name = spec.partition("::")
    if name and own_name and name != own_name:
        raise InputError(f"`path` names {own_name} and `name` names {name}. Give only one.")
    file = python_file_below(root, path)
    # Unlike Path.is_file, this takes an overlong name for a missing file.
    if not isfile(file):  # noqa: PTH113
        raise InputError(f"There is no file {path}. Give its path from {root}.")
    return find_targets(f"{file}::{own_name or name}")
