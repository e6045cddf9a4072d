"""The test files that `--tests-out` writes: one for each module, and their shared helpers."""

import ast
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from adversarial_validator.commands import files
from adversarial_validator.commands.session import Session
from adversarial_validator.errors import InputError
from adversarial_validator.project.testing.running import PytestEnding, is_due_to_sandbox, run_tests
from adversarial_validator.records import Result, Suite
from adversarial_validator.reports.grouping import by_file
from adversarial_validator.reports.pytest_file import (
    formatted,
    has_tests,
    is_ours,
    owner_of,
    render_helpers,
    render_module_tests,
)
from adversarial_validator.reports.pytest_file.earlier import HELPERS_STEM, EarlierTests
from adversarial_validator.reports.pytest_file.loading import top_level_names, uses_importlib_mode
from adversarial_validator.settings import Settings
from adversarial_validator.source.files import parse_module, read_source, tree_of
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.outline import functions_in
from adversarial_validator.source.targets import Target

FLAG = "--tests-out"
SECONDS_TO_TRY = 60.0


def plan_test_files(destination: Path, targets: Sequence[Target]) -> dict[str, Path]:
    """Return the test file for each source file. `destination` is a .py file or a folder."""
    modules = {target.file_label: target for target in targets}
    if destination.suffix == ".py":
        if len(modules) > 1:
            raise InputError(
                f"The targets are in {len(modules)} files, and each gets its own test file. "
                f"Give {FLAG} a folder."
            )
        if not all(_is_free_for(destination, target) for target in modules.values()):
            raise InputError(
                f"{destination} holds the tests of another module, so it is left alone. "
                f"Give {FLAG} another name."
            )
        paths = dict.fromkeys(modules, destination)
    else:
        paths = {}
        for label, target in modules.items():
            stems = files.numbered(f"test_{target.module.replace('.', '_')}")
            choices = (destination / f"{stem}.py" for stem in stems)
            unused = (path for path in choices if path not in paths.values())
            paths[label] = next(path for path in unused if _is_free_for(path, target))
    return paths


def _is_free_for(path: Path, target: Target) -> bool:
    return _earlier_in(path).is_of(target.module, target.path, path.resolve().parent)


def _earlier_in(path: Path, source: str = "") -> EarlierTests:
    """Return the tests that `path` already holds. `source` is the module that they test."""
    files.check_destination(path, FLAG)
    text = read_source(path).text if path.exists() else ""
    return EarlierTests(text, str(path), functions_in(parse_module(source)))


def write_tests(
    session: Session, destination: Path, paths: Mapping[str, Path], settings: Settings
) -> None:
    tested = by_file(filter(has_tests, session.results))
    suites = [results[0].suite for results in tested.values()]
    if not suites:
        session.warn("The run found nothing to assert, so no tests were written.")
        return
    helpers, module = None, ""
    if destination.suffix != ".py" and not uses_importlib_mode(destination.resolve()):
        helpers = _helpers_file(destination, suites[0])
        is_package = (destination / "__init__.py").exists()
        module = f".{helpers.stem}" if is_package else helpers.stem
    for (label, results), suite in zip(tested.items(), suites, strict=True):
        path, has_namesakes = paths[label], _has_namesakes(suite, suites)
        earlier = _earlier_in(path, results[0].source)
        if gone := [test for test, owner in earlier.owners.items() if owner == ""]:
            session.warn(f"Removed from {path}, as their functions are gone: {', '.join(gone)}.")
        text = render_module_tests(
            results, path, module, has_namesakes=has_namesakes, earlier=earlier
        )
        files.write_output(path, FLAG, text.encode())
        session.mention("tests", path)
        if suite.import_root is None:
            session.warn(f"{path} needs the code beside it, saved as {suite.module}.py.")
    if helpers and (names := sorted(_imported_from(helpers))):
        files.write_output(helpers, FLAG, render_helpers(names, helpers).encode())
        session.mention("helpers", helpers)
    for label, results in tested.items():
        # Repeat, because a test may have passed only thanks to one that has now been removed.
        while passing := _without_failing_tests(paths[label], results, settings, session.warn):
            files.write_output(paths[label], FLAG, passing.encode())


def _helpers_file(folder: Path, suite: Suite) -> Path:
    """Return the helpers' path. Its name includes the package's, or pytest could confuse two."""
    existing = sorted(folder.glob(f"{HELPERS_STEM}*.py"))
    ours = (path for path in existing if is_ours(path.read_bytes()))
    stems = files.numbered(HELPERS_STEM + suite.module.split(".")[0])
    new = (folder / f"{stem}.py" for stem in stems)
    return next(ours, None) or next(path for path in new if not path.exists())


def _imported_from(helpers: Path) -> Iterator[str]:
    """Yield the names that any neighbouring file imports from `helpers`, earlier tests included."""
    for path in filter(Path.is_file, helpers.parent.glob("*.py")):
        tree = tree_of(path.read_text("utf-8-sig", "replace"))
        for node in tree.body if tree else ():
            if isinstance(node, ast.ImportFrom) and node.module == helpers.stem:
                yield from (alias.name for alias in node.names)


def _has_namesakes(suite: Suite, suites: Sequence[Suite]) -> bool:
    others = (other for other in suites if other.import_root != suite.import_root)
    return any(top_level_names(suite) & top_level_names(other) for other in others)


def _without_failing_tests(
    path: Path, results: Sequence[Result], settings: Settings, warn: Callable[[str], None]
) -> str | None:
    """Return the file's text without the new tests that fail, or None to leave it as it is.

    The file runs in the sandbox, under the project's own pytest. That is needed only if it uses the
    project's fixtures, because those depend on its location.
    """
    suite, path = results[0].suite, path.resolve()
    if not any(r.suite.is_set_up for r in results) or any(r.has_bug for r in results):
        return None
    root = project_root(Path(suite.import_root or ""))
    if not path.is_relative_to(root):
        warn(f"{path} needs the project's fixtures. Keep it beside the project's own tests.")
        return None
    file, deadline = path.relative_to(root).as_posix(), time.monotonic() + SECONDS_TO_TRY
    python = interpreter_for(path, settings.python)
    outcomes = run_tests(root, python, [file], deadline, settings.env)
    failed = {
        test.split("::")[1]: outcome.message.partition("\n")[0]
        for test, outcome in outcomes.items()
        if "::" in test and outcome.ending in (PytestEnding.FAILED, PytestEnding.NOT_RUN)
        if not is_due_to_sandbox(outcome.message) and outcome.message != "the time ran out"
    }
    text = path.read_text(encoding="utf-8")
    tests = EarlierTests(text, file, functions_in(parse_module(results[0].source)))
    # The file may also hold the user's own tests, and those that earlier runs wrote.
    checked = {owner_of(result) for result in results}
    written = [name for name, owner in tests.owners.items() if owner in checked]
    if (whole := outcomes.get(file)) and whole.ending is PytestEnding.FAILED:
        borrowing = (name for name, test in tests.texts(written).items() if "@during" in test)
        failed = dict.fromkeys(borrowing, whole.message)
    failed = {name: why for name, why in failed.items() if name in written}
    if not failed:
        return None
    for definition in tests.texts(failed).values():
        text = text.replace(definition, "")
    test, why = next(iter(failed.items()))
    warn(
        f"Left out of {path} what fails under the project's pytest, such as {test}: {why}. "
        "A test that borrows fixtures must lie in the folder of the tests that have them."
    )
    return formatted(text, path)
