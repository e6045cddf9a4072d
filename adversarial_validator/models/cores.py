"""Decides how many CPU threads a server on this machine should use."""

import math
import os
from contextlib import suppress
from pathlib import Path

_SYSTEM = Path("/sys")


def thread_limit() -> int | None:
    """Return how many cores we may use, or None for all. Ollama would start a thread on each."""
    siblings = _SYSTEM.glob("devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list")
    physical = len({path.read_bytes() for path in siblings})
    if not physical:
        return None
    usable = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # A container with no quota has "max" there.
        quota, period = map(int, (_SYSTEM / "fs/cgroup/cpu.max").read_bytes().split())
        usable = min(usable, math.ceil(quota / period))
    return usable if usable < physical else None
