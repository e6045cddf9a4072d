"""Finds the tests that passed on the earlier version and fail now, which proves a difference."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.testing.chosen import run_for
from adversarial_validator.project.testing.running import PytestEnding, TestOutcome
from adversarial_validator.records import Fault, Finding, Grade
from adversarial_validator.sampling import spread
from adversarial_validator.source.targets import Target

MAX_TRIED = 12
SECONDS = 20.0


def judge_failing(
    versions: Versions, touched: ChangedFunction, failing: Sequence[str], ref: str
) -> tuple[Finding | None, list[str]]:
    """Run the `failing` tests, or test files that cannot run, on the version at `ref`.

    Return a finding if one passed there, or else those that are not known to have failed there too.
    """

    def run(target: Target, tests: Sequence[str]) -> dict[str, TestOutcome]:
        python = str(versions.python or sys.executable)
        return run_for(target, tests, python, versions.env, time.monotonic() + SECONDS)

    assert touched.old
    if not failing:
        return None, []
    tried = spread(sorted(failing), MAX_TRIED)
    before = run(replace(touched.old, tests=touched.new.tests), tried)
    # A file that could not be collected stands for its tests.
    passed = [test for test, outcome in before.items() if outcome.ending is PytestEnding.PASSED]
    # The same tests run on both versions, as one may fail only in the company of others.
    after = run(touched.new, tried) if passed else {}
    for test in passed:
        now = after.get(test) or after.get(test.partition("::")[0])
        if now and now.ending is PytestEnding.FAILED:
            basis = f"This test runs the function, and passed at {ref}."
            fault = Fault.WRONG_VALUE
            return Finding(Grade.CONFIRMED, fault, test, "it passes", now.message, basis), []
    return None, [t for t in tried if "::" not in t or before[t].ending is not PytestEnding.FAILED]
