"""The state of the loop, and the verdict that follows from it however the loop ended."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from adversarial_validator.engine.oracles.examples import broken_checks
from adversarial_validator.engine.oracles.judgement import Failure, Judgement
from adversarial_validator.engine.run.checks import call_in_words, holds
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.coverage import coverage_of, total_coverage
from adversarial_validator.engine.run.outcomes import has_answer, in_words, outside_use_in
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
from adversarial_validator.reports.text import counted, shortened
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
_LONGEST_USE = 200
_REMEDY = "Add an example to the docstring, or pass --example or --reference."


@dataclass
class LoopState:
    """All that the loop has learnt so far. A result can be made from it without running code."""

    subject: Subject
    corpus: Corpus
    runner: Runner
    stop_reason: StopReason = StopReason.INTERRUPTED
    judgement: Judgement = field(default_factory=Judgement)
    coverage: Coverage = field(default_factory=Coverage)
    fixed_bugs: list[Failure] = field(default_factory=list)
    open_bugs: list[Failure] = field(default_factory=list)
    """The bugs of the current code that the user's original code has too."""
    repairs: list[Repair] = field(default_factory=list)
    inputs_tried: int = 0
    inputs_until_bug: int | None = None
    trusted_values: int = 0
    doubt: str | None = "Nothing was run."
    """Why the current code cannot be said to pass."""
    failing_tests: Sequence[str] = ()
    open_call: str | None = None
    """A call whose right result would decide between rival repairs."""
    suite: Suite | None = None
    skip_reason: str | None = None
    failure: str = ""
    """The message of the error that ended the run, if one did."""

    def record(self, judgement: Judgement) -> None:
        """Store a judgement of the current code, and update the counts, coverage and doubt."""
        subject, scenarios, runner = self.subject, self.corpus.scenarios, self.runner
        self.judgement = judgement
        self.open_bugs = [
            bug for bug in judgement.bugs if not self.repairs or self._is_in_original(bug)
        ]
        self.coverage = total_coverage(subject, scenarios, runner)
        outcomes, checks = runner.observe(subject, scenarios), judgement.checks
        self.inputs_tried = len({*(s.call for s in outcomes), *(c.call for c in checks)})
        results = zip(checks, runner.run_checks(subject, checks), strict=True)
        held = {check.call: outcome for check, outcome in results if holds(check, outcome)}
        # A check that merely accepts a crash says nothing about the results.
        checked = {call: outcome for call, outcome in held.items() if has_answer(outcome)}
        self.trusted_values = len(checked)
        if judgement.bugs and not self.repairs:
            self.inputs_until_bug = self._inputs_until_bug()
        missed_by_checks = coverage_of(subject, list(checked.values()), runner).missed
        unchecked = [branch for branch in missed_by_checks if branch not in self.coverage.missed]
        self.doubt = _doubt(subject, judgement, outcomes.values(), unchecked, len(checked))
        if self.doubt or judgement.bugs:
            return
        vouched = {*held, *(scenario.call for scenario in judgement.vouched_for)}
        if kind := unchecked_kind(subject, outcomes, vouched):
            self.doubt = f"No trusted expected value covers {kind}. {_REMEDY}"

    @property
    def rests_on_one_sentence(self) -> bool:
        """Whether the only broken check is an example that was read from prose."""
        broken = broken_checks(self.subject, self.judgement.checks, self.runner)
        in_prose = {each.call for each in self.subject.statement.examples if each.is_prose}
        return len(broken) == 1 and broken[0][0].call in in_prose

    def record_repair(self, repaired: Subject, repair: Repair) -> None:
        self.subject = repaired
        self.repairs.append(repair)
        self.fixed_bugs += self.open_bugs
        self.open_bugs, self.judgement = [], Judgement(checks=self.judgement.checks)

    def write_up(self, note: Callable[[str], None], *, searched: bool, wants_tests: bool) -> None:
        """Test the trusted values against mutants, and choose the tests to emit."""
        is_clean = not self.judgement.bugs
        if not is_clean:  # Half a repair is not offered.
            self.subject = self.subject.with_code(self.subject.original)
        known = self.subject, self.corpus.scenarios, self.runner
        if searched and is_clean and not (self.doubt or self.repairs):
            self.doubt = _UNFINISHED[StopReason.TIME_BUDGET]  # Kept if the next line times out.
            self.doubt = unnoticed_fault(*known, self.judgement.checks)
        if calls := _unsteady_examples(self.subject, self.judgement):
            note(f"Left out the examples that depend on {self.subject.variability}: {calls}.")
        self.coverage = total_coverage(*known)
        checks, bugs = self.judgement.checks, [*self.fixed_bugs, *self.open_bugs]
        select = partial(select_suite, *known, checks, bugs, is_clean=is_clean, searched=searched)
        self.suite = select(note)
        if wants_tests:  # If time runs out, the quick choice stands.
            self.suite = select(lambda _: None, thorough=True)

    def _inputs_until_bug(self) -> int | None:
        """Return the position of the first failing input, in the order in which they were made."""
        checks = self.judgement.checks
        failing = {check.call for check, _ in broken_checks(self.subject, checks, self.runner)}
        failing.update(bug.finding.call for bug in self.judgement.bugs)
        made = dict.fromkeys([*(s.call for s in self.corpus.as_made), *(c.call for c in checks)])
        return next((place for place, call in enumerate(made, 1) if call in failing), None)

    def _is_in_original(self, bug: Failure) -> bool:
        """Return whether the original code does the same, so that no repair brought the bug in."""
        versions = (self.subject.with_code(self.subject.original), self.subject)
        [before], [now] = (
            self.runner.run(version.program, [bug.check.call], measure=True) for version in versions
        )
        return in_words(before) == in_words(now)


def _unsteady_examples(subject: Subject, judgement: Judgement) -> str:
    """Name the examples that were not checked because the function's results vary."""
    checked = {check.call for check in judgement.checks}
    left = [each for each in subject.examples if subject.variability and each.call not in checked]
    return "; ".join(map(call_in_words, left))


def _doubt(
    subject: Subject,
    judgement: Judgement,
    outcomes: Collection[Outcome],
    unchecked: Sequence[Branch],
    values: int,
) -> str | None:
    """Return why the code cannot be said to pass, or None if it can.

    `unchecked` holds the branches that are reached only by calls with no trusted value.
    `values` is the number of trusted values that the code meets.
    """
    if outside := next(filter(outside_use_in, outcomes), None):
        remedy = "Move its logic into a function of plain values."
        if outside.missing_variable and outside.status is not Status.FORBIDDEN:
            remedy = f"Give it with --env {outside.missing_variable}=VALUE."
        use = shortened(outside_use_in(outside), _LONGEST_USE)
        return f"It {use}, so it may do something else on your machine. {remedy}"
    if subject.unchecked:
        more = f", and {len(subject.unchecked) - 1} more" if subject.unchecked[1:] else ""
        return f"Could not check {subject.unchecked[0]}{more}. Mend or remove that."
    if subject.variability:
        return (
            f"Its results depend on {subject.variability}, so there is no fixed value to check. "
            "Say with --property what always holds."
        )
    if not values and not any(map(has_answer, outcomes)):
        signature = subject.domain.signature
        parameters = signature.parameters[1:] if signature.receiver else signature.parameters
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


def conclude(target: Target, settings: Settings, state: LoopState, context: RunContext) -> Result:
    """Build the result from the loop's state. It runs no code, so it is safe after an error."""
    subject, asker, answers = state.subject, context.asker, context.answers
    verdict, reason = _verdict(state, guided=settings.guided)
    final = subject.code if verdict is Verdict.FIXED else subject.original
    fixed = as_saved(target.file, final.source) if verdict is Verdict.FIXED else None
    file = target.file
    patch = fixed and make_patch(file.saved_text, fixed, target.file_label, file.encoding)
    bugs = [*state.fixed_bugs, *state.open_bugs]
    suite = state.suite or suite_of(subject, [b.check for b in bugs], state.runner.stalled_calls)
    lost_work = bool(context.budget.cuts) or context.has_failed_reply
    if asker.refusal or (answers and not any(answer.usable for answer in answers)):
        context.note(asker.refusal or "The model added nothing: none of its replies could be used.")
    result = Result(
        target=target.label,
        verdict=verdict,
        reason=reason,
        stop_reason=state.stop_reason,
        findings=tuple(failure.finding for failure in (*bugs, *state.judgement.questions)),
        source=file.saved_text,
        fixed_source=fixed,
        patch=patch,
        encoding=file.encoding,
        repairs=tuple(state.repairs) if fixed else (),
        first_line=first_line(final.function),
        last_line=last_line(final.function),
        guided=settings.guided,
        branch_coverage=state.coverage.percent,
        branches=state.coverage.branches,
        missed_branches=state.coverage.missed,
        inputs_tried=state.inputs_tried,
        inputs_until_bug=state.inputs_until_bug,
        trusted_values=state.trusted_values,
        suite=suite,
        model_seconds=round(asker.seconds, 3),
        cut_short=state.stop_reason in _CUT_SHORT or lost_work,
    )
    return context.with_costs(result)


def failing_test_doubt(tests: Sequence[str]) -> str | None:
    """Return the reason why a function that these failing tests reach cannot pass."""
    if not tests:
        return None
    others = f" (and {len(tests) - 1} more)" if tests[1:] else ""
    return f"A test that reaches it fails: {tests[0]}{others}. Mend the test or the code."


def _verdict(state: LoopState, *, guided: bool) -> tuple[Verdict, str]:
    """Return the verdict, and its reason as the user will read it."""
    stop, coverage = state.stop_reason, state.coverage
    if state.skip_reason:
        return Verdict.SKIPPED, state.skip_reason
    if state.judgement.bugs:
        if stop is StopReason.TIME_BUDGET:
            return Verdict.BUG, (
                "The function has a bug, and time ran out before it was repaired. "
                "Raise --time-budget."
            )
        gave_up = stop in (StopReason.NO_REPAIR, StopReason.STALLED)
        why = "no repair could be trusted" if gave_up else "the run ended before it was repaired"
        call = state.open_call
        remedy = f" To single one out, say with --example what {call} should give." if call else ""
        return Verdict.BUG, f"The function has a bug, and {why}.{remedy}"
    if state.repairs:
        is_rewrite = any(repair.method is RepairMethod.REWRITE for repair in state.repairs)
        repair = "a whole rewrite" if is_rewrite else "the repair"
        is_finished = stop is StopReason.PASSED
        held = "held under fresh attack" if is_finished else "passes every test so far"
        return Verdict.FIXED, f"The function has a bug, and {repair} {held}."
    if stop is StopReason.ERROR:
        return Verdict.INCONCLUSIVE, f"The run failed: {state.failure}"
    if doubt := failing_test_doubt(state.failing_tests):
        return Verdict.INCONCLUSIVE, doubt
    doubt = _UNFINISHED.get(stop, state.doubt)
    if not doubt and stop is StopReason.COVERAGE_PLATEAU:
        doubt = (
            f"{len(coverage.missed)} of {coverage.branches} branches were not reached. "
            "If no input can reach them, lower --threshold."
        )
    if doubt:
        opening = MAYBE_A_BUG if state.judgement.questions else NO_BUG
        return Verdict.INCONCLUSIVE, opening + doubt
    values = counted(state.trusted_values, "trusted value")
    if coverage.missed:
        remedy = "" if guided else " Turn coverage guidance on to aim at the rest."
        return Verdict.PASSED, (
            f"It held against {values}, but only {len(coverage.reached)} of its "
            f"{coverage.branches} branches were reached.{remedy}"
        )
    return Verdict.PASSED, f"It held, and every branch reached was checked against {values}."
