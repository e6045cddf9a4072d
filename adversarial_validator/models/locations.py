"""Where we keep things between runs. All of it is safe to delete."""

import os
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    chosen = os.environ.get("ADVVAL_CACHE_DIR")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("advval", appauthor=False)


def replies_folder() -> Path:
    return cache_root() / "replies"
