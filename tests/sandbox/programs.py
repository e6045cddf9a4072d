import sys
from pathlib import Path
from textwrap import dedent

import pytest

from adversarial_validator.sandbox import Outcome, Program, Status

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Landlock and seccomp")


def program(source: str, name: str = "f", **fields) -> Program:
    return Program(dedent(source).lstrip("\n"), name, **fields)


def values(outcomes: list[Outcome]) -> list[str]:
    """The value of each call that returned, and the status of each other."""
    return [each.value if each.status is Status.RETURNED else each.status for each in outcomes]


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
