"""Running a test file that we wrote under the project's own pytest, in the sandbox."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from adversarial_validator.project.testing.running import PytestEnding, is_due_to_sandbox, run_tests
from adversarial_validator.records import Result
from adversarial_validator.reports.pytest_file import owner_of
from adversarial_validator.reports.pytest_file.earlier import EarlierTests
from adversarial_validator.reports.pytest_file.formatting import formatted
from adversarial_validator.settings import Settings
from adversarial_validator.source.files import parse_module
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.outline import functions_in

SECONDS = 60.0


def without_failing_tests(
    path: Path, results: Sequence[Result], settings: Settings, warn: Callable[[str], None]
) -> str | None:
    """Return the file's text without the new tests that fail, or None to leave it as it is.

    Only a file that uses the project's fixtures is run, because those depend on its location.
    """
    suite, path = results[0].suite, path.resolve()
    if not any(r.suite.is_set_up for r in results) or any(r.has_bug for r in results):
        return None
    root = project_root(Path(suite.import_root or ""))
    if not path.is_relative_to(root):
        warn(f"{path} needs the project's fixtures. Keep it beside the project's own tests.")
        return None
    file, deadline = path.relative_to(root).as_posix(), time.monotonic() + SECONDS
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
