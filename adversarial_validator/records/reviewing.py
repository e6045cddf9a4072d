"""What a review of a change finds."""

from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum

from adversarial_validator.records.workflows import WorkflowResult

UNCHECKED = "unchecked"
"""The `rule` of a finding that names a part of the change which did not run."""
UNREQUESTED = "unrequested-change"
"""The `rule` of a change in behaviour that the requirement does not call for."""
BLOCKING_CONFIDENCE = 7
VERIFY_CONFIDENCE = 5
APPENDIX_CONFIDENCE = 3
UNPROVEN_CAP = 4
"""By default, the highest confidence of a finding that rests on a model's word alone."""


class Profile(StrEnum):
    FULL = "full"
    BUGFIX = "bugfix"
    TRIVIAL = "trivial"
    DOCS = "docs"
    RESEARCH = "research"
    REFACTOR = "refactor"
    EVIDENCE = "evidence"


class Specialty(StrEnum):
    """The kind of fault that a reviewer looks for, and so the topic of a finding."""

    CORRECTNESS = "correctness"
    SECURITY = "security"
    PERFORMANCE = "performance"
    API_CONTRACT = "api_contract"
    INTEGRATION = "integration"
    OPERATIONAL = "operational"
    RED_TEAM = "red_team"
    META_REVIEW = "meta_review"
    COMPLETION_AUDIT = "completion_audit"


SPECIALISTS = tuple(Specialty)[:6]


class Level(StrEnum):
    HIGH = "HIGH"
    MEDIUM = "MEDIUM"
    LOW = "LOW"


class Proof(StrEnum):
    """What stands behind a finding, other than a model's word."""

    VALIDATOR = "validator"
    PREVIOUS_VERSION = "previous_version"
    TIMING = "timing"
    TESTS = "tests"
    SYNTAX_TREE = "syntax_tree"
    RUFF = "ruff"
    CLAIM_RUN = "claim_run"
    AUDIT = "audit"


class Showing(StrEnum):
    """How prominently a report shows a finding, which depends on its confidence."""

    SHOWN = "shown"
    VERIFY = "verify"
    APPENDIX = "appendix"


@dataclass(frozen=True, kw_only=True)
class ReviewFinding:
    topic: Specialty
    severity: Level
    confidence: int
    """From 1 to 10."""
    file: str
    """The path from the repository's root."""
    line: int
    """The line in the new version of the file, or in the old one if the file was deleted."""
    problem: str
    fix: str
    proof: Proof | None = None
    evidence: str = ""
    """What was run or read, and what it showed."""
    rule: str = ""
    """The check that found it, such as `S602` or `removed-parameter`. Empty if a model did."""
    function: str = ""
    call: str = ""
    expected: str = ""
    actual: str = ""
    raised_by: tuple[Specialty, ...] = ()
    """The specialists who reported it. Two or more count as agreement."""
    id: str = ""
    """An id that is the same in every review, as long as the file does not change."""
    waiver: str = ""
    """The reason for which it was waived."""

    @property
    def blocks(self) -> bool:
        is_serious = self.severity is Level.HIGH and self.confidence >= BLOCKING_CONFIDENCE
        return is_serious and not self.waiver

    @property
    def as_unfinished(self) -> str:
        """The line that stands for this finding in `ReviewResult.unfinished`."""
        waive = f"To vouch for it yourself: advval gate waive {self.id} --reason WHY"
        sentences = [f"{self.file} was not fully checked.", self.problem, self.fix, waive]
        return " ".join(filter(None, sentences))

    @property
    def showing(self) -> Showing:
        if self.confidence >= BLOCKING_CONFIDENCE:
            return Showing.SHOWN
        return Showing.VERIFY if self.confidence >= VERIFY_CONFIDENCE else Showing.APPENDIX


@dataclass(frozen=True)
class ReviewerReport:
    """What one specialist contributed to a review."""

    seat: Specialty
    findings: int
    """How many findings it reported, before any were merged or dropped."""
    failure: str = ""
    """Why it did not answer, if it did not."""


@dataclass(frozen=True)
class Criterion:
    """One acceptance criterion of the requirement, and whether a test shows that it is met."""

    text: str
    is_met: bool
    test: str = ""
    """The test's id, as pytest writes it."""
    reason: str = ""


@dataclass(frozen=True)
class FunctionVerdict:
    """The validator's verdict on one changed function."""

    target: str
    verdict: str
    reason: str


@dataclass(frozen=True)
class ReviewedFile:
    path: str
    status: str
    """`added`, `deleted`, `renamed` or `modified`."""
    added: int
    removed: int
    old_path: str = ""
    unread: str = ""
    """Why nobody read it, such as `binary`."""


@dataclass(frozen=True)
class ReviewRepair:
    """One repair that `review --fix` made."""

    file: str
    problem: str
    patch: str
    source: str
    """The whole file after this repair and those before it."""


class Readiness(StrEnum):
    PUSH_READY = "push_ready"
    NOT_PUSH_READY = "not_push_ready"


@dataclass(frozen=True, kw_only=True)
class ReviewResult(WorkflowResult):
    verdict: Readiness
    profile: Profile
    base_tree: str
    tree: str
    """Git's ids of the content before and after the change."""
    files: tuple[ReviewedFile, ...] = ()
    findings: tuple[ReviewFinding, ...] = ()
    """Blocking findings first. The validator's bugs and unmet criteria are findings too."""
    dropped: int = 0
    """How many findings were too unsure, outside the change, or refuted by running them."""
    unfinished: tuple[str, ...] = ()
    """The required parts of the review that were not done. Each blocks."""
    reviewers: tuple[ReviewerReport, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    functions: tuple[FunctionVerdict, ...] = ()
    repairs: tuple[ReviewRepair, ...] = ()
    """The repairs that `--fix` made for this review's findings."""

    @property
    def blockers(self) -> tuple[ReviewFinding, ...]:
        return tuple(finding for finding in self.findings if finding.blocks)

    def left_undone(self, waived: Container[str]) -> tuple[str, ...]:
        """Return `unfinished` as it stands once the findings with these ids are waived."""
        ids = {f.as_unfinished: f.id for f in self.findings if f.rule == UNCHECKED}
        lines = dict.fromkeys([*self.unfinished, *ids])
        return tuple(line for line in lines if line not in ids or ids[line] not in waived)
