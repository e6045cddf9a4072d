"""Makes git trees in a scratch index, so that the user's own index is untouched."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.project.git.repository import Repository

# These settings could hide an edit, stop on one, run a hook, or write beside the real index.
_SETTINGS = (
    "core.checkStat=default",
    "core.trustCtime=true",
    "core.ignoreStat=false",
    "core.untrackedCache=false",
    "core.sparseCheckout=false",
    "core.safecrlf=false",
    f"core.hooksPath={os.devnull}",
    "core.splitIndex=false",
    "index.sparse=false",
)
_OPTIONS = tuple(word for setting in _SETTINGS for word in ("-c", setting))


@dataclass(frozen=True)
class _Index:
    repository: Repository
    path: Path

    def run(self, *arguments: str, fields: Iterable[str] = ()) -> str:
        request = b"".join(os.fsencode(field) + b"\0" for field in fields)
        return self.repository.text(*_OPTIONS, *arguments, request=request, index=self.path)

    def list(self, *arguments: str) -> list[str]:
        return self.run("ls-files", "-z", *arguments).split("\0")[:-1]


def snapshot(repository: Repository, *, staged: bool = False) -> str:
    """Return the tree that committing the working tree, or with `staged` the index, would give."""
    with _scratch_index(repository) as index:
        # The copy keeps its mtime, which tells git whose timestamps are too recent to trust.
        with suppress(FileNotFoundError):
            shutil.copy2(repository.git_path("--git-path", "index"), index.path)
        entries = index.list("--stage", "-v")
        if unmerged := [_path(entry) for entry in entries if entry[0] in "Mm"]:
            raise InputError(
                f"{unmerged[0]} has an unresolved conflict. Resolve it and `git add` it first."
            )
        if not staged:
            _unmask(index, entries)
            index.run("add", "--update")
            _add_untracked(index)
        return index.run("write-tree")


def without(repository: Repository, tree: str, paths: Iterable[str]) -> str:
    with _scratch_index(repository) as index:
        index.run("read-tree", tree)
        index.run("update-index", "--force-remove", "-z", "--stdin", fields=paths)
        return index.run("write-tree")


@contextmanager
def _scratch_index(repository: Repository) -> Iterator[_Index]:
    home = repository.git_path("--absolute-git-dir")
    try:
        with tempfile.TemporaryDirectory(prefix="advval-", dir=home) as folder:
            yield _Index(repository, Path(folder, "index"))
    except OSError as error:
        raise AdvvalError(f"Cannot work in {home}: {error.strerror}. Make it writable.") from None


def _unmask(index: _Index, entries: list[str]) -> None:
    """Clear the flags that tell git to skip a file, unless it is outside a sparse checkout."""
    root = index.repository.root
    masked = [
        entry[2:]
        for entry in entries
        if entry[0] == "h" or (entry[0] in "Ss" and os.path.lexists(root / _path(entry)))
    ]
    if masked:
        index.run("update-index", "-z", "--index-info", fields=masked)


def _add_untracked(index: _Index) -> None:
    names = index.list("--others", "--exclude-standard")
    adding = ("update-index", "--add", "--remove", "--replace")
    if files := [name for name in names if not name.endswith("/")]:
        index.run(*adding, "-z", "--stdin", fields=files)
    for nested in (name[:-1] for name in names if name.endswith("/")):
        # This fails for a repository with no commit, of which nothing could be committed.
        index.repository.attempt(*_OPTIONS, *adding, "--", nested, index=index.path)


def _path(entry: str) -> str:
    return entry.partition("\t")[2]
