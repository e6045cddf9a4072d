"""From a difference between two versions to a concern that points at a changed line."""

from dataclasses import dataclass

from adversarial_validator.engine.compare.pair import Run
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.loop.revisions.changed_pair import ChangedPair
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty

MAX_SHOWN_CHARS = 200


@dataclass(frozen=True)
class Ruling:
    severity: Level
    confidence: int
    reason: str = ""
    topic: Specialty = Specialty.CORRECTNESS


def high(confidence: int, reason: str, topic: Specialty = Specialty.CORRECTNESS) -> Ruling:
    return Ruling(Level.HIGH, confidence, reason, topic)


def medium(
    reason: str = "", topic: Specialty = Specialty.CORRECTNESS, confidence: int = 6
) -> Ruling:
    return Ruling(Level.MEDIUM, confidence, reason, topic)


def concern_about(
    pair: ChangedPair,
    run: Run,
    ruling: Ruling,
    *,
    rule: str,
    problem: str,
    fix: str,
    expected: str = "",
    actual: str = "",
) -> ReviewFinding:
    """`problem` follows the function's name."""
    touched = pair.touched
    expected, actual = brief(expected or in_words(run.before)), brief(actual or in_words(run.after))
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
        expected=expected,
        actual=actual,
    )


def brief(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CHARS else f"{text[: MAX_SHOWN_CHARS - 3]}..."
