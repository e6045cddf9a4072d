"""Runs git, and reads only output that the user's settings cannot alter."""

import io
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from adversarial_validator.errors import AdvvalError, InputError

_RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--find-renames", "--no-ext-diff", "--no-color")
# A push sends the objects themselves, whatever `git replace` shows in their place.
_AS_STORED = ("--no-replace-objects",)
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
ABSENT, LINK, SUBMODULE = "000000", "120000", "160000"


class TreeEntry(NamedTuple):
    """A file, link or submodule in a tree."""

    path: str
    mode: str
    id: str


@dataclass(frozen=True)
class Repository:
    root: Path
    is_submodule: bool = False

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        done = run_git(folder, "rev-parse", "--show-toplevel", environment=_for_discovery(folder))
        if done.returncode:
            raise InputError(
                f"git finds no working tree at {folder} ({_complaint(done)}). "
                "Run this inside a repository."
            )
        return cls(Path(os.fsdecode(done.stdout.removesuffix(b"\n"))).resolve())

    def commit(self, ref: str, *, as_stored: bool = False) -> str | None:
        if not ref or ref.startswith(("-", "^")):
            return None
        options = _AS_STORED if as_stored else ()
        done = run_git(self.root, *options, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        return None if done.returncode else done.stdout.decode().strip()

    def base(self, ref: str, *, as_stored: bool = False) -> str | None:
        """Return the commit at which HEAD diverged from `ref`, or None before the first commit."""
        commit = self.commit(ref, as_stored=as_stored)
        if ref == "HEAD":
            return commit
        if commit is None:
            raise InputError(
                f"{ref!r} is not a commit in {self.root}. "
                "Give one branch, tag or commit, such as origin/main, and fetch it first."
            )
        done = run_git(self.root, *(_AS_STORED if as_stored else ()), "merge-base", commit, "HEAD")
        if done.returncode:
            raise InputError(
                f"{ref} and HEAD share no history here. "
                "In a shallow clone, run `git fetch --unshallow` first."
            )
        return done.stdout.decode().strip()

    def changed_files(self, base: str | None) -> dict[Path, bytes | None]:
        """Map each Python file that differs from `base` to its old content, or None if new."""
        listed = ["--others", "--exclude-standard", *([] if base else ["--cached"])]
        blobs = dict.fromkeys(self._fields("ls-files", "-z", *listed), "")
        for old, new in entry_pairs(self._fields("diff", *_RAW_DIFF, base, "--") if base else ()):
            if new.mode != ABSENT:
                blobs[new.path] = "" if old.mode == ABSENT else old.id
        names = sorted(n for n in blobs if n.endswith(".py") and os.path.lexists(self.root / n))
        contents = self.contents([blobs[name] for name in names if blobs[name]])
        return {self.root / name: contents.get(blobs[name]) for name in names}

    def tree_of(self, commit: str | None) -> str:
        """Return the id of the commit's tree. None gives the empty tree."""
        if commit is None:
            return self.text("hash-object", "-w", "-t", "tree", "--stdin")
        return self.text("rev-parse", "--verify", f"{commit}^{{tree}}")

    def entries(self, tree: str) -> list[TreeEntry]:
        listed = (field.partition("\t") for field in self.fields("ls-tree", "-r", "-z", tree))
        return [TreeEntry(path, head[:6], head.rpartition(" ")[2]) for head, _, path in listed]

    def file_at(self, tree: str, path: str) -> bytes | None:
        """Return the content at `path`, from the root. A link's content is its target."""
        done = self.attempt("cat-file", "blob", f"{tree}:{path}")
        return None if done.returncode else done.stdout

    def contents(self, blobs: Sequence[str]) -> dict[str, bytes]:
        if not (blobs := list(dict.fromkeys(blobs))):
            return {}
        request = "".join(f"{blob}\n" for blob in blobs).encode()
        done = self.attempt("cat-file", "--batch", request=request)
        output, contents = io.BytesIO(_checked(done, ["cat-file"])), {}
        for blob in blobs:
            size = output.readline().split()[-1]
            if size.isdigit():
                contents[blob] = output.read(int(size) + 1)[:-1]
        if missing := set(blobs) - set(contents):
            raise AdvvalError(f"git lacks the object {min(missing)}. Run `git fsck` to see why.")
        return contents

    @property
    def is_partial(self) -> bool:
        """Whether it is a clone that fetches objects only when they are read."""
        return not self.attempt("config", "--get-regexp", r"\.promisor$|partialclone$").returncode

    def unfetched(self, tree: str) -> set[str]:
        """Return the objects in `tree` that reading would fetch."""
        if not self.is_partial:
            return set()
        listing = self.text("rev-list", "--objects", "--missing=print", tree)
        return {line[1:] for line in listing.split("\n") if line.startswith("?")}

    def git_path(self, *question: str) -> Path:
        """Ask `git rev-parse` for a path, such as `--git-common-dir`."""
        return self.root / self.text("rev-parse", *question)

    def attempt(
        self, *arguments: str, request: bytes = b"", index: Path | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git, ignoring `git replace`. A failure is returned and not raised."""
        # The variables that a hook is given describe the outer repository.
        outer = _LOCATIONS if self.is_submodule else ()
        environment = {name: value for name, value in os.environ.items() if name not in outer}
        if index:
            environment["GIT_INDEX_FILE"] = str(index)
        return run_git(self.root, *_AS_STORED, *arguments, request=request, environment=environment)

    def text(self, *arguments: str, request: bytes = b"", index: Path | None = None) -> str:
        output = _checked(self.attempt(*arguments, request=request, index=index), arguments)
        return os.fsdecode(output).removesuffix("\n")

    def fields(self, *arguments: str, index: Path | None = None) -> list[str]:
        return self.text(*arguments, index=index).split("\0")[:-1]

    def _fields(self, *arguments: str) -> list[str]:
        output = _checked(run_git(self.root, *arguments), arguments)
        return [os.fsdecode(field) for field in output.split(b"\0")[:-1]]


def entry_pairs(raw_diff: Iterable[str]) -> Iterator[tuple[TreeEntry, TreeEntry]]:
    """Yield each file before and after, from the fields of `git diff --raw -z`."""
    for header in (fields := iter(raw_diff)):
        old_mode, new_mode, old_id, new_id, status = header[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] in "RC" else old_path
        yield TreeEntry(old_path, old_mode, old_id), TreeEntry(path, new_mode, new_id)


def _for_discovery(folder: Path) -> Mapping[str, str] | None:
    """Return the environment in which git finds the real root, or None to use our own.

    The GIT_DIR that a hook is given makes git take any folder for the root.
    """
    if "GIT_DIR" not in os.environ or "GIT_WORK_TREE" in os.environ:
        return None
    plain = {name: value for name, value in os.environ.items() if name != "GIT_DIR"}
    found, given = (
        run_git(folder, "rev-parse", "--absolute-git-dir", environment=environment).stdout
        for environment in (plain, None)
    )
    return plain if found == given or not given else None


def _checked(done: subprocess.CompletedProcess[bytes], arguments: Sequence[str]) -> bytes:
    if done.returncode:
        name = next(word for word in arguments if not word.startswith("-") and "=" not in word)
        raise AdvvalError(f"git {name} failed: {_complaint(done)}. Run `git status` to see why.")
    return done.stdout


def run_git(
    folder: Path,
    *arguments: str,
    request: bytes = b"",
    environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-C", str(folder)]
    try:
        return subprocess.run(
            [*command, *arguments], input=request, capture_output=True, env=environment
        )
    except OSError as error:
        raise AdvvalError(f"Cannot run git: {error.strerror}. Install it.") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
