"""Checks that a repair or a reference keeps the project's own tests passing."""

import ast
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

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
_SECONDS_FOR_A_REFERENCE = 10.0
"""The limit is lower than for a repair, since one function may get six references."""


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
        self._outcomes = cache(self._run)

    def pass_on(self, source: str) -> bool:
        """Return whether the tests pass on this repair of the module."""
        if source not in self._verdicts:
            if sum(not verdict for verdict in self._verdicts.values()) >= MOST_TRIED:
                return False
            outcomes = self._outcomes(self._tests_of(source), source, _SECONDS)
            if unrun := sum(outcome is OUT_OF_TIME for outcome in outcomes.values()):
                self._budget.cuts += 1
                self._note(
                    f"There was no time to run {unrun} of your tests on the repair. Run them."
                )
            broken = self._newly_failing(outcomes)
            if broken:
                self._note(f"Passed over a repair that breaks {next(iter(broken))}.")
            self._verdicts[source] = not broken
        return self._verdicts[source]

    def broken_by(self, reference: str) -> dict[str, str]:
        """Return the tests that a short run shows this source to break, with their messages."""
        tests = self._tests_of(reference)
        return self._newly_failing(self._outcomes(tests, reference, _SECONDS_FOR_A_REFERENCE))

    def _tests_of(self, source: str) -> tuple[str, ...]:
        """Return the passing tests that reach the target, or a function that `source` changes."""
        if not self._passing:
            return ()
        before, after = _functions_in(self._target.file.text), _functions_in(source)
        changed = {self._target.name, *(name for name in before if before[name] != after.get(name))}
        return tuple(sorted({test for name in changed for test in self._passing.get(name, ())}))

    def _newly_failing(self, outcomes: Mapping[str, TestOutcome]) -> dict[str, str]:
        """Return the message of each test that failed, unless it fails on the original too."""
        ran = tuple(test for test in outcomes if outcomes[test] is not OUT_OF_TIME)
        suspects = [test for test in ran if outcomes[test].ending is not PytestEnding.PASSED]
        # A test may fail only because it runs without the others.
        unchanged = self._outcomes(ran, self._target.file.text, _SECONDS) if suspects else {}
        return {
            test: outcomes[test].message
            for test in suspects
            if unchanged[test].ending is PytestEnding.PASSED or unchanged[test] is OUT_OF_TIME
        }

    def _run(self, tests: tuple[str, ...], source: str, seconds: float) -> dict[str, TestOutcome]:
        if not tests:
            return {}
        version = replace(self._target, file=SourceFile(source))
        with self._budget.paused(), on_disk(version, self._settings) as (saved, settings):
            return run_for(saved, tests, settings.python, settings.env, time.monotonic() + seconds)


def _functions_in(source: str) -> dict[str, str]:
    return {name: ast.dump(node) for name, node in functions_in(parse_module(source)).items()}
