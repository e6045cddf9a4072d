"""Whether a proposal does exactly what the original does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import InputError
from adversarial_validator.orchestrator import Brief
from adversarial_validator.records import Fault, Finding, Grade
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.harness import Harness
from adversarial_validator.run.runner import STALLS, in_words
from adversarial_validator.run.variability import CHANCE, variability_of
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.source.files import SourceFile
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.targets import Target

_NOT_BEHAVIOUR = ("RecursionError", "MemoryError")
_WRONG_GUESS = ("TypeError", "AttributeError")


class Behaviour:
    """The validator asks only for right answers on valid inputs. This also asks for the same
    exceptions, types, output and effects on the arguments."""

    def __init__(self, run: WorkflowRun, harness: Harness, case: Casefile, target: Target) -> None:
        self._run, self._harness, self._case, self._target = run, harness, case, target
        self._searches = 1
        self._large: dict[str, Outcome] = {}
        self._limit = 0.0
        run.search(case, 0)
        if variability_of(case) == CHANCE:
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

    def on_small_inputs(self, proposal: Outline) -> Finding | None:
        case = self._case
        case.current = proposal
        self._run.search(case, self._searches)
        self._searches += 1

        def differing(inputs: Sequence[Scenario]) -> Iterator[Scenario]:
            before, after = case.observe(inputs, case.original), case.observe(inputs, proposal)
            shared = (i for i in before if i in after and after[i].status not in STALLS)
            return (i for i in shared if self._difference(i.call, before[i], after[i]))

        if failing := list(differing(case.inputs)):
            smallest = case.smallest(failing, differing)
            before, after = (case.observe([smallest], c) for c in (case.original, proposal))
            return self._difference(smallest.call, before[smallest], after[smallest])
        return None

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
        runner = self._case.runner
        for finding in result.findings:
            # The original may break its own docstring, and the proposal must then do so too.
            [before], [after] = (
                runner.run_patiently(runner.version(code.source), [finding.call], measure=False)
                for code in (self._case.original, proposal)
            )
            if difference := self._difference(finding.call, before, after):
                return difference
        return None

    def _difference(self, call: str, before: Outcome, after: Outcome) -> Finding | None:
        is_guess = self._case.domain.guessed and before.exception in _WRONG_GUESS
        is_behaviour = before.status is Status.RETURNED or (
            before.status is Status.RAISED
            and (before.deliberate or not (is_guess or before.exception in _NOT_BEHAVIOUR))
        )
        if not is_behaviour or after.status is Status.NOT_RUN:
            return None
        if not agree(before, after):
            fault = Fault.WRONG_VALUE if after.status is Status.RETURNED else Fault.CRASH
            fault = Fault.HANG if after.status in STALLS else fault
            return _finding(fault, call, in_words(before), in_words(after))
        for fault, describe in (
            (Fault.WRONG_TYPE, _type_of),
            (Fault.CHANGED_ARGUMENT, _arguments_after),
            (Fault.WRONG_VALUE, _output_of),
        ):
            if before.status is Status.RETURNED and describe(before) != describe(after):
                return _finding(fault, call, describe(before), describe(after))
        return None


def _finding(fault: Fault, call: str, expected: str, actual: str) -> Finding:
    return Finding(Grade.CONFIRMED, fault, call, expected, actual, "The original does this.")


def _type_of(outcome: Outcome) -> str:
    return "an iterator" if outcome.is_iterator else f"a value of type {outcome.type_names[0]}"


def _arguments_after(outcome: Outcome) -> str:
    changed = outcome.changed_arguments
    return f"the arguments become {changed}" if changed else "the arguments as they were"


def _output_of(outcome: Outcome) -> str:
    return f"prints {outcome.printed!r}"
