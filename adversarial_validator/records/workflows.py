"""What the results of `write`, `improve` and `review` have in common."""

from dataclasses import dataclass, field
from enum import StrEnum

from adversarial_validator.records import ModelIdentity, Role


class RunKind(StrEnum):
    VALIDATION = "validation"
    WRITE = "write"
    IMPROVE = "improve"
    REVIEW = "review"


class Ending(StrEnum):
    """Why a workflow stopped."""

    APPROVED = "approved"
    REVIEWED = "reviewed"
    STALLED = "stalled"
    UNPROVEN = "unproven"
    """Nothing is left to object to, and there is too little evidence to approve."""
    MAX_ROUNDS = "max_rounds"
    NO_USABLE_REPLY = "no_usable_reply"
    TIME_BUDGET = "time_budget"
    INTERRUPTED = "interrupted"
    ERROR = "error"


@dataclass(frozen=True)
class Failover:
    """A model was missing or failing, and the next on the role's list took over."""

    role: Role
    failed: str
    successor: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class WorkflowResult:
    target: str
    reason: str
    """The outcome explained in a sentence."""
    stop_reason: Ending
    notes: tuple[str, ...] = ()
    models: dict[str, ModelIdentity] = field(default_factory=dict)
    """The model of each role at the end of the run."""
    failovers: tuple[Failover, ...] = ()
    model_calls: dict[str, int] = field(default_factory=dict)
    cached_calls: int = 0
    unusable_replies: int = 0
    tokens_generated: int = 0
    tokens_read: int = 0
    seconds: float = 0.0
    seconds_spared: float = 0.0
    """The time that the cached replies took when they were first written."""
