"""From what the loop has learnt so far to a verdict, however the loop ended."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from adversarial_validator.engine.oracles.examples import broken_checks
from adversarial_validator.engine.oracles.judgement import Failure, Judgement
from adversarial_validator.engine.run.checks import call_in_words, holds
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.coverage import coverage_of, total_coverage
from adversarial_validator.engine.run.outcomes import has_answer, in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.adequacy import unchecked_kind, unnoticed_fault
from adversarial_validator.loop.emitted.suite import select_suite, suite_of
from adversarial_validator.records import (
    Branch,
    Coverage,
    Repair,
    RepairMethod,
    Result,
    StopReason,
    Suite,
    Verdict,
)
from adversarial_validator.reports.reasons import MAYBE_A_BUG, NO_BUG
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.settings import Settings
from adversarial_validator.source.outline import first_line, last_line
from adversarial_validator.source.patches import as_saved, make_patch
from adversarial_validator.source.targets import Target

_UNFINISHED = {
    StopReason.TIME_BUDGET: "Time ran out before two clean passes. Raise --time-budget.",
    StopReason.MAX_ROUNDS: "The rounds ran out before two clean passes. Raise --max-rounds.",
    StopReason.INTERRUPTED: "The run was interrupted. Run it again.",
}
_CUT_SHORT = (StopReason.TIME_BUDGET, StopReason.INTERRUPTED, StopReason.ERROR)
_REMEDY = "Add an example to the docstring, or pass --example or --reference."


@dataclass
class Progress:
    """Kept up to date as the loop runs, so that a result needs no further call."""

    subject: Subject
    corpus: Corpus
    runner: Runner
    stop_reason: StopReason = StopReason.INTERRUPTED
    judgement: Judgement = field(default_factory=Judgement)
    coverage: Coverage = field(default_factory=Coverage)
    mended: list[Failure] = field(default_factory=list)
    standing: list[Failure] = field(default_factory=list)
    """The current code's bugs that the user's own code has too."""
    repairs: list[Repair] = field(default_factory=list)
    inputs_tried: int = 0
    inputs_until_bug: int | None = None
    trusted_values: int = 0
    doubt: str | None = "Nothing was run."
    """Why the current code cannot be said to pass."""
    failing_tests: Sequence[str] = ()
    open_call: str | None = None
    """A call whose right result could single out a repair."""
    suite: Suite | None = None
    skip_reason: str | None = None
    failure: str = ""

    def record(self, judgement: Judgement) -> None:
        subject, scenarios, runner = self.subject, self.corpus.scenarios, self.runner
        self.judgement = judgement
        self.standing = [bug for bug in judgement.bugs if not self.repairs or self._is_old(bug)]
        self.coverage = total_coverage(subject, scenarios, runner)
        outcomes, checks = runner.observe(subject, scenarios), judgement.checks
        self.inputs_tried = len({*(s.call for s in outcomes), *(c.call for c in checks)})
        stated = zip(checks, runner.run_checks(subject, checks), strict=True)
        # To accept one crash says nothing of the results.
        held = {check.call: outcome for check, outcome in stated if holds(check, outcome)}
        checked = {call: outcome for call, outcome in held.items() if has_answer(outcome)}
        self.trusted_values = len(checked)
        if judgement.bugs and not self.repairs:
            self.inputs_until_bug = self._inputs_until_bug()
        unchecked = coverage_of(subject, list(checked.values()), runner).missed
        unchecked = tuple(branch for branch in unchecked if branch not in self.coverage.missed)
        self.doubt = _doubt(subject, judgement, outcomes.values(), unchecked, len(checked))
        vouched = {*held, *(scenario.call for scenario in judgement.vouched_for)}
        if not (self.doubt or judgement.bugs) and (
            kind := unchecked_kind(subject, outcomes, vouched)
        ):
            self.doubt = f"No trusted expected value covers {kind}. {_REMEDY}"

    @property
    def rests_on_one_sentence(self) -> bool:
        broken = broken_checks(self.subject, self.judgement.checks, self.runner)
        in_prose = {each.call for each in self.subject.statement.examples if each.is_prose}
        return len(broken) == 1 and broken[0][0].call in in_prose

    def record_repair(self, repaired: Subject, repair: Repair) -> None:
        self.subject = repaired
        self.repairs.append(repair)
        self.mended += self.standing
        self.standing, self.judgement = [], Judgement(checks=self.judgement.checks)

    def write_up(self, note: Callable[[str], None], *, searched: bool, wants_tests: bool) -> None:
        is_mended = not self.judgement.bugs
        if not is_mended:  # Half a repair is not offered.
            self.subject = self.subject.with_code(self.subject.original)
        known = self.subject, self.corpus.scenarios, self.runner
        if searched and is_mended and not (self.doubt or self.repairs):
            self.doubt = _UNFINISHED[StopReason.TIME_BUDGET]  # This stands if time runs out here.
            self.doubt = unnoticed_fault(*known, self.judgement.checks)
        if aside := _set_aside(self.subject, self.judgement):
            note(f"Left out the examples that depend on {self.subject.variability}: {aside}.")
        self.coverage = total_coverage(*known)
        checks, bugs = self.judgement.checks, [*self.mended, *self.standing]
        select = partial(select_suite, *known, checks, bugs, is_mended=is_mended, searched=searched)
        self.suite = select(note)
        if wants_tests:  # If time runs out, the quick choice stands.
            self.suite = select(lambda _: None, thorough=True)

    def _inputs_until_bug(self) -> int | None:
        checks = self.judgement.checks
        failing = {check.call for check, _ in broken_checks(self.subject, checks, self.runner)}
        failing.update(bug.finding.call for bug in self.judgement.bugs)
        made = dict.fromkeys([*(s.call for s in self.corpus.as_made), *(c.call for c in checks)])
        return next((place for place, call in enumerate(made, 1) if call in failing), None)

    def _is_old(self, bug: Failure) -> bool:
        """Not brought in by one of our own repairs."""
        versions = (self.subject.with_code(self.subject.original), self.subject)
        [before], [now] = (
            self.runner.run(version.program, [bug.check.call], measure=True) for version in versions
        )
        return in_words(before) == in_words(now)


def _set_aside(subject: Subject, judgement: Judgement) -> str:
    held = {check.call for check in judgement.checks}
    aside = [each for each in subject.examples if subject.variability and each.call not in held]
    return "; ".join(map(call_in_words, aside))


def _doubt(
    subject: Subject,
    judgement: Judgement,
    outcomes: Collection[Outcome],
    unchecked: Sequence[Branch],
    values: int,
) -> str | None:
    """`unchecked` are the branches that only calls with no trusted value reach."""
    if any(outcome.status is Status.FORBIDDEN or outcome.touched_files for outcome in outcomes):
        return (
            "It leaves work running, or needs files, the environment, the network, a terminal or a "
            "process, which the sandbox withholds. Move its logic into a function of plain values."
        )
    if subject.unchecked:
        more = f", and {len(subject.unchecked) - 1} more" if subject.unchecked[1:] else ""
        return f"Could not check {subject.unchecked[0]}{more}. Mend or remove that."
    if subject.variability:
        return (
            f"Its results depend on {subject.variability}, so there is no fixed value to check. "
            "Say with --property what always holds."
        )
    if not values and not any(map(has_answer, outcomes)):
        parameters = subject.domain.signature.parameters[bool(subject.domain.signature.receiver) :]
        if all(parameter.annotation for parameter in parameters):
            return "No input of ours made it return. Show a call with --example, or in a test."
        return "No input of ours made it return. Annotate its parameters, or pass --example."
    if judgement.doubt:
        return judgement.doubt
    if not values:
        return f"Nothing says what the results should be. {_REMEDY}"
    if unchecked:
        return f"No trusted expected value covers a branch at line {unchecked[0].line}. {_REMEDY}"
    return None


def conclude(target: Target, settings: Settings, progress: Progress, context: RunContext) -> Result:
    subject, asker, answers = progress.subject, context.asker, context.answers
    verdict, reason = _verdict(progress, guided=settings.guided)
    final = subject.code if verdict is Verdict.FIXED else subject.original
    fixed = as_saved(target.file, final.source) if verdict is Verdict.FIXED else None
    bugs = [*progress.mended, *progress.standing]
    if asker.refusal or (answers and not any(answer.usable for answer in answers)):
        context.note(asker.refusal or "The model added nothing: none of its replies could be used.")
    result = Result(
        target=target.label,
        verdict=verdict,
        reason=reason,
        stop_reason=progress.stop_reason,
        findings=tuple(failure.finding for failure in (*bugs, *progress.judgement.questions)),
        source=target.file.saved_text,
        fixed_source=fixed,
        patch=fixed
        and make_patch(target.file.saved_text, fixed, target.file_label, target.file.encoding),
        encoding=target.file.encoding,
        repairs=tuple(progress.repairs) if fixed else (),
        first_line=first_line(final.function),
        last_line=last_line(final.function),
        guided=settings.guided,
        branch_coverage=progress.coverage.percent,
        branches=progress.coverage.branches,
        missed_branches=progress.coverage.missed,
        inputs_tried=progress.inputs_tried,
        inputs_until_bug=progress.inputs_until_bug,
        trusted_values=progress.trusted_values,
        suite=progress.suite
        or suite_of(subject, [bug.check for bug in bugs], progress.runner.stalled_calls),
        model_seconds=round(asker.seconds, 3),
        cut_short=progress.stop_reason in _CUT_SHORT
        or bool(context.budget.cuts)
        or context.has_failed_reply,
    )
    return context.with_costs(result)


def failing_test_doubt(tests: Sequence[str]) -> str | None:
    if not tests:
        return None
    others = f" (and {len(tests) - 1} more)" if tests[1:] else ""
    return f"A test that reaches it fails: {tests[0]}{others}. Mend the test or the code."


def _verdict(progress: Progress, *, guided: bool) -> tuple[Verdict, str]:
    stop, coverage = progress.stop_reason, progress.coverage
    if progress.skip_reason:
        return Verdict.SKIPPED, progress.skip_reason
    if progress.judgement.bugs:
        if stop is StopReason.TIME_BUDGET:
            return Verdict.BUG, (
                "The function has a bug, and time ran out before it was repaired. "
                "Raise --time-budget."
            )
        gave_up = stop in (StopReason.NO_REPAIR, StopReason.STALLED)
        why = "no repair could be trusted" if gave_up else "the run ended before it was repaired"
        call = progress.open_call
        remedy = f" To single one out, say with --example what {call} should give." if call else ""
        return Verdict.BUG, f"The function has a bug, and {why}.{remedy}"
    if progress.repairs:
        is_rewrite = any(repair.method is RepairMethod.REWRITE for repair in progress.repairs)
        repair = "a whole rewrite" if is_rewrite else "the repair"
        held = (
            "held under fresh attack" if stop is StopReason.PASSED else "passes every test so far"
        )
        return Verdict.FIXED, f"The function has a bug, and {repair} {held}."
    if stop is StopReason.ERROR:
        return Verdict.INCONCLUSIVE, f"The run failed: {progress.failure}"
    if doubt := failing_test_doubt(progress.failing_tests):
        return Verdict.INCONCLUSIVE, doubt
    doubt = _UNFINISHED.get(stop, progress.doubt)
    if not doubt and stop is StopReason.COVERAGE_PLATEAU:
        doubt = (
            f"{len(coverage.missed)} of {coverage.branches} branches were not reached. "
            "If no input can reach them, lower --threshold."
        )
    if doubt:
        opening = MAYBE_A_BUG if progress.judgement.questions else NO_BUG
        return Verdict.INCONCLUSIVE, opening + doubt
    values = f"{progress.trusted_values:,} trusted value{'s' * (progress.trusted_values != 1)}"
    if coverage.missed:
        remedy = "" if guided else " Turn coverage guidance on to aim at the rest."
        return Verdict.PASSED, (
            f"It held against {values}, but only {len(coverage.reached)} of its "
            f"{coverage.branches} branches were reached.{remedy}"
        )
    return Verdict.PASSED, f"It held, and every branch reached was checked against {values}."
