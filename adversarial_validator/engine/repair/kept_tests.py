"""Checks that a repair or a reference keeps the project's own tests passing."""

import ast
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.project.testing.chosen import run_for
from adversarial_validator.project.testing.given import on_disk
from adversarial_validator.project.testing.running import OUT_OF_TIME, PytestEnding, TestOutcome
from adversarial_validator.settings import Settings
from adversarial_validator.source.files import SourceFile, parse_module
from adversarial_validator.source.outline import functions_in
from adversarial_validator.source.targets import Target

MOST_TRIED = 6
"""Once this many repairs have broken a test, no more are offered."""
_SECONDS = 30.0


class KeptTests:
    def __init__(
        self,
        target: Target,
        passing: Mapping[str, Sequence[str]],
        settings: Settings,
        budget: Budget,
        note: Callable[..., None],
    ) -> None:
        """`passing` has the tests that reach each function of the target's module."""
        self._target, self._passing, self._settings = target, passing, settings
        self._budget, self._note = budget, note
        self._verdicts: dict[str, bool] = {}

    def pass_on(self, source: str) -> bool:
        """Return whether the tests pass on this repair of the module."""
        if source not in self._verdicts:
            if sum(not verdict for verdict in self._verdicts.values()) >= MOST_TRIED:
                return False
            broken = self.broken_by(source, "the repair")
            if broken:
                self._note(f"Passed over a repair that breaks {next(iter(broken))}.")
            self._verdicts[source] = not broken
        return self._verdicts[source]

    def broken_by(self, source: str, what: str = "a reference") -> dict[str, str]:
        """Return each test that fails on this source and not on the original, with its message."""
        if not self._passing:
            return {}
        original = self._target.file.text
        before, after = _functions_in(original), _functions_in(source)
        changed = {self._target.name, *(name for name in before if before[name] != after.get(name))}
        tests = sorted({test for name in changed for test in self._passing.get(name, ())})
        outcomes = self._run(tests, source)
        if unrun := sum(outcome is OUT_OF_TIME for outcome in outcomes.values()):
            self._budget.cuts += 1
            self._note(f"There was no time to run {unrun} of your tests on {what}. Run them.")
        ran = [test for test in tests if outcomes[test] is not OUT_OF_TIME]
        suspects = [test for test in ran if outcomes[test].ending is not PytestEnding.PASSED]
        # A test may fail only because it runs without the others.
        unchanged = self._run(ran, original) if suspects else {}
        return {
            test: outcomes[test].message
            for test in suspects
            if unchanged[test].ending is PytestEnding.PASSED or unchanged[test] is OUT_OF_TIME
        }

    def _run(self, tests: Sequence[str], source: str) -> dict[str, TestOutcome]:
        if not tests:
            return {}
        repaired = replace(self._target, file=SourceFile(source))
        with self._budget.paused(), on_disk(repaired, self._settings) as (saved, settings):
            return run_for(saved, tests, settings.python, settings.env, time.monotonic() + _SECONDS)


def _functions_in(source: str) -> dict[str, str]:
    return {name: ast.dump(node) for name, node in functions_in(parse_module(source)).items()}
