"""Formats a test file as the project's own ruff settings ask."""

import subprocess
import sys
from pathlib import Path

_STEPS = (("check", "--fix-only", "--no-unsafe-fixes", "--extend-select=I001,F401"), ("format",))


def formatted(text: str, destination: Path | None) -> str:
    """Return the text formatted by ruff, or unchanged if ruff fails."""
    place = ["--stdin-filename", str(destination.resolve())] if destination else ["--isolated"]
    content = text.encode(errors="backslashreplace")
    for step in _STEPS:
        # With -P, a ruff.py in the working folder cannot stand in for it.
        command = [sys.executable, "-P", "-m", "ruff", *step, "--no-cache", "--quiet", *place, "-"]
        done = subprocess.run(command, input=content, capture_output=True, check=False)
        content = done.stdout if done.returncode == 0 and done.stdout else content
    return content.decode()
