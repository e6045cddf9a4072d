"""Passes idle supervisors from one sandbox to the next, as starting one takes a tenth of a second.

A supervisor runs no untrusted code, so one function cannot affect the next.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from .launching import Supervisor
from .package_data import data_files

MAX_IDLE = 4
"""Enough for two versions of a project, each under two hash seeds."""


class Pool:
    """What sandboxes can share: idle supervisors, and the lists of projects' data files."""

    def __init__(self, size: int) -> None:
        self.data_files = cache(data_files)
        self._size = size
        self._idle: list[Supervisor] = []

    def take(self, python: Path, hash_seed: int) -> Supervisor | None:
        found = next((each for each in self._idle if each.serves(python, hash_seed)), None)
        if found:
            self._idle.remove(found)
        return found

    def put(self, supervisor: Supervisor) -> None:
        self._idle.append(supervisor)
        if len(self._idle) > self._size:
            self._idle.pop(0).close()

    def close(self) -> None:
        self._size = 0
        with ExitStack() as stack:
            while self._idle:
                stack.callback(self._idle.pop().close)


_shared: ContextVar[Pool | None] = ContextVar("pool", default=None)


def current_pool() -> Pool:
    """Return the pool of `reusing_workers`, or outside it a new one that keeps no supervisor."""
    return _shared.get() or Pool(0)


@contextmanager
def reusing_workers() -> Iterator[None]:
    """Let the sandboxes that this thread opens within the block share one pool."""
    pool = Pool(MAX_IDLE)
    token = _shared.set(pool)
    try:
        yield
    finally:
        _shared.reset(token)
        pool.close()
