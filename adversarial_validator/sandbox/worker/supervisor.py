"""The warm process. It runs no untrusted code: it forks runners, kills them, and cleans up."""

import contextlib
import json
import os
import signal
import socket
import sys
import time
import traceback
from pathlib import Path
from typing import NoReturn

from .. import protocol, scratch
from ..confinement import Access, confine
from .runner import ConfinedRunner


def supervise() -> None:
    """Obey the host until its socket closes, which it does however the host ends."""
    control = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    folder = Path.cwd()
    runner = None
    try:
        with contextlib.suppress(ConnectionError):
            while True:
                command, descriptors, _, _ = socket.recv_fds(control, 1, 1)
                exit_code, runner = _stop(runner), None
                if command == protocol.FORK:
                    runner = _fork(control, descriptors[0])
                elif command == protocol.STOP:
                    control.sendall(str(exit_code).encode())
                else:
                    break
    finally:
        _stop(runner)
        scratch.remove(folder)


def _stop(runner: int | None) -> int:
    if runner is None:
        return 0
    os.kill(runner, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(runner, 0)[1])


def _fork(control: socket.socket, channel: int) -> int:
    runner = os.fork()
    if runner == 0:
        control.close()
        _become_runner(channel)
    os.close(channel)
    return runner


def _become_runner(channel: int) -> NoReturn:
    try:
        requests = os.fdopen(channel, "rb")
        settings = protocol.RunnerSettings(*json.loads(requests.readline()))
        access = Access(Path.cwd(), settings.project + settings.readable, settings.data_files)
        failures = confine(access)
        # Only now, so that no variable can steer the interpreter's start or the confinement.
        os.environ.update(settings.variables)
        time.tzset()
        runner = ConfinedRunner(channel, settings, access, failures)
        _detach_standard_streams()
        for line in requests:
            runner.serve(json.loads(line))
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def _detach_standard_streams() -> None:
    """Standard input is the host's control socket, and standard error is its file."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)
