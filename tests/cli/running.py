"""Running `advval` as a user does: in its own process."""

import json
import subprocess
import sys
from pathlib import Path

from tests.cli import forking

ADVVAL = [sys.executable, "-P", "-m", "adversarial_validator"]

RIGHT = '''\
def perimeter(width: int, height: int) -> int:
    """The length around a rectangle.

    >>> perimeter(2, 3)
    10
    >>> perimeter(5, 1)
    12
    """
    return 2 * (width + height)  # both pairs of sides
'''
BUGGY = RIGHT.replace("width + height", "width - height")
UNDOCUMENTED = "def triple(n: int) -> int:\n    return 3 * n\n"


def advval(*arguments, stdin="", new_interpreter=False):
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    if new_interpreter or not forking.is_possible():
        done = subprocess.run([*ADVVAL, *arguments], input=data, capture_output=True, check=False)
    else:
        done = subprocess.CompletedProcess(arguments, *forking.run(arguments, data))
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def verdicts(done):
    return {result["target"]: result["verdict"] for result in json.loads(done.stdout)["results"]}


def only_log():
    (path,) = Path("experiment_logs").glob("*.json")
    return json.loads(path.read_bytes())


def pytest_exit_code(path):
    command = [sys.executable, "-B", "-m", "pytest", "-qx", str(path)]
    return subprocess.run(command, check=False).returncode
