"""Completing a sweep, by executing the planned runs that have no log yet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from adversarial_validator.commands.bench.plan import PlannedRun
from adversarial_validator.commands.models import Digests, WorkerModels
from adversarial_validator.commands.workers import open_workers
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.models import SetupDialog
from adversarial_validator.models.server import open_server
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.reports.text import counted
from adversarial_validator.settings import Settings
from adversarial_validator.storage import make_ignored_folder, write_atomically


@dataclass(frozen=True)
class Sweep:
    folder: Path
    jobs: int
    scheduler: str | None
    dialog: SetupDialog
    follow: Callable[[Iterator[str], int], None]
    """Consumes the names of the logs as they are written, and is told how many to expect."""

    def complete(
        self,
        choices: Sequence[Settings],
        models: WorkerModels[Any],
        plan: Callable[[Settings, Digests], Iterable[PlannedRun]],
        execute: Callable[..., bytes],
    ) -> list[Path]:
        """Make the planned runs that have no log yet, and return the logs of all.

        `execute` takes a run and `host`, and returns its log.
        """
        with ExitStack() as stack:
            host = None
            if choices[0].use_model and not self.scheduler:
                # One server for the whole sweep, with every model present.
                server = stack.enter_context(open_server(choices[0].host, self.dialog))
                host, choices = server.url, [*map(server.with_threads, choices)]
                for settings in choices:
                    stack.enter_context(models.open(replace(settings, host=host), self.dialog))
            workers = stack.enter_context(open_workers(self.jobs, self.scheduler))
            digests = dict(workers.each(partial(models.digests, host=host), choices))
            runs = {run.file_name: run for each in choices for run in plan(each, digests[each])}
            waiting = [run for run in runs.values() if not _is_logged(run, self.folder)]
            self.dialog.say(
                f"{counted(len(runs), 'run')}, {len(waiting):,} still to make. "
                f"Logs go to {self.folder}."
            )
            made = workers.each(partial(execute, host=host), waiting)
            self.follow(_saving(made, self.folder), len(waiting))
        return [self.folder / name for name in runs]


def _is_logged(run: PlannedRun, folder: Path) -> bool:
    try:
        return "experiment" in read_document(folder / run.file_name)
    except InputError:
        return False


def _saving(made: Iterable[tuple[PlannedRun, bytes]], folder: Path) -> Iterator[str]:
    _save(folder)
    for run, log in made:
        _save(folder, run.file_name, log)
        yield run.file_name


def _save(folder: Path, name: str = "", log: bytes = b"") -> None:
    try:
        make_ignored_folder(folder)
        if name:
            write_atomically(folder / name, log)
    except OSError as error:
        raise AdvvalError(
            f"Cannot write logs in {folder}: {error.strerror}. Choose another --log-dir."
        ) from error
