"""The loop that takes one function from its first test to its verdict.

It first judges the code by what is already known. In each round the adversary then searches for
a bug, and the refiner repairs any that is found. Only these agents call a model.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from adversarial_validator.agents.adversary import Adversary
from adversarial_validator.agents.classic import ClassicAdversary, ClassicGenerator, ClassicRefiner
from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.refiner import Refiner
from adversarial_validator.engine.oracles.judgement import Failure, Judgement
from adversarial_validator.engine.oracles.loading import loaded_as_script, set_up_if_it_matters
from adversarial_validator.engine.oracles.recorded_calls import with_faithful_recordings
from adversarial_validator.engine.oracles.usable_examples import with_usable_examples
from adversarial_validator.engine.repair.kept_tests import KeptTests
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.engine.run.programs import program_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject, read_subject
from adversarial_validator.engine.run.variability import evident_variability
from adversarial_validator.errors import InputError, LoadError, OutOfTimeError
from adversarial_validator.events import (
    FindingMade,
    InputsTried,
    Listener,
    RepairMade,
    RoundStarted,
    RunFinished,
    RunStarted,
)
from adversarial_validator.loop.questions import Questions, Settle
from adversarial_validator.loop.verdict import LoopState, conclude
from adversarial_validator.models import Model
from adversarial_validator.project.spec.examples import Recorded, parse_given_example
from adversarial_validator.project.testing.recording import Recording
from adversarial_validator.records import (
    Fault,
    Finding,
    Repair,
    Result,
    Role,
    StopReason,
)
from adversarial_validator.sandbox import Sandbox
from adversarial_validator.settings import Preset, Settings
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.patches import describe_change, make_patch
from adversarial_validator.source.targets import Target

CLEAN_PASSES = 2
"""How many rounds in a row must find no bug before the function passes."""
PASSES_WITHOUT_GAIN = 3
"""After this many clean rounds in a row that reach no new branch, the search gives up."""
SECONDS_FOR_TESTS = 30.0
_AGENTS: dict[Preset, tuple[type[Generator], type[Adversary], type[Refiner]]] = {
    Preset.FULL: (Generator, Adversary, Refiner),
    Preset.CLASSIC: (ClassicGenerator, ClassicAdversary, ClassicRefiner),
}


@dataclass(frozen=True)
class Brief:
    """What the user says about a function, beyond its docstring."""

    spec: str = ""
    examples: tuple[str, ...] = ()
    reference: Target | None = None
    recorded: Recorded = field(default_factory=dict)
    passing_tests: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The project's tests that reach each function of the module. A repair must not break them."""
    failing_tests: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The failing tests that reach each function. Such a function cannot pass."""
    notes: tuple[str, ...] = ()
    properties: tuple[str, ...] = ()
    wants_tests: bool = False
    """Whether the tests will be written out, which makes a slower choice of them worthwhile."""

    def with_recording(self, recording: Recording) -> "Brief":
        return replace(
            self,
            recorded=recording.calls,
            passing_tests=recording.passing,
            failing_tests=recording.failing,
            notes=recording.notes,
        )


def run_validation(
    target: Target,
    settings: Settings,
    *,
    brief: Brief | None = None,
    models: Mapping[Role, Model] = MappingProxyType({}),
    listeners: Sequence[Listener] = (),
    settle: Settle | None = None,
    within: Budget | None = None,
) -> Result:
    """Validate one function. The last event is `RunFinished`, even when this then raises.

    `within` is the budget of a larger run, such as a review, of which this one is a part.
    """
    brief = brief or Brief()
    reference = brief.reference
    # This comes first, because the project's Python may be needed to parse the target.
    python = interpreter_for(target.path, settings.python)
    may_grow = within.may_grow if within else settings.time_budget is None
    seconds = settings.seconds_allowed(has_model=bool(models))
    budget = Budget(seconds, may_grow=may_grow, within=within)
    context = RunContext(budget, models, settings.seed, listeners)
    context.note(*target.notes, *brief.notes)
    given = [parse_given_example(text, target.name) for text in brief.examples]
    trusted = program_of(reference, called=target.name) if reference else None
    subject = read_subject(
        program_of(target),
        brief.spec,
        given,
        trusted,
        recorded=brief.recorded,
        properties=brief.properties,
    )
    roots = [t.import_root for t in (target, reference) if t and t.import_root]
    stated = [brief.spec, *brief.examples]
    sandbox = Sandbox(readable=roots, python=python, env=settings.env, public=stated)
    state = LoopState(subject, Corpus(), Runner(sandbox, program_of(target), budget))
    state.failing_tests = brief.failing_tests.get(target.name, ())
    try:
        context.emit(RoundStarted(0))
        context.emit(
            RunStarted(
                brief.spec,
                brief.examples,
                reference.file.text if reference else None,
                reference.name if reference else None,
                properties=brief.properties,
            )
        )
        with sandbox:
            tests = KeptTests(target, brief.passing_tests, settings, budget, context.note)
            _ValidationLoop(target, settings, state, context, settle, tests).run(brief.wants_tests)
    except BaseException as error:
        is_interrupt = not isinstance(error, Exception)
        state.stop_reason = StopReason.INTERRUPTED if is_interrupt else StopReason.ERROR
        state.failure = str(error)
        raise
    finally:
        result = conclude(target, settings, state, context)
        context.emit(RunFinished(result))
    return result


class _ValidationLoop:
    """Asks the agents in turn, and keeps the `LoopState` up to date."""

    def __init__(
        self,
        target: Target,
        settings: Settings,
        state: LoopState,
        context: RunContext,
        settle: Settle | None,
        tests: KeptTests,
    ) -> None:
        self._target, self._settings, self._state = target, settings, state
        self._context, self._emit = context, context.emit
        self._shown: set[Finding] = set()
        self._tried_set_up: set[str] = set()
        generator, adversary, refiner = _AGENTS[Preset(settings.preset)]
        shared = state.corpus, state.runner, context.asker
        self._generator = generator(*shared, tests)
        self._adversary = adversary(*shared, settings.seed, guided=settings.guided)
        self._refiner = refiner(*shared, self._generator, tests.pass_on)
        self._questions = Questions(target, state, context, self._refiner, settle)

    def run(self, wants_tests: bool) -> None:
        """Run the baseline and the rounds, and then choose the tests to emit."""
        state, context = self._state, self._context
        try:
            self._baseline()
            state.stop_reason = self._rounds()
        except OutOfTimeError:
            state.stop_reason = StopReason.TIME_BUDGET
            if call := state.runner.awaited_call:
                context.note(f"{call} had not returned when the time ran out.")
        except LoadError as error:
            state.stop_reason, state.skip_reason = StopReason.ERROR, str(error)
            return
        context.budget.release_reserve()
        if wants_tests and self._settings.time_budget is None:
            context.budget.extend(SECONDS_FOR_TESTS)
        with suppress(OutOfTimeError):
            searched = self._settings.preset == Preset.FULL
            state.write_up(context.note, searched=searched, wants_tests=wants_tests)

    def _baseline(self) -> None:
        """Load the code and judge it before any search, first without the model, then with it."""
        state, subject, runner = self._state, self._state.subject, self._state.runner
        self._context.asker.announce(Role.GENERATOR, "reading the examples, types and limits")
        state.subject = subject = loaded_as_script(subject, runner, self._context.note)
        if subject.trusted:
            try:
                runner.load(subject.trusted)
            except LoadError as error:
                raise InputError(f"The reference does not load. {error}") from error
        subject = with_faithful_recordings(subject, runner)
        subject = replace(subject, variability=evident_variability(subject.code))
        # A mistyped --example is refused before the wait for the model. The examples are then read
        # again, as the model's tests may show how to make an instance that they lack.
        subject = with_usable_examples(subject, runner, lambda *_: None, strict=True)
        state.subject = subject
        judgement = self._adversary.judge(subject)
        if set_up := self._set_up_if_needed(subject, judgement):
            state.subject = subject = with_usable_examples(set_up, runner, lambda *_: None)
            judgement = self._adversary.judge(subject)
        state.record(judgement)  # The verdict rests on this if time runs out in the next step.
        self._show(judgement.bugs)  # The user need not wait for the model to see these.
        subject = self._generator.prepare(subject)
        state.subject = subject = with_usable_examples(subject, runner, self._context.note)
        state.record(self._adversary.judge(subject))
        calls = tuple(check.call for check in (*subject.examples, *subject.model_checks))
        self._emit(InputsTried(Role.GENERATOR, len(calls), calls, state.coverage))

    def _rounds(self) -> StopReason:
        """Search and repair until there is a reason to stop, and return that reason."""
        state, settings = self._state, self._settings
        versions = {state.subject.code.source}
        clean = without_gain = 0
        for number in range(1, settings.max_rounds + 1):
            self._emit(RoundStarted(number))
            covered = state.coverage.percent
            if self._adversarial_pass(number).bugs:
                if reason := self._repair(versions):
                    return reason
                clean = without_gain = 0
                continue
            clean += 1
            without_gain = 0 if state.coverage.percent > covered else without_gain + 1
            is_covered = not settings.guided or state.coverage.percent >= settings.threshold
            if clean >= CLEAN_PASSES and is_covered:
                return StopReason.PASSED
            if without_gain >= PASSES_WITHOUT_GAIN:
                return StopReason.COVERAGE_PLATEAU
        return StopReason.MAX_ROUNDS

    def _adversarial_pass(self, number: int) -> Judgement:
        """Look for a bug by search, then by the model's attack, then by asking the user."""
        judgement = self._judge(self._adversary.search(self._state.subject))
        # Once a bug is found, the model's attack is saved for the repaired code. The classic
        # preset is a published baseline, which attacks in every round.
        may_attack = not judgement.bugs or self._settings.preset == Preset.CLASSIC
        if may_attack and (attacked := self._adversary.attack(self._state.subject, number)):
            judgement = self._judge(attacked)
        judgement = self._questions.with_proposed_patch(judgement)
        while not judgement.bugs and (answered := self._questions.settle_one(judgement)):
            judgement = self._questions.with_proposed_patch(self._judge(answered))
        self._show(judgement.failures)
        return judgement

    def _show(self, failures: Iterable[Failure]) -> None:
        """Emit each finding that has not been emitted yet."""
        for finding, *_ in failures:
            if finding not in self._shown:
                self._shown.add(finding)
                self._emit(FindingMade(finding))

    def _judge(self, subject: Subject) -> Judgement:
        """Judge the subject, and again each time that the generator supplies what was wanted."""
        while True:
            self._state.subject = subject
            judgement = self._adversary.judge(subject)
            if set_up := self._set_up_if_needed(subject, judgement):
                subject = with_usable_examples(set_up, self._state.runner, self._context.note)
                continue
            self._state.record(judgement)
            if self._needs_tests(judgement):
                subject = self._generator.add_tests(subject)
                subject = with_usable_examples(subject, self._state.runner, self._context.note)
                subject = self._adversary.search(subject)
                continue
            informed = self._generator.add_wanted(subject, judgement)
            if informed is None:
                return judgement
            subject = informed

    def _needs_tests(self, judgement: Judgement) -> bool:
        """Return whether the deferred tests are due.

        They are, unless the first reference matches the code on a thorough search.
        """
        subject = self._state.subject
        if not self._generator.has_deferred_tests or judgement.bugs:
            return False
        if judgement.wants_reference:
            return subject.references.asked > 0
        return bool(self._state.doubt) or not self._adversary.is_thorough_on(subject)

    def _set_up_if_needed(self, subject: Subject, judgement: Judgement) -> Subject | None:
        """Return the subject with the project's test set-up, if that changes a failing call.

        A failure may only show that a framework was not configured.
        """
        runner, seen = self._state.runner, self._tried_set_up
        outcomes = runner.observe(subject, self._state.corpus.scenarios)
        broken = [each.check for each in judgement.failures if each.finding.is_bug]
        calls = [check.call for check in broken]
        # A doctest compares the repr, which a fixture may change without changing the value.
        calls += [f"repr({check.call})" for check in broken if check.doctest]
        calls += [
            each.finding.call for each in judgement.questions if each.finding.fault is Fault.CRASH
        ]
        if not any(map(has_answer, outcomes.values())):
            calls += [each.call for each in outcomes][:1]
        calls = [call for call in calls if call not in seen]
        seen.update(calls)
        return set_up_if_it_matters(subject, calls, runner)

    def _repair(self, versions: set[str]) -> StopReason | None:
        """Repair the current bugs. Return a reason to stop, or None if the loop should go on.

        `versions` holds every source so far, so that repairs cannot go round in a circle.
        """
        state, budget = self._state, self._context.budget
        cuts_before = budget.cuts
        chosen = self._questions.accepted_proposal()
        chosen = chosen or self._refiner.repair(state.subject, state.judgement)
        if chosen is None:
            state.open_call = self._refiner.open_call
            return StopReason.TIME_BUDGET if budget.cuts > cuts_before else StopReason.NO_REPAIR
        repaired, method = chosen
        before, after = state.subject.code.source, repaired.code.source
        if after in versions:
            return StopReason.STALLED
        versions.add(after)
        repair = Repair(method, describe_change(before, after), state.rests_on_one_sentence)
        state.record_repair(repaired, repair)
        self._emit(RepairMade(repair, make_patch(before, after, self._target.file_label), after))
        state.subject = self._generator.update(repaired)
        return None
