"""Builds the set-up that loads a module as its project's tests load it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from adversarial_validator.project.spec.examples import Example
from adversarial_validator.project.testing.configuration import configuration_for
from adversarial_validator.project.testing.running import (
    PytestSession,
    file_of,
    mounted,
    readable_for,
)
from adversarial_validator.project.testing.survey import Survey
from adversarial_validator.sandbox import Program, Setup
from adversarial_validator.sandbox.values import pauses_in
from adversarial_validator.source.layout import project_root


def needed_setup(program: Program, examples: Iterable[Example]) -> Setup | None:
    """Return a set-up if the project names one, or if an example is made in one of its tests."""
    if not program.path:
        return None
    tests = sorted({pause.test for example in examples for pause in pauses_in(example.call)})
    root = project_root(program.path.parent)
    if tests or configuration_for(root, program.path.parent).setup_module:
        return setup_for(program, tests)
    return None


def setup_for(program: Program, tests: Sequence[str] = ()) -> Setup | None:
    """Build the set-up, or return None if the project has no tests or set-up code.

    `tests` are those that calls may pause. Without any, the nearest test file is imported.
    """
    if not program.path:
        return None
    path = program.path
    root = project_root(path.parent)
    files = [root / name for name in dict.fromkeys(file_of(test) for test in tests)]
    files = [file for file in files if file.is_file()] or _nearest_tests(root, path)
    # The first file's fixtures hold for every call. Doctests get those above their own module.
    conftests = (folder / "conftest.py" for folder in path.parents if folder.is_relative_to(root))
    own = next((each for each in conftests if each.is_file()), None)
    if own and not (files and files[0].is_relative_to(own.parent)):
        files.insert(0, own)
    settings = configuration_for(root, (files[-1] if files else path).parent)
    if not (files or settings.setup_module or settings.manage_script):
        return None
    names = [file.relative_to(root).as_posix() for file in files]
    session = PytestSession(names, ids=tests, explains=False)
    folders = readable_for(root, {path.parent, *(file.parent for file in files)}, ())
    return Setup(mounted("rerunning", settings, session), folders)


def _nearest_tests(root: Path, path: Path) -> list[Path]:
    survey = Survey(root, [path])
    distances = survey.distances(path)
    return sorted(survey.tests, key=lambda file: (distances.get(file, len(distances)), file))[:1]
