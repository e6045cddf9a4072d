"""From what the loop has learnt so far to a verdict, however the loop ended."""

import time
from dataclasses import dataclass, field

from adversarial_validator.conclusion.suite import select_suite, suite_of
from adversarial_validator.oracles.contradictions import broken_claims
from adversarial_validator.oracles.grading import Assessment
from adversarial_validator.records import (
    Coverage,
    Repair,
    RepairMethod,
    Result,
    StopReason,
    Suite,
    Verdict,
)
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.casefile import Casefile, Exhibit
from adversarial_validator.run.runner import has_answer, in_words
from adversarial_validator.sandbox import Status
from adversarial_validator.settings import Settings
from adversarial_validator.source.outline import first_line, last_line
from adversarial_validator.source.patches import as_saved, make_patch
from adversarial_validator.source.targets import Target

_UNFINISHED = {
    StopReason.TIME_BUDGET: "Time ran out before two clean passes. Raise --time-budget.",
    StopReason.MAX_ROUNDS: "The rounds ran out before two clean passes. Raise --max-rounds.",
    StopReason.INTERRUPTED: "The run was interrupted.",
}
_CUT_SHORT = (StopReason.TIME_BUDGET, StopReason.INTERRUPTED, StopReason.ERROR)
_REMEDY = "Add an example to the docstring, or pass --example or --reference."


@dataclass
class Progress:
    """Kept up to date as the loop runs, so that a result needs no further call."""

    stop_reason: StopReason = StopReason.INTERRUPTED
    assessment: Assessment = field(default_factory=Assessment)
    coverage: Coverage = field(default_factory=Coverage)
    mended: list[Exhibit] = field(default_factory=list)
    standing: list[Exhibit] = field(default_factory=list)
    """The current code's bugs that the user's own code has too."""
    repairs: list[Repair] = field(default_factory=list)
    inputs_tried: int = 0
    inputs_until_bug: int | None = None
    trusted_values: int = 0
    doubt: str | None = "Nothing was run."
    """Why the current code cannot be said to pass."""
    suite: Suite | None = None
    skip_reason: str | None = None
    failure: str = ""

    def record(self, assessment: Assessment, case: Casefile) -> None:
        self.assessment = assessment
        self.standing = [
            bug for bug in assessment.bugs if not self.repairs or _is_original(bug, case)
        ]
        self.coverage = case.total_coverage()
        self.inputs_tried = len(
            {*(i.call for i in case.observe()), *(c.call for c in assessment.claims)}
        )
        outcomes = case.claim_outcomes(assessment.claims)
        checked = [
            o for claim, o in zip(assessment.claims, outcomes, strict=True) if claim.is_met_by(o)
        ]
        self.trusted_values = len(checked)
        if assessment.bugs and not self.repairs:
            self.inputs_until_bug = _inputs_until_bug(case, assessment)
        self.doubt = _doubt(case, assessment, self.coverage, case.coverage(checked), len(checked))

    def record_repair(self, repair: Repair) -> None:
        self.repairs.append(repair)
        self.mended += self.standing
        self.standing, self.assessment = [], Assessment(claims=self.assessment.claims)

    def write_up(self, case: Casefile, *, searched: bool) -> None:
        is_mended = not self.assessment.bugs
        if not is_mended:
            case.current = case.original  # Half a repair is not offered.
        self.coverage = case.total_coverage()
        bugs = [*self.mended, *self.standing]
        self.suite = select_suite(
            case, self.assessment.claims, bugs, is_mended=is_mended, searched=searched
        )


def _inputs_until_bug(case: Casefile, assessment: Assessment) -> int | None:
    failing = {claim.call for claim, _ in broken_claims(case, assessment.claims)}
    failing.update(bug.finding.call for bug in assessment.bugs)
    made = [*(i.call for i in case.inputs_as_made), *(claim.call for claim in assessment.claims)]
    return next(
        (place for place, call in enumerate(dict.fromkeys(made), 1) if call in failing), None
    )


def _is_original(bug: Exhibit, case: Casefile) -> bool:
    """Not brought in by one of our own repairs."""
    call = [bug.check.call]
    versions = (case.runner.original, case.program)
    [before], [now] = (case.runner.run(program, call, measure=True) for program in versions)
    return in_words(before) == in_words(now)


def _doubt(
    case: Casefile, assessment: Assessment, reached: Coverage, checked: Coverage, values: int
) -> str | None:
    outcomes = case.observe().values()
    if any(outcome.status is Status.FORBIDDEN or outcome.touched_files for outcome in outcomes):
        return (
            "It needs files, the environment, the network, a terminal or a process, "
            "which the sandbox withholds."
        )
    if case.unchecked:
        more = f", and {len(case.unchecked) - 1} more" if case.unchecked[1:] else ""
        return f"Could not check {case.unchecked[0]}{more}."
    if case.variability:
        return f"Its results depend on {case.variability}, so there is no fixed value to check."
    if not values and not any(map(has_answer, outcomes)):
        return "No input of ours made it return. Annotate its parameters, or pass --example."
    if assessment.doubt:
        return assessment.doubt
    if not values:
        return f"Nothing says what the results should be. {_REMEDY}"
    if unchecked := [branch for branch in checked.missed if branch not in reached.missed]:
        return f"No trusted expected value covers a branch at line {unchecked[0].line}. {_REMEDY}"
    return None


def conclude(
    target: Target,
    settings: Settings,
    case: Casefile,
    progress: Progress,
    asker: Asker,
    started: float,
) -> Result:
    verdict, reason = _verdict(progress)
    final = case.current if verdict is Verdict.FIXED else case.original
    fixed = as_saved(target.file, final.source) if verdict is Verdict.FIXED else None
    bugs = [*progress.mended, *progress.standing]
    if asker.refusal or (asker.answers and not any(answer.usable for answer in asker.answers)):
        case.note(asker.refusal or "The model added nothing: none of its replies could be used.")
    result = Result(
        target=target.label,
        verdict=verdict,
        reason=reason,
        stop_reason=progress.stop_reason,
        findings=tuple(exhibit.finding for exhibit in (*bugs, *progress.assessment.questions)),
        notes=tuple(case.notes),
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
        suite=progress.suite or suite_of(case, [bug.check for bug in bugs]),
        seconds=round(time.monotonic() - started, 3),
        cut_short=progress.stop_reason in _CUT_SHORT
        or bool(case.runner.budget.cuts)
        or asker.has_failed_reply,
    )
    return asker.with_costs(result)


def _verdict(progress: Progress) -> tuple[Verdict, str]:
    stop, coverage = progress.stop_reason, progress.coverage
    if progress.skip_reason:
        return Verdict.SKIPPED, progress.skip_reason
    if progress.assessment.bugs:
        if stop is StopReason.TIME_BUDGET:
            return Verdict.BUG, (
                "The function has a bug, and time ran out before it was repaired. "
                "Raise --time-budget."
            )
        gave_up = stop in (StopReason.NO_REPAIR, StopReason.STALLED)
        why = "no repair could be trusted" if gave_up else "the run ended before it was repaired"
        return Verdict.BUG, f"The function has a bug, and {why}."
    if progress.repairs:
        is_rewrite = any(repair.method is RepairMethod.REWRITE for repair in progress.repairs)
        repair = "a whole rewrite by the model" if is_rewrite else "the repair"
        held = (
            "held under fresh attack" if stop is StopReason.PASSED else "passes every test so far"
        )
        return Verdict.FIXED, f"The function has a bug, and {repair} {held}."
    if stop is StopReason.ERROR:
        return Verdict.INCONCLUSIVE, f"The run failed: {progress.failure}"
    if doubt := _UNFINISHED.get(stop, progress.doubt):
        return Verdict.INCONCLUSIVE, f"No bug was found. {doubt}"
    if stop is StopReason.COVERAGE_PLATEAU:
        return Verdict.INCONCLUSIVE, (
            f"No bug was found, but {len(coverage.missed)} of {coverage.branches} branches were "
            "not reached. If no input can reach them, lower --threshold."
        )
    values = f"{progress.trusted_values:,} trusted value{'s' * (progress.trusted_values != 1)}"
    return Verdict.PASSED, f"It held, and every branch reached was checked against {values}."
