"""Findings for changes of behaviour that are not regressions as such, and so seldom block."""

from adversarial_validator.commands.review.proof.blame import (
    Ruling,
    finding_about,
    high,
    low,
    medium,
)
from adversarial_validator.commands.review.proof.texts import clipped
from adversarial_validator.engine.compare.changes import BehaviourChange
from adversarial_validator.engine.compare.differences import Aspect
from adversarial_validator.engine.compare.follow_ups import Followed, Inspection
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.loop.revisions.changed_pair import ChangedPair
from adversarial_validator.project.git.account import Gap
from adversarial_validator.records import Finding
from adversarial_validator.records.reviewing import Proof, ReviewFinding, Specialty
from adversarial_validator.sandbox import Status, agree

RULE = "value-changed"
MAY_BE_MEANT = "It may be meant."
_FIX = "If that is meant, pin it with a test. If not, restore what it did."
_FORBIDDEN = high("You said that nothing should change.", confidence=9)
_KINDS: dict[object, tuple[str, str]] = {
    Inspection.HISTORY: ("state-leaks", "now gives another result after an earlier call."),
    Inspection.SHARING: (
        "result-shared",
        "now gives another result once a caller has changed one.",
    ),
    Inspection.OBJECT: (RULE, "now leaves an object that behaves otherwise."),
    Inspection.KEYWORDS: (RULE, "no longer takes its arguments by the same names."),
    Aspect.ARGUMENTS: ("argument-mutated", "now leaves its arguments otherwise."),
    Aspect.OUTPUT: (RULE, "now prints something else."),
    Aspect.CALLS: (RULE, "now does something else to a collaborator."),
}


def change_finding(pair: ChangedPair, change: BehaviourChange) -> ReviewFinding:
    rule, problem = _KINDS.get(
        change.inspection or change.aspect, (RULE, "now gives another result.")
    )
    if rule == RULE and change.run.after.deliberate and not change.run.before.exception:
        rule, problem = "now-refuses", "now refuses an input that it took."
    elif rule == RULE and change.run.before.deliberate and not change.run.after.exception:
        rule, problem = "exception-lost", "now takes an input that it refused."
    return finding_about(
        pair,
        change.run,
        _ruling(pair, change),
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
        rule=RULE,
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


def _ruling(pair: ChangedPair, change: BehaviourChange) -> Ruling:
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
