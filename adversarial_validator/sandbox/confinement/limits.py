"""Resource limits."""

import resource
from bisect import bisect_left
from pathlib import Path

from ..protocol import MEMORY_BYTES

# Shared libraries take up addresses without using memory, so this cap is only a backstop.
_ADDRESS_SPACE_BYTES = 8 * MEMORY_BYTES
_FILE_BYTES = 32 * 2**20
_OPEN_FILES = 256
_MEGABYTES = range(0, 2**46, 2**20)


def lower() -> None:
    """Lower all limits. If the system refuses one, raise its error once the others are set."""
    addresses, data = _memory_in_use()
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: _FILE_BYTES,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_DATA: data + MEMORY_BYTES,
        resource.RLIMIT_AS: addresses + _ADDRESS_SPACE_BYTES,
        resource.RLIMIT_STACK: MEMORY_BYTES // 4,
    }
    refusals = []
    for kind, limit in wanted.items():
        try:
            _lower(kind, limit)
        except (OSError, ValueError) as error:
            refusals.append(error)
    if refusals:
        raise refusals[0]


def forbid_processes() -> None:
    """Forbid new processes. Do not use this on Linux, where the limit counts threads too."""
    _lower(resource.RLIMIT_NPROC, 0)


def _lower(kind: int, wanted: int) -> None:
    """Lower one limit to `wanted`, unless a stricter one is already in force."""
    current, _ = resource.getrlimit(kind)
    limit = wanted if current == resource.RLIM_INFINITY else min(wanted, current)
    resource.setrlimit(kind, (limit, limit))


def _memory_in_use() -> tuple[int, int]:
    """Return the bytes of address space and of data that this process uses."""
    try:
        pages = Path("/proc/self/statm").read_bytes().split()
    except OSError:
        return _least_accepted(resource.RLIMIT_AS), _least_accepted(resource.RLIMIT_DATA)
    return int(pages[0]) * resource.getpagesize(), int(pages[5]) * resource.getpagesize()


def _least_accepted(kind: int) -> int:
    """Return the lowest limit that is accepted, or 0 if that says nothing about memory use.

    macOS has no /proc, but it refuses a limit below the present use, which reveals that use.
    """
    before = resource.getrlimit(kind)

    def is_accepted(limit: int) -> bool:
        try:
            resource.setrlimit(kind, (limit, before[1]))
        except (OSError, ValueError):
            return False
        resource.setrlimit(kind, before)
        return True

    if is_accepted(MEMORY_BYTES) or not is_accepted(_MEGABYTES[-1]):
        return 0
    return _MEGABYTES[bisect_left(_MEGABYTES, True, key=is_accepted)]
