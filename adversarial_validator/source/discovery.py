"""Finds a project's own files, leaving out what git ignores and what the user excludes."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import content_of
from adversarial_validator.source.layout import marked_root, nearest_with, project_root
from adversarial_validator.source.targets import holds_no_source, is_test, python_files


class Patterns:
    """Patterns in the syntax of .gitignore, which apply to the paths below `base`."""

    def __init__(self, base: Path, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._base = base
        try:
            self._spec = GitIgnoreSpec.from_lines(lines)
        except ValueError as error:
            raise InputError(
                f"Cannot read an exclude pattern: {error}. Write it as in .gitignore."
            ) from None

    @classmethod
    def from_user(cls, base: Path, lines: Iterable[str]) -> "Patterns":
        """Accept also `./x` and absolute paths, which a shell completes and git never matches."""
        start = re.compile(rf"^(\.|{re.escape(base.as_posix())})/")
        return cls(base, [start.sub("/", line) for line in lines])

    def match(self, path: Path, is_folder: bool) -> bool | None:
        """Return True to leave the path out, False to keep it, and None if no pattern matches."""
        if path == self._base or not path.is_relative_to(self._base):
            return None
        name = path.relative_to(self._base).as_posix()
        return self._spec.check_file(f"{name}/" if is_folder else name).include

    def rule_against(self, file: Path) -> int | None:
        """Return the number of the pattern that leaves the file out, if one does."""
        if not self.match(file, False):
            return None
        return self._spec.check_file(file.relative_to(self._base)).index


def _leave_out(rules: Sequence[Patterns], path: Path, is_folder: bool) -> bool:
    """Tell whether to leave the path out. The last of `rules` that matches decides."""
    matches = (patterns.match(path, is_folder) for patterns in reversed(rules))
    return next((match for match in matches if match is not None), False)


def files_below(
    folder: Path,
    excludes: Sequence[Patterns] = (),
    *,
    with_tests: bool = False,
    on_error: Callable[[OSError], None] | None = None,
) -> list[Path]:
    """Return the Python files that are neither ignored nor excluded, spelt as `folder` is."""
    top = folder.resolve()
    # The user asked for this folder, so a rule against the whole of it does not apply.
    ignores = {top: [p for p in _ignores_above(top) if not p.match(top, True)] + ignores_in(top)}
    excludes = [patterns for patterns in excludes if not patterns.match(top, True)]

    def leaves_out(path: Path, is_folder: bool) -> bool:
        path = top / path.relative_to(folder)
        if not with_tests and is_test(path, is_folder):
            return True
        rules = ignores[path.parent]
        if _leave_out(rules, path, is_folder) or _leave_out(excludes, path, is_folder):
            return True
        if is_folder:
            ignores[path] = rules + ignores_in(path)
        return False

    return python_files(folder, leaves_out, on_error)


def python_files_of(root: Path, folders: Iterable[Path]) -> list[Path]:
    """Return the project's Python files, tests included. `folders` hold the functions to check."""
    if marked_root(root):
        return files_below(root, with_tests=True)
    # A root that no project file marks may be a home folder, which is too much to walk.
    tops = {"tests", "test"} | {part for f in folders for part in f.relative_to(root).parts[:1]}
    below = (file for top in sorted(tops) for file in files_below(root / top, with_tests=True))
    return [*sorted(root.glob("*.py")), *below]


def is_excluded(path: Path, excludes: Sequence[Patterns], top: Path | None = None) -> bool:
    """Tell whether a walk from `top`, or the project's root, would skip it. Git is not asked."""
    path = Path(os.path.realpath(path.parent), path.name)
    top = top or project_root(path.parent)
    folders = [folder for folder in path.parents if top in folder.parents]
    steps = [(path, path.is_dir()), *((folder, True) for folder in folders)]
    return any(map(holds_no_source, folders)) or any(
        is_test(*step) or _leave_out(excludes, *step) for step in steps
    )


def _ignores_above(folder: Path) -> list[Patterns]:
    root = nearest_with(folder, ".git") or project_root(folder)
    rules = _read(root, _git_folder(root) / "info" / "exclude")
    for parent in reversed(folder.parents):
        if parent.is_relative_to(root):
            rules += ignores_in(parent)
    return rules


def ignores_in(folder: Path) -> list[Patterns]:
    return _read(folder, folder / ".gitignore")


def _git_folder(root: Path) -> Path:
    """Return git's shared folder. In a worktree or submodule, .git is a file that points to it."""
    folder = root / ".git"
    with suppress(OSError):
        folder = root / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
        folder /= os.fsdecode((folder / "commondir").read_bytes()).strip()
    return folder


def _read(base: Path, file: Path) -> list[Patterns]:
    lines = content_of(file).decode("utf-8-sig", "surrogateescape").splitlines()
    usable = [line for line in lines if line and not line.startswith("#") and _is_pattern(line)]
    return [Patterns(base, usable)] if usable else []


def _is_pattern(line: str) -> bool:
    """Tell whether the line is a valid pattern. Git skips any that is not."""
    try:
        Patterns(Path(), [line])
    except InputError:
        return False
    return True
