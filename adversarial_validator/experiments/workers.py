"""Where runs are made: in this process, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeVar

from adversarial_validator.errors import AdvvalError
from adversarial_validator.experiments.extras import require

Task = TypeVar("Task")
Product = TypeVar("Product")
CONNECT_SECONDS = 15


class Workers(Protocol):
    def each(
        self, work: Callable[[Task], Product], tasks: Sequence[Task]
    ) -> Iterator[tuple[Task, Product]]:
        """As each finishes. An exception in one is raised here."""


class _Here:
    def each(
        self, work: Callable[[Task], Product], tasks: Sequence[Task]
    ) -> Iterator[tuple[Task, Product]]:
        for task in tasks:
            yield task, work(task)


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    def each(
        self, work: Callable[[Task], Product], tasks: Sequence[Task]
    ) -> Iterator[tuple[Task, Product]]:
        distributed = require("distributed")
        pending = {
            self._client.submit(work, task, pure=False, priority=-place): task
            for place, task in enumerate(tasks)
        }
        for future in distributed.as_completed(list(pending)):
            try:
                yield pending.pop(future), future.result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise AdvvalError(
                    f"The cluster lost a run: {error}. Run the same command again."
                ) from error


@contextmanager
def open_workers(jobs: int, scheduler: str | None) -> Iterator[Workers]:
    if jobs == 1 and not scheduler:
        yield _Here()
        return
    distributed = require("distributed")
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(
            distributed.LocalCluster(
                n_workers=jobs,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(distributed.Client(address, timeout=CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise AdvvalError(
                f"Cannot reach the Dask scheduler at {scheduler}: {error}. "
                "Start it with `dask scheduler`, and give the address that it prints."
            ) from error
        yield _Cluster(client)
