"""The host's end of one worker: a supervisor process, and the runner forked from it."""

import os
import socket
import time
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import SandboxError
from . import protocol, scratch
from .launching import Supervisor, folders_in
from .model import Setup
from .protocol import ProtocolError, ReplyKind, RunnerSettings
from .reuse import Pool

_START_SECONDS = 60.0
_REMEDY = "Run `advval doctor` to check the sandbox."


class DeadlineError(Exception):
    """The caller's deadline passed."""


class Worker:
    """Keeps a supervisor and a runner alive, and starts them again when they are lost."""

    def __init__(
        self,
        pool: Pool,
        python: Path,
        readable: Sequence[Path],
        env: dict[str, str],
        hash_seed: int,
        setup: Setup | None,
    ) -> None:
        self.python = python
        self._pool = pool
        self._readable = [*readable, *(setup.folders if setup else ())]
        self._env = env
        self._hash_seed = hash_seed
        self._setup = setup.source if setup else ""
        self._supervisor = pool.take(python, hash_seed)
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

    def start(self) -> Supervisor:
        """Launch the supervisor if it is not running, without waiting for it."""
        if self._supervisor is None:
            self._supervisor = Supervisor(self.python, self._hash_seed)
        return self._supervisor

    def release(self) -> None:
        """End the runner, and hand the supervisor back to the pool with its folder emptied."""
        try:
            self.stop_runner()
            self.clean_scratch()
            if supervisor := self._supervisor:
                self._supervisor = None
                self._pool.put(supervisor)
        finally:
            self._close()

    def _close(self) -> None:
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
            self._close()
            try:
                self._submit(request, deadline)
            except (OSError, EOFError, ProtocolError) as error:
                reason = self.start().last_error_line() or str(error) or "it ended at once"
                self._close()
                raise SandboxError(
                    f"The sandbox did not start under {self.python}: {reason}. "
                    f"It needs Python 3.10 or later, which --python can name. {_REMEDY}"
                ) from error

    def _find_data(self, project: tuple[Path, ...], package: str) -> list[str]:
        on_path = (path.resolve() for path in folders_in("PYTHONPATH"))
        found: set[Path] = set()
        for root in {*self._readable, *on_path, *project}:
            found.update(self._pool.data_files(root, package if root in project else ""))
        return sorted(map(str, found))

    def _submit(self, request: Mapping[str, object], deadline: float | None) -> None:
        self._token = int.from_bytes(os.urandom(4))
        message = protocol.encode({**request, "token": self._token})
        if self._channel is None:
            self._channel = self.start().fork()
            project, readable = list(map(str, self._project)), list(map(str, self._readable))
            settings = RunnerSettings(project, readable, self._data, self._env, self._setup)
            message = protocol.encode(settings) + message
        try:
            self._channel.settimeout(_timeout(_START_SECONDS, deadline))
            self._channel.sendall(message)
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
                self._close()
        return exit_code

    def clean_scratch(self) -> None:
        """Empty the scratch folder, unless a set-up that is still running may need its files."""
        if self._supervisor is None or (self._setup and self._channel):
            return
        folder = self._supervisor.scratch
        try:
            if not scratch.is_empty(folder):
                self.stop_runner()  # so that nothing swaps a folder for a link while we delete
                scratch.empty(folder)
        except OSError:
            self._close()  # the next worker gets a new folder

    def _close_channel(self) -> None:
        if self._channel is not None:
            self._channel.close()
        self._channel = None
        self._has_accepted = False
        self._lines.clear()
        self._partial = b""


def check_deadline(deadline: float | None) -> None:
    if deadline is not None and time.monotonic() >= deadline:
        raise DeadlineError


def _timeout(seconds: float, deadline: float | None) -> float:
    check_deadline(deadline)
    if deadline is not None:
        seconds = min(seconds, deadline - time.monotonic())
    return max(seconds, 0.001)
