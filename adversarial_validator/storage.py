"""Writes files so that a crash never leaves half of one."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, like: os.stat_result | None = None) -> None:
    """Replace `path` with `content`, or leave it as it was. `like` gives the mode and owner."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            if like:
                with suppress(PermissionError):  # Only root may give a file away.
                    os.fchown(file.fileno(), -1, like.st_gid)
                    os.fchown(file.fileno(), like.st_uid, -1)
                os.fchmod(file.fileno(), stat.S_IMODE(like.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def make_ignored_folder(folder: Path) -> None:
    """Create `folder` so that git ignores it. An existing folder is the user's, so leave it be."""
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
