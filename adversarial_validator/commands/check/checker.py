"""Running a check's jobs: opening the workers and models, and saving the logs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

from adversarial_validator.commands.check import work
from adversarial_validator.commands.check.phases import JobRunner, Phases
from adversarial_validator.commands.check.store import ResultStore
from adversarial_validator.commands.check.work import Attempt, Job
from adversarial_validator.commands.configuration import Configuration
from adversarial_validator.commands.models import (
    VALIDATOR_MODELS,
    Digests,
    Models,
    available_models,
    digests_of,
    tolerating_no_model,
)
from adversarial_validator.commands.session import Session
from adversarial_validator.commands.workers import Workers, open_workers
from adversarial_validator.errors import InputError, ModelError, PromptTooLargeError
from adversarial_validator.events import RunFinished
from adversarial_validator.project.spec.answers import Answers
from adversarial_validator.records import Result
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Preset, Settings
from adversarial_validator.source.environments import own_code_digest


class Checker:
    def __init__(
        self, session: Session, configuration: Configuration, store: ResultStore, answers: Answers
    ) -> None:
        self._session, self._log_folder = session, configuration.log_folder
        self._settings = configuration.settings
        self._store, self._answers = store, answers
        self._phases = partial(Phases, store, self._receive, session.counting)

    @contextmanager
    def ready(
        self, processes: int, scheduler: str | None, *, is_alone: bool
    ) -> Iterator[Callable[[Sequence[Job]], None]]:
        """Open the models and workers, and yield a function that checks a list of jobs."""
        with ExitStack() as stack:
            if scheduler:
                workers = stack.enter_context(open_workers(1, scheduler))
                yield self._on_cluster(workers, scheduler).run
                return
            models = stack.enter_context(self._models())
            if is_alone:
                yield lambda jobs: self._watch(jobs[0], models)
                return
            workers = stack.enter_context(open_workers(processes, None, without_dask=True))
            without_model = self._model_free(workers, work.attempt)
            with_model = partial(self._with_model, models) if models else None
            yield self._phases(without_model, with_model, digests_of(models)).run

    def watch_each(self, jobs: Sequence[Job]) -> None:
        """Check the jobs in turn in this process, asking the user questions as they arise."""
        asks, is_alone = self._session.is_interactive, len(jobs) == 1
        with self._models() as models:
            for job in jobs:
                try:
                    self._watch(job, models, asks=asks, is_alone=is_alone)
                except (InputError, PromptTooLargeError) as error:
                    if is_alone:
                        raise
                    self._session.fail(job.target.label, error)

    def _receive(self, job: Job, attempt: Attempt) -> None:
        if attempt.log:
            log = self._new_log(job)
            log.save(attempt.log)
            self._keep_log(job, log)
        self._session.add(self._answers.without_waived(job.target, attempt.result))
        if attempt.error:
            self._session.fail(job.target.label, attempt.error)

    def _watch(
        self, job: Job, models: Models, *, asks: bool = False, is_alone: bool = True
    ) -> None:
        session, digests, log = self._session, digests_of(models), self._new_log(job)
        settle = partial(session.ask, name=job.target.name) if asks else None
        try:
            if result := self._store.find(job, digests):
                log(RunFinished(result))
            else:
                with session.watching(job.target.label, is_alone=is_alone) as progress:
                    result = job.run(self._settings, models, [log, progress], settle)
                self._store.keep(job, result, digests)
        finally:
            self._keep_log(job, log)
            if isinstance(log.result, Result):
                session.add(self._answers.without_waived(job.target, log.result), in_full=is_alone)

    def _model_free(self, workers: Workers, attempt: Callable[..., Attempt]) -> JobRunner | None:
        if self._settings.preset == Preset.CLASSIC:  # It has nothing to run without a model.
            return None
        return _runner(workers, attempt, replace(self._settings, use_model=False))

    def _with_model(self, models: Models, jobs: Sequence[Job]) -> Iterator[tuple[Job, Attempt]]:
        """Run the jobs one at a time, since a single model would only queue them."""
        for number, job in enumerate(jobs, 1):
            title = f"[{number}/{len(jobs)}] {job.target.label}"
            with self._session.watching(title, is_alone=False) as progress:
                attempt = work.attempt(job, self._settings, models, [progress])
            yield job, attempt

    def _on_cluster(self, workers: Workers, scheduler: str) -> Phases:
        self._session.say(f"Using the workers of {scheduler}. The check waits until there is one.")
        digests: Digests = ()
        if self._settings.use_model:
            with tolerating_no_model(self._settings, self._report_no_model):
                [(_, digests)] = workers.each(VALIDATOR_MODELS.digests, [self._settings])
        attempt = partial(work.attempt_remotely, code_digest=own_code_digest())
        with_model = _runner(workers, partial(attempt, model_digests=digests), self._settings)
        without_model = self._model_free(workers, attempt)
        return self._phases(without_model, with_model if digests else None, digests)

    def _models(self) -> AbstractContextManager[Models]:
        return available_models(self._settings, self._session.dialog, self._report_no_model)

    def _report_no_model(self, error: ModelError) -> None:
        notice = "Going on with no model: only the model-free checks will run."
        self._session.say(str(error), notice)

    def _new_log(self, job: Job) -> RunLog:
        return RunLog(self._log_folder, self._settings, job.target.label, self._session.warn)

    def _keep_log(self, job: Job, log: RunLog) -> None:
        """Remember the function's log, and delete the log of its earlier check in this session."""
        if log.is_saved:
            if earlier := self._session.logs.get(job.target.label):
                with suppress(OSError):
                    earlier.unlink()
            self._session.logs[job.target.label] = log.path


def _runner(workers: Workers, attempt: Callable[..., Attempt], settings: Settings) -> JobRunner:
    return lambda jobs: workers.each(partial(attempt, settings=settings), jobs, work.lost)
