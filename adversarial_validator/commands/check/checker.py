"""Running the functions of `advval check`: on which workers, with which models, and what shows."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from adversarial_validator.cli.configuration import Configuration
from adversarial_validator.cli.counting import Count
from adversarial_validator.cli.dialog import say
from adversarial_validator.cli.session import Session, tolerating_no_model
from adversarial_validator.commands.check import work
from adversarial_validator.commands.check.phases import Phases, Runner
from adversarial_validator.commands.check.store import ResultStore
from adversarial_validator.commands.check.work import Attempt, Job
from adversarial_validator.events import RunFinished
from adversarial_validator.models import Model
from adversarial_validator.records import Role
from adversarial_validator.reports.progress import open_progress
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Preset, Settings
from adversarial_validator.source.environments import own_code_digest
from adversarial_validator.spec.answers import Answers
from adversarial_validator.storage import make_ignored_folder, write_atomically
from adversarial_validator.workers import Workers, open_workers


class Checker:
    def __init__(
        self, session: Session, configuration: Configuration, store: ResultStore, answers: Answers
    ) -> None:
        self._session, self._configuration = session, configuration
        self._settings = configuration.settings
        self._store, self._answers = store, answers
        self._count: Count | None = None

    @contextmanager
    def ready(
        self, *, is_alone: bool, processes: int, scheduler: str | None
    ) -> Iterator[Callable[[Sequence[Job]], None]]:
        """Yields what checks jobs, while the models and workers are open."""
        with ExitStack() as stack:
            if scheduler:
                workers = stack.enter_context(open_workers(1, scheduler))
                yield self._on_cluster(workers, scheduler).run
                return
            models = stack.enter_context(self._session.models(self._settings))
            if is_alone:
                yield lambda jobs: self._watch(jobs[0], models)
                return
            workers = stack.enter_context(open_workers(processes, None, without_dask=True))
            without_model = self._model_free(workers, work.attempt)
            with_model = partial(self._with_model, models) if models else None
            yield Phases(self._store, self, without_model, with_model, work.digests_of(models)).run

    def receive(self, job: Job, attempt: Attempt) -> None:
        if self._count:
            self._count.clear()
        if attempt.log:
            self._save_log(job.target.label, attempt.log)
        self._session.add(self._answers.without_waived(job.target, attempt.result))
        if attempt.error:
            self._session.fail(job.target.label, attempt.error)

    @contextmanager
    def counting(self, title: str, total: int) -> Iterator[Callable[[], None]]:
        self._count = count = Count(title, total)
        try:
            yield count.advance
        finally:
            count.clear()
            self._count = None

    def _watch(self, job: Job, models: Mapping[Role, Model]) -> None:
        session, digests = self._session, work.digests_of(models)
        amend = partial(self._answers.without_waived, job.target)
        if result := self._store.find(job, digests):
            log = self._new_log(job.target.label)
            log(RunFinished(result))
            if log.is_saved:
                session.add_log(job.target.label, log.path)
            session.add(amend(result), in_full=True)
        else:
            result = session.watch(job, self._configuration, models, amend=amend)
            self._store.keep(job, result, digests)

    def _model_free(self, workers: Workers, attempt: Callable[..., Attempt]) -> Runner | None:
        if self._settings.preset == Preset.CLASSIC:  # It has nothing to run without a model.
            return None
        settings = replace(self._settings, use_model=False)
        return _runner(workers, attempt, settings)

    def _with_model(
        self, models: Mapping[Role, Model], jobs: Sequence[Job]
    ) -> Iterator[tuple[Job, Attempt]]:
        """One at a time, as one model would only queue them."""
        for number, job in enumerate(jobs, 1):
            if self._count:
                self._count.clear()
            progress = open_progress(keeps_steps=False) if sys.stderr.isatty() else None
            title = f"[{number}/{len(jobs)}] {job.target.label}"
            with progress.showing(title) if progress else nullcontext():
                attempt = work.attempt(job, self._settings, models, [progress] if progress else [])
            yield job, attempt

    def _on_cluster(self, workers: Workers, scheduler: str) -> Phases:
        say(f"Using the workers of {scheduler}. The check waits until there is one.")
        digests: tuple[str, ...] = ()
        if self._settings.use_model:
            with tolerating_no_model(self._settings):
                [(_, digests)] = workers.each(work.remote_digests, [self._settings])
        attempt = partial(work.attempt_remotely, code_digest=own_code_digest())
        with_model = _runner(workers, partial(attempt, model_digests=digests), self._settings)
        without_model = self._model_free(workers, attempt)
        return Phases(self._store, self, without_model, with_model if digests else None, digests)

    def _new_log(self, label: str) -> RunLog:
        return RunLog(self._configuration.log_folder, self._settings, label, self._session.warn)

    def _save_log(self, label: str, content: bytes) -> None:
        path = self._new_log(label).path
        try:
            make_ignored_folder(path.parent)
            write_atomically(path, content)
        except OSError as error:
            self._session.warn(
                f"The run logs could not be saved in {path.parent}: {error.strerror}. "
                "Choose another folder with --log-dir."
            )
        else:
            self._session.add_log(label, path)


def _runner(workers: Workers, attempt: Callable[..., Attempt], settings: Settings) -> Runner:
    return lambda jobs: workers.each(partial(attempt, settings=settings), jobs, work.lost)
