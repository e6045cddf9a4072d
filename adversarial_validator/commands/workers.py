"""Running tasks in this process, in a pool of processes, or on a Dask cluster."""

import gc
import logging
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

from adversarial_validator.errors import AdvvalError
from adversarial_validator.extras import require
from adversarial_validator.sandbox.reuse import reusing_workers

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Task = TypeVar("Task")
Product = TypeVar("Product")
_QUIET_CLUSTER = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}
"""Dask's profiler and monitors would take several percent of a core per worker from the model."""
CONNECT_SECONDS = 15
STOP_SECONDS = 10


class Workers:
    """Runs tasks in this process. Its subclasses run them in others."""

    def each(
        self,
        work: Callable[[Task], Product],
        tasks: Sequence[Task],
        lost: Callable[[Task], Product] | None = None,
    ) -> Iterator[tuple[Task, Product]]:
        """Yield each task with its result as it finishes. A task's exception is raised here.

        `lost` makes the result of a task whose worker died. Without it, that is an error.
        """
        for task in tasks:
            yield task, work(task)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def open_workers(
    jobs: int, scheduler: str | None, *, without_dask: bool = False
) -> Iterator[Workers]:
    """Yield the scheduler's workers, or else `jobs` local ones: Dask's or plain processes."""
    if scheduler or (jobs > 1 and not without_dask):
        with _open_cluster(jobs, scheduler) as client:
            yield _Cluster(client)
    else:
        with reusing_workers(), closing(_ProcessPool(jobs)) as pool:
            yield pool


def _result_of_lost(lost: Callable[[Task], Product] | None, task: Task, cause: object) -> Product:
    if lost is None:
        raise AdvvalError(f"The workers lost a run: {cause}. Run the same command again.")
    return lost(task)


class _ProcessPool(Workers):
    """A process pool that, unlike `ProcessPoolExecutor`, survives a worker and can stop one."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._processes: list[Any] = []

    def each(
        self,
        work: Callable[[Task], Product],
        tasks: Sequence[Task],
        lost: Callable[[Task], Product] | None = None,
    ) -> Iterator[tuple[Task, Product]]:
        if min(self._size, len(tasks)) < 2:
            yield from super().each(work, tasks)
            return
        from multiprocessing.connection import wait

        waiting = deque(tasks)
        busy: dict[Connection, Task] = {}

        def assign_task(worker: "Connection") -> None:
            busy[worker] = waiting.popleft()
            with suppress(OSError):  # A dead worker is noticed when its reply is read.
                worker.send((work, busy[worker]))

        for worker in [self._start() for _ in range(min(self._size, len(tasks)))]:
            assign_task(worker)
        while busy:
            for worker in cast("list[Connection]", wait(list(busy))):
                task = busy.pop(worker)
                try:
                    product, error = worker.recv()
                except (EOFError, OSError):
                    worker.close()
                    product, error = _result_of_lost(lost, task, "a process died"), None
                if error:
                    raise error
                if waiting:
                    assign_task(self._start() if worker.closed else worker)
                else:
                    worker.close()
                yield task, product

    def _start(self) -> "Connection":
        from multiprocessing import get_context, resource_tracker

        context = get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, gc.get_threshold()[0]), daemon=True)
        with theirs, _safe_import_path():
            resource_tracker.ensure_running()  # Starting it later would unblock SIGINT.
            # Block SIGINT until the worker has its handlers, or Ctrl-C would print a traceback.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                process.start()
                self._processes.append(process)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return ours

    def close(self) -> None:
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.join(STOP_SECONDS)
            process.kill()


@contextmanager
def _safe_import_path() -> Iterator[None]:
    """Keep a new process, which starts as `python -c`, from importing the checked project."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH") or "1"
    try:
        yield
    finally:
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]


def _serve(client: "Connection", collection_threshold: int) -> None:
    gc.set_threshold(collection_threshold)
    # Only the client stops a worker, and by an exception, so that its sandbox is closed.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    with suppress(EOFError, OSError, KeyboardInterrupt), reusing_workers():
        try:
            signal.signal(signal.SIGTERM, _interrupt_once)
            while True:
                work, task = client.recv()
                try:
                    product = work(task)
                except Exception as error:
                    client.send((None, error))
                else:
                    client.send((product, None))
        finally:
            signal.signal(signal.SIGTERM, lambda *_: None)


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


class _Cluster(Workers):
    def __init__(self, client: Any) -> None:
        self._client = client

    def each(
        self,
        work: Callable[[Task], Product],
        tasks: Sequence[Task],
        lost: Callable[[Task], Product] | None = None,
    ) -> Iterator[tuple[Task, Product]]:
        distributed = require("distributed")
        pending = {
            self._client.submit(work, task, pure=False, priority=-place): task
            for place, task in enumerate(tasks)
        }
        for future in distributed.as_completed(list(pending)):
            task = pending.pop(future)
            try:
                product = future.result()
            except distributed.KilledWorker as error:
                product = _result_of_lost(lost, task, error)
            except distributed.CancelledError as error:
                product = _result_of_lost(None, task, error)
            yield task, product


@contextmanager
def _open_cluster(jobs: int, scheduler: str | None) -> Iterator[Any]:
    distributed = require("distributed")
    with ExitStack() as stack:
        stack.enter_context(require("dask").config.set(_QUIET_CLUSTER))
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
        if scheduler:
            _require_advval(client)
        yield client


def _require_advval(client: Any) -> None:
    from pkgutil import resolve_name

    try:
        for run in (client.run_on_scheduler, client.run):
            run(resolve_name, f"{__package__}:__name__")
    except ImportError as error:
        raise AdvvalError(
            f"The cluster cannot import advval ({error}). "
            "Install the same version for the scheduler and for each worker."
        ) from error
