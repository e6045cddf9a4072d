"""Turning a difference between two versions into a finding that points at a changed line."""

from dataclasses import dataclass, field
from functools import partial

from adversarial_validator.commands.review.proof.texts import clipped
from adversarial_validator.engine.compare.pair import PairedRun
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.loop.revisions.changed_pair import ChangedPair
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty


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


def finding_about(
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
