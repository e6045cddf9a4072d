"""Which paths sandboxed code may use. The kernel's rules and the audit hook both follow this."""

import mimetypes
import os
import pwd
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_SYSTEM_PATHS = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/locale",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/System/Library/CoreServices/SystemVersion.plist",
    *map(str, mimetypes.knownfiles),
    "/dev/random",
    "/dev/urandom",
)
_TIME_ZONES = ("/usr/share/zoneinfo", "/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo")
CODE_SUFFIXES = (".py", ".pyi", ".so")
_WHOLLY_CODE = ("__pycache__", ".dist-info", ".egg-info")
_TEST_FOLDERS = ("tests", "test")
"""The data in these folders may be read, like a package's data."""
_MAX_ENTRIES_PER_PROJECT = 30_000


class Access:
    """The paths that sandboxed code may write, read and list."""

    def __init__(self, scratch: Path, projects: Sequence[Path], data: Sequence[Path]) -> None:
        self.writable = {scratch, Path(os.devnull)}
        self._code = _real([*_TIME_ZONES, *_python_paths()])
        self.readable = self._code | _real(_SYSTEM_PATHS)
        """Files, and folders with all that is in them."""
        # An editable install or PYTHONPATH puts a working tree on the path, secrets and all.
        search_path = [*sys.path, *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
        roots = _real([*projects, *filter(None, search_path)])
        roots = {root for root in roots if not _is_within(root, self.readable)}
        self.listable = {root for root in roots if root.is_dir()}
        self._code |= {*data, *(roots - self.listable)}
        for root in self.listable:
            self._code.update(path for path, _ in files_under(root) if _is_code(path.name))
        self._packages = {path.parent for path in self._code if path.name == "__init__.py"}
        self._packages |= {path.parent for path in data}
        self._packages -= self.listable
        self._above_packages = {above for each in self._packages for above in each.parents}
        self.readable |= self._code

    def is_part_of_code(self, path: Path) -> bool:
        """Return whether `path` is the same on every machine, like package data or a time zone."""
        if _is_within(path, self._code):
            return True
        # A file that is there but withheld would be read outside the sandbox.
        return _is_within(path, self._packages) and (path.is_dir() or not os.path.lexists(path))

    def project_module(self, path: Path) -> Path | None:
        """Return the project's source file that `path` is, or is the bytecode of."""
        if path.parent.name == "__pycache__":
            path = path.parent.with_name(f"{path.name.partition('.')[0]}.py")
        return path if path.suffix == ".py" and path in self._code else None

    def leads_to_package(self, path: Path) -> bool:
        return path in self._packages or path in self._above_packages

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
    """Return the folders of the standard library, installed packages and their libraries."""
    paths = [Path(os.__file__).parent]
    paths += (Path(entry) for entry in sys.path if entry.endswith(("-packages", "lib-dynload")))
    paths += (Path(sys.base_prefix, folder) for folder in ("lib", "share/zoneinfo"))
    return paths


def files_under(root: Path, package: str = "") -> Iterator[tuple[Path, bool]]:
    """Yield code and package data, shallowest first, each with whether it is in a package.

    A folder that is yielded stands for all that is in it. Links are not followed.
    """
    # A script in a home folder does not make a project of everything else there.
    needs_packages = _holds_unrelated_things(root)
    pending = deque([(root, False)])
    entries_left = _MAX_ENTRIES_PER_PROJECT
    while pending and entries_left > 0:
        folder, is_in_package = pending.popleft()
        entries = _visible_entries(folder)
        names = {entry.name for entry in entries}
        entries_left -= len(entries)
        if folder != root:
            is_in_package |= "__init__.py" in names or folder == root / package
            is_in_package |= folder.name in _TEST_FOLDERS and not needs_packages
            if "pyvenv.cfg" in names or (needs_packages and not is_in_package):
                continue
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                if is_in_package or _is_code(entry.name):
                    yield Path(entry), is_in_package
            elif entry.is_dir(follow_symlinks=False) and entry.name != "node_modules":
                if entry.name.endswith(_WHOLLY_CODE):
                    yield Path(entry), is_in_package
                elif is_in_package or entry.name.isidentifier() or entry.name.endswith(".libs"):
                    pending.append((Path(entry), is_in_package))


def _is_code(name: str) -> bool:
    return name.endswith(CODE_SUFFIXES + _WHOLLY_CODE) or ".so." in name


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
