"""Tells the user why a module did not load in the sandbox, and what to do about it."""

import re
from pathlib import Path

from ..errors import LoadError
from .model import Outcome, Status

_MOUNTS = Path("/proc/self/mounts")
_MISSING_FIELD = re.compile(r"^(\w+)\n +[Ff]ield required", re.MULTILINE)


def load_error(failure: Outcome, path: Path | None, python: Path) -> LoadError:
    return LoadError(_explanation(failure, path, python) + _variables_hint(failure))


def _explanation(failure: Outcome, path: Path | None, python: Path) -> str:
    subject = path or "The code"
    place = f"on import, line {failure.line}" if failure.line else "on import"
    remedy = 'Move work that is not a definition under `if __name__ == "__main__":`.'
    is_unread = failure.status is Status.FORBIDDEN or "ImportError" in failure.type_names
    if is_unread and (drive := _windows_drive_of(path)):
        return (
            f"{subject} cannot be imported: the sandbox cannot read {drive}, a Windows "
            "drive. Move the project into WSL's own files, such as your home folder."
        )
    if failure.status is Status.EXITED:
        return f"{subject} exits {place}: it {failure.message}. {remedy}"
    if failure.status is Status.FORBIDDEN:
        remedy = f"The sandbox lets a module read only code and package data. {remedy}"
    if failure.status is not Status.RAISED:
        return f"{subject} was stopped {place}: it {failure.message}. {remedy}"
    if "ImportError" in failure.type_names and failure.value:
        remedy = (
            f"It adds {failure.value} to sys.path, and the sandbox reads only the folders "
            "that are there from the start. List it in pytest's `pythonpath` or in PYTHONPATH."
        )
    elif "circular import" in failure.message:
        remedy = (
            "Its modules import each other, which works in one order only. "
            'Name the one that comes first under [tool.advval], as setup = "MODULE".'
        )
    elif "ImportError" in failure.type_names:
        remedy = (
            f"The interpreter in use is {python}. Install what is missing there, "
            "or name the project's own with --python."
        )
    else:
        remedy = (
            "Mend that first. If the project must be set up before this import, "
            'name a module that does so under [tool.advval], as setup = "MODULE".'
        )
    return f"{subject} fails {place}: {failure.exception}: {failure.message}. {remedy}"


def _windows_drive_of(path: Path | None) -> str:
    """Return the Windows drive that holds `path`, if any. Landlock fails on WSL's 9p mounts."""
    if not path or not _MOUNTS.exists():
        return ""
    rows = map(str.split, _MOUNTS.read_text(errors="replace").splitlines())
    above = [(place, kind) for _, place, kind, *_ in rows if path.is_relative_to(place)]
    place, kind = max(above, key=lambda each: len(each[0]), default=("", ""))
    return place if kind == "9p" else ""


def _variables_hint(failure: Outcome) -> str:
    asked = list(dict.fromkeys(failure.variables))
    # Pydantic reads all variables at once, so only its message says which are missing.
    fields = [name.upper() for name in _MISSING_FIELD.findall(failure.message)]
    names = fields or [name for name in asked if name in failure.message] or asked[-3:]
    flags = " ".join(f"--env {name}=VALUE" for name in names)
    if fields:
        flags += ", with any env_prefix before the name"
    if failure.exception == "ValidationError" or ".env'" in failure.message:
        flags = flags or "--env NAME=VALUE"
    if not flags or "ImportError" in failure.type_names:
        return ""
    return f" The sandbox has none of your variables: to set what it needs, give {flags}."
