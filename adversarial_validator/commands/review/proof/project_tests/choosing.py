"""The test files that a change may have broken, the likeliest first."""

import re
import time
from functools import cache
from pathlib import Path

from adversarial_validator.commands.review.proof.project_tests.listing import files_of_tests
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.testing.configuration import (
    configuration_for,
)
from adversarial_validator.source.trees import text_of

_IMPORT = re.compile(r"^\s*(?:from|import) .*", re.M)


def files_to_run(versions: Versions, deadline: float) -> tuple[list[str], int]:
    """Also counts the files that there was no time to look into."""
    root, old_root = versions.after.resolve(), versions.before.resolve()
    code = [file for file in versions.files if file.is_python]
    if not code:
        return [], 0
    paths = {path for file in code for path in (file.path, file.path_before)}
    changed = {root / path for path in paths}
    names = {path.parent.name if path.stem == "__init__" else path.stem for path in changed}

    def distance(path: Path) -> int | None:
        if path in changed:
            return 0
        module = versions.project.usable(path) if path.is_file() else None
        if module is None:
            return None
        # By name too, for a module that is gone, or that only `pythonpath` leads to.
        if any(names.intersection(dotted.split(".")[-2:]) for dotted in module.imports):
            return 1
        return None if changed.isdisjoint(versions.project.imported_files(module)) else 2

    def nearness(file: str) -> int:
        """A guess from the text alone, so that time runs out on the least likely files."""
        words = re.findall(r"\w+", " ".join(_IMPORT.findall(text_of(root / file))))
        return 0 if root / file in changed else 1 + names.isdisjoint(words)

    settings = cache(configuration_for)
    ranked, unread = [], 0
    for file in sorted(files_of_tests(root), key=nearness):
        path = root / file
        # By the old settings too, so that the change cannot take a test out of the run.
        sides = (root, old_root)
        if not any(
            settings(side, (side / file).parent).is_collected(side / file) for side in sides
        ):
            continue
        conftests = (
            folder / "conftest.py" for folder in path.parents if folder.is_relative_to(root)
        )
        if path not in changed and time.monotonic() >= deadline:
            unread += 1
        elif (own := distance(path)) is not None:
            ranked.append((own, file))
        elif any(distance(conftest) is not None for conftest in conftests):
            ranked.append((3, file))
    return [file for _, file in sorted(ranked) if file not in versions.ignored], unread
