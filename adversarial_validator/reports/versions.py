"""The versions that can change a result."""

import os
import platform
import sys
from contextlib import suppress
from functools import cache

_DISTRIBUTIONS = ("adversarial_validator", "coverage", "hypothesis")


@cache
def installed_versions() -> dict[str, str]:
    # Folder names hold the versions, and importing importlib.metadata would slow every run.
    found: dict[str, str] = {}
    for folder in sys.path:
        with suppress(OSError), os.scandir(folder or ".") as entries:
            for entry in entries:
                if entry.name.endswith(".dist-info"):
                    name, _, version = entry.name.removesuffix(".dist-info").partition("-")
                    found.setdefault(name.lower(), version)
    return {
        **{name: found.get(name, "unknown") for name in _DISTRIBUTIONS},
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
    }
