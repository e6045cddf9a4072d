"""Passing idle workers from one sandbox to the next, as starting one takes a tenth of a second.

Only the supervisor is kept. It runs no untrusted code, so nothing of one function is left for
the next.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from .process import Worker

_idle: ContextVar[dict[int, Worker] | None] = ContextVar("idle", default=None)
"""By hash seed."""


@contextmanager
def reusing_workers() -> Iterator[None]:
    """For the sandboxes that this thread opens meanwhile."""
    idle: dict[int, Worker] = {}
    token = _idle.set(idle)
    try:
        yield
    finally:
        _idle.reset(token)
        with ExitStack() as stack:
            for worker in idle.values():
                stack.callback(worker.close)


def take_worker(python: Path, readable: Sequence[Path], env: dict[str, str], seed: int) -> Worker:
    new = Worker(python, readable, env, seed)
    old = (_idle.get() or {}).pop(seed, None)
    if old is not None and old.setup != new.setup:
        old.close()
        return new
    return old or new


def release_worker(worker: Worker) -> None:
    idle = _idle.get()
    if idle is None or worker.hash_seed in idle:
        worker.close()
        return
    idle[worker.hash_seed] = worker
    worker.stop_runner()
    worker.clean_scratch()
