"""Resource limits."""

import resource
from pathlib import Path

from ..protocol import MEMORY_BYTES

# Shared libraries take up addresses without using memory, so this cap is only a backstop.
_ADDRESS_SPACE_BYTES = 8 * MEMORY_BYTES
_FILE_BYTES = 32 * 2**20
_OPEN_FILES = 256


def lower() -> None:
    addresses, data = _memory_in_use()
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, _FILE_BYTES)
    _lower(resource.RLIMIT_NOFILE, _OPEN_FILES)
    _lower(resource.RLIMIT_DATA, data + MEMORY_BYTES)
    _lower(resource.RLIMIT_AS, addresses + _ADDRESS_SPACE_BYTES)
    _lower(resource.RLIMIT_STACK, MEMORY_BYTES // 4)


def forbid_processes() -> None:
    """Not for Linux, where this limit counts threads too."""
    _lower(resource.RLIMIT_NPROC, 0)


def _lower(kind: int, wanted: int) -> None:
    """A stricter limit that is already in force stays."""
    current, _ = resource.getrlimit(kind)
    limit = wanted if current == resource.RLIM_INFINITY else min(wanted, current)
    resource.setrlimit(kind, (limit, limit))


def _memory_in_use() -> tuple[int, int]:
    """Bytes of address space and of data, or zeros where the system does not say."""
    try:
        pages = Path("/proc/self/statm").read_bytes().split()
    except OSError:
        return 0, 0
    return int(pages[0]) * resource.getpagesize(), int(pages[5]) * resource.getpagesize()
