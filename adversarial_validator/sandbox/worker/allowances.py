"""Pretends that certain harmless operations succeeded, although the kernel would refuse them.

Landlock cannot limit a change of mode or time to one folder, so seccomp refuses them all.
"""

import functools
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..confinement import Access
from . import frames

skipped_changes: list[str] = []
"""The name of the last skipped change of mode or time. Whoever reads this list clears it."""


def install(access: Access, on_log: Callable[[str], object]) -> None:
    """Patch `os` and `logging`. `on_log` is told of each log file whose output is discarded."""
    for name in ("chmod", "fchmod", "utime"):
        setattr(os, name, _skipping(getattr(os, name), access))
    if hasattr(os, "listxattr"):  # `shutil.copy2` calls it.
        os.listxattr = lambda *_, **__: []
    open_log = logging.FileHandler._open

    def open_or_divert(handler: logging.FileHandler) -> Any:
        path = Path(os.path.realpath(handler.baseFilename))
        is_importing = frames.being_imported(sys._getframe())
        if is_importing and not (access.may_write(path) and path.parent.is_dir()):
            on_log(path.name)
            handler.baseFilename = os.devnull
        return open_log(handler)

    logging.FileHandler._open = open_or_divert  # type: ignore[method-assign, assignment]


def _skipping(change: Callable[..., None], access: Access) -> Callable[..., None]:
    @functools.wraps(change)
    def skip_if_harmless(path: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(path, int) or access.may_write(Path(os.path.realpath(os.fsdecode(path)))):
            os.stat(path)  # noqa: PTH116 - it fails as the change would, if there is no such file
            skipped_changes[:] = [change.__name__]
        else:
            change(path, *args, **kwargs)

    return skip_if_harmless
