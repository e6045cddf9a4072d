"""A change: two versions of some files, and the lines in which they differ."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from adversarial_validator.errors import InputError
from adversarial_validator.project.git.differing import Hunk, hunks_between
from adversarial_validator.source.files import SourceFile, decode_source, split_lines

PYTHON_SUFFIXES = (".py", ".pyi", ".pyw")
_SNIFFED_BYTES = 8000
_DOCUMENTS = {".md", ".rst", ".txt", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"}
_DOCUMENT_NAME = re.compile(r"README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES")
_TEXT_THAT_RUNS = re.compile(r"requirements|constraints|(CMakeLists|runtime|entry_points)\.txt")


@dataclass(frozen=True)
class FileChange:
    path: str
    """The path from the repository's root, with forward slashes. A deleted file keeps its own."""
    before: bytes | None
    after: bytes | None
    old_path: str = ""
    """The previous path, if the file was renamed."""
    special: str = ""
    """What is unusual about the file: `a symbolic link`, `a submodule` or `now executable`.

    The content of a link is its target.
    """

    @property
    def status(self) -> str:
        if self.before is None or self.after is None:
            return "added" if self.before is None else "deleted"
        return "renamed" if self.old_path else "modified"

    @property
    def path_before(self) -> str:
        return self.old_path or self.path

    @property
    def is_python(self) -> bool:
        return self.path.endswith(PYTHON_SUFFIXES)

    @property
    def is_document(self) -> bool:
        """Whether its name shows it to be prose or a picture."""
        return not self.special and all(map(_is_document, (self.path, self.path_before)))

    @property
    def points_elsewhere(self) -> bool:
        """Whether it is, or was, a symbolic link or a submodule."""
        return self.special.endswith(("link", "submodule"))

    @cached_property
    def is_binary(self) -> bool:
        """The content decides, as a change could mark its own code as binary in .gitattributes."""
        current = self.before if self.after is None else self.after
        return not self.is_python and b"\0" in (current or b"")[:_SNIFFED_BYTES]

    @cached_property
    def old_text(self) -> str:
        return self._text(self.before)

    @cached_property
    def new_text(self) -> str:
        return self._text(self.after)

    @cached_property
    def hunks(self) -> list[Hunk]:
        return hunks_between(split_lines(self.old_text), split_lines(self.new_text))

    @cached_property
    def added_lines(self) -> frozenset[int]:
        return frozenset(line for hunk in self.hunks for line in hunk.new)

    @cached_property
    def removed_lines(self) -> frozenset[int]:
        return frozenset(line for hunk in self.hunks for line in hunk.old)

    def _text(self, content: bytes | None) -> str:
        if not content or self.is_binary:
            return ""
        try:
            if self.is_python:
                return decode_source(content, self.path).text
        except InputError:
            pass
        return SourceFile(content.decode(errors="replace")).text


@dataclass(frozen=True)
class Change:
    root: Path
    """The repository's working tree."""
    base: str | None
    """The commit that the change starts from, or None before the first commit."""
    base_tree: str
    tree: str
    """Git's ids of the trees before and after. In a review, `tree` omits advval's output."""
    files: tuple[FileChange, ...]
    """The changed files, except for advval's own output."""

    @property
    def changed_lines(self) -> int:
        return sum(len(file.added_lines) + len(file.removed_lines) for file in self.files)


def _is_document(name: str) -> bool:
    path = PurePosixPath(name)
    if path.suffix == ".txt" and _TEXT_THAT_RUNS.search(name):
        return False
    return path.suffix.lower() in _DOCUMENTS or bool(_DOCUMENT_NAME.fullmatch(path.name))
