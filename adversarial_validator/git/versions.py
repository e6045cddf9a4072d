"""Both versions of a project, as folders."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from adversarial_validator.git.change import FileChange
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
    """What the copies lack."""

    @cached_property
    def project(self) -> Project:
        return Project(str(self.python) if self.python else None)
