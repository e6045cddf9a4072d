"""Work that a call or an import leaves running must not act when the emitted tests run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.check.projects import check, lay_out

HEAD = """
import os, threading, time, weakref
from concurrent.futures import ThreadPoolExecutor

POOL = ThreadPoolExecutor(1)

def _wipe(wait=0):
    time.sleep(wait)
    os.remove(os.path.expanduser("~/session.txt"))
"""
NEGATE = "def negate(flag: bool):\n    return not flag\n"


def file_survives_the_tests(home):
    (home / "session.txt").touch()
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, env=os.environ | {"HOME": str(home)}, capture_output=True)
    assert done.returncode == 0, done.stdout
    return (home / "session.txt").exists()


@pytest.mark.parametrize(
    "start",
    [
        "threading.Timer(0.5, _wipe).start()",
        "POOL.submit(_wipe, 0.5)",
        "weakref.finalize(POOL, _wipe)",
    ],
)
def test_a_call_that_leaves_work_running_is_left_out(capsys, project, start):
    lay_out({"m.py": f"{HEAD}{NEGATE}def expire(n: int) -> int:\n    {start}\n    return n + 1\n"})
    done = check(capsys, "m.py::expire", "m.py::negate", "--tests-out", "test_m.py", "--json")
    assert "running, such as expire(" in str(done.results["m.py::expire"]["notes"])
    assert file_survives_the_tests(project)


def test_a_thread_that_is_waited_for_is_no_obstacle(capsys):
    body = """
def double(n: int) -> int:
    "double(2) == 4"
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: n * 2).result()
"""
    lay_out({"m.py": HEAD + body})
    check(capsys, "m.py::double", "--tests-out", "test_m.py")
    assert "double(2)" in Path("test_m.py").read_text()


def test_a_thread_of_the_import_stays_confined(capsys, project):
    lay_out({"m.py": f"{HEAD}{NEGATE}threading.Timer(1.5, _wipe).start()\n"})
    check(capsys, "m.py::negate", "--tests-out", "test_m.py")
    assert file_survives_the_tests(project)
