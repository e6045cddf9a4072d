"""What git says has changed. Only output that no setting of the user's can reshape is read."""

import io
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import AdvvalError, InputError

_RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--find-renames", "--no-ext-diff", "--no-color")


@dataclass(frozen=True)
class ChangedFile:
    path: Path
    before: bytes | None
    """What it held, perhaps under another name. None for a new file."""


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        done = _git(folder, "rev-parse", "--show-toplevel")
        if done.returncode:
            raise InputError(
                f"git finds no working tree at {folder} ({_complaint(done)}). "
                "Run this inside a repository."
            )
        return cls(Path(os.fsdecode(done.stdout.removesuffix(b"\n"))).resolve())

    def commit(self, ref: str) -> str | None:
        if not ref or ref.startswith(("-", "^")):
            return None
        done = _git(self.root, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        return None if done.returncode else done.stdout.decode().strip()

    def base(self, ref: str) -> str | None:
        """The commit at which HEAD parted from `ref`. None before the first commit."""
        commit = self.commit(ref)
        if ref == "HEAD":
            return commit
        if commit is None:
            raise InputError(
                f"{ref!r} is not a commit in {self.root}. "
                "Give one branch, tag or commit, such as origin/main, and fetch it first."
            )
        done = _git(self.root, "merge-base", commit, "HEAD")
        if done.returncode:
            raise InputError(
                f"{ref} and HEAD share no history here. "
                "In a shallow clone, run `git fetch --unshallow` first."
            )
        return done.stdout.decode().strip()

    def changed_files(self, base: str | None, suffix: str = ".py") -> list[ChangedFile]:
        """The working tree's files that differ from `base` or are untracked."""
        listed = ["--others", "--exclude-standard", *([] if base else ["--cached"])]
        blobs = dict.fromkeys(self._fields("ls-files", "-z", *listed), "")
        fields = iter(self._fields("diff", *_RAW_DIFF, base, "--") if base else ())
        for header in fields:
            *_, blob, _, status = header.split()
            name = next(fields)
            name = next(fields) if status[0] in "RC" else name
            if status != "D":
                blobs[name] = blob if blob.strip("0") else ""
        names = sorted(n for n in blobs if n.endswith(suffix) and os.path.lexists(self.root / n))
        contents = self._contents([blobs[name] for name in names if blobs[name]])
        return [ChangedFile(self.root / name, contents.get(blobs[name])) for name in names]

    def _contents(self, blobs: Sequence[str]) -> dict[str, bytes]:
        request = "".join(f"{blob}\n" for blob in blobs).encode()
        output = io.BytesIO(self._output("cat-file", "--batch", request=request))
        contents = {}
        for blob in blobs:
            size = output.readline().split()[-1]
            if size.isdigit():
                contents[blob] = output.read(int(size) + 1)[:-1]
        return contents

    def _fields(self, *arguments: str) -> list[str]:
        return [os.fsdecode(field) for field in self._output(*arguments).split(b"\0")[:-1]]

    def _output(self, *arguments: str, request: bytes = b"") -> bytes:
        done = _git(self.root, *arguments, request=request)
        if done.returncode:
            raise AdvvalError(
                f"git {arguments[0]} failed: {_complaint(done)}. Run `git status` to see why."
            )
        return done.stdout


def _git(folder: Path, *arguments: str, request: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-C", str(folder)]
    try:
        return subprocess.run([*command, *arguments], input=request, capture_output=True)
    except OSError as error:
        raise AdvvalError(f"Cannot run git: {error.strerror}. Install it.") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
