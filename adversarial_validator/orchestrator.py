"""The loop that takes one function from its first test to its verdict. It calls no model."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import MappingProxyType
from typing import TypeAlias

from adversarial_validator.agents.adversary import Adversary
from adversarial_validator.agents.classic import ClassicAdversary, ClassicGenerator, ClassicRefiner
from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.refiner import Refiner
from adversarial_validator.conclusion.verdict import Progress, conclude
from adversarial_validator.errors import ExampleError, InputError, LoadError, OutOfTimeError
from adversarial_validator.events import (
    Event,
    FindingMade,
    InputsTried,
    Listener,
    QuestionSettled,
    RepairMade,
    RoundStarted,
    RunFinished,
    RunStarted,
)
from adversarial_validator.models import Model
from adversarial_validator.oracles.grading import Assessment
from adversarial_validator.records import Finding, Repair, Result, Role, StopReason
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.budget import Budget
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.variability import evident_variability
from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.settings import Preset, Settings
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.patches import describe_change, make_patch
from adversarial_validator.source.targets import Target
from adversarial_validator.spec.examples import parse_given_example

CLEAN_PASSES = 2
PASSES_WITHOUT_GAIN = 3

Settle: TypeAlias = Callable[[Finding], str | None]
"""Puts a question to the user, and returns the answer as an example such as `f(2) == 4`."""


@dataclass(frozen=True)
class Brief:
    """What the user says about a function, beyond its docstring."""

    spec: str = ""
    examples: tuple[str, ...] = ()
    reference: Target | None = None


def run_validation(
    target: Target,
    settings: Settings,
    *,
    brief: Brief | None = None,
    models: Mapping[Role, Model] = MappingProxyType({}),
    listeners: Sequence[Listener] = (),
    settle: Settle | None = None,
) -> Result:
    """Ends with a `RunFinished` event, even when it then raises."""

    def emit(event: Event) -> None:
        for listener in listeners:
            listener(event)

    brief = brief or Brief()
    given = [parse_given_example(text, target.name) for text in brief.examples]
    roots = [t.import_root for t in (target, brief.reference) if t and t.import_root]
    started = time.monotonic()
    budget = Budget(settings.seconds_allowed(has_model=bool(models)))
    sandbox = Sandbox(readable=roots, python=interpreter_for(target.path, settings.python))
    reference = brief.reference
    trusted = program_of(reference, called=target.name) if reference else None
    case = Casefile(Runner(sandbox, program_of(target), budget), brief.spec, given, trusted)
    case.note(*target.notes)
    asker = Asker(models, budget, settings.seed, emit, may_stretch=settings.time_budget is None)
    loop = _Loop(target, settings, case, asker, settle)
    try:
        emit(RoundStarted(0))
        emit(
            RunStarted(
                brief.spec,
                brief.examples,
                reference.file.text if reference else None,
                reference.name if reference else None,
            )
        )
        with sandbox:
            loop.run()
    except BaseException as error:
        is_interrupt = not isinstance(error, Exception)
        loop.progress.stop_reason = StopReason.INTERRUPTED if is_interrupt else StopReason.ERROR
        loop.progress.failure = str(error)
        raise
    finally:
        result = conclude(target, settings, case, loop.progress, asker, started)
        emit(RunFinished(result))
    return result


def program_of(target: Target, called: str | None = None) -> Program:
    """`called` is the name that calls will use, for a reference that has another."""
    alias = f"{called} = {target.name}" if called not in (None, target.name) else ""
    return Program(
        target.file.text, target.name, target.path, target.module, target.import_root, alias
    )


class _Loop:
    def __init__(
        self,
        target: Target,
        settings: Settings,
        case: Casefile,
        asker: Asker,
        settle: Settle | None,
    ) -> None:
        self.progress = Progress()
        self._target, self._settings, self._case = target, settings, case
        self._asker, self._emit, self._settle = asker, asker.emit, settle
        self._shown: set[Finding] = set()
        self._asked: set[str] = set()
        is_classic = settings.preset == Preset.CLASSIC
        self._generator = (ClassicGenerator if is_classic else Generator)(case, asker)
        adversary = ClassicAdversary if is_classic else Adversary
        self._adversary = adversary(case, asker, settings.seed, guided=settings.guided)
        self._refiner = (
            ClassicRefiner(case, asker)
            if is_classic
            else Refiner(case, asker, self._generator.add_reference)
        )

    def run(self) -> None:
        try:
            self._baseline()
            self.progress.stop_reason = self._rounds()
        except OutOfTimeError:
            self.progress.stop_reason = StopReason.TIME_BUDGET
            if call := self._case.runner.awaited_call:
                self._case.note(f"{call} had not returned when the time ran out.")
        except LoadError as error:
            self.progress.stop_reason, self.progress.skip_reason = StopReason.ERROR, str(error)
            return
        self._case.runner.budget.release_reserve()
        with suppress(OutOfTimeError):
            self.progress.write_up(self._case, searched=self._settings.preset == Preset.FULL)

    def _baseline(self) -> None:
        case = self._case
        self._asker.announce(Role.GENERATOR, "reading the examples, types and limits")
        case.runner.load(case.program)
        if case.trusted:
            try:
                case.runner.load(case.trusted)
            except LoadError as error:
                raise InputError(f"The reference does not load. {error}") from error
        case.variability = evident_variability(case.current)
        case.weigh_examples()
        if case.unusable:
            raise ExampleError(f"Cannot use the example {case.unusable[0]}. Correct it.")
        self._generator.prepare()
        calls = tuple(claim.call for claim in (*case.example_claims, *case.model_claims))
        self.progress.record(self._adversary.assess(), case)
        self._emit(InputsTried(Role.GENERATOR, len(calls), calls, self.progress.coverage))

    def _rounds(self) -> StopReason:
        progress, settings = self.progress, self._settings
        versions = {self._case.current.source}
        clean = without_gain = 0
        for number in range(1, settings.max_rounds + 1):
            self._emit(RoundStarted(number))
            covered = progress.coverage.percent
            if self._adversarial_pass(number).bugs:
                if reason := self._repair(versions):
                    return reason
                clean = without_gain = 0
                continue
            clean += 1
            without_gain = 0 if progress.coverage.percent > covered else without_gain + 1
            is_covered = not settings.guided or progress.coverage.percent >= settings.threshold
            if clean >= CLEAN_PASSES and is_covered:
                return StopReason.PASSED
            if without_gain >= PASSES_WITHOUT_GAIN:
                return StopReason.COVERAGE_PLATEAU
        return StopReason.MAX_ROUNDS

    def _adversarial_pass(self, number: int) -> Assessment:
        self._adversary.search()
        assessment = self._weigh()
        if self._adversary.attack(number):
            assessment = self._weigh()
        while not assessment.bugs and self._settle_a_question(assessment):
            assessment = self._weigh()
        for exhibit in assessment.exhibits:
            if exhibit.finding not in self._shown:
                self._shown.add(exhibit.finding)
                self._emit(FindingMade(exhibit.finding))
        return assessment

    def _weigh(self) -> Assessment:
        """Go back to the Generator only while its answer could change the verdict."""
        while True:
            assessment = self._adversary.assess()
            self.progress.record(assessment, self._case)
            if call := assessment.wants_opinion_on:
                has_more = self._generator.add_opinion(call)
            else:
                has_more = assessment.wants_reference and self._generator.add_reference()
            if not has_more:
                return assessment

    def _settle_a_question(self, assessment: Assessment) -> bool:
        for finding in (question.finding for question in assessment.questions):
            if self._settle and finding.call not in self._asked:
                self._asked.add(finding.call)
                with self._case.runner.budget.paused():
                    answer = self._settle(finding)
                if answer:
                    self._emit(QuestionSettled(finding.call, answer))
                    self._case.adopt_example(parse_given_example(answer, self._target.name))
                    return True
        return False

    def _repair(self, versions: set[str]) -> StopReason | None:
        case = self._case
        budget = case.runner.budget
        cuts_before = budget.cuts
        chosen = self._refiner.repair(self.progress.assessment)
        if chosen is None:
            return StopReason.TIME_BUDGET if budget.cuts > cuts_before else StopReason.NO_REPAIR
        before, after = case.current.source, chosen.code.source
        if after in versions:
            return StopReason.STALLED
        versions.add(after)
        case.current = chosen.code
        repair = Repair(chosen.method, describe_change(before, after))
        self.progress.record_repair(repair)
        self._emit(RepairMade(repair, make_patch(before, after, self._target.file_label), after))
        self._generator.update()
        return None
