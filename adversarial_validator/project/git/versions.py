"""Holds the versions of a project before and after a change, as two folders."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.source.project import Project


@dataclass(frozen=True)
class Versions:
    before: Path
    after: Path
    """Copies of the project's code, tests and settings. `after` may be the working tree."""
    files: tuple[FileChange, ...]
    python: Path | None = None
    """The project's interpreter. None means our own."""
    ignored: frozenset[str] = field(default_factory=frozenset)
    """The changed files that the project's `exclude` left out before the change."""
    env: dict[str, str] = field(default_factory=dict, hash=False, repr=False)
    """The user's variables, and the project's as they were before the change."""
    notes: tuple[str, ...] = ()
    """Notes on what could not be copied."""
    working_tree: Path | None = None
    """The repository that they were copied from."""
    snapshot: str = ""
    """If `after` is the working tree, the id of the git tree that holds its files."""

    @cached_property
    def project(self) -> Project:
        tree = self.working_tree and self.working_tree.resolve()
        folders = (self.before.resolve(), self.after.resolve())
        copies = {folder: tree for folder in folders if tree and folder != tree}
        return Project(str(self.python) if self.python else None, copies)

    def workspace_of(self, file: Path) -> tuple[Path, ...]:
        """Return the folders of the repository's installed packages, in the version of `file`."""
        tree = self.before if file.is_relative_to(self.before.resolve()) else self.after
        if tree == self.working_tree:  # The interpreter finds these by itself.
            return ()
        roots = self.project.environment(self.project.read(file)).source_roots
        return tuple(
            root for root in roots if root.is_relative_to(tree.resolve()) and root.is_dir()
        )
