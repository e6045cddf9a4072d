"""Holds the host's request, and the paths that follow from it."""

import os
from itertools import count
from pathlib import Path
from typing import Any

JOB: dict[str, Any] = {}
"""The fields of a `running.PytestSession`, and the project's settings. The host fills it in."""
SCRATCH = Path.home()


def new_path(kind: str) -> Path:
    """Return a free name in the scratch folder, which an earlier process may have used."""
    return next(path for n in count() if not os.path.lexists(path := SCRATCH / f"{kind}{n}"))


GIVEN = new_path("given") / "_given_tests.py"
"""Where a file of tests that came as text is written."""


def path_of(file: str) -> Path:
    return Path(JOB["root"], file) if JOB["text"] is None else GIVEN


def test_paths() -> list[str]:
    return [str(path_of(file)) for file in JOB["files"]]
