"""Passing idle workers from one sandbox to the next, as starting one takes a tenth of a second.

Only the supervisor is kept. It runs no untrusted code, so nothing of one function is left for
the next.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from .process import Worker

MAX_IDLE = 4
"""Enough for two versions of a project, each under two hash seeds."""
_idle: ContextVar[list[Worker] | None] = ContextVar("idle", default=None)
"""Oldest first."""


@contextmanager
def reusing_workers() -> Iterator[None]:
    """For the sandboxes that this thread opens meanwhile."""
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
    place = next((at for at, old in enumerate(idle) if old.identity == new.identity), None)
    return new if place is None else idle.pop(place)


def release_worker(worker: Worker) -> None:
    if (idle := _idle.get()) is None:
        worker.close()
        return
    idle.append(worker)
    worker.stop_runner()
    worker.clean_scratch()
    if len(idle) > MAX_IDLE:
        idle.pop(0).close()
