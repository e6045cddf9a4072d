"""Measuring a version against the best one so far, for each kind of goal."""

import math
from collections.abc import Callable
from statistics import fmean, median
from typing import Protocol

from adversarial_validator.agents.judge import rate_answer
from adversarial_validator.commands.improve.goals import Judged
from adversarial_validator.commands.improve.workloads import OWN_LIMIT_SECONDS, Workloads
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.harness import Harness, MeasurementError
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.records import Role
from adversarial_validator.records.improving import Measurement
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.outline import Outline, parameters_of
from adversarial_validator.source.targets import Target

PAIRS = 11
"""All pairs but one must show a gain. Equal versions do that by chance 6 times in 1,000."""
PAIRS_BEFORE_GIVING_UP = 5
LEAST_SPEED_GAIN = 0.03
BASELINE_SAMPLES = 3
METRIC_LIMIT_SECONDS = 60.0


class Gauge(Protocol):
    """Measures the original once, and then each proposal against the best version so far."""

    def baseline(self) -> float: ...

    def measure(self, proposal: str, best: str, best_value: float) -> Measurement: ...


class SpeedGauge:
    def __init__(self, harness: Harness, workloads: Workloads) -> None:
        self._harness, self._batches = harness, workloads.timed
        self.limit = OWN_LIMIT_SECONDS
        """The time limit for one call, in seconds. It is far more than the original needs."""

    def baseline(self) -> float:
        source = self._harness.original.source
        seconds = median(self._sample(source) for _ in range(BASELINE_SAMPLES))
        self.limit = 1 + 10 * seconds
        return seconds

    def measure(self, proposal: str, best: str, best_value: float) -> Measurement:
        def gain(own: float, rival: float) -> float:
            """Compare within one pair, so that a change in the machine's load cancels out."""
            return best_value * (1 - own / rival)

        self._sample(proposal)  # Warm up, so that its imports are not timed.
        own, rival = _interleaved(self._sample, proposal, best, gain)
        middle, margin = _median_and_margin(list(map(gain, own, rival)))
        return Measurement(best_value - middle, own, rival, margin + LEAST_SPEED_GAIN * best_value)

    def _sample(self, source: str) -> float:
        return max(self._harness.seconds(source, self._batches, self.limit), 1e-9)


class ScoreGauge:
    def __init__(self, harness: Harness, score: Target, *, lower_is_better: bool) -> None:
        self._harness, self._sign = harness, -1 if lower_is_better else 1
        self._limit = METRIC_LIMIT_SECONDS
        self._is_noisy = False
        self._last_seconds = 0.0
        program = harness.original
        metric = score.name
        if score.path is None or score.path != program.path:
            folder = str(score.import_root or "")
            metric = f"_advval_metric{(score.file.text, score.file_label, folder, score.name)!r}"
        takes_function = parameters_of(Outline(score.file.text, score.name).function)
        self._call = f"_advval_number({metric}({program.name if takes_function else ''}))"

    def baseline(self) -> float:
        values = [self.sample(self._harness.original.source) for _ in range(BASELINE_SAMPLES)]
        self._is_noisy = len(set(values)) > 1
        self._limit = min(self._limit, max(10.0, 20 * self._last_seconds))
        return median(values)

    def measure(self, proposal: str, best: str, best_value: float) -> Measurement:
        if not self._is_noisy:
            values = tuple(self.sample(proposal) for _ in range(BASELINE_SAMPLES))
            if len(set(values)) == 1:
                return Measurement(values[0], values)

        def gain(own: float, rival: float) -> float:
            return self._sign * (own - rival)

        own, rival = _interleaved(self.sample, proposal, best, gain)
        middle, margin = _median_and_margin(list(map(gain, own, rival)))
        return Measurement(best_value + self._sign * middle, own, rival, margin)

    def sample(self, source: str) -> float:
        [outcome] = self._harness.run(source, [self._call], self._limit)
        self._last_seconds = outcome.seconds
        if outcome.status is not Status.RETURNED:
            failure = in_words(outcome)
            if outcome.status is Status.INVALID:
                failure = f"raises {outcome.exception}: {outcome.message}"
            raise MeasurementError(f"The metric {failure}.")
        value = parse(outcome.value)
        if not isinstance(value, float) or not math.isfinite(value):
            shown = "NaN" if value != value else outcome.value[:100]
            raise MeasurementError(f"The metric returned {shown}, which is not a finite number.")
        return value


class JudgeGauge:
    def __init__(self, harness: Harness, asker: Asker, goal: Judged) -> None:
        self._harness, self._asker, self._goal = harness, asker, goal

    def baseline(self) -> float:
        return fmean(self._marks(self._harness.original.source))

    def measure(self, proposal: str, best: str, best_value: float) -> Measurement:
        marks = self._marks(proposal)
        return Measurement(fmean(marks), marks)

    def _marks(self, source: str) -> tuple[float, ...]:
        questions = self._goal.questions
        calls = [f"{self._harness.original.name}({question!r})" for question in questions]
        answers = []
        for call, outcome in zip(calls, self._harness.run(source, calls, 1.0), strict=True):
            answers.append(parse(outcome.value) if outcome.status is Status.RETURNED else None)
            if not isinstance(answers[-1], str):
                raise MeasurementError(f"{call} gives no text: {in_words(outcome)}.")
        self._asker.announce(Role.JUDGE, "rating the answers")
        marks = []
        for question, answer in zip(questions, answers, strict=True):
            given = rate_answer(self._asker, self._goal.rubric, question, str(answer))
            if given is None:
                raise MeasurementError("The Judge gave no usable rating.")
            marks.append(float(given))
        return tuple(marks)


def _interleaved(
    sample: Callable[[str], float], proposal: str, best: str, gain: Callable[[float, float], float]
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return samples of the proposal and of the best version, which take turns to go first."""
    own: list[float] = []
    rival: list[float] = []
    for pair in range(PAIRS):
        turns = [(own, proposal), (rival, best)]
        for samples, source in reversed(turns) if pair % 2 else turns:
            samples.append(sample(source))
        losses = sum(each <= 0 for each in map(gain, own, rival))
        if losses > 1 and len(own) >= PAIRS_BEFORE_GIVING_UP:
            break
    return tuple(own), tuple(rival)


def _median_and_margin(gains: list[float]) -> tuple[float, float]:
    """Return the median gain, and how far below it the second worst gain lies."""
    middle = median(gains)
    return middle, middle - sorted(gains)[1]
