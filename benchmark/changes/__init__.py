"""Small git changes, faulty and clean, that measure the code review.

The cases are model-written and model-labelled. `main` is for development; `held_out` is only for
measuring, so do not read it or tune against it. `ordinary` is also only for measuring. It holds
everyday refactorings, features and fixes, and is not balanced among the specialists.
"""

import os
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

SETS = ("main", "held_out", "ordinary")


@dataclass(frozen=True)
class PlantedChange:
    """A project before and after one change, and the change's label."""

    id: str
    #: The specialist who should find the fault, or whom a clean change most tempts.
    topic: str
    #: Empty for a clean change.
    fault: str
    #: For `python -c` in the new version: passes if clean, raises AssertionError if faulty.
    check: str
    before: dict[str, str]
    #: Only the files that are new or changed.
    after: dict[str, str]
    #: Where the fault shows in the new version; `lines` counts from 1 and includes both ends.
    file: str | None = None
    lines: tuple[int, int] | None = None

    def make_repository(self, folder: Path) -> None:
        """Commit `before` to a new repository, and leave `after` uncommitted on top of it."""
        _write(folder, self.before)
        _git(folder, "init", "--initial-branch=main", "--template=")
        _git(folder, "config", "user.name", "Developer")
        _git(folder, "config", "user.email", "developer@example.invalid")
        # The user's ignore file applies even without their configuration.
        _git(folder, "add", "--force", "--", *self.before)
        _git(folder, "commit", "--message=Start the project")
        _write(folder, self.after)


def load(name: str) -> list[PlantedChange]:
    """Read one of `SETS`."""
    text = Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8")
    return [
        PlantedChange(**entry | {"lines": tuple(entry["lines"]) if "lines" in entry else None})
        for entry in tomllib.loads(text)["change"]
    ]


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")


def _git(folder: Path, *arguments: str) -> None:
    # Inside a hook, GIT_DIR and GIT_INDEX_FILE would point git at the caller's repository.
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(
        ["git", *arguments], cwd=folder, env=env, check=True, capture_output=True, timeout=60
    )
