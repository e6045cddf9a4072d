"""Runs versions of the module with the measuring harness laid over them."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.errors import LoadError
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.files import expression_in


class MeasurementError(Exception):
    """One version could not be measured. The message says why."""


class Harness:
    def __init__(self, sandbox: Sandbox, original: Program, budget: Budget) -> None:
        self.original, self.budget = original, budget
        self._sandbox = sandbox
        self._overlay = Path(__file__).with_name("harness_overlay.py").read_text(encoding="utf-8")

    def run(self, source: str, calls: Sequence[str], limit: float) -> list[Outcome]:
        """Run the calls. The module is restored before each, so none gains from an earlier one."""
        program = replace(self.original, source=source, overlay=self._overlay)
        try:
            outcomes = self._sandbox.run(
                program, calls, limit=limit, max_stalls=1, deadline=self.budget.deadline
            )
        except LoadError as error:
            if source == self.original.source:
                raise
            raise MeasurementError(str(error)) from error
        self.budget.check()
        return outcomes

    def seconds(self, source: str, batches: Sequence[Sequence[str]], limit: float) -> float:
        """Return the calls' total time. Those in a batch share a timer and the module's state."""
        total = 0.0
        for outcome in self.run(source, [*map(_timed, batches)], limit):
            seconds = parse(outcome.value) if outcome.status is Status.RETURNED else None
            if not isinstance(seconds, float):
                raise MeasurementError(f"On the timed inputs it {in_words(outcome)}.")
            total += seconds
        return total


def _timed(calls: Sequence[str]) -> str:
    return f"_advval_time(lambda: [{', '.join(map(_taken_apart, calls))}])"


@lru_cache(maxsize=1024)
def _taken_apart(call: str) -> str:
    """Rewrite `f(1, k=2)` as an expression whose value is `(f, (1,), {"k": 2})`."""
    node = expression_in(call)
    assert isinstance(node, ast.Call)
    encoded = call.strip().encode()
    arguments = encoded[node.func.end_col_offset :].decode()
    return f"({ast.unparse(node.func)}, *(lambda *args, **kwargs: (args, kwargs)){arguments})"
