"""Passes idle workers from one sandbox to the next, as starting one takes a tenth of a second.

Only the supervisor is kept. It runs no untrusted code, so one function cannot affect the next.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from .process import Worker

MAX_IDLE = 4
"""Enough for two versions of a project, each under two hash seeds."""
_idle: ContextVar[list[Worker] | None] = ContextVar("idle", default=None)
"""The idle workers, oldest first, or None outside `reusing_workers`."""


@contextmanager
def reusing_workers() -> Iterator[None]:
    """Let the sandboxes that this thread opens within the block reuse each other's workers."""
    idle: list[Worker] = []
    token = _idle.set(idle)
    try:
        yield
    finally:
        _idle.reset(token)
        with ExitStack() as stack:
            for worker in idle:
                stack.callback(worker.close)


def take_worker(python: Path, readable: Sequence[Path], env: dict[str, str], seed: int) -> Worker:
    new, idle = Worker(python, readable, env, seed), _idle.get() or []
    for index, old in enumerate(idle):
        if old.identity == new.identity:
            return idle.pop(index)
    return new


def release_worker(worker: Worker) -> None:
    if (idle := _idle.get()) is None:
        worker.close()
        return
    idle.append(worker)
    worker.stop_runner()
    worker.clean_scratch()
    if len(idle) > MAX_IDLE:
        idle.pop(0).close()
