"""What `advval improve` makes, as plain data."""

from dataclasses import dataclass
from enum import StrEnum

from adversarial_validator.records import Finding
from adversarial_validator.records.workflows import WorkflowResult


class MetricKind(StrEnum):
    SPEED = "speed"
    SCORE = "score"
    MODEL_JUDGED = "model_judged"


@dataclass(frozen=True)
class Metric:
    kind: MetricKind
    name: str
    description: str
    """What the Worker is told about the metric."""
    lower_is_better: bool = False


@dataclass(frozen=True)
class Measurement:
    value: float
    """For speed: the best version's seconds, times the median ratio of the interleaved runs."""
    samples: tuple[float, ...] = ()
    rival_samples: tuple[float, ...] = ()
    """The samples of the best version so far, interleaved with `samples`."""
    noise: float = 0.0
    """The gain that a proposal had to exceed, in the metric's own unit."""


class Fate(StrEnum):
    """What became of one proposal."""

    ACCEPTED = "accepted"
    NO_GAIN = "no_gain"
    DIFFERS = "differs"
    """It does not behave like the original."""
    FAILED = "failed"
    """It could not be measured."""
    REFUSED = "refused"
    """It uses something with which it could rig the measurement."""
    REPEATED = "repeated"
    UNUSABLE = "unusable"


class IssueType(StrEnum):
    PERFORMANCE = "performance"
    CORRECTNESS = "correctness"
    ARCHITECTURE = "architecture"
    OK = "ok"


class Severity(StrEnum):
    CRITICAL = "critical"
    MAJOR = "major"
    MINOR = "minor"
    OK = "ok"


@dataclass(frozen=True)
class Feedback:
    issue_type: IssueType
    severity: Severity
    fix_suggestion: str
    confidence: float
    pattern_detected: str | None
    condensed_steps: int = 0
    """How many earlier steps the Reviewer saw only as a summary."""


@dataclass(frozen=True)
class Step:
    number: int
    fate: Fate
    reason: str
    source: str = ""
    """The whole file, as proposed."""
    diff: str = ""
    """The diff from the best version at the time."""
    measurement: Measurement | None = None
    counterexample: Finding | None = None
    feedback: Feedback | None = None


@dataclass(frozen=True)
class HeldOut:
    """Scores on data that played no part in any decision. None where the metric failed."""

    before: float | None
    after: float | None


class ImprovementVerdict(StrEnum):
    IMPROVED = "improved"
    UNCHANGED = "unchanged"


@dataclass(frozen=True, kw_only=True)
class ImproveResult(WorkflowResult):
    verdict: ImprovementVerdict
    metric: Metric
    baseline: float | None = None
    best: float | None = None
    held_out: HeldOut | None = None
    workloads: tuple[str, ...] = ()
    """What was timed, in words."""
    source: str = ""
    """The whole file as it was given."""
    improved_source: str | None = None
    patch: str | None = None
    encoding: str = "utf-8"
    steps: tuple[Step, ...] = ()
