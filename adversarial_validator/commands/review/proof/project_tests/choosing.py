"""Choosing the test files that a change may have broken, the likeliest first."""

import re
import time
from functools import cache
from pathlib import Path

from adversarial_validator.commands.review.proof.project_tests.listing import files_of_tests
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.testing.configuration import configuration_for
from adversarial_validator.source.trees import text_of

_IMPORT = re.compile(r"^\s*(?:from|import) .*", re.M)


def files_to_run(versions: Versions, deadline: float) -> tuple[list[str], int]:
    """Return the test files to run, and the number that there was no time to examine."""
    root, old_root = versions.after.resolve(), versions.before.resolve()
    code = [file for file in versions.files if file.is_python]
    if not code:
        return [], 0
    paths = {path for file in code for path in (file.path, file.path_before)}
    changed = {root / path for path in paths}
    names = {path.parent.name if path.stem == "__init__" else path.stem for path in changed}

    def distance(path: Path) -> int | None:
        """Return 0 if it changed, 1 if it imports changed code, 2 if it does so indirectly."""
        if path in changed:
            return 0
        module = versions.project.usable(path) if path.is_file() else None
        if module is None:
            return None
        # Match by name too, for a module that is gone, or that only `pythonpath` leads to.
        if any(names.intersection(dotted.split(".")[-2:]) for dotted in module.imports):
            return 1
        return None if changed.isdisjoint(versions.project.imported_files(module)) else 2

    def guessed_distance(file: str) -> int:
        """Guess from the text alone, so that time runs out on the least likely files."""
        words = re.findall(r"\w+", " ".join(_IMPORT.findall(text_of(root / file))))
        if root / file in changed:
            return 0
        return 2 if names.isdisjoint(words) else 1

    settings = cache(configuration_for)
    ranked, unread = [], 0
    for file in sorted(files_of_tests(root), key=guessed_distance):
        path = root / file
        # The old settings count too, so that the change cannot take a test out of the run.
        copies = ((root, path), (old_root, old_root / file))
        if not any(settings(top, copy.parent).is_collected(copy) for top, copy in copies):
            continue
        folders = (folder for folder in path.parents if folder.is_relative_to(root))
        conftests = (folder / "conftest.py" for folder in folders)
        if path not in changed and time.monotonic() >= deadline:
            unread += 1
        elif (own := distance(path)) is not None:
            ranked.append((own, file))
        elif any(distance(conftest) is not None for conftest in conftests):
            ranked.append((3, file))
    return [file for _, file in sorted(ranked) if file not in versions.ignored], unread
