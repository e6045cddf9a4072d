"""The helpers with which a call is given files, and shows what it wrote.

The definitions here are also copied, as text, into the emitted test files that use them.
"""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from .fakes import finish


def on_disk(name: str, content: Any) -> str:
    """Make a file in the working folder, and return its name.

    A dict makes a folder with those entries. None makes nothing, so the file is missing.
    """
    if isinstance(content, dict):
        Path(name).mkdir(parents=True, exist_ok=True)
        for entry, inner in content.items():
            on_disk(f"{name}/{entry}", inner)
    elif content is not None:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def written_by(call: Callable[[], Any]) -> dict[str, Any]:
    """Return the files and the rows of SQLite tables that a call changes, however it ends."""
    databases = open_databases()
    old_rows = [rows_in(each) for each in databases]
    old_files: dict[str, Any] = {}
    file_watchers().append(old_files)
    try:
        with suppress(Exception):
            finish(call)
    finally:
        file_watchers().pop()
    changes = {
        name if Path(name).parts[0] != ".." else Path(name).name: content
        for name, old in old_files.items()
        if (content := content_of(name)) != old
    }
    for database, before in zip(databases, old_rows, strict=True):
        for table, rows in rows_in(database).items():
            if lost := [row for row in before.get(table, []) if row not in rows]:
                changes[f"{table} loses"] = lost
            if gained := [row for row in rows if row not in before.get(table, [])]:
                changes[f"{table} gains"] = gained
    return changes


@cache
def file_watchers() -> list[dict[str, Any]]:
    """Return a stack of dicts. The last one records what each file held before it changed."""
    watchers: list[dict[str, Any]] = []
    places = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2, "sqlite3.connect": 1}

    def watch(event: str, args: tuple[Any, ...]) -> None:
        if not watchers:
            return
        writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
        for path in args[: 1 if writes else places.get(event, 0)]:
            if path and not isinstance(path, int):
                name = Path(os.path.relpath(os.fsdecode(path))).as_posix()
                if name not in watchers[-1]:
                    watchers[-1][name] = None  # Reading a database comes back to this hook.
                    watchers[-1][name] = content_of(name)

    sys.addaudithook(watch)
    return watchers


def content_of(name: str) -> Any:
    """Return a file's text or bytes, a database's rows, {} for a folder, or None."""
    if not Path(name).is_file():
        return {} if Path(name).is_dir() else None
    content = Path(name).read_bytes()
    if content.startswith(b"SQLite format 3\0"):
        import sqlite3

        with closing(sqlite3.connect(name)) as database:
            return rows_in(database)
    with suppress(UnicodeDecodeError):
        return content.decode()
    return content


def open_databases() -> list[Any]:
    sqlite3 = sys.modules.get("sqlite3")
    if not sqlite3:
        return []
    return [each for each in gc.get_objects() if issubclass(type(each), sqlite3.Connection)]


def rows_in(database: Any) -> dict[str, list[Any]]:
    """Return the rows of each table. A closed database, or another thread's, has none."""
    sqlite3 = sys.modules["sqlite3"]
    with suppress(sqlite3.Error):
        cursor = sqlite3.Cursor(database)
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        tables = [name for (name,) in cursor.execute(query).fetchall()]
        return {name: cursor.execute(f'SELECT * FROM "{name}"').fetchall() for name in tables}
    return {}
