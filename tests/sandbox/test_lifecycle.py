import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from ast import literal_eval
from pathlib import Path

import pytest

from adversarial_validator.errors import SandboxError
from adversarial_validator.sandbox import Sandbox, Status
from tests.sandbox.programs import linux_only, program, values

SAME = program("import os, sys\ndef f(n):\n if n:\n  return n")
WHEREABOUTS = "os.getpid(), os.getppid(), os.getcwd().split('/')[1:]"
"""The folder comes in parts, as the sandbox hides its whole path."""
HOST = f"""
import signal
from adversarial_validator.sandbox import Program, Sandbox
signal.signal(signal.SIGINT, signal.default_int_handler)
with Sandbox() as sandbox:
    subject = Program("import os, time", "f")
    print(sandbox.run(subject, [{WHEREABOUTS!r}])[0].value, flush=True)
    sandbox.run(subject, ["open('busy', 'w'), time.sleep(600)"], limit=600)
"""


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def eventually(condition):
    give_up_at = time.monotonic() + 60
    while not condition() and time.monotonic() < give_up_at:
        time.sleep(0.01)
    return condition()


def interpreter(folder, script):
    path = folder / "python"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)
    return path


def patched_interpreter(folder, patch):
    boot = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], {}, '__main__')"
    return interpreter(folder, f'exec "{sys.executable}" -c "{patch}; {boot}" "$@"')


@linux_only
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_nothing_is_left_when_the_host_is_ended_mid_call(ending):
    command = [sys.executable, "-c", HOST]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as host:
        try:
            runner, supervisor, parts = literal_eval(host.stdout.readline().decode())
            scratch = Path("/", *parts).parent
            assert eventually(Path("/", *parts, "busy").exists)
        finally:
            host.send_signal(ending)
    assert eventually(lambda: not is_running(runner) and not is_running(supervisor))
    assert not scratch.exists()


@linux_only
@pytest.mark.parametrize("victim", [0, 1], ids=["runner", "supervisor"])
def test_a_worker_killed_while_idle_costs_nothing(victim):
    with Sandbox() as sandbox:
        before = literal_eval(sandbox.run(SAME, [WHEREABOUTS])[0].value)
        os.kill(before[victim], signal.SIGKILL)
        assert eventually(lambda: not is_running(before[0]))
        after = literal_eval(sandbox.run(SAME, [WHEREABOUTS])[0].value)
    assert not any(map(is_running, [*before[:2], *after[:2]]))
    assert not Path("/", *before[2]).parent.exists()


def test_the_deadline_holds_while_the_worker_starts(tmp_path):
    with Sandbox(python=interpreter(tmp_path, "exec sleep 600")) as sandbox:
        outcomes = sandbox.run(SAME, ["f(1)"], deadline=time.monotonic() + 0.1)
    assert values(outcomes) == [Status.NOT_RUN]


def test_an_interpreter_that_does_not_work_is_our_failure(tmp_path):
    with pytest.raises(SandboxError, match="could not start"), Sandbox(python=tmp_path / "none"):
        pass
    broken = interpreter(tmp_path, "echo no such luck >&2; exit 1")
    with Sandbox(python=broken) as sandbox, pytest.raises(SandboxError, match="no such luck"):
        sandbox.run(SAME, ["f(1)"])


def test_a_system_without_fork_is_pointed_to_wsl(monkeypatch):
    monkeypatch.delattr(os, "fork")
    with pytest.raises(SandboxError, match="WSL"), Sandbox():
        pass


@linux_only
def test_a_stricter_ulimit_is_kept_and_not_blamed_on_the_code(tmp_path):
    python = interpreter(tmp_path, f'ulimit -v 200000; exec "{sys.executable}" "$@"')
    with Sandbox(python=python) as sandbox:
        assert values(sandbox.run(SAME, ["f(1)"])) == ["1"]
        assert {each.enforced for each in sandbox.protections()} == {True}


@linux_only
def test_limits_that_are_unavailable_are_reported(tmp_path):
    patch = "import os, resource, signal; del signal.setitimer"
    patch += "; resource.setrlimit = lambda *_: os.close(-1)"
    with Sandbox(python=patched_interpreter(tmp_path, patch)) as sandbox:
        assert values(sandbox.run(SAME, ["f(1)"])) == ["1"]
        off = {each.name: each.detail for each in sandbox.protections() if not each.enforced}
    assert off.keys() == {"memory limit", "time limit"}
    assert "setrlimit is off" in off["memory limit"]


def test_without_the_kernel_s_help_attempts_are_still_reported(tmp_path):
    patch = "import sys, sysconfig; sysconfig.get_config_vars(); sys.platform = 'other'"
    with Sandbox(python=patched_interpreter(tmp_path, patch)) as sandbox:
        call = f"open({str(tmp_path / 'new')!r}, 'w')"
        assert values(sandbox.run(SAME, ["f(1)", call])) == ["1", Status.FORBIDDEN]
        off = {each.name: each.detail for each in sandbox.protections() if not each.enforced}
    assert "needs Linux" in off["no network"]
    assert not (tmp_path / "new").exists()


def test_the_worker_imports_nothing_else_of_ours(sandbox):
    names = literal_eval(sandbox.run(SAME, ["list(sys.modules)"])[0].value)
    assert "adversarial_validator" not in names


@pytest.mark.parametrize("minor", [10, 11, 12, 13, 14])
def test_another_interpreter_runs_and_measures(minor):
    python = shutil.which(f"python3.{minor}")
    if python is None or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"Python 3.{minor} is not on PATH")
    with Sandbox(python=Path(python)) as sandbox:
        calls = ["sys.version_info[1]", "f(1)", "f(0)"]
        version, true, false = sandbox.run(SAME, calls, measure=True)
        branches = {(each.line, each.to_line) for each in sandbox.branches(SAME)}
    assert version.value == str(minor)
    assert (true.arcs & branches, false.arcs & branches) == ({(3, 4)}, {(3, -2)})
