"""Finding the files to which this process's standard output and error are redirected."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

FileId = tuple[int, int]

_PAUSE_SECONDS = 0.1


def file_id(status: os.stat_result) -> FileId:
    return status.st_dev, status.st_ino


def destinations() -> dict[FileId, int]:
    """Return each such file, with the number of bytes that it held before our output."""
    found = list(_own_files())
    for descriptor in (1, 2):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISFIFO(status.st_mode):
                found += _written_by_tee(status.st_ino)
    return {file: _first_seen.setdefault(file, size) for file, size in found}


def settle() -> None:
    """Flush what was printed, and give it a moment to reach those files."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    time.sleep(_PAUSE_SECONDS)


def _own_files() -> Iterator[tuple[FileId, int]]:
    for descriptor in (1, 2):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode):
                yield file_id(status), status.st_size if _is_appended_to(descriptor) else 0


def _is_appended_to(descriptor: int) -> bool:
    if sys.platform == "win32":
        return True
    import fcntl

    return bool(fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND)


def _written_by_tee(pipe: int) -> Iterator[tuple[FileId, int]]:
    """Yield the files of a `tee` that reads `pipe`. This needs /proc, so it works only on Linux."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(int(process.name)) != os.getpgrp():
                continue
            if str((process / "fd/0").readlink()) != f"pipe:[{pipe}]":
                continue
            if (process / "comm").read_bytes() != b"tee\n":
                continue
            for link in (process / "fd").iterdir():
                facts = (process / "fdinfo" / link.name).read_bytes().split()
                flags = int(facts[facts.index(b"flags:") + 1], 8)
                if flags & os.O_WRONLY and link.is_file():
                    status = link.stat()
                    yield file_id(status), status.st_size if flags & os.O_APPEND else 0


# Measured now, before a command prints anything.
_first_seen = dict(_own_files())
