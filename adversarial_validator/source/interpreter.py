"""Chooses the Python that runs a project's code."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.ignored import is_committed
from adversarial_validator.source.layout import PROJECT_MARKS, nearest_with
from adversarial_validator.source.parsing import parse_also_with

_ENVIRONMENT_FOLDERS = (".venv", "venv", "env", ".env")
_TOO_OLD = re.compile(rb"^version(?:_info)? *= *(?:2\.|3\.\d\b)", re.M)
_is_committed = cache(is_committed)


def interpreter_for(file: Path | None, chosen: str | None) -> Path | None:
    """Return the `chosen` interpreter, or else the project's. None means our own.

    From then on, that interpreter also parses any code that is too new for ours.
    """
    if python := _find_interpreter(file, chosen):
        parse_also_with(python)
    return python


def prepare_to_parse(spec: str | Path, chosen: str | None) -> None:
    """Find a target's interpreter early, so that it can parse the file. "" means pasted code."""
    path = Path(os.path.realpath(str(spec).partition("::")[0]))
    file = path / "any.py" if os.path.isdir(path) else path  # noqa: PTH112
    interpreter_for(file if spec else None, chosen)


def _find_interpreter(file: Path | None, chosen: str | None) -> Path | None:
    if chosen:
        found = _python_in(Path(chosen)) or shutil.which(chosen)
        if not found:
            raise InputError(
                f"There is no Python at {chosen}. "
                "Give --python an interpreter, or the folder of a virtual environment."
            )
        return Path(found).absolute()
    if file is None:
        return None
    for folder in _project_folders(file):
        for environment in map(folder.joinpath, _ENVIRONMENT_FOLDERS):
            # One that came with a clone is never run, since an interpreter starts unconfined.
            if _can_hold_the_sandbox(environment) and not _is_committed(environment):
                return _python_in(environment)
    if active := os.environ.get("VIRTUAL_ENV"):
        return _python_in(Path(active)) if _can_hold_the_sandbox(Path(active)) else None
    # Conda activates its base in every shell, which says nothing of this project.
    conda = os.environ.get("CONDA_PREFIX") if os.environ.get("CONDA_DEFAULT_ENV") != "base" else ""
    is_recent = conda and any(Path(conda).glob("conda-meta/python-3.[1-9][0-9].*"))
    return _python_in(Path(conda)) if conda and is_recent else None


def _can_hold_the_sandbox(environment: Path) -> bool:
    """Tell whether the folder is a virtual environment of Python 3.10 or later."""
    settings = environment / "pyvenv.cfg"
    try:
        return settings.is_file() and not _TOO_OLD.search(settings.read_bytes())
    except OSError:
        return False


def _project_folders(file: Path) -> list[Path]:
    """Return the folders from the file's up to the repository's root, or else the project's."""
    folders = list(file.parents)
    root = nearest_with(file.parent, ".git") or nearest_with(file.parent, *PROJECT_MARKS)
    top = root or Path.cwd()
    return folders[: folders.index(top) + 1] if top in folders else folders[:2]


def _python_in(environment: Path) -> Path | None:
    python = environment / "bin" / "python"
    return python if os.access(python, os.X_OK) else None
