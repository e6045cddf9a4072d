"""Which of a project's files, besides code, belong to its packages and may be read."""

import csv
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

from ..source.ignored import ignored_files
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
    """Return the readable data files under `root`, which must be a resolved path.

    The folder named `package` counts as a package even without an `__init__.py`.
    """
    found = [
        Path(file)
        for file, is_in_package in files_under(root, package)
        if is_in_package and file.is_file() and not file.name.endswith(CODE_SUFFIXES)
    ]
    if not found:
        return []
    installed = _installed(root)
    own = [f for f in found if f not in installed and not _is_private(f.relative_to(root), f)]
    return sorted({*installed.intersection(found), *own} - ignored_files(root, own))


def public_text(file: Path) -> str | None:
    """Return the text of a file that git does not ignore, and that seems to hold no credential."""
    with suppress(OSError, UnicodeError):
        if not _is_private(Path(file.name), file) and not ignored_files(file.parent, [file]):
            return None if file.is_symlink() else file.read_text(encoding="utf-8")
    return None


def has_private_name(path: PurePath) -> bool:
    """Return whether a path from the project's root looks like that of a private file."""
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
    """Return the files that an installer put in `root`, which are as public as site-packages."""
    files: set[Path] = set()
    for record in filter(Path.is_file, root.glob("*.dist-info/RECORD")):
        with suppress(OSError, ValueError, csv.Error), record.open(encoding="utf-8") as rows:
            files.update(root / row[0] for row in csv.reader(rows) if row)
    return files
