"""Reads a change from git's blobs, whose content no attribute or setting can alter."""

from collections.abc import Mapping

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.repository import (
    ABSENT,
    LINK,
    SUBMODULE,
    Repository,
    TreeEntry,
    entry_pairs,
)

_PLAIN, _EXECUTABLE = "100644", "100755"
_KINDS = {LINK: "a symbolic link", SUBMODULE: "a submodule"}
_DIFF = ("-r", "--raw", "-z", "--no-abbrev", "--find-renames", "-l1000", "--ignore-submodules=none")


def starting_commit(repository: Repository, base: str | None) -> str | None:
    """Return the commit that a change starts from. None means the empty tree, or no commit yet."""
    if base is not None and base == repository.tree_of(None):
        return None
    return repository.base("HEAD" if base is None else base, as_stored=True)


def files_between(repository: Repository, old_tree: str, new_tree: str) -> tuple[FileChange, ...]:
    if repository.is_partial:  # Counting the lines makes git fetch all that changed in one batch.
        repository.attempt("diff-tree", "-r", "--shortstat", old_tree, new_tree)
    pairs = list(entry_pairs(repository.fields("diff-tree", *_DIFF, old_tree, new_tree)))
    contents = repository.contents(
        [side.id for pair in pairs for side in pair if side.mode not in (ABSENT, SUBMODULE)]
    )
    files = (
        FileChange(
            new.path,
            _content(old, contents),
            _content(new, contents),
            old.path if old.path != new.path else "",
            _special(old.mode, new.mode),
        )
        for old, new in pairs
    )
    return tuple(sorted(files, key=lambda file: file.path))


def _content(entry: TreeEntry, contents: Mapping[str, bytes]) -> bytes | None:
    if entry.mode == SUBMODULE:
        return f"Subproject commit {entry.id}\n".encode()
    return None if entry.mode == ABSENT else contents[entry.id]


def _special(old_mode: str, new_mode: str) -> str:
    if kind := _KINDS.get(old_mode if new_mode == ABSENT else new_mode):
        return kind
    if old_mode in _KINDS:
        return f"no longer {_KINDS[old_mode]}"
    return {
        (_PLAIN, _EXECUTABLE): "now executable",
        (_EXECUTABLE, _PLAIN): "no longer executable",
    }.get((old_mode, new_mode), "")
