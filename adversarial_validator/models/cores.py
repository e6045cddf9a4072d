"""How many threads a server on this machine should compute with."""

import math
import os
from contextlib import suppress
from pathlib import Path

_SYSTEM = Path("/sys")


def thread_limit() -> int | None:
    """The cores that we may use, if that is not all. Ollama would start a thread for every one."""
    siblings = _SYSTEM.glob("devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list")
    physical = len({path.read_bytes() for path in siblings})
    if not physical:
        return None
    usable = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # A container with no quota has "max" there.
        quota, period = map(int, (_SYSTEM / "fs/cgroup/cpu.max").read_bytes().split())
        usable = min(usable, math.ceil(quota / period))
    return usable if usable < physical else None
