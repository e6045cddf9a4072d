"""Our own copy of ruff, run where nothing of the project can configure it."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import AdvvalError
from adversarial_validator.git.change import FileChange
from adversarial_validator.sandbox.temporary import temporary_folder

SYNTAX_ERROR = "invalid-syntax"
_SECONDS = 120
_ENDS = ("location", "end_location")
# With -P, a ruff.py in the working folder cannot stand in for it.
_COMMAND = (
    *("-P", "-m", "ruff", "check", "--isolated", "--no-cache", "--ignore-noqa", "--exit-zero"),
    *("--no-respect-gitignore", "--target-version=py313", "--output-format=json"),
)


@dataclass(frozen=True)
class Hit:
    code: str
    message: str
    start: tuple[int, int]
    end: tuple[int, int]
    """Lines from 1, and characters from 0."""


def run_ruff(
    files: Sequence[FileChange], rules: Iterable[str]
) -> list[tuple[FileChange, list[Hit], list[Hit]]]:
    """Each file, with its hits before the change and after it."""
    texts = [(file.path, text) for file in files for text in (file.old_text, file.new_text)]
    hits: list[list[Hit]] = [[] for _ in texts]
    if not files:
        return []
    try:
        with temporary_folder("advval-ruff-") as folder:
            for index, (path, text) in enumerate(texts):
                # Under its own name it could be left out, as `build/` is, or be taken for a flag.
                name = "__init__.py" if Path(path).name == "__init__.py" else "module.py"
                Path(folder, str(index)).mkdir()
                Path(folder, str(index), name).write_text(text, "utf-8", "replace")
            for row in json.loads(_output(folder, rules)):
                start, end = ((row[k]["row"], row[k]["column"] - 1) for k in _ENDS)
                hit = Hit(row["code"] or SYNTAX_ERROR, row["message"], start, end)
                hits[int(Path(row["filename"]).parent.name)].append(hit)
    except (OSError, ValueError, KeyError, subprocess.TimeoutExpired) as error:
        raise _failure(str(error)) from error
    return list(zip(files, hits[::2], hits[1::2], strict=True))


def _output(folder: Path, rules: Iterable[str]) -> bytes:
    done = subprocess.run(
        [sys.executable, *_COMMAND, f"--select={','.join(rules)}", folder],
        env={name: value for name, value in os.environ.items() if not name.startswith("RUFF_")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
    )
    if done.returncode:
        raise _failure(" ".join(done.stderr.decode(errors="replace").split())[:300])
    return done.stdout


def _failure(reason: str) -> AdvvalError:
    return AdvvalError(
        f"Ruff failed: {reason}. Run `{sys.executable} -m pip install --upgrade ruff`."
    )
