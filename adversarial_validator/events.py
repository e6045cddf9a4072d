"""The one stream of typed events that the terminal and the run log both read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from adversarial_validator.records import Coverage, Finding, Prompt, Repair, Reply, Result, Role
from adversarial_validator.records.improving import Feedback, Metric, Step
from adversarial_validator.records.reviewing import ReviewerReport
from adversarial_validator.records.workflows import Failover, WorkflowResult
from adversarial_validator.records.writing import Critique, Draft


@dataclass(frozen=True)
class Event:
    event: str = field(init=False)
    """The name in logs, such as `run_started`. It comes from the class, so never rename one."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "event", self.logged_name())

    @classmethod
    def logged_name(cls) -> str:
        return re.sub(r"\B(?=[A-Z])", "_", cls.__name__).lower()


@dataclass(frozen=True)
class RunStarted(Event):
    """Records what the user stated beyond the source, so that the log can repeat the run."""

    spec: str
    examples: tuple[str, ...]
    reference_source: str | None
    reference_name: str | None
    properties: tuple[str, ...] = ()
    against: str = ""
    """The git revision given to `--against`. Repeating such a run needs its repository."""


@dataclass(frozen=True)
class RoundStarted(Event):
    """Round 0 is the Generator's baseline. Each later round is one attack and its repair."""

    number: int


@dataclass(frozen=True)
class AgentStarted(Event):
    role: Role
    activity: str


@dataclass(frozen=True)
class TokensWritten(Event):
    """Progress within one reply. Shown live, and not logged."""

    role: Role
    tokens: int
    tokens_per_second: float


@dataclass(frozen=True)
class ModelAnswered(Event):
    role: Role
    prompt: Prompt
    reply: Reply
    usable: bool


@dataclass(frozen=True)
class InputsTried(Event):
    role: Role
    count: int
    inputs: tuple[str, ...]
    """The model's calls, and a sample of the search's. The seed reproduces the rest."""
    coverage: Coverage


@dataclass(frozen=True)
class FindingMade(Event):
    finding: Finding


@dataclass(frozen=True)
class QuestionSettled(Event):
    call: str
    example: str


@dataclass(frozen=True)
class RepairMade(Event):
    repair: Repair
    patch: str
    source: str = ""
    """The whole file after this repair."""


@dataclass(frozen=True)
class RunFinished(Event):
    """Always the last event, also after Ctrl-C or a failure."""

    result: Result


@dataclass(frozen=True)
class ModelFailedOver(Event):
    failover: Failover


@dataclass(frozen=True)
class WritingStarted(Event):
    description: str
    examples: tuple[str, ...]
    rounds: int


@dataclass(frozen=True)
class DraftWritten(Event):
    number: int
    source: str
    diff: str


@dataclass(frozen=True)
class CritiqueMade(Event):
    """The Critic has answered, and its claims have been run."""

    critique: Critique


@dataclass(frozen=True)
class DraftJudged(Event):
    draft: Draft


@dataclass(frozen=True)
class BaselineMeasured(Event):
    metric: Metric
    value: float
    source: str


@dataclass(frozen=True)
class StepJudged(Event):
    """A step was accepted or rejected. The Reviewer is asked later, so it has no feedback yet."""

    step: Step


@dataclass(frozen=True)
class FeedbackGiven(Event):
    step: int
    feedback: Feedback


@dataclass(frozen=True)
class ReviewerAnswered(Event):
    sitting: ReviewerReport


@dataclass(frozen=True)
class WorkflowFinished(Event):
    """The last event of `write`, `improve` or `review`.

    The validations inside a workflow do not add their own starts, rounds or ends to its stream.
    """

    result: WorkflowResult


Listener: TypeAlias = Callable[[Event], None]
