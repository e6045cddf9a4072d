"""Running a command as a user would, and measuring it from outside."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

ADVVAL = [sys.executable, "-P", "-m", "adversarial_validator"]


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    megabytes: float
    """The peak of the resident memory of the process and all its descendants (Linux)."""


def measure(
    command: list[str], folder: Path, limit: float | None = None, **variables: str
) -> Measured:
    # Bytecode is kept, as it is after a normal installation.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **variables}
    peak, is_done = 0.0, threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not is_done.wait(0.1):
            peak = max(peak, _megabytes(pid))

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
        )
        threading.Thread(target=watch, args=(process.pid,), daemon=True).start()
        try:
            process.wait(limit)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        seconds = time.perf_counter() - start
        is_done.set()
        output.seek(0)
        return Measured(output.read(), seconds, peak)


def _megabytes(pid: int) -> float:
    folder = Path("/proc", str(pid))
    try:
        pages = int((folder / "statm").read_text().split()[1])
        children = " ".join(path.read_text() for path in folder.glob("task/*/children")).split()
    except OSError:
        return 0.0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(_megabytes(int(c)) for c in children)
