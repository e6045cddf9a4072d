"""Writing files so that a crash never leaves half of one."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, like: os.stat_result | None = None) -> None:
    """Replace `path` with `content`, or leave it as it was. `like` gives the mode and owner."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if like:
                with suppress(PermissionError):  # Only root may give a file away.
                    os.fchown(file.fileno(), -1, like.st_gid)
                    os.fchown(file.fileno(), like.st_uid, -1)
                os.fchmod(file.fileno(), stat.S_IMODE(like.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def make_ignored_folder(folder: Path) -> None:
    """Create `folder` so that git ignores it. One that exists is the user's, and is left alone."""
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
