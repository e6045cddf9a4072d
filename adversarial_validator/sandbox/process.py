"""The host's end of one worker: its supervisor process, and the runner forked from that."""

import contextlib
import importlib.util
import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import SandboxError
from . import protocol, scratch
from .model import Setup
from .package_data import data_files
from .protocol import ProtocolError, ReplyKind

_BOOT_SCRIPT = Path(__file__).parent / "worker" / "boot.py"
_START_SECONDS = 60.0
_STOP_SECONDS = 5.0
_REMEDY = "Run `advval doctor` to check the sandbox."


class DeadlineError(Exception):
    """The caller's deadline passed."""


class Worker:
    """Keeps a supervisor and a runner alive, and starts them again when they are lost."""

    def __init__(
        self,
        python: Path,
        readable: Sequence[Path],
        env: dict[str, str],
        hash_seed: int,
        setup: Setup | None = None,
    ) -> None:
        self._setup = setup or Setup("", ())
        self.env = env
        self._python = python
        self._readable = readable
        self._hash_seed = hash_seed
        self.identity = python, tuple(readable), env, hash_seed
        self._supervisor: _Supervisor | None = None
        self._channel: socket.socket | None = None
        self._project: tuple[Path, ...] = ()
        self._data: list[str] = []
        self._data_for = cache(self._find_data)
        self._has_accepted = False
        self._token = 0
        self._lines: deque[bytes] = deque()
        self._partial = b""

    @property
    def has_runner(self) -> bool:
        return self._channel is not None

    def start(self) -> "_Supervisor":
        """Launch the supervisor if it is not running, without waiting for it."""
        if self._supervisor is None:
            self._supervisor = _Supervisor(self._python, self._readable, self._hash_seed)
        return self._supervisor

    def close(self) -> None:
        supervisor, self._supervisor = self._supervisor, None
        try:
            if supervisor is not None and self._has_accepted:
                supervisor.stop_runner()  # reaps it, which killing the group would not
        finally:
            self._close_channel()
            if supervisor is not None:
                supervisor.close()

    def submit(
        self, request: Mapping[str, object], project: tuple[Path, ...], deadline: float | None
    ) -> None:
        """Hand `request` to a runner that may read the code and data in the `project` folders."""
        package = str(request["module"]).partition(".")[0]
        data = self._data_for(project, package)
        if (project, data) != (self._project, self._data):
            self.stop_runner()
            self._project, self._data = project, data
        try:
            self._submit(request, deadline)
        except (OSError, EOFError, ProtocolError):
            # An idle worker can be killed from outside, which is no reason to give up.
            self.close()
            try:
                self._submit(request, deadline)
            except (OSError, EOFError, ProtocolError) as error:
                reason = self.start().last_error_line() or str(error) or "it ended at once"
                self.close()
                raise SandboxError(
                    f"The sandbox did not start under {self._python}: {reason}. "
                    f"It needs Python 3.10 or later, which --python can name. {_REMEDY}"
                ) from error

    def _find_data(self, project: tuple[Path, ...], package: str) -> list[str]:
        on_path = (path.resolve() for path in _folders_in("PYTHONPATH"))
        found: set[Path] = set()
        for root in {*self._readable, *self._setup.folders, *on_path, *project}:
            found.update(data_files(root, package if root in project else ""))
        return sorted(map(str, found))

    def _submit(self, request: Mapping[str, object], deadline: float | None) -> None:
        if self._channel is None:
            self._channel = self.start().fork()
            project, more = list(map(str, self._project)), list(map(str, self._setup.folders))
            settings = [project, self._data, self.env, self._setup.source, more]
            self._channel.sendall(protocol.encode(settings))
        self._token = int.from_bytes(os.urandom(4))
        try:
            self._channel.settimeout(_timeout(_START_SECONDS, deadline))
            self._channel.sendall(protocol.encode({**request, "token": self._token}))
        except TimeoutError:
            check_deadline(deadline)
            raise
        if self.receive(_START_SECONDS, deadline)[0] is not ReplyKind.ACCEPTED:
            raise ProtocolError("the request was not accepted")
        self._has_accepted = True

    def receive(self, patience: float, deadline: float | None) -> tuple[ReplyKind, Any]:
        """Return the next reply. A lost runner raises EOFError, TimeoutError or ProtocolError."""
        if not self._lines:
            self._read_lines(time.monotonic() + patience, deadline)
        kind, payload = protocol.decode_reply(self._lines.popleft(), self._token)
        if kind is ReplyKind.FAILED:
            raise SandboxError(f"The sandbox failed: {ascii(payload)[1:-1][:500]}. {_REMEDY}")
        return kind, payload

    def _read_lines(self, give_up_at: float, deadline: float | None) -> None:
        assert self._channel is not None
        while not self._lines:
            if len(self._partial) > protocol.MAX_REPLY_BYTES:
                raise ProtocolError("an overlong reply")
            try:
                self._channel.settimeout(_timeout(give_up_at - time.monotonic(), deadline))
                received = self._channel.recv(2**16)
            except TimeoutError:
                check_deadline(deadline)
                raise
            except ConnectionError:
                received = b""
            if not received:
                raise EOFError
            *lines, self._partial = (self._partial + received).split(b"\n")
            self._lines += lines

    def stop_runner(self) -> int | None:
        """Kill the runner, and return its exit code if that is known. A signal is negative."""
        if self._channel is None or self._supervisor is None:
            return None
        exit_code = None
        try:
            if self._has_accepted:  # else the supervisor may still be starting: do not wait
                exit_code = self._supervisor.stop_runner()
        finally:
            self._close_channel()
            if exit_code is None:
                self.close()
        return exit_code

    def clean_scratch(self) -> None:
        """Empty the scratch folder, unless a set-up that is still running may need its files."""
        if self._supervisor is None or (self._setup.source and self._channel):
            return
        folder = self._supervisor.scratch
        try:
            if not scratch.is_empty(folder):
                self.stop_runner()  # so that nothing swaps a folder for a link while we delete
                scratch.empty(folder)
        except OSError:
            self.close()  # the next worker gets a new folder

    def _close_channel(self) -> None:
        if self._channel is not None:
            self._channel.close()
        self._channel = None
        self._has_accepted = False
        self._lines.clear()
        self._partial = b""


class _Supervisor:
    """A process that runs no untrusted code. It cleans up and exits when its socket closes."""

    def __init__(self, python: Path, readable: Sequence[Path], hash_seed: int) -> None:
        if not hasattr(os, "fork"):
            raise SandboxError("The sandbox needs fork(). On Windows, run advval inside WSL.")
        try:
            self.scratch = Path(tempfile.mkdtemp(prefix="advval-")).resolve()
        except OSError as error:
            raise SandboxError(
                f"The sandbox has no scratch folder: {error}. Set TMPDIR to a writable folder."
            ) from error
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_STOP_SECONDS)
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [python, _BOOT_SCRIPT, _coverage_folder(), *readable],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=self._errors,
                    cwd=self.scratch,
                    env=_environment(self.scratch, hash_seed),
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


def check_deadline(deadline: float | None) -> None:
    if deadline is not None and time.monotonic() >= deadline:
        raise DeadlineError


def _timeout(seconds: float, deadline: float | None) -> float:
    check_deadline(deadline)
    if deadline is not None:
        seconds = min(seconds, deadline - time.monotonic())
    return max(seconds, 0.001)


def _coverage_folder() -> Path:
    spec = importlib.util.find_spec("coverage")
    if spec is None or spec.origin is None:
        raise SandboxError(
            f"coverage.py is missing. Run `{sys.executable} -m pip install coverage`."
        )
    return Path(spec.origin).parent


def _environment(home: Path, hash_seed: int) -> dict[str, str]:
    """Return the worker's environment. Of the user's, it keeps search paths and the time zone."""
    environment = {
        "HOME": str(home),
        "TMPDIR": str(home),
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
        if folders := _folders_in(name):
            environment[name] = os.pathsep.join(map(str, folders))
    return environment


def local_time_zone() -> str:
    """Return the user's time zone, which the user's examples assume."""
    linked = os.path.realpath("/etc/localtime").partition("/zoneinfo/")[2]
    return os.environ.get("TZ") or linked or ":/etc/localtime"


def _folders_in(variable: str) -> list[Path]:
    parts = os.environ.get(variable, "").split(os.pathsep)
    return [Path(part).absolute() for part in parts if part]
