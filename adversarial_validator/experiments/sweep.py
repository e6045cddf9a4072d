"""Running the runs that have no log yet."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.storage import make_ignored_folder, write_atomically
from adversarial_validator.workers import Workers


class Planned(Protocol):
    @property
    def file_name(self) -> str: ...


Run = TypeVar("Run", bound=Planned)


def unfinished(runs: Sequence[Run], folder: Path) -> list[Run]:
    return [run for run in runs if not _is_logged(run, folder)]


def _is_logged(run: Planned, folder: Path) -> bool:
    try:
        return "experiment" in read_document(folder / run.file_name)
    except InputError:
        return False


def sweep(
    runs: Sequence[Run], folder: Path, workers: Workers, execute: Callable[[Run], bytes]
) -> Iterator[Run]:
    """Yields each run once its log is safely written."""
    _save(folder)
    for run, log in workers.each(execute, runs):
        _save(folder, run.file_name, log)
        yield run


def _save(folder: Path, name: str = "", log: bytes = b"") -> None:
    try:
        make_ignored_folder(folder)
        if name:
            write_atomically(folder / name, log)
    except OSError as error:
        raise AdvvalError(
            f"Cannot write logs in {folder}: {error.strerror}. Choose another --log-dir."
        ) from error
