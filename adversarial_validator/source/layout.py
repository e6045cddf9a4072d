"""Finds the root of a project."""

import os
from pathlib import Path

ANSWERS_FILE = "advval-answers.toml"
PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")


def nearest_with(folder: Path, *names: str) -> Path | None:
    """Return `folder`, or the closest one above it, that holds any of `names`."""
    candidates = (folder, *folder.parents)
    return next((f for f in candidates if any(os.path.lexists(f / name) for name in names)), None)


def marked_root(folder: Path) -> Path | None:
    root = nearest_with(folder, *PROJECT_MARKS, ANSWERS_FILE)
    # A package may well have a module called setup.py.
    if root and os.path.lexists(root / "__init__.py") and root != root.parent:
        return marked_root(root.parent) or root
    return root


def project_root(folder: Path) -> Path:
    """Return the root for an absolute `folder`. If no file marks one, it may be the current one."""
    if root := marked_root(folder):
        return root
    if folder.is_relative_to(Path.cwd()) and not os.path.lexists("__init__.py"):
        return Path.cwd()
    while os.path.lexists(folder / "__init__.py") and folder != folder.parent:
        folder = folder.parent
    return folder.parent if folder.name == "src" else folder
