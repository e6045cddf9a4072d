"""Whether a proposal does exactly what the original does."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import InputError
from adversarial_validator.inputs.search import Search
from adversarial_validator.oracles.versions.differences import Aspect, differences
from adversarial_validator.oracles.versions.pair import Pair, Run, Version
from adversarial_validator.orchestrator import Brief
from adversarial_validator.records import Finding, Grade
from adversarial_validator.run.corpus import Corpus
from adversarial_validator.run.harness import Harness
from adversarial_validator.run.outcomes import STALLS, Outcomes
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject, read_subject
from adversarial_validator.run.variability import CHANCE, variability_of
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.files import SourceFile
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.targets import Target

_NOT_BEHAVIOUR = ("RecursionError", "MemoryError")
_WRONG_GUESS = ("TypeError", "AttributeError")


class Behaviour:
    """The validator asks only for right answers on valid inputs. This also asks for the same
    exceptions, types, output and effects on the arguments."""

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
        old, new = (Version(s, self._runner) for s in self._versions(proposal))
        self._search(new.subject)
        pair = Pair(old, new, self._corpus.scenarios)

        def difference(run: Run) -> Finding | None:
            is_stalled = run.after.status in STALLS
            return None if is_stalled else self._difference(run.call, run.before, run.after)

        # One that does not repeat is a difference all the same.
        run = pair.smallest(difference, pair.runs) or next(filter(difference, pair.runs), None)
        return difference(run) if run else None

    def on_workloads(self, source: str) -> Finding | None:
        outcomes = self._harness.run(source, list(self._large), self._limit)
        for (call, before), after in zip(self._large.items(), outcomes, strict=True):
            if finding := self._difference(call, before, after):
                return replace(finding, call=call.replace("_advval_finished", "list"))
        return None

    def under_attack(self, proposal: Outline) -> Finding | None:
        """The Adversary's attack, with the original as the reference."""
        target = replace(self._target, file=SourceFile(proposal.source))
        result = self._run.validate(target, Brief(reference=self._target), with_model=True)
        for finding in result.findings:
            # The original may break its own docstring, and the proposal must then do so too.
            [before], [after] = (
                self._runner.run_patiently(version.program, [finding.call], measure=False)
                for version in self._versions(proposal)
            )
            if difference := self._difference(finding.call, before, after):
                return difference
        return None

    def _versions(self, proposal: Outline) -> tuple[Subject, Subject]:
        return self.original, self.original.with_code(proposal)

    def _search(self, version: Subject) -> None:
        seed = self._run.asker.seed(next(self._searches))
        Search(self._corpus, self._runner, seed).run(version)

    def _difference(self, call: str, before: Outcome, after: Outcome) -> Finding | None:
        is_guess = self.original.domain.guessed and before.exception in _WRONG_GUESS
        is_behaviour = before.status is Status.RETURNED or (
            before.status is Status.RAISED
            and (before.deliberate or not (is_guess or before.exception in _NOT_BEHAVIOUR))
        )
        if not is_behaviour or after.status is Status.NOT_RUN:
            return None
        for aspect, (fault, was, now) in differences(before, after).items():
            if aspect is not Aspect.MESSAGE:
                return Finding(Grade.CONFIRMED, fault, call, was, now, "The original does this.")
        return None
