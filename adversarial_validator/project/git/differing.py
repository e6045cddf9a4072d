"""Finds where two files differ. It uses git, because difflib takes quadratic time on long files."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from adversarial_validator.errors import AdvvalError
from adversarial_validator.project.git.repository import run_git

_DIFF = ("diff", "--no-index", "--text", "--unified=0", "--no-indent-heuristic", "old", "new")
_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


class Hunk(NamedTuple):
    """Lines that were replaced, numbered from 1. Either side may be empty."""

    old: range
    new: range


def hunks_between(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    if old == new:
        return []
    if not old or not new:
        return [Hunk(range(1, len(old) + 1), range(1, len(new) + 1))]
    # With no home and no repository, git reads no setting that could reshape the diff.
    bare = {"PATH": os.pathsep.join(os.get_exec_path()), "GIT_DIR": "", "GIT_CONFIG_NOSYSTEM": "1"}
    with tempfile.TemporaryDirectory(prefix="advval-") as folder:
        for name, lines in (("old", old), ("new", new)):
            Path(folder, name).write_text("".join(f"{line!a}\n" for line in lines), "ascii")
        done = run_git(Path(folder), *_DIFF, environment=bare)
    if not (headers := _HEADER.findall(done.stdout)):
        raise AdvvalError(f"git diff failed: {os.fsdecode(done.stderr)}. Check that git works.")
    return [Hunk(_lines(*header[:2]), _lines(*header[2:])) for header in headers]


def _lines(start: bytes, count: bytes) -> range:
    """Read one side of a hunk header.

    Git omits a count of 1, and numbers an empty side by the line before it.
    """
    first = int(start) + 1 if count == b"0" else int(start)
    return range(first, first + int(count or 1))
