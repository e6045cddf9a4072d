"""Which of a project's files, besides code, belong to its packages and may be read."""

import csv
import os
import re
import subprocess
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

from .confinement.access import CODE_SUFFIXES, files_under

_PRIVATE_SUFFIXES = {
    *(".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".keytab", ".kdbx"),
    *(".gpg", ".asc", ".ovpn", ".env", ".tfstate", ".tfvars", ".db", ".sqlite", ".sqlite3", ".log"),
}
_PRIVATE_NAME = re.compile(
    r"(?<![a-z])(?:secrets?|credentials?|creds|(?:ht)?passwd|passwords?|token|(?:api)?keys?"
    r"|service.?account|id_(?:rsa|dsa|ecdsa|ed25519)|netrc|pgpass|kubeconfig)(?![a-z])"
)
_CREDENTIAL = re.compile(
    rb"private key-----|://[^\s:/@]{1,64}:[^\s/@{$<]{1,128}@"
    rb"|(?:passw(?:or)?d|secret|token|(?:api|access|secret|private)[_-]?key)[\"']?[ \t]*[:=][ \t]*"
    rb"[\"']?(?=[\w+/=!@#.-]{0,64}\d)(?!\d+\b)[\w+/=!@#.-]{6}"
)
_BYTES_SEARCHED = 2**16


def data_files(root: Path, package: str = "") -> list[Path]:
    """Those under the real folder `root`. `package` is known to be one, `__init__.py` or not."""
    found = [
        file
        for file, is_in_package in files_under(root, package)
        if is_in_package and file.is_file() and not file.name.endswith(CODE_SUFFIXES)
    ]
    if not found:
        return []
    installed = _installed(root)
    own = [f for f in found if f not in installed and not _is_private(f.relative_to(root), f)]
    return sorted({*installed.intersection(found), *own} - _ignored(root, own))


def has_private_name(path: PurePath) -> bool:
    """For a path from the project's root. The top package's own name says nothing."""
    parts = [part.lower() for part in path.parts]
    if any(part.startswith(".") for part in parts) or path.suffix.lower() in _PRIVATE_SUFFIXES:
        return True
    return any(map(_PRIVATE_NAME.search, parts[1:]))


def _is_private(name: Path, file: Path) -> bool:
    try:
        return has_private_name(name) or _holds_credential(file, file.stat().st_ctime_ns)
    except OSError:
        return True


@lru_cache(maxsize=30_000)
def _holds_credential(file: Path, _changed_at: int) -> bool:
    with file.open("rb") as stream:
        return bool(_CREDENTIAL.search(stream.read(_BYTES_SEARCHED).lower()))


def _installed(root: Path) -> set[Path]:
    """What an installer put here is as public as the contents of site-packages."""
    files: set[Path] = set()
    for record in filter(Path.is_file, root.glob("*.dist-info/RECORD")):
        with suppress(OSError, ValueError, csv.Error), record.open(encoding="utf-8") as rows:
            files.update(root / row[0] for row in csv.reader(rows) if row)
    return files


def _ignored(root: Path, files: Collection[Path]) -> set[Path]:
    if not files:
        return set()
    command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"]
    names = b"\0".join(os.fsencode(f"./{file.relative_to(root)}") for file in files)
    # In a hook, git's variables would describe the repository as seen from another folder.
    variables = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    with suppress(OSError):
        done = subprocess.run(command, cwd=root, input=names, env=variables, capture_output=True)
        if done.returncode in (0, 1):
            return {root / os.fsdecode(name) for name in done.stdout.split(b"\0") if name}
    return _ignored_without_git(files)


def _ignored_without_git(files: Iterable[Path]) -> set[Path]:
    ignored: set[Path] = set()
    for folder in {folder for file in files for folder in file.parents}:
        with suppress(OSError, ValueError):
            if (folder / ".gitignore").is_file():
                from pathspec import GitIgnoreSpec

                lines = (folder / ".gitignore").read_text("utf-8", "replace").splitlines()
                rules = GitIgnoreSpec.from_lines(lines)
                below = (file for file in files if file.is_relative_to(folder))
                ignored.update(f for f in below if rules.match_file(f.relative_to(folder)))
    return ignored
