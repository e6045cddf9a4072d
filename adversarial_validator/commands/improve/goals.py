"""What "better" means for one run."""

from dataclasses import dataclass
from typing import TypeAlias

from adversarial_validator.records.improving import Metric, MetricKind
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.targets import Target


@dataclass(frozen=True)
class Speed:
    workloads: tuple[str, ...] = ()
    """The calls to time. If empty, calls are generated from the parameters' types."""

    @property
    def metric(self) -> Metric:
        return Metric(MetricKind.SPEED, "CPU time", "CPU seconds on large inputs.", True)


@dataclass(frozen=True)
class Scored:
    score: Target
    """A function that takes the function under improvement, and returns a number."""
    held_out: Target | None = None
    """A second scoring function, which is run only after the last decision."""
    lower_is_better: bool = False

    @property
    def metric(self) -> Metric:
        summary = Outline(self.score.file.text, self.score.name).docstring.partition("\n\n")[0]
        description = " ".join(summary.split()) or f"The number that `{self.score.name}` returns."
        return Metric(MetricKind.SCORE, self.score.name, description, self.lower_is_better)


@dataclass(frozen=True)
class Judged:
    rubric: str
    questions: tuple[str, ...]
    """The inputs to the function, which must return each answer as text."""

    @property
    def metric(self) -> Metric:
        description = "A judge rates its answers to typical questions from 1 to 5."
        return Metric(MetricKind.MODEL_JUDGED, "rating (model-judged)", description)


Goal: TypeAlias = Speed | Scored | Judged
