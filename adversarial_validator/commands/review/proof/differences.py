"""Rating each difference between two versions of a function, and wording it as a finding.

A new crash and a broken docstring example block by themselves. Any other difference may be meant,
so it seldom does.
"""

from dataclasses import dataclass, field, replace
from functools import partial

from adversarial_validator.commands.review.proof.texts import clipped
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.compare.changes import MODEST_NUMBER, BehaviourChange
from adversarial_validator.engine.compare.differences import Aspect
from adversarial_validator.engine.compare.follow_ups import Followed, Inspection
from adversarial_validator.engine.compare.pair import PairedRun
from adversarial_validator.engine.oracles.examples import broken_checks
from adversarial_validator.engine.run.checks import call_in_words, expected_in_words, holds
from adversarial_validator.engine.run.outcomes import (
    STALLS,
    has_answer,
    has_failed,
    in_words,
    is_attributable,
    lines_run,
)
from adversarial_validator.loop.revisions.changed_pair import ChangedPair
from adversarial_validator.project.git.account import Gap
from adversarial_validator.records import Finding
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from adversarial_validator.sandbox import Status, agree

QUICK_SECONDS = 0.005
UNDEFINED = ("NameError", "UnboundLocalError", "ImportError")
VALUE_CHANGED = "value-changed"
MAY_BE_MEANT = "It may be meant."
_FIX = "If that is meant, pin it with a test. If not, restore what it did."
_KINDS: dict[object, tuple[str, str]] = {
    Inspection.HISTORY: ("state-leaks", "now gives another result after an earlier call."),
    Inspection.SHARING: (
        "result-shared",
        "now gives another result once a caller has changed one.",
    ),
    Inspection.OBJECT: (VALUE_CHANGED, "now leaves an object that behaves otherwise."),
    Inspection.KEYWORDS: (VALUE_CHANGED, "no longer takes its arguments by the same names."),
    Aspect.ARGUMENTS: ("argument-mutated", "now leaves its arguments otherwise."),
    Aspect.OUTPUT: (VALUE_CHANGED, "now prints something else."),
    Aspect.CALLS: (VALUE_CHANGED, "now does something else to a collaborator."),
}


@dataclass(frozen=True)
class Ruling:
    """The rating that a finding gets, and the reason for it."""

    severity: Level
    reason: str = ""
    topic: Specialty = Specialty.CORRECTNESS
    confidence: int = field(kw_only=True)


high = partial(Ruling, Level.HIGH)
medium = partial(Ruling, Level.MEDIUM, confidence=6)
low = partial(Ruling, Level.LOW)
MAY_LACK_SOMETHING = medium("It may need what the sandbox lacks.", Specialty.OPERATIONAL)
_FORBIDDEN = high("You said that nothing should change.", confidence=9)


def _finding_about(
    pair: ChangedPair,
    run: PairedRun,
    ruling: Ruling,
    *,
    rule: str,
    problem: str,
    fix: str,
    expected: str = "",
    actual: str = "",
) -> ReviewFinding:
    """Return the finding for a run. `problem` is a phrase that follows the function's name."""
    touched = pair.touched
    aside = "" if touched.is_changed else ", whose own text is unchanged,"
    return ReviewFinding(
        topic=ruling.topic if touched.is_changed else Specialty.INTEGRATION,
        severity=ruling.severity,
        confidence=ruling.confidence,
        file=touched.new.file_label,
        line=pair.line_to_blame(run.after),
        problem=f"`{touched.new.name}`{aside} {problem}",
        fix=fix if touched.is_changed else "Adapt it to the change, or keep what it relied on.",
        proof=Proof.PREVIOUS_VERSION,
        evidence=f"Both versions were run. {ruling.reason}".strip(),
        rule=rule,
        function=touched.new.name,
        call=run.call,
        expected=clipped(expected or in_words(run.before)),
        actual=clipped(actual or in_words(run.after)),
    )


def crash_finding(pair: ChangedPair) -> ReviewFinding | None:
    """Return the most severe new crash or hang. The others are often the same fault."""
    for severity in (Level.HIGH, Level.MEDIUM):

        def has_severity(run: PairedRun, severity: Level = severity) -> bool:
            ruling = _crash_ruling(pair, run)
            return ruling is not None and ruling.severity is severity

        if (run := pair.smallest(has_severity, pair.runs)) and (ruling := _crash_ruling(pair, run)):
            if run.after.status in STALLS:
                rule, fix = "now-hangs", "Make sure that each loop or recursion nears its end."
            else:
                rule, fix = "now-crashes", "Handle this input as before, or refuse it on purpose."
            ending = "does not finish" if run.after.status in STALLS else in_words(run.after)
            problem = f"now {ending}, on an input for which it returned."
            return _finding_about(pair, run, ruling, rule=rule, problem=problem, fix=fix)
    return None


def _crash_ruling(pair: ChangedPair, run: PairedRun) -> Ruling | None:
    """Rate a run. Return None if it is no regression, or if our input may be to blame."""
    after, validity = run.after, pair.validity(run.scenario)
    if run.before.status is not Status.RETURNED or not has_failed(after):
        return None
    if after.outside_use or after.exception == "ModuleNotFoundError":
        return MAY_LACK_SOMETHING
    if after.exception in UNDEFINED:
        return high("No input makes that right.", confidence=9)
    is_quick = run.scenario.magnitude <= MODEST_NUMBER and run.before.seconds < QUICK_SECONDS
    if not is_attributable(run.scenario, after):
        is_stalled = after.status in STALLS and is_quick
        return medium("It may only have become slower.") if is_stalled else None
    if validity is Validity.STATED:
        return high("You have shown or said that this input is valid.", confidence=9)
    if pair.old.subject.domain.guessed and validity < Validity.FAMILIAR:
        return None
    is_documented = after.exception and after.exception in pair.new.subject.statement.text
    if is_documented or not pair.keeps_contract:
        return medium("Its docstring or annotations may call for that.")
    # That is how `int` and `date.fromisoformat` refuse a value on the project's behalf.
    if "ValueError" in after.type_names and validity < Validity.FAMILIAR:
        return medium("That may be a refusal of the input.", confidence=5)
    if validity:
        reason = "The input is ordinary, and no `raise` of the project's refuses it."
        return high(reason, confidence=8)
    usual = lines_run(each.before for each in pair.plain_runs)
    if usual and lines_run([run.before]) - usual:
        return high("The previous version had code for just this case.", confidence=8)
    return None


def broken_example(pair: ChangedPair) -> ReviewFinding | None:
    """Return a finding for a docstring example or edge rule that only the old version met."""
    old, new = pair.old, pair.new
    # The project's tests are run as tests, and reported there.
    prose = tuple(e.call for e in new.subject.statement.examples if e.is_prose)
    stated = new.stated.examples
    rules = new.stated.stated_checks(new.corpus.scenarios)[len(stated) :]
    own = [c for c in stated if c.doctest or c.call.removeprefix("repr(").startswith(prose)]
    for check, outcome in broken_checks(new.subject, own + rules, new.runner):
        [before], [after] = old.again([check.call]), new.again([check.call])
        if holds(check, before) and has_answer(after) and not holds(check, after):
            return _finding_about(
                pair,
                PairedRun(Scenario(check.call, {}), before, replace(after, arcs=outcome.arcs)),
                high(check.basis, confidence=9),
                rule="breaks-docstring",
                problem=f"no longer does what its docstring says for {call_in_words(check)}.",
                fix="Restore that result, or correct the docstring if the change is meant.",
                expected=expected_in_words(check),
            )
    return None


def change_finding(pair: ChangedPair, change: BehaviourChange) -> ReviewFinding:
    rule, problem = _KINDS.get(
        change.inspection or change.aspect, (VALUE_CHANGED, "now gives another result.")
    )
    if rule == VALUE_CHANGED and change.run.after.deliberate and not change.run.before.exception:
        rule, problem = "now-refuses", "now refuses an input that it took."
    elif rule == VALUE_CHANGED and change.run.before.deliberate and not change.run.after.exception:
        rule, problem = "exception-lost", "now takes an input that it refused."
    return _finding_about(
        pair,
        change.run,
        _change_ruling(pair, change),
        rule=rule,
        problem=problem,
        fix=_FIX,
        expected=change.difference.before,
        actual=change.difference.after,
    )


def definition_finding(gap: Gap, finding: Finding, *, is_exact: bool) -> ReviewFinding:
    ruling = _FORBIDDEN if is_exact else medium(MAY_BE_MEANT)
    return ReviewFinding(
        topic=Specialty.API_CONTRACT,
        severity=ruling.severity,
        confidence=ruling.confidence,
        file=gap.file.path,
        line=gap.line or 1,
        problem=f"`{gap.name}` is not what it was.",
        fix=_FIX,
        proof=Proof.PREVIOUS_VERSION,
        evidence=f"Both versions were run. {ruling.reason}",
        rule=VALUE_CHANGED,
        function=gap.name,
        call=finding.call,
        expected=clipped(finding.expected),
        actual=clipped(finding.actual),
    )


def is_vouched_for(pair: ChangedPair) -> bool:
    """Return whether one of the user's examples or tests holds now, and did not before."""
    checks = pair.new.stated.stated_checks(pair.new.corpus.scenarios)
    calls = [check.call for check in checks]
    before, after = (s.runner.run(s.subject.program, calls) for s in (pair.old, pair.new))
    return any(
        holds(check, now) and then.status is not Status.INVALID and not holds(check, then)
        for check, then, now in zip(checks, before, after, strict=True)
    )


def _change_ruling(pair: ChangedPair, change: BehaviourChange) -> Ruling:
    if change.doubt:
        return low(change.doubt, confidence=4)
    if pair.is_exact:
        return _FORBIDDEN
    follows_a_call = change.inspection is Inspection.HISTORY
    if pair.keeps_docstring and follows_a_call and _is_newly_stateful(pair, change):
        reason = "The same call used to give the same result, whatever came before it."
        return high(reason, confidence=8)
    if is_vouched_for(pair):
        return low("An example or a test of yours holds only now.", confidence=7)
    if not pair.keeps_contract:
        return low("Its docstring or annotations changed with it.", confidence=7)
    return medium(MAY_BE_MEANT)


def _is_newly_stateful(pair: ChangedPair, change: BehaviourChange) -> bool:
    """Return whether an earlier call affects the result in the new version but not in the old."""
    assert isinstance(change.run.scenario, Followed)
    return any(
        agree(alone.before, change.run.before) and not agree(alone.after, change.run.after)
        for alone in pair.run([change.run.scenario.parent])
    )
