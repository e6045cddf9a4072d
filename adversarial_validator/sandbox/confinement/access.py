"""Which paths sandboxed code may use. The kernel's rules and the audit hook both follow this."""

import os
import pwd
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

_SYSTEM_PATHS = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/locale",
    "/usr/share/zoneinfo",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/dev/random",
    "/dev/urandom",
)
_CODE_SUFFIXES = (".py", ".pyi", ".so")
_WHOLLY_CODE = ("__pycache__", ".dist-info", ".egg-info")
_MAX_ENTRIES_PER_PROJECT = 30_000


class Access:
    def __init__(self, scratch: Path, projects: Sequence[Path]) -> None:
        self.writable = {scratch, Path(os.devnull)}
        self.readable = _real([*_SYSTEM_PATHS, *_python_paths()])
        """Files, and folders with all that is in them."""
        # An editable install or PYTHONPATH puts a working tree on the path, secrets and all.
        search_path = [*sys.path, *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
        roots = _real([*projects, *filter(None, search_path)])
        roots = {root for root in roots if not _is_within(root, self.readable)}
        self.listable = {root for root in roots if root.is_dir()}
        self.readable |= roots - self.listable
        for root in self.listable:
            self.readable.update(_code_under(root))

    def may_write(self, path: Path) -> bool:
        return _is_within(path, self.writable)

    def may_read(self, path: Path) -> bool:
        return self.may_write(path) or _is_within(path, self.readable)

    def may_list(self, path: Path) -> bool:
        return self.may_read(path) or any(
            path.is_relative_to(root)
            and not any(part.startswith(".") for part in path.relative_to(root).parts)
            for root in self.listable
        )


def _is_within(path: Path, allowed: set[Path]) -> bool:
    return path in allowed or not allowed.isdisjoint(path.parents)


def _real(paths: Iterable[str | Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths if os.access(path, os.F_OK)}


def _python_paths() -> list[Path]:
    """The standard library, installed packages, and the shared libraries that come with them."""
    paths = [Path(os.__file__).parent]
    paths += (Path(entry) for entry in sys.path if entry.endswith(("-packages", "lib-dynload")))
    paths += (Path(sys.base_prefix, folder) for folder in ("lib", "share/zoneinfo"))
    return paths


def _code_under(root: Path) -> list[Path]:
    """The importable files under `root`, nearest first. Links are not followed."""
    # A script in a home folder does not make a project of everything else there.
    needs_packages = _holds_unrelated_things(root)
    found = []
    pending = deque([root])
    entries_left = _MAX_ENTRIES_PER_PROJECT
    while pending and entries_left > 0:
        folder = pending.popleft()
        entries = _visible_entries(folder)
        names = {entry.name for entry in entries}
        entries_left -= len(entries)
        is_foreign = "pyvenv.cfg" in names or (needs_packages and "__init__.py" not in names)
        if is_foreign and folder != root:
            continue
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                if entry.name.endswith(_CODE_SUFFIXES) or ".so." in entry.name:
                    found.append(Path(entry))
            elif entry.is_dir(follow_symlinks=False):
                if entry.name.endswith(_WHOLLY_CODE):
                    found.append(Path(entry))
                elif entry.name.isidentifier() and entry.name != "node_modules":
                    pending.append(Path(entry))
    return found


def _visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if not entry.name.startswith(".")]
    except OSError:
        return []


def _holds_unrelated_things(root: Path) -> bool:
    try:
        home = Path(pwd.getpwuid(os.getuid()).pw_dir).resolve()
    except KeyError:
        home = Path("/")
    has_shell_files = any(os.access(root / name, os.F_OK) for name in (".ssh", ".profile"))
    return has_shell_files or home.is_relative_to(root) or root == Path("/tmp").resolve()
