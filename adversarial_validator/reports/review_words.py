"""What every form of a review's report says, before it is laid out."""

from collections import Counter
from collections.abc import Iterator

from adversarial_validator.records.reviewing import (
    Readiness,
    ReviewFinding,
    ReviewResult,
    Showing,
    Specialty,
)
from adversarial_validator.reports.text import counted, shortened

Rows = Iterator[tuple[str, str]]
_LONGEST_VALUE = 300
_WITH_A_BUG = {"fixed": "bug"}
"""A review applies no repair unless it is asked to, so `fixed` is shown as `bug`."""


def specialty_name(specialty: Specialty) -> str:
    return specialty.replace("_", " ").replace("api", "API")


def verdict_in_words(result: ReviewResult) -> str:
    return "push-ready" if result.verdict is Readiness.PUSH_READY else "not push-ready"


def extent(result: ReviewResult) -> str:
    added, removed = sum(f.added for f in result.files), sum(f.removed for f in result.files)
    return f"{counted(len(result.files), 'file')}, +{added} -{removed}, {result.profile} profile"


def sections(result: ReviewResult) -> Iterator[tuple[str, list[ReviewFinding]]]:
    """Return each title with its findings, for those that are not in the `appendix`."""
    groups: dict[str, list[ReviewFinding]] = {"Blocking": [], "Findings": [], "Waived": []}
    for finding in result.findings:
        if finding.showing is not Showing.APPENDIX:
            title = "Blocking" if finding.blocks else "Waived" if finding.waiver else "Findings"
            groups[title].append(finding)
    return ((title, findings) for title, findings in groups.items() if findings)


def appendix(result: ReviewResult) -> list[ReviewFinding]:
    """Return the low-confidence findings, except those already listed as unfinished."""
    unsure = (finding for finding in result.findings if finding.showing is Showing.APPENDIX)
    return [finding for finding in unsure if finding.as_unfinished not in result.unfinished]


def tags(finding: ReviewFinding) -> str:
    words = [specialty_name(finding.topic), f"confidence {finding.confidence}"]
    if finding.showing is Showing.VERIFY:
        words.append("verify")
    if len(finding.raised_by) > 1:
        words.append(f"agreed: {' and '.join(map(specialty_name, finding.raised_by))}")
    return ", ".join(words)


def details(finding: ReviewFinding) -> Rows:
    proof = f"{finding.proof.replace('_', ' ')}: " if finding.proof else ""
    rows = {
        "call": finding.call,
        "expected": finding.expected,
        "actual": finding.actual,
        "evidence": f"{proof}{finding.evidence}".removesuffix(": "),
        "fix": finding.fix,
        "waived": finding.waiver,
    }
    return ((label, shortened(text, _LONGEST_VALUE)) for label, text in rows.items() if text)


def criterion_rows(result: ReviewResult) -> Rows:
    for criterion in result.criteria:
        yield "met" if criterion.is_met else "unmet", f"{criterion.text} ({criterion.reason})"


def coverage_rows(result: ReviewResult) -> Rows:
    """Yield rows that say who reviewed the change, and what was not run or read."""
    if answered := [each for each in result.reviewers if not each.failure]:
        counts = (f"{specialty_name(report.seat)} ({report.findings})" for report in answered)
        yield "reviewers", ", ".join(counts)
    if result.dropped:
        yield "dropped", f"{counted(result.dropped, 'finding')}: unsure, elsewhere or refuted"
    verdicts = Counter(_WITH_A_BUG.get(each.verdict, each.verdict) for each in result.functions)
    if verdicts:
        yield "functions", ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
    for each in result.functions:
        if each.verdict == "skipped":
            yield "not run", f"{each.target}: {each.reason}"
    for file in result.files:
        if file.unread:
            yield "not read", f"{file.path} ({file.unread})"
