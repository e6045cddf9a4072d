"""Starts `advval` as a fork of a process that has done the slow imports, which saves half a second.

Each run still has its own process, folder, variables and streams. This file is also that server.
"""

import atexit
import gc
import json
import os
import runpy
import socket
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module

# No front end or command: some of those note the time or the folder as they are imported.
_SLOW_IMPORTS = (
    "adversarial_validator.loop.orchestrator",
    "adversarial_validator.models.provision",
    "adversarial_validator.reports.terminal",
    "click",
    "hypothesis.strategies",
    "scipy.stats",
)


def _variables_read_at_start():
    return {k: v for k, v in os.environ.items() if k.startswith(("PYTHON", "LC_", "LANG"))}


_USUAL = _variables_read_at_start()


def is_possible():
    return _variables_read_at_start() == _USUAL


def run(arguments, data):
    """The exit code, standard output and standard error."""
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(data)
        stdin.seek(0)
        start(arguments, [file.fileno() for file in (stdin, stdout, stderr)])
        code = wait()
        stdout.seek(0)
        stderr.seek(0)
        return code, stdout.read(), stderr.read()


def start(arguments, streams):
    """Start a run on three descriptors. Call `wait` before starting another."""
    with tempfile.TemporaryFile("w+") as request:
        json.dump([[*map(os.fspath, arguments)], os.path.realpath("."), dict(os.environ)], request)
        request.seek(0)
        socket.send_fds(_server(), [b"r"], [request.fileno(), *streams])


def wait():
    return int(_server().recv(16))


@cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            cwd=os.sep,
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _serve(client):
    for name in _SLOW_IMPORTS:
        import_module(name)
    gc.freeze()
    while descriptors := socket.recv_fds(client, 1, 4)[1]:
        if not (child := os.fork()):
            client.close()
            _become_advval(*descriptors)
            return
        for descriptor in descriptors:
            os.close(descriptor)
        client.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _become_advval(request, *streams):
    with os.fdopen(request) as file:
        sys.argv[1:], folder, variables = json.load(file)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None
    runpy.run_module("adversarial_validator", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
