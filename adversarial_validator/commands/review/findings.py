"""Merging, capping and ranking the findings of a review, and giving each a stable id."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from adversarial_validator.commands.review.request import ReviewRequest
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
from adversarial_validator.source.modules import digest_of

NEAR_LINES = 2
SHARED_WORDS = 0.6
_SAME_FAULTS = {
    "wrong-value": ("breaks-docstring", "value-contradicted"),
    "crash": ("now-crashes",),
    "hang": ("now-hangs",),
    "leaked-state": ("state-leaks",),
}
"""For each rule of the validator, the comparison's rules that report the same fault."""
_FILLER = {
    *("the", "and", "for", "not", "are", "that", "this", "with", "when", "may", "can", "has"),
    *("must", "should", "shall", "will", "its", "any", "from", "given", "then", "gives"),
}
_ID_DIGITS = 10


class ChangeScope:
    """The lines of a change at which a model's finding may point."""

    def __init__(self, files: Iterable[FileChange]) -> None:
        self._lines = {file.path: lines_in_change(file) or {1} for file in files}

    def place(self, finding: ReviewFinding) -> ReviewFinding | None:
        """Return the finding with git's spelling of its path. None if it is outside the change."""
        name = finding.file.strip("`'\"").removeprefix("./")
        spellings = (finding.file, name, re.sub(r"^[ab]/", "", name))
        exact = [spelling for spelling in spellings if spelling in self._lines]
        matches = exact[:1] or [path for path in self._lines if path.endswith(f"/{name}")]
        if len(matches) != 1 or finding.line not in self._lines[matches[0]]:
            return None
        return replace(finding, file=matches[0])


def sifted(
    proven: Sequence[ReviewFinding], claimed: Sequence[ReviewFinding], cap: int
) -> list[ReviewFinding]:
    """Merge and rank the findings, cap the confidence of unproven ones, and drop the least sure."""
    kept: list[ReviewFinding] = []
    for finding in ranked([*proven, *(claim for claim in claimed if claim.proof)]):
        same = next((n for n, other in enumerate(kept) if _prove_the_same(finding, other)), None)
        if same is None:
            kept.append(finding)
        else:
            kept[same] = _credited(kept[same], finding)
    opinions = _merged([claim for claim in claimed if not claim.proof])
    for opinion in opinions:
        backer = next((n for n, other in enumerate(kept) if _backs(other, opinion)), None)
        if backer is None:
            kept.append(replace(opinion, confidence=min(opinion.confidence, cap)))
        else:
            kept[backer] = _backed(kept[backer], opinion, cap)
    return ranked(finding for finding in kept if finding.confidence >= APPENDIX_CONFIDENCE)


def ranked(findings: Iterable[ReviewFinding]) -> list[ReviewFinding]:
    def rank(finding: ReviewFinding) -> tuple[object, ...]:
        weight = (list(Level).index(finding.severity), -finding.confidence)
        group = (not finding.blocks, finding.rule != UNREQUESTED, finding.proof is None)
        return *group, *weight, finding.file, finding.line

    return sorted(findings, key=rank)


def _merged(opinions: Sequence[ReviewFinding]) -> list[ReviewFinding]:
    """Merge opinions that say the same. If specialists agree, the confidence rises by one."""
    groups: list[list[ReviewFinding]] = []
    for opinion in ranked(opinions):
        group = next((group for group in groups if _say_the_same(opinion, group[0])), None)
        if group is None:
            groups.append([opinion])
        else:
            group.append(opinion)
    merged = []
    for group in groups:
        best = reduce(_credited, group, group[0])
        # The Red Team has seen the others' findings, so its agreement is worth nothing.
        gain = 1 if len(set(best.raised_by).intersection(SPECIALISTS)) > 1 else 0
        # An unsure HIGH must not borrow the confidence of a LOW.
        merged.append(replace(best, confidence=min(best.confidence + gain, 10)))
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
    """Merge an opinion into its evidence, whose severity stays unless the opinion alone blocks."""
    if _is_security_rule_for(evidence, opinion) and opinion.confidence >= BLOCKING_CONFIDENCE:
        evidence = replace(evidence, confidence=max(evidence.confidence, BLOCKING_CONFIDENCE))
    capped = replace(opinion, confidence=min(opinion.confidence, cap))
    if capped.blocks and not evidence.blocks:
        evidence = replace(evidence, severity=capped.severity, confidence=capped.confidence)
    return _credited(evidence, opinion)


def _credited(finding: ReviewFinding, other: ReviewFinding) -> ReviewFinding:
    """Return the finding, credited also to the reviewers who raised `other`."""
    specialties = {*finding.raised_by, *other.raised_by}
    return replace(finding, raised_by=tuple(each for each in Specialty if each in specialties))


def stems(text: str) -> set[str]:
    """Return the stems of the meaningful words, so that "sorted" matches "sorting"."""
    words = re.findall(r"[a-z0-9]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {re.sub(r"(?<=...)(ing|e?[ds]|e)$", "", w)[:6] for w in words if w not in _FILLER}


def identified(
    findings: Sequence[ReviewFinding], request: ReviewRequest
) -> Iterator[ReviewFinding]:
    """Yield the findings with their ids and waivers. Of several with one id, the first is kept."""
    change = request.change
    contents = {file.path: digest_of(file.before, file.after) for file in change.files}

    def id_of(finding: ReviewFinding) -> str:
        # A failing test, or a finding in an unchanged file, may be caused by any file.
        is_local = finding.file in contents and finding.proof not in (Proof.TESTS, Proof.AUDIT)
        content = contents[finding.file] if is_local else change.tree
        # Inputs and timings change with the seed, while the fault stays.
        is_run = finding.call and finding.function and finding.rule
        fault = finding.function if is_run else (finding.line, finding.problem)
        parts = finding.file, content, finding.rule, finding.severity.value, fault
        return digest_of(*parts)[:_ID_DIGITS]

    found: dict[str, ReviewFinding] = {}
    for finding in findings:
        found.setdefault(id_of(finding), finding)
    unused = {id: words for id, words in request.waived_problems.items() if id not in found}
    for id, finding in found.items():
        # A tool's next release may reword the same finding, and its waiver must still hold.
        if finding.proof in (Proof.RUFF, Proof.SYNTAX_TREE) and id not in request.waivers:
            same = (old for old in unused if id_of(replace(finding, problem=unused[old])) == old)
            id = next(same, id)
            unused.pop(id, None)
        yield replace(finding, id=id, waiver=request.waivers.get(id, ""))
