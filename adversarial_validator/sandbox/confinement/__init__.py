"""What the operating system is asked to enforce on a runner. None of it can be undone."""

import enum
import sys
from collections.abc import Callable

from . import landlock, limits, linux, seccomp
from .access import Access

__all__ = ["Access", "Mechanism", "confine"]


class Mechanism(enum.Enum):
    RLIMIT = "setrlimit"
    LANDLOCK = "Landlock"
    SECCOMP = "seccomp"


def confine(access: Access) -> dict[Mechanism, str]:
    """Confine this process as far as the system allows. Return why any mechanism is off."""
    failures: dict[Mechanism, str] = {}

    def attempt(mechanism: Mechanism, step: Callable[[], None]) -> None:
        try:
            step()
        except (OSError, ValueError) as error:
            failures.setdefault(mechanism, str(error))

    attempt(Mechanism.RLIMIT, limits.lower)
    if sys.platform == "linux":
        attempt(Mechanism.SECCOMP, linux.die_with_parent)
        attempt(Mechanism.LANDLOCK, lambda: landlock.restrict(access))
        attempt(Mechanism.RLIMIT, linux.drop_capabilities)
        attempt(Mechanism.SECCOMP, seccomp.restrict)
    else:
        attempt(Mechanism.RLIMIT, limits.forbid_processes)
        for mechanism in (Mechanism.LANDLOCK, Mechanism.SECCOMP):
            failures[mechanism] = "it needs Linux, so only Python's audit hook applies"
    return failures
