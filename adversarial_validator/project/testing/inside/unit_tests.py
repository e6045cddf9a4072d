"""Runs a file's `unittest` cases and plain test functions where there is no pytest."""

import importlib
import inspect
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .frames import SUSPENDS


def cases_in(file: Path) -> dict[str, unittest.TestCase]:
    """Return the file's tests, under the names that pytest would give them."""
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    sys.path.append(str(root))
    module = importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts))
    if Path(module.__file__ or "").resolve() != file.resolve():
        return {}
    cases = _cases(unittest.defaultTestLoader.loadTestsFromModule(module))
    found = {f"{type(case).__name__}::{case._testMethodName}": case for case in cases}
    # Only pytest knows what these would set up.
    has_conftest = any((folder / "conftest.py").exists() for folder in file.parents)
    if not has_conftest and not any(name.lower().startswith("setup") for name in vars(module)):
        for name, test in inspect.getmembers(module, inspect.isfunction):
            needs_pytest = inspect.signature(test).parameters or test.__code__.co_flags & SUSPENDS
            if name.startswith("test") and not needs_pytest:
                found[name] = unittest.FunctionTestCase(test)
    return found


def run(case: unittest.TestCase) -> None:
    """Run a case with the set-up of its class and module, and raise whatever stopped it."""
    result = _UnittestResult()
    unittest.TestSuite([case]).run(result)
    if result.raised:
        raise result.raised[0]
    if result.skipped or result.expectedFailures or not result.wasSuccessful():
        raise unittest.SkipTest("it is skipped, or expected to fail")


def _cases(suite: Any) -> Iterator[unittest.TestCase]:
    for each in suite:
        yield from _cases(each) if isinstance(each, unittest.TestSuite) else [each]


class _UnittestResult(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.raised: list[BaseException] = []

    def addError(self, test: Any, err: Any) -> None:  # noqa: N802
        self.raised.append(err[1])

    addFailure = addError  # noqa: N815

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:  # noqa: N802
        if err:
            self.raised.append(err[1])
