"""Checking that a proposal does exactly what the original does."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.changes import all_changes
from adversarial_validator.engine.compare.differences import Aspect, Difference, differences
from adversarial_validator.engine.compare.pair import Pair, Version
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.harness import Harness
from adversarial_validator.engine.run.outcomes import STALLS, Outcomes
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject, read_subject
from adversarial_validator.engine.run.variability import CHANCE, variability_of
from adversarial_validator.errors import InputError
from adversarial_validator.loop.orchestrator import Brief
from adversarial_validator.records import Finding, Grade
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.files import SourceFile
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.targets import Target

_NOT_BEHAVIOUR = ("RecursionError", "MemoryError")


class Behaviour:
    """Holds the original's behaviour, and searches for a call on which a proposal differs."""

    def __init__(self, run: WorkflowRun, harness: Harness, runner: Runner, target: Target) -> None:
        self._run, self._harness, self._runner, self._target = run, harness, runner, target
        self.original = read_subject(harness.original, is_compared=True)
        self._corpus, self._searches = Corpus(), count(1)
        self._large: dict[str, Outcome] = {}
        self._limit = 0.0
        self._search(self.original)
        if variability_of(self.original, self._corpus.scenarios, runner) == CHANCE:
            raise InputError(
                f"The results of {target.name} depend on {CHANCE}, so no other version can be "
                "shown to behave like it. Give --metric a function that scores it."
            )

    def pin(self, calls: Sequence[str], limit: float) -> None:
        """Record what the original does on the workloads."""
        source, self._limit = self._harness.original.source, limit
        lazy = [o.is_iterator for o in self._harness.run(source, calls, limit)]
        whole = [
            f"_advval_finished({c})" for c, is_lazy in zip(calls, lazy, strict=True) if is_lazy
        ]
        calls = [*calls, *whole]
        self._large = dict(zip(calls, self._harness.run(source, calls, limit), strict=True))
        if unstable := self.on_workloads(source):
            raise InputError(
                f"{unstable.call[:100]} gives another result each time, so no version can be "
                "shown to behave like it. Give --workload a call without chance in it."
            )

    @property
    def small_outcomes(self) -> Outcomes:
        scenarios = self._corpus.scenarios
        return self._runner.observe(self.original, self.original.plain(scenarios) or scenarios)

    def on_small_inputs(self, proposal: Outline) -> Finding | None:
        self._search(self.original.with_code(proposal))
        return self._first_change(proposal, self._corpus.scenarios)

    def on_workloads(self, source: str) -> Finding | None:
        outcomes = self._harness.run(source, list(self._large), self._limit)
        for (call, before), after in zip(self._large.items(), outcomes, strict=True):
            has_ended = before.status in (Status.RETURNED, Status.RAISED)
            is_behaviour = has_ended and before.exception not in _NOT_BEHAVIOUR
            if is_behaviour and after.status is not Status.NOT_RUN:
                for aspect, difference in differences(before, after).items():
                    if aspect is not Aspect.MESSAGE:
                        return _finding(call.replace("_advval_finished", "list"), difference)
        return None

    def under_attack(self, proposal: Outline) -> Finding | None:
        """Run the validator on the proposal, with the original as its reference."""
        target = replace(self._target, file=SourceFile(proposal.source))
        result = self._run.validate(target, Brief(reference=self._target), with_model=True)
        # The original may break its own docstring, and the proposal must then do so too.
        signature = self.original.domain.signature
        calls = [signature.input_in(finding.call) for finding in result.findings]
        return self._first_change(proposal, list(filter(None, calls)))

    def _search(self, version: Subject) -> None:
        seed = self._run.asker.seed(next(self._searches))
        Search(self._corpus, self._runner, seed).run(version)

    def _first_change(self, proposal: Outline, scenarios: Sequence[Scenario]) -> Finding | None:
        # A proposal may get further than the original before the stack or the memory runs out.
        outcomes = self._runner.observe(self.original, scenarios).items()
        usable = [each for each, outcome in outcomes if outcome.exception not in _NOT_BEHAVIOUR]
        old = Version(self.original, self._runner)
        new = Version(self.original.with_code(proposal), self._runner)
        for change in all_changes(Pair(old, new, usable)):
            # Another message is harmless, and speed is judged on the workloads.
            if change.aspect is not Aspect.MESSAGE and change.run.after.status not in STALLS:
                return _finding(change.run.call, change.difference)
        return None


def _finding(call: str, difference: Difference) -> Finding:
    expected, actual, basis = difference.before, difference.after, "The original does this."
    return Finding(Grade.CONFIRMED, difference.fault, call, expected, actual, basis)
