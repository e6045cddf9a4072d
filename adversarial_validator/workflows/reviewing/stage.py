"""Both versions of a project as folders, so that neither an edit nor the index can disturb them."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from adversarial_validator.checking.library import Library
from adversarial_validator.source.change import FileChange


@dataclass(frozen=True)
class Stage:
    before: Path
    after: Path
    """Copies of the project's code, tests and settings. Neither holds a `.git`."""
    files: tuple[FileChange, ...]
    python: Path | None = None
    """The project's interpreter. None means our own."""
    ignored: frozenset[str] = field(default_factory=frozenset)
    """The changed files that the project's `exclude` left out before the change."""

    @cached_property
    def library(self) -> Library:
        return Library(str(self.python) if self.python else None)
