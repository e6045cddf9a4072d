"""What `advval write` makes, as plain data."""

from dataclasses import dataclass, field
from enum import StrEnum

from adversarial_validator.records import Finding, Repair, Suite
from adversarial_validator.records.workflows import WorkflowResult


class Approval(StrEnum):
    APPROVED = "approved"
    UNAPPROVED = "unapproved"


class Category(StrEnum):
    CORRECTNESS = "correctness"
    EDGE_CASES = "edge_cases"
    SECURITY = "security"
    READABILITY = "readability"
    PERFORMANCE = "performance"

    @property
    def needs_input(self) -> bool:
        return self in (Category.CORRECTNESS, Category.EDGE_CASES)


class Decision(StrEnum):
    APPROVE = "APPROVE"
    REVISE = "REVISE"


@dataclass(frozen=True)
class Issue:
    """One problem that the Critic sees in a draft."""

    category: Category
    problem: str
    call: str = ""
    expected: str = ""
    """The right result, according to the Critic alone."""
    actual: str = ""
    """What the call did when we ran it."""
    dropped: str | None = None
    """Why the issue does not count, if it does not."""


@dataclass(frozen=True)
class Critique:
    decision: Decision
    """The Critic's own decision, from before its claims were run."""
    issues: tuple[Issue, ...] = ()

    @property
    def objections(self) -> list[Issue]:
        """The issues that block approval. After an APPROVE, matters of taste are only advice."""
        return [
            issue
            for issue in self.issues
            if not issue.dropped
            and (issue.category.needs_input or self.decision is Decision.REVISE)
        ]


@dataclass(frozen=True)
class Poll:
    """How implementations written from the description alone compare with a draft."""

    asked: int = 0
    agreeing: int = 0
    dissenting: int = 0
    """Those asked that neither agree nor dissent were unusable, or broke an example."""


@dataclass(frozen=True)
class Draft:
    number: int
    written: str
    """The module as the Writer left it."""
    source: str
    """The module after any `repairs`. The rest of the record describes this version."""
    diff: str = ""
    """The diff from the previous draft."""
    tokens: int = 0
    seconds: float = 0.0
    """What the run had cost when the Writer finished, as if no reply had been cached."""
    repairs: tuple[Repair, ...] = ()
    mended: tuple[Finding, ...] = ()
    """The bugs of `written` that the repairs removed."""
    findings: tuple[Finding, ...] = ()
    """Bugs, then disputes with the independent implementations."""
    questions: tuple[Finding, ...] = ()
    """Failures on inputs that the description leaves open. They do not block approval."""
    examples: int = 0
    examples_met: int = 0
    critique: Critique | None = None
    poll: Poll = Poll()
    suite: Suite = field(default_factory=Suite)
    doubt: str | None = "Its checks were not finished."
    """Why it cannot be approved even if nobody objects."""

    @property
    def bugs(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_bug]

    @property
    def issues(self) -> list[Issue]:
        return self.critique.objections if self.critique else []

    @property
    def is_disputed(self) -> bool:
        return bool(self.findings or self.issues)

    @property
    def is_approved(self) -> bool:
        return not self.is_disputed and self.doubt is None


@dataclass(frozen=True, kw_only=True)
class WriteResult(WorkflowResult):
    verdict: Approval
    description: str
    source: str = ""
    """The module of the best draft. Empty if there is none."""
    findings: tuple[Finding, ...] = ()
    chosen: int | None = None
    """The number of the best draft, which need not be the last."""
    drafts: tuple[Draft, ...] = ()

    @property
    def best(self) -> Draft | None:
        return next((draft for draft in self.drafts if draft.number == self.chosen), None)
