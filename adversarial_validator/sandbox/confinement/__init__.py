"""What the operating system is asked to enforce on a runner. None of it can be undone."""

import enum
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from . import landlock, limits, linux, seccomp
from .access import Access

__all__ = ["Access", "Confinement", "Mechanism"]


class Mechanism(enum.Enum):
    RLIMIT = "setrlimit"
    LANDLOCK = "Landlock"
    SECCOMP = "seccomp"


class Confinement:
    """Applies every mechanism that the system offers, and records those that it lacks."""

    def __init__(self, scratch: Path, projects: Sequence[Path], data: Sequence[Path]) -> None:
        self.access = Access(scratch, projects, data)
        self.failures: dict[Mechanism, str] = {}
        """Why each mechanism that is off could not be turned on."""

    def enforce(self) -> None:
        """Confine this process as far as the system allows."""
        self._attempt(Mechanism.RLIMIT, limits.lower)
        if sys.platform == "linux":
            self._attempt(Mechanism.SECCOMP, linux.die_with_parent)
            self._attempt(Mechanism.LANDLOCK, lambda: landlock.restrict(self.access))
            self._attempt(Mechanism.RLIMIT, linux.drop_capabilities)
            self._attempt(Mechanism.SECCOMP, seccomp.restrict)
        else:
            self._attempt(Mechanism.RLIMIT, limits.forbid_processes)
            for mechanism in (Mechanism.LANDLOCK, Mechanism.SECCOMP):
                self.failures[mechanism] = "it needs Linux, so only Python's audit hook applies"

    def _attempt(self, mechanism: Mechanism, step: Callable[[], None]) -> None:
        try:
            step()
        except (OSError, ValueError) as error:
            self.failures.setdefault(mechanism, str(error))
