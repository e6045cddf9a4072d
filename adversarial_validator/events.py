"""The one stream of typed events that the terminal and the run log both read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from adversarial_validator.records import Coverage, Finding, Prompt, Repair, Reply, Result, Role
from adversarial_validator.records.improving import Feedback, Metric, Step
from adversarial_validator.records.reviewing import ReviewerReport
from adversarial_validator.records.workflows import Failover, WorkflowResult
from adversarial_validator.records.writing import Critique, Draft


@dataclass(frozen=True)
class RunStarted:
    """Records what the user stated beyond the source, so that the log can repeat the run."""

    spec: str
    examples: tuple[str, ...]
    reference_source: str | None
    reference_name: str | None
    event: Literal["run_started"] = "run_started"
    properties: tuple[str, ...] = ()
    against: str = ""
    """The git revision given to `--against`. Repeating such a run needs its repository."""


@dataclass(frozen=True)
class RoundStarted:
    """Round 0 is the Generator's baseline. Each later round is one attack and its repair."""

    number: int
    event: Literal["round_started"] = "round_started"


@dataclass(frozen=True)
class AgentStarted:
    role: Role
    activity: str
    event: Literal["agent_started"] = "agent_started"


@dataclass(frozen=True)
class TokensWritten:
    """Progress within one reply. Shown live, and not logged."""

    role: Role
    tokens: int
    tokens_per_second: float
    event: Literal["tokens_written"] = "tokens_written"


@dataclass(frozen=True)
class ModelAnswered:
    role: Role
    prompt: Prompt
    reply: Reply
    usable: bool
    event: Literal["model_answered"] = "model_answered"


@dataclass(frozen=True)
class InputsTried:
    role: Role
    count: int
    inputs: tuple[str, ...]
    """The model's calls, and a sample of the search's. The seed reproduces the rest."""
    coverage: Coverage
    event: Literal["inputs_tried"] = "inputs_tried"


@dataclass(frozen=True)
class FindingMade:
    finding: Finding
    event: Literal["finding_made"] = "finding_made"


@dataclass(frozen=True)
class QuestionSettled:
    call: str
    example: str
    event: Literal["question_settled"] = "question_settled"


@dataclass(frozen=True)
class RepairMade:
    repair: Repair
    patch: str
    source: str = ""
    """The whole file after this repair."""
    event: Literal["repair_made"] = "repair_made"


@dataclass(frozen=True)
class RunFinished:
    """Always the last event, also after Ctrl-C or a failure."""

    result: Result
    event: Literal["run_finished"] = "run_finished"


@dataclass(frozen=True)
class ModelFailedOver:
    failover: Failover
    event: Literal["model_failed_over"] = "model_failed_over"


@dataclass(frozen=True)
class WritingStarted:
    description: str
    examples: tuple[str, ...]
    rounds: int
    event: Literal["writing_started"] = "writing_started"


@dataclass(frozen=True)
class DraftWritten:
    number: int
    source: str
    diff: str
    event: Literal["draft_written"] = "draft_written"


@dataclass(frozen=True)
class CritiqueMade:
    """The Critic has answered, and its claims have been run."""

    critique: Critique
    event: Literal["critique_made"] = "critique_made"


@dataclass(frozen=True)
class DraftJudged:
    draft: Draft
    event: Literal["draft_judged"] = "draft_judged"


@dataclass(frozen=True)
class BaselineMeasured:
    metric: Metric
    value: float
    source: str
    event: Literal["baseline_measured"] = "baseline_measured"


@dataclass(frozen=True)
class StepJudged:
    """A step was accepted or rejected. The Reviewer is asked later, so it has no feedback yet."""

    step: Step
    event: Literal["step_judged"] = "step_judged"


@dataclass(frozen=True)
class FeedbackGiven:
    step: int
    feedback: Feedback
    event: Literal["feedback_given"] = "feedback_given"


@dataclass(frozen=True)
class ReviewerAnswered:
    sitting: ReviewerReport
    event: Literal["reviewer_answered"] = "reviewer_answered"


@dataclass(frozen=True)
class WorkflowFinished:
    """The last event of `write`, `improve` or `review`.

    The validations inside a workflow do not add their own starts, rounds or ends to its stream.
    """

    result: WorkflowResult
    event: Literal["workflow_finished"] = "workflow_finished"


Event: TypeAlias = (
    RunStarted
    | RoundStarted
    | AgentStarted
    | TokensWritten
    | ModelAnswered
    | InputsTried
    | FindingMade
    | QuestionSettled
    | RepairMade
    | RunFinished
    | ModelFailedOver
    | WritingStarted
    | DraftWritten
    | CritiqueMade
    | DraftJudged
    | BaselineMeasured
    | StepJudged
    | FeedbackGiven
    | ReviewerAnswered
    | WorkflowFinished
)
Listener: TypeAlias = Callable[[Event], None]
