"""From everything that was reported to what is worth a reader's time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.diff_view import lines_in_change
from adversarial_validator.records.reviewing import (
    APPENDIX_CONFIDENCE,
    BLOCKING_CONFIDENCE,
    SPECIALISTS,
    UNREQUESTED,
    Level,
    Proof,
    ReviewFinding,
    Specialty,
)

NEAR_LINES = 2
SHARED_WORDS = 0.6
_SAME_FAULTS = {
    "wrong-value": ("breaks-docstring", "value-contradicted"),
    "crash": ("now-crashes",),
    "hang": ("now-hangs",),
    "leaked-state": ("state-leaks",),
}
"""The validator's rules, and those of the comparison that find the same."""
_FILLER = {
    *("the", "and", "for", "not", "are", "that", "this", "with", "when", "may", "can", "has"),
    *("must", "should", "shall", "will", "its", "any", "from", "given", "then", "gives"),
}


class Scope:
    """The places at which a model's finding may point."""

    def __init__(self, files: Iterable[FileChange]) -> None:
        self._lines = {file.path: lines_in_change(file) or {1} for file in files}

    def place(self, concern: ReviewFinding) -> ReviewFinding | None:
        """With its file spelt as git spells it. None if it lies outside the change."""
        name = concern.file.strip("`'\"").removeprefix("./")
        spellings = (concern.file, name, re.sub(r"^[ab]/", "", name))
        exact = [spelling for spelling in spellings if spelling in self._lines]
        matches = exact[:1] or [path for path in self._lines if path.endswith(f"/{name}")]
        if len(matches) != 1 or concern.line not in self._lines[matches[0]]:
            return None
        return replace(concern, file=matches[0])


def sifted(
    proven: Sequence[ReviewFinding], claimed: Sequence[ReviewFinding], cap: int
) -> list[ReviewFinding]:
    """Merged, capped and ranked, without those that are too unsure to list."""
    kept: list[ReviewFinding] = []
    for concern in ranked([*proven, *(claim for claim in claimed if claim.proof)]):
        twin = next((n for n, other in enumerate(kept) if _prove_the_same(concern, other)), None)
        if twin is None:
            kept.append(concern)
        else:
            kept[twin] = _credited(kept[twin], concern)
    opinions = _merged([claim for claim in claimed if not claim.proof])
    for opinion in opinions:
        backer = next((n for n, other in enumerate(kept) if _backs(other, opinion)), None)
        if backer is None:
            kept.append(replace(opinion, confidence=min(opinion.confidence, cap)))
        else:
            kept[backer] = _backed(kept[backer], opinion, cap)
    return ranked(concern for concern in kept if concern.confidence >= APPENDIX_CONFIDENCE)


def ranked(concerns: Iterable[ReviewFinding]) -> list[ReviewFinding]:
    def rank(concern: ReviewFinding) -> tuple[object, ...]:
        weight = (list(Level).index(concern.severity), -concern.confidence)
        group = (not concern.blocks, concern.rule != UNREQUESTED, concern.proof is None)
        return *group, *weight, concern.file, concern.line

    return sorted(concerns, key=rank)


def _merged(opinions: Sequence[ReviewFinding]) -> list[ReviewFinding]:
    groups: list[list[ReviewFinding]] = []
    for opinion in ranked(opinions):
        group = next((group for group in groups if _say_the_same(opinion, group[0])), None)
        if group is None:
            groups.append([opinion])
        else:
            group.append(opinion)
    merged = []
    for group in groups:
        seats = tuple(seat for seat in Specialty if any(seat in each.raised_by for each in group))
        # The Red Team has seen the others' findings, so its agreement is worth nothing.
        gain = sum(seat in SPECIALISTS for seat in seats) > 1
        # An unsure HIGH must not borrow the confidence of a LOW.
        confidence = min(group[0].confidence + gain, 10)
        merged.append(replace(group[0], confidence=confidence, raised_by=seats))
    return merged


def _say_the_same(one: ReviewFinding, other: ReviewFinding) -> bool:
    if one.file != other.file or abs(one.line - other.line) > NEAR_LINES:
        return False
    ours, theirs = stems(one.problem), stems(other.problem)
    shared = len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
    return shared >= SHARED_WORDS or ours == theirs or bool(one.call and one.call == other.call)


def _prove_the_same(one: ReviewFinding, other: ReviewFinding) -> bool:
    if one.file != other.file:
        return False
    if one.call and one.call == other.call:
        return True
    same_function = one.function and one.function == other.function
    if same_function and other.proof is Proof.VALIDATOR and other.blocks:
        # Another blocker stays, so that waiving the validator's bug does not hide it.
        is_echo = not one.blocks or one.rule in _SAME_FAULTS.get(other.rule, ())
        return is_echo and one.proof in (Proof.PREVIOUS_VERSION, Proof.CLAIM_RUN)
    return (one.rule, one.line, one.problem) == (other.rule, other.line, other.problem)


def _backs(evidence: ReviewFinding, opinion: ReviewFinding) -> bool:
    if evidence.proof is None:
        return False
    return _is_security_rule_for(evidence, opinion) or _say_the_same(evidence, opinion)


def _is_security_rule_for(evidence: ReviewFinding, opinion: ReviewFinding) -> bool:
    is_rule = evidence.proof is Proof.RUFF and evidence.topic is Specialty.SECURITY
    is_there = (evidence.file, evidence.line) == (opinion.file, opinion.line)
    return is_rule and is_there and Specialty.SECURITY in opinion.raised_by


def _backed(evidence: ReviewFinding, opinion: ReviewFinding, cap: int) -> ReviewFinding:
    """The evidence decides how grave it is, unless the team lets its model block by itself."""
    if _is_security_rule_for(evidence, opinion) and opinion.confidence >= BLOCKING_CONFIDENCE:
        evidence = replace(evidence, confidence=max(evidence.confidence, BLOCKING_CONFIDENCE))
    capped = replace(opinion, confidence=min(opinion.confidence, cap))
    if capped.blocks and not evidence.blocks:
        evidence = replace(evidence, severity=capped.severity, confidence=capped.confidence)
    return _credited(evidence, opinion)


def _credited(concern: ReviewFinding, other: ReviewFinding) -> ReviewFinding:
    seats = {*concern.raised_by, *other.raised_by}
    return replace(concern, raised_by=tuple(seat for seat in Specialty if seat in seats))


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut so that their forms match."""
    words = re.findall(r"[a-z0-9]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {re.sub(r"(?<=...)(ing|e?[ds]|e)$", "", w)[:6] for w in words if w not in _FILLER}
