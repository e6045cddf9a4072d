"""Running `advval studio` as a user does, and talking to it."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx

from tests.cli.running import ADVVAL

PATIENCE = 60
SHARE = "def share(people: int) -> int:\n    return 60 // people\n"
"""It raises a question."""
SLEEPS_ON_LOAD = "import time\ntime.sleep(600)\n\ndef same(n: int) -> int:\n    return n\n"


class Studio:
    def __init__(self, process, logs):
        self.process, self.logs = process, logs
        self.address = process.stdout.readline().strip()
        assert "?token=" in self.address, process.stderr.read()
        self.origin, self.token = self.address.split("/?token=")
        self.stranger = httpx.Client(base_url=self.origin, trust_env=False, timeout=PATIENCE)
        self._signed = {"Authorization": f"Bearer {self.token}"}

    def get(self, path, **query):
        return self.stranger.get(f"/api/{path}", params=query, headers=self._signed)

    def post(self, path, **data):
        return self.stranger.post(f"/api/{path}", json=data, headers=self._signed)

    def start(self, code, **form):
        response = self.post("runs", kind="validation", code=code, **form)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def messages(self, run, **headers):
        """As they come, from the first."""
        path = f"/api/runs/{run}/events"
        with self.stranger.stream("GET", path, headers=self._signed | headers) as response:
            for line in response.iter_lines():
                if line.startswith("data: "):
                    yield json.loads(line.removeprefix("data: "))

    def first(self, run, kind):
        return next(message for message in self.messages(run) if message["type"] == kind)

    def saved_logs(self):
        return [json.loads(path.read_bytes()) for path in sorted(self.logs.glob("*.json"))]

    def sandbox_processes(self):
        return [pid for pid in descendants(self.process.pid) if "boot.py" in _command_of(pid)]


@contextmanager
def serving(folder, *flags, browser=False, program=ADVVAL):
    logs = folder / "logs"
    quiet = [] if browser else ["--no-browser"]
    budget = ["--time-budget", "600"]
    command = [*program, "studio", "--port", "0", "--log-dir", str(logs), *quiet, *budget, *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job inherits an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=folder, text=True, preexec_fn=heed, **pipes) as process:
        try:
            studio = Studio(process, logs)
            with studio.stranger:
                yield studio
        finally:
            process.send_signal(signal.SIGTERM)
            try:
                _, errors = process.communicate(timeout=PATIENCE)
            finally:
                process.kill()
    assert "Traceback" not in errors, errors
    assert studio.token not in errors


def with_model(ollama):
    return "--host", ollama.host, "--model", ollama.model


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)
    return value


def descendants(pid):
    children = []
    for listing in Path(f"/proc/{pid}").glob("task/*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return children + [each for child in children for each in descendants(child)]


def have_ended(pids):
    return not any(map(_command_of, pids))


def _command_of(pid):
    """Empty for a process that is gone, or only waits to be reaped."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_text()
    except OSError:
        return ""
