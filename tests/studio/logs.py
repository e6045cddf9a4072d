"""A log folder with one log of each kind."""

import shutil
from dataclasses import replace
from pathlib import Path

from adversarial_validator import events
from adversarial_validator.records import Role
from adversarial_validator.records.reviewing import (
    Criterion,
    FunctionVerdict,
    Level,
    Profile,
    Proof,
    Readiness,
    ReviewedFile,
    ReviewerReport,
    ReviewFinding,
    ReviewResult,
    Specialty,
)
from adversarial_validator.records.workflows import Ending, RunKind
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Settings

TESTS = Path(__file__).parents[1]
RECORDED_SWEEP = TESTS.parent / "experiment_logs"
RELEASED_LOGS = TESTS / "released" / "395b501" / "logs"
OLD_LOG = TESTS / "reports" / "format_1_log.json"
REVIEW = ReviewResult(
    target="the working tree",
    verdict=Readiness.NOT_PUSH_READY,
    reason="One finding blocks, and one reviewer did not answer.",
    stop_reason=Ending.REVIEWED,
    profile=Profile.FULL,
    base_tree="a" * 40,
    tree="b" * 40,
    files=(
        ReviewedFile("shop/prices.py", "modified", 12, 3),
        ReviewedFile("shop/export.py", "added", 30, 0),
        ReviewedFile("logo.png", "added", 0, 0, unread="binary"),
    ),
    findings=(
        ReviewFinding(
            topic=Specialty.CORRECTNESS,
            severity=Level.HIGH,
            confidence=10,
            file="shop/prices.py",
            line=14,
            problem="`discount` contradicts its example.",
            fix="Compare with `>=`.",
            proof=Proof.VALIDATOR,
            call="discount(100)",
            expected="10",
            actual="0",
        ),
        ReviewFinding(
            topic=Specialty.SECURITY,
            severity=Level.HIGH,
            confidence=5,
            file="shop/export.py",
            line=8,
            problem="A file name reaches the shell.",
            fix="Pass a list of arguments.",
        ),
    ),
    unfinished=("The performance review.",),
    reviewers=(
        ReviewerReport(Specialty.SECURITY, 1),
        ReviewerReport(Specialty.PERFORMANCE, 0, "Time ran out."),
    ),
    criteria=(Criterion("Orders of 100 get a discount.", False, reason="No test shows it."),),
    functions=(FunctionVerdict("shop/prices.py::discount", "bug", "The function has a bug."),),
)


def fill_with_logs(folder):
    folder.mkdir(exist_ok=True)
    shutil.copy(OLD_LOG, folder / "validation.json")
    for kind in ("write", "improve"):
        shutil.copy(TESTS / "workflows" / f"{kind}_log.json", folder / f"{kind}.json")
    (folder / "damaged.json").write_bytes(OLD_LOG.read_bytes()[:500])
    started = [events.RoundStarted(0), events.AgentStarted(Role.GENERATOR, "reading")]
    _record(folder / "partial.json", RunKind.VALIDATION, [*started, events.RoundStarted(1)])
    answered = [*map(events.ReviewerAnswered, REVIEW.reviewers), events.WorkflowFinished(REVIEW)]
    _record(folder / "review.json", RunKind.REVIEW, answered)


def add_sweep(folder):
    """Four runs on one function's bug, from the recorded sweep."""
    folder.mkdir(exist_ok=True)
    for path in RECORDED_SWEEP.glob("classic-letter_grade-buggy-*guided-seed0-*.json"):
        shutil.copy(path, folder)


def add_large_review(path, files):
    """Two findings in each file, under long paths and with long values."""
    names = [f"src/a_long_package_name/and_a_longer_folder/module_{n}.py" for n in range(files)]
    findings = [
        replace(finding, file=name, actual="x" * 500)
        for name in names
        for finding in REVIEW.findings
    ]
    reviewed = [ReviewedFile(name, "modified", 120, 30) for name in names]
    review = replace(REVIEW, files=tuple(reviewed), findings=tuple(findings))
    _record(path, RunKind.REVIEW, [events.WorkflowFinished(review)])


def _record(path, kind, stream):
    log = RunLog(path.parent, Settings(), "slow.py::unfinished", kind=kind)
    log.path = path
    for event in stream:
        log(event)
