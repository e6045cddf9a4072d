"""Temporary folders that are removed even if advval is killed."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adversarial_validator.errors import AdvvalError

from . import scratch


@contextmanager
def temporary_folder(prefix: str) -> Iterator[Path]:
    """Yield a new folder. If we are killed, a helper process sees its pipe close and removes it."""
    try:
        folder = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
    except OSError as error:
        raise AdvvalError(
            f"Cannot make a temporary folder: {error}. Set TMPDIR to a writable folder."
        ) from None
    with subprocess.Popen(
        [sys.executable, "-I", "-S", scratch.__file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        try:
            yield folder
        finally:
            scratch.remove(folder)
