"""From a tool's arguments to a function, never leaving the server's folder."""

from os.path import isfile
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.interpreter import prepare_to_parse
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target, find_targets, pasted_targets
from adversarial_validator.spec.answers import Answers
from adversarial_validator.spec.harvest import examples_from_tests

_MOST_NAMES = 30


def subject(root: Path, path: str, code: str, name: str, python: str | None = None) -> Target:
    if bool(path) == bool(code):
        raise InputError("Give either `path`, such as 'file.py::name', or `code`, but not both.")
    prepare_to_parse(path and python_file_below(root, path.partition("::")[0]), python)
    targets = _in_file(root, path, name) if path else pasted_targets(code, name)
    return _only(targets, "Set `name` to one of")


def trusted_twin(root: Path, reference: str, name: str) -> Target:
    """`reference` is a path or source text. Among several functions, the one called `name`."""
    is_path = "\n" not in reference and reference.partition("::")[0].endswith(".py")
    try:
        targets = _in_file(root, reference, "") if is_path else pasted_targets(reference)
        namesakes = [target for target in targets if target.name == name]
        return _only(namesakes or targets, "Give only one, or 'file.py::name' with one of")
    except InputError as error:
        raise InputError(f"`reference`: {error}") from None


def project_examples(root: Path, target: Target, python: str | None) -> tuple[list[str], list[str]]:
    """From tests and saved answers, with any warnings, unless the project reaches above `root`."""
    if not target.path or not project_root(target.path.parent).is_relative_to(root):
        return [], []
    project, answers = Project(python), Answers()
    from_tests = examples_from_tests([target], project).get(target.label, ())
    return [*from_tests, *answers.examples(target)], [
        *answers.unused([target.path.parent], project)
    ]


def python_file_below(root: Path, path: str) -> Path:
    """Links are followed first, so that none leads out."""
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


def _only(targets: list[Target], remedy: str) -> Target:
    if len(targets) > 1:
        names = ", ".join(target.name for target in targets[:_MOST_NAMES])
        raise InputError(f"There are {len(targets)} functions here. {remedy}: {names}.")
    return targets[0]
