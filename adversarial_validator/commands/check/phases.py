"""The phases of a project's check: cached results, model-free checks, then the model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TypeAlias

from adversarial_validator.commands.check.store import ResultStore
from adversarial_validator.commands.check.work import Attempt, Job
from adversarial_validator.errors import ModelError, PromptTooLargeError
from adversarial_validator.records import Result, StopReason, Verdict

JobRunner: TypeAlias = Callable[[Sequence[Job]], Iterable[tuple[Job, Attempt]]]
_MODEL_ORDER = (Verdict.BUG, Verdict.FIXED, Verdict.INCONCLUSIVE, Verdict.PASSED)


@dataclass(frozen=True)
class Phases:
    store: ResultStore
    receive: Callable[[Job, Attempt], None]
    """Accepts a function's attempt, which replaces any earlier result and log of that function."""
    counting: Callable[[str, int], AbstractContextManager[Callable[[], None]]]
    without_model: JobRunner | None
    with_model: JobRunner | None = None
    model_digests: tuple[str, ...] = ()

    def run(self, jobs: Sequence[Job]) -> None:
        if self.with_model:
            jobs = [job for job in jobs if not self._reuse(job, self.model_digests)]
        first = {job.target.label: result for job, result in self._model_free(jobs)}
        if not self.with_model:
            return
        waiting = [job for job in jobs if not is_settled(job, first.get(job.target.label))]
        if first:
            waiting.sort(key=lambda job: _urgency(first[job.target.label]))
        for job, attempt in self._attempts("With the model", self.with_model, waiting):
            earlier = first.get(job.target.label)
            is_complete = not attempt.error and not attempt.result.cut_short
            if earlier and _says_more(earlier, attempt.result):
                attempt = Attempt(earlier, error=attempt.error)
            error = attempt.error
            is_model_lost = isinstance(error, ModelError) and type(error) is not PromptTooLargeError
            self.receive(job, replace(attempt, error=None) if is_model_lost else attempt)
            if error and is_model_lost:
                raise error
            if is_complete:
                self.store.keep(job, attempt.result, self.model_digests)

    def _model_free(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Result]]:
        if not self.without_model:
            return
        waiting = []
        for job in jobs:
            if result := self._reuse(job, ()):
                yield job, result
            else:
                waiting.append(job)
        for job, attempt in self._attempts("Model-free checks", self.without_model, waiting):
            self.receive(job, attempt)
            if not attempt.error:
                self.store.keep(job, attempt.result)
            yield job, attempt.result

    def _reuse(self, job: Job, model_digests: tuple[str, ...]) -> Result | None:
        if result := self.store.find(job, model_digests):
            self.receive(job, Attempt(result))
        return result

    def _attempts(
        self, title: str, run: JobRunner, jobs: Sequence[Job]
    ) -> Iterator[tuple[Job, Attempt]]:
        if not jobs:
            return
        with self.counting(title, len(jobs)) as advance:
            for job, attempt in run(jobs):
                result = attempt.result
                if result.source:  # Share one copy of the file, and drop the worker's.
                    result = replace(result, source=job.target.file.saved_text)
                yield job, replace(attempt, result=result)
                advance()


def _urgency(result: Result) -> tuple[int, int]:
    """Rank a model-free result, so that the model's time goes first where suspicion is highest.

    Ties keep the order of the files, in which the prompts about one class share their start.
    """
    suspicion = max((1 + finding.suspicion for finding in result.findings), default=0)
    return _MODEL_ORDER.index(result.verdict), -suspicion


def is_settled(job: Job, result: Result | None) -> bool:
    """Return whether a model could add nothing to a model-free result.

    A pass on a few examples is not settled: the model is there to find the bugs between them.
    """
    if result is None:
        return False
    if result.verdict is Verdict.SKIPPED or result.stop_reason is StopReason.ERROR:
        return True
    if job.earlier:
        return result.has_bug
    if result.verdict is Verdict.FIXED:
        return result.stop_reason in (StopReason.PASSED, StopReason.COVERAGE_PLATEAU)
    return result.verdict is Verdict.PASSED and job.reference is not None


def _says_more(earlier: Result, later: Result) -> bool:
    """Return whether to keep the model-free result, as when the model failed or ran out of time."""
    if earlier.has_bug or later.has_bug:
        return not later.has_bug
    if later.stop_reason is StopReason.TIME_BUDGET:
        return earlier.verdict is Verdict.PASSED and not later.findings
    return later.stop_reason is StopReason.ERROR
