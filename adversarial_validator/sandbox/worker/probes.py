"""The self-check: tries to break each promise, with the audit hook out of the way."""

import mmap
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path

from ..confinement import Mechanism
from ..protocol import MEMORY_BYTES
from .guard import Guard

_SPIN_SECONDS = 0.1


def probe(guard: Guard, failures: dict[Mechanism, str], decoy: Path) -> list[tuple[str, bool, str]]:
    """Return each protection, whether it held, and why. `decoy` is a host file made for this."""
    guard.reset()
    guard.is_auditing = False
    attempts: list[tuple[str, Mechanism, list[Callable[[], object]]]] = [
        ("no network", Mechanism.SECCOMP, [_open_socket, lambda: _open_socket(socket.AF_UNIX)]),
        ("no writes outside scratch", Mechanism.LANDLOCK, [lambda: decoy.write_bytes(b"")]),
        ("no metadata changes", Mechanism.SECCOMP, [lambda: decoy.chmod(0o600)]),
        ("no reads beyond code", Mechanism.LANDLOCK, [decoy.read_bytes]),
        ("no signals to others", Mechanism.SECCOMP, [lambda: os.kill(os.getppid(), 0)]),
        ("no new processes", Mechanism.SECCOMP, [_fork]),
        ("memory limit", Mechanism.RLIMIT, [_reserve_too_much]),
    ]
    rows = []
    for name, mechanism, actions in attempts:
        if all(map(_is_refused, actions)):
            rows.append((name, True, f"enforced by {mechanism.value}"))
        else:
            reason = failures.get(mechanism, "it did not stop a test")
            rows.append((name, False, f"{mechanism.value} is off: {reason}"))
    has_timers = guard.run(_spin, limit=0.005) is not None
    detail = "enforced by CPU timers" if has_timers else "no timers: hangs are stopped late"
    return [*rows, ("time limit", has_timers, detail)]


def _is_refused(action: Callable[[], object]) -> bool:
    try:
        action()
    except OSError:
        return True
    return False


def _open_socket(family: int = socket.AF_INET) -> None:
    socket.socket(family).close()


def _fork() -> None:
    child = os.fork()
    if child == 0:
        os._exit(0)
    os.waitpid(child, 0)


def _reserve_too_much() -> None:
    """Map more memory than is allowed. The pages are never touched, so success costs nothing."""
    mmap.mmap(-1, 2 * MEMORY_BYTES, flags=mmap.MAP_PRIVATE).close()


def _spin() -> None:
    end = time.process_time() + _SPIN_SECONDS
    while time.process_time() < end:
        sum(range(1000))
