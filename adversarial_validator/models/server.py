"""Finds an Ollama server, or starts one for the length of a run."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from adversarial_validator.errors import ModelError
from adversarial_validator.models import hosts, install
from adversarial_validator.models.protocols import SetupDialog
from adversarial_validator.settings import Settings

_START_SECONDS = 30
_SYSTEM = Path("/sys")
_WATCHDOG = Path(__file__).with_name("watchdog.py")


@dataclass(frozen=True)
class Server:
    url: str
    program: Path | None = None
    """The program that we started. None for a server that was already running."""
    threads: int | None = None
    """The thread limit for a server that we started, if its own choice would be too high."""

    def with_threads(self, settings: Settings) -> Settings:
        """Copy the thread limit into `settings`, for runs that get only this server's address."""
        return replace(settings, threads=settings.threads or self.threads)


@contextmanager
def open_server(host: str | None, dialog: SetupDialog) -> Iterator[Server]:
    """Yield the server at `host`, or the one already running, or else a temporary one of ours."""
    if host:
        yield Server(hosts.url_for(host))
    elif _may_use_system_ollama() and hosts.is_listening(hosts.OLLAMA_PORT):
        yield Server(hosts.DEFAULT_URL)
    else:
        program = system_program() or install.own_program(dialog, "Ollama is not installed.")
        with private_server(program) as server:
            yield server


def system_program() -> Path | None:
    found = shutil.which("ollama") if _may_use_system_ollama() else None
    return Path(found) if found else None


@contextmanager
def private_server(program: Path, store: Path | None = None) -> Iterator[Server]:
    """Serve on a free loopback port, from `store` or else from the user's own models."""
    port = hosts.free_port()
    environment = os.environ | {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    # Pruning at start would delete the unfinished download of a run that shares the store.
    environment["OLLAMA_NOPRUNE"] = "1"
    if store:
        environment["OLLAMA_MODELS"] = str(store)
    with tempfile.TemporaryFile() as log:
        watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", _WATCHDOG, program, "serve"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,
        )
        try:
            if not _comes_up(watchdog, port):
                raise ModelError(
                    f"Ollama did not start: {_last_line(log)}. Run `{program} serve` to see why, "
                    "or name a running server with --host."
                )
            yield Server(f"http://127.0.0.1:{port}", program, thread_limit())
        finally:
            watchdog.communicate(b"stop")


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


def _comes_up(watchdog: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while not hosts.is_listening(port):
        if watchdog.poll() is not None or time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def _may_use_system_ollama() -> bool:
    return os.environ.get("ADVVAL_PRIVATE_OLLAMA", "") in ("", "0")


def _last_line(log: IO[bytes]) -> str:
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else "it printed nothing"
