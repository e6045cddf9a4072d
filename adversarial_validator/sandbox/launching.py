"""Starts a supervisor, the warm process from which runners are forked, and gives it orders."""

import contextlib
import importlib.util
import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from ..errors import SandboxError
from . import protocol, scratch

_BOOT_SCRIPT = Path(__file__).parent / "worker" / "boot.py"
_STOP_SECONDS = 5.0


class Supervisor:
    """A process that runs no untrusted code, and knows nothing of any project.

    It cleans up and exits when its socket closes.
    """

    def __init__(self, python: Path, hash_seed: int) -> None:
        if not hasattr(os, "fork"):
            raise SandboxError("The sandbox needs fork(). On Windows, run advval inside WSL.")
        try:
            self.scratch = Path(tempfile.mkdtemp(prefix="advval-")).resolve()
        except OSError as error:
            raise SandboxError(
                f"The sandbox has no scratch folder: {error}. Set TMPDIR to a writable folder."
            ) from error
        self._python, self._variables = python, _environment(hash_seed)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_STOP_SECONDS)
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [python, _BOOT_SCRIPT, _coverage_folder()],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=self._errors,
                    cwd=self.scratch,
                    env={"HOME": str(self.scratch), "TMPDIR": str(self.scratch), **self._variables},
                    start_new_session=True,  # Ctrl-C is for the host to handle
                )
        except OSError as error:
            self._release()
            raise SandboxError(
                f"The sandbox could not start {python}: {error.strerror}. "
                "Check that it is a Python interpreter."
            ) from error
        except BaseException:  # Ctrl-C, before anyone else knows of the folder.
            self._release()
            raise

    def serves(self, python: Path, hash_seed: int) -> bool:
        """Return whether a new supervisor with these arguments would be just like this one."""
        return (python, _environment(hash_seed)) == (self._python, self._variables)

    def fork(self) -> socket.socket:
        """Ask for a runner, and return the channel to it."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._control, [protocol.FORK], [theirs.fileno()])
            except OSError:
                ours.close()
                raise
        return ours

    def stop_runner(self) -> int | None:
        try:
            self._control.sendall(protocol.STOP)
            return int(self._control.recv(16))
        except (OSError, ValueError):
            return None

    def last_error_line(self) -> str:
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]

    def close(self) -> None:
        # The runner cannot leave the group, whose id is not reused until we wait for its leader.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._release()

    def _release(self) -> None:
        self._control.close()
        self._errors.close()
        scratch.remove(self.scratch)


def _coverage_folder() -> Path:
    spec = importlib.util.find_spec("coverage")
    if spec is None or spec.origin is None:
        raise SandboxError(
            f"coverage.py is missing. Run `{sys.executable} -m pip install coverage`."
        )
    return Path(spec.origin).parent


def _environment(hash_seed: int) -> dict[str, str]:
    """Return the worker's environment. Of the user's, it keeps search paths and the time zone."""
    environment = {
        "PATH": os.defpath,
        "PYTHONHASHSEED": str(hash_seed),
        "PYTHONUTF8": "1",
        "TZ": local_time_zone(),
        "PYTHONUSERBASE": site.getuserbase(),
        # Each arena and each pool thread reserves memory that would count against the cap.
        "MALLOC_ARENA_MAX": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH"):
        if folders := folders_in(name):
            environment[name] = os.pathsep.join(map(str, folders))
    return environment


def local_time_zone() -> str:
    """Return the user's time zone, which the user's examples assume."""
    linked = os.path.realpath("/etc/localtime").partition("/zoneinfo/")[2]
    return os.environ.get("TZ") or linked or ":/etc/localtime"


def folders_in(variable: str) -> list[Path]:
    parts = os.environ.get(variable, "").split(os.pathsep)
    return [Path(part).absolute() for part in parts if part]
