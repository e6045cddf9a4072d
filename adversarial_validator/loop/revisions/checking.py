"""Checks one function against an earlier version of its project. No model is needed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from types import MappingProxyType

from adversarial_validator.agents.adversary import separating_attack
from adversarial_validator.engine.compare.changes import BehaviourChange
from adversarial_validator.engine.compare.checks import check_for
from adversarial_validator.engine.compare.pair import PairedRun
from adversarial_validator.engine.oracles.examples import broken_checks, contradiction
from adversarial_validator.engine.oracles.judgement import EXPOSES, Failure
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.checks import check_from
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.coverage import coverage_of
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.engine.run.variability import variability_of
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.events import (
    FindingMade,
    InputsTried,
    Listener,
    RoundStarted,
    RunFinished,
    RunStarted,
)
from adversarial_validator.loop.emitted.suite import select_suite, suite_of
from adversarial_validator.loop.revisions.broken_tests import judge_failing
from adversarial_validator.loop.revisions.changed_pair import ChangedPair, Known, open_pair
from adversarial_validator.loop.revisions.location import controlled_changes
from adversarial_validator.loop.revisions.pair_search import PairSearch
from adversarial_validator.loop.verdict import failing_test_doubt
from adversarial_validator.models import Model
from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.testing.recording import Recording
from adversarial_validator.records import (
    Fault,
    Finding,
    Grade,
    Origin,
    Result,
    Role,
    StopReason,
    Verdict,
)
from adversarial_validator.reports.text import counted
from adversarial_validator.settings import SECONDS_TO_COMPARE, SECONDS_WITH_MODEL, Settings
from adversarial_validator.source.outline import Outline, first_line, last_line

ATTACKS = 2


@dataclass(frozen=True)
class Earlier:
    """A function's earlier version, and where to run it."""

    ref: str
    versions: Versions
    touched: ChangedFunction
    has_edit_passed: bool = False
    """Whether the whole change lies in other functions, and each of those has passed.

    This function is then searched less, and gets no tests unless it differs.
    """


def run_comparison(
    earlier: Earlier,
    examples: tuple[str, ...],
    recording: Recording,
    settings: Settings,
    listeners: Sequence[Listener] = (),
    models: Mapping[Role, Model] = MappingProxyType({}),
) -> Result:
    """Compare the function with its earlier version. The last event is always `RunFinished`."""
    seconds = settings.time_budget or (SECONDS_WITH_MODEL if models else SECONDS_TO_COMPARE)
    budget = Budget(seconds, may_grow=settings.time_budget is None)
    context = RunContext(budget, models, settings.seed, listeners)
    comparison = _RevisionCheck(earlier, context)
    known = Known(examples, recording.calls)
    context.note(*recording.notes)
    try:
        context.emit(RoundStarted(0))
        context.emit(RunStarted("", examples, None, None, against=earlier.ref))
        context.asker.announce(Role.ADVERSARY, f"comparing it with {earlier.ref}")
        comparison.run_tests(recording.failing.get(earlier.touched.new.name, ()))
        with open_pair(
            earlier.versions, earlier.touched, context.budget, known, is_exact=True
        ) as pair:
            comparison.compare(pair, known, settings.seed)
    except OutOfTimeError:
        comparison.end(StopReason.TIME_BUDGET, "Time ran out. Raise --time-budget.")
    except Exception as error:
        comparison.end(StopReason.ERROR, f"The run failed: {error}")
        raise
    finally:
        result = context.with_costs(comparison.result)
        context.emit(RunFinished(result))
    return result


class _RevisionCheck:
    """Builds the result step by step, so that there is one however the run ends."""

    def __init__(self, earlier: Earlier, context: RunContext) -> None:
        self._earlier, self._ref, self._context = earlier, earlier.ref, context
        self._failing_tests: Sequence[str] = ()
        target = earlier.touched.new
        function = Outline(target.file.text, target.name).function
        context.note(*target.notes)
        self.result = Result(
            target.label,
            Verdict.INCONCLUSIVE,
            "The run was interrupted.",
            StopReason.INTERRUPTED,
            source=target.file.saved_text,
            encoding=target.file.encoding,
            first_line=first_line(function),
            last_line=last_line(function),
            cut_short=True,
        )

    def end(self, stop: StopReason, reason: str) -> None:
        """Record why the run ended early, unless a broken test has already given a verdict."""
        if not self.result.has_bug:
            self._set(stop_reason=stop, reason=reason)

    def run_tests(self, failing: Sequence[str]) -> None:
        versions, touched = self._earlier.versions, self._earlier.touched
        with self._context.budget.paused():
            broken, self._failing_tests = judge_failing(versions, touched, failing, self._ref)
        if broken:
            self._set_bug(broken)

    def _set_bug(self, *findings: Finding) -> None:
        reason = f"It no longer does what it did at {self._ref}."
        stop = StopReason.NO_REPAIR
        self._set(verdict=Verdict.BUG, reason=reason, stop_reason=stop, findings=findings)

    def compare(self, pair: ChangedPair, known: Known, seed: int) -> None:
        if self._does_not_load(pair):
            return
        try:
            self._judge(pair, controlled_changes(pair, self._search(pair, seed), known))
        except OutOfTimeError:
            alike = len(_agreeing(pair.finished_runs))
            self._set(inputs_tried=len(pair.finished_runs), trusted_values=alike)
            agreed = f"It agreed with {self._ref} on {counted(alike, 'call')}"
            self.end(
                StopReason.TIME_BUDGET, f"{agreed}, and then time ran out. Raise --time-budget."
            )

    def _search(self, pair: ChangedPair, seed: int) -> list[BehaviourChange]:
        search, asker = PairSearch(pair, seed), self._context.asker
        if self.result.has_bug:  # With a broken test in hand, it only looks for a plainer case.
            return search.brief_changes()
        if self._earlier.has_edit_passed:
            return search.changes_in_caller()
        return search.first_changes(
            separating_attack(asker, pair.new.subject, pair.old.subject.code, number)
            for number in range(ATTACKS if asker.has_model else 0)
        )

    def _judge(self, pair: ChangedPair, changes: Sequence[BehaviourChange]) -> None:
        findings = tuple(self._finding(pair, change) for change in changes)
        if not any(finding.is_bug for finding in findings):
            findings += self.result.findings
        alike = _agreeing(pair.runs)
        subject, runner = pair.new.subject, pair.new.runner
        coverage = coverage_of(subject, [run.after for run in pair.runs], runner)
        self._context.emit(InputsTried(Role.ADVERSARY, len(pair.runs), (), coverage))
        for finding in findings:
            self._context.emit(FindingMade(finding))
        if any(finding.is_bug for finding in findings):
            self._set_bug(*findings)
        elif doubt := self._doubt(pair, findings):
            self._set(reason=doubt, stop_reason=StopReason.COVERAGE_PLATEAU, findings=findings)
        else:
            lines = ", and every changed line ran" if pair.has_changed_lines else ""
            reason = f"It agreed with {self._ref} on {counted(len(alike), 'call')}{lines}."
            self._set(verdict=Verdict.PASSED, reason=reason, stop_reason=StopReason.PASSED)
        self._set(
            branch_coverage=coverage.percent,
            branches=coverage.branches,
            missed_branches=coverage.missed,
            inputs_tried=len(pair.runs),
            trusted_values=len(alike),
            cut_short=bool(self._context.budget.cuts),
        )
        if pair.has_variable_parts:
            self._context.note("What depends on chance or the clock was not compared.")
        if changes or not self._earlier.has_edit_passed:
            self._write_tests(pair, changes)

    def _set(self, **fields: object) -> None:
        self.result = replace(self.result, **fields)  # type: ignore[arg-type]

    def _does_not_load(self, pair: ChangedPair) -> bool:
        """Return whether either version fails to import, and if so record the verdict."""
        old, new = pair.old.load_failure(), pair.new.load_failure()
        self._set(cut_short=not (old or new))
        self.end(StopReason.ERROR, self.result.reason)
        if old and not self.result.has_bug:
            self._set(verdict=Verdict.SKIPPED, reason=new or f"At {self._ref}, {old}")
        elif new and not old:
            call, basis = f"import {pair.touched.new.module}", f"It imported at {self._ref}."
            finding = Finding(Grade.CONFIRMED, Fault.CRASH, call, "it imports", new, basis)
            self._set(verdict=Verdict.BUG, reason="It no longer imports.", findings=(finding,))
        return bool(old or new)

    def _finding(self, pair: ChangedPair, change: BehaviourChange) -> Finding:
        fault, before, after = change.difference
        basis = f"It did this at {self._ref}. {change.doubt}".strip()
        grade = Grade.QUESTION if change.doubt else Grade.CONFIRMED
        line = pair.line_to_blame(change.run.after)
        return Finding(grade, fault, change.run.call, before, after, basis, line)

    def _doubt(self, pair: ChangedPair, questions: Sequence[Finding]) -> str | None:
        """Return why the function has not passed, although no bug was found."""
        if doubt := failing_test_doubt(self._failing_tests) or self._broken_example(pair):
            return doubt
        if questions:
            return "It differs only in a way that callers may not mind."
        if unproved := pair.unproved(self._ref):
            remedy = "Give --example a call that does, or add a test."
            return f"No difference was found, but {unproved}. {remedy}"
        if unchecked := pair.touched.unchecked:
            return f"No difference was found, but it uses {unchecked}"
        return None

    def _broken_example(self, pair: ChangedPair) -> str | None:
        """Describe a given example that both versions contradict. Any other only gets a note."""
        stated, given = pair.new.stated, {example.call for example in pair.new.subject.given}
        for check, outcome in broken_checks(stated, stated.examples, pair.new.runner):
            shown = contradiction(stated, check, outcome, Grade.CONFIRMED).finding
            words = (
                f"Your example expects {shown.expected} of {shown.call}, "
                f"and both versions give {shown.actual}."
            )
            if check.call in given:
                return words
            self._context.note(words)
        return None

    def _write_tests(self, pair: ChangedPair, changes: Sequence[BehaviourChange]) -> None:
        """Choose tests that expect what the earlier version gave."""
        origin, basis = Origin.USER_REFERENCE, f"It gave this at {self._ref}."
        bugs = [
            Failure(finding, replace(check_for(pair, change, origin, basis), reason=EXPOSES))
            for finding, change in zip(self.result.findings, changes, strict=False)
            if finding.is_bug and has_answer(change.run.before)
        ]
        alike = sorted(_agreeing(pair.runs), key=lambda run: not pair.validity(run.scenario))
        checks = [check_from(run.call, run.before, origin, basis) for run in alike]
        runner, note = pair.new.runner, self._context.note
        varies = variability_of(pair.new.subject, pair.new.corpus.scenarios, runner)
        subject = replace(pair.new.subject, variability=varies)
        self._set(suite=suite_of(subject, [bug.check for bug in bugs], runner.stalled_calls))
        self._context.budget.release_reserve()
        with suppress(OutOfTimeError, LoadError):
            suite = select_suite(
                subject, (), runner, checks, bugs, note, is_clean=not changes, searched=True
            )
            self._set(suite=suite)


def _agreeing(runs: Sequence[PairedRun]) -> list[PairedRun]:
    return [run for run in runs if has_answer(run.before) and not run.differs]
