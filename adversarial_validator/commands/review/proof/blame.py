"""From a difference between two versions to a concern that points at a changed line."""

from collections.abc import Collection
from dataclasses import dataclass

from adversarial_validator.commands.review.proof.changed_pair import ChangedPair
from adversarial_validator.oracles.versions.pair import Run
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat
from adversarial_validator.run.outcomes import in_words, lines_run
from adversarial_validator.sandbox import Outcome
from adversarial_validator.source.outline import first_line, last_line

MAX_SHOWN_CHARS = 200


@dataclass(frozen=True)
class Ruling:
    severity: Level
    confidence: int
    reason: str = ""
    topic: Seat = Seat.CORRECTNESS


def high(confidence: int, reason: str, topic: Seat = Seat.CORRECTNESS) -> Ruling:
    return Ruling(Level.HIGH, confidence, reason, topic)


def medium(reason: str = "", topic: Seat = Seat.CORRECTNESS, confidence: int = 6) -> Ruling:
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
) -> Concern:
    """`problem` follows the function's name."""
    touched = pair.touched
    expected, actual = brief(expected or in_words(run.before)), brief(actual or in_words(run.after))
    aside = "" if touched.is_changed else ", whose own text is unchanged,"
    return Concern(
        topic=ruling.topic if touched.is_changed else Seat.INTEGRATION,
        severity=ruling.severity,
        confidence=ruling.confidence,
        file=touched.new.file_label,
        line=line_to_blame(pair, run.after),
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


def line_to_blame(pair: ChangedPair, outcome: Outcome | None = None) -> int:
    """Of the changed lines: the one that raised, or the first that ran, or the first."""
    function = pair.new.subject.original.function
    start, end = first_line(function), last_line(function)
    files = (f for f in pair.new.versions.files if f.path == pair.touched.new.file_label)
    hunks = [hunk.new for file in files for hunk in file.hunks]
    changed = {line for lines in hunks for line in lines if start <= line <= end}
    gaps = {min(gap.start, end) for gap in hunks if not gap and start <= gap.start <= end + 1}
    raised = {outcome.line} if outcome and outcome.line else set()
    ran = lines_run([outcome] if outcome else [])
    choices: list[Collection[int]] = [changed & raised, changed & ran, changed, gaps]
    inside = [line for line in raised if start <= line <= end]
    return min(next(filter(None, [*choices, inside]), [function.lineno]))


def brief(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CHARS else f"{text[: MAX_SHOWN_CHARS - 3]}..."
