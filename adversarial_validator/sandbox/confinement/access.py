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
METADATA_SUFFIXES = (".dist-info", ".egg-info")
_WHOLLY_CODE = ("__pycache__", *METADATA_SUFFIXES)
_TEST_FOLDERS = ("/tests", "/test")
"""The data in these folders may be read, like a package's data."""
_MAX_ENTRIES_PER_PROJECT = 30_000


class Access:
    """The paths that sandboxed code may write, read and list.

    They are kept as strings: a project has thousands, and each new runner lists them all.
    """

    def __init__(self, scratch: Path, projects: Sequence[str], data: Sequence[str]) -> None:
        self.writable = {str(scratch), os.devnull}
        self._code = _real([*_TIME_ZONES, *_python_paths()])
        self.readable = self._code | _real(_SYSTEM_PATHS)
        """Files, and folders with all that is in them."""
        # An editable install or PYTHONPATH puts a working tree on the path, secrets and all.
        search_path = [*sys.path, *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
        roots = _real([*projects, *filter(None, search_path)])
        roots = {root for root in roots if not _is_within(root, self.readable)}
        self.listable = set(filter(os.path.isdir, roots))
        self._code |= {*data, *(roots - self.listable)}
        for root in self.listable:
            found = files_under(Path(root))
            self._code.update(entry.path for entry, _ in found if _is_code(entry.name))
        inits = [path for path in self._code if path.endswith("/__init__.py")]
        self._packages = set(map(_parent, [*inits, *data])) - self.listable
        self._ways_to_packages = {way for each in self._packages for way in _upwards(each)}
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
        return path if path.suffix == ".py" and str(path) in self._code else None

    def leads_to_package(self, path: Path) -> bool:
        return str(path) in self._ways_to_packages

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


def _is_within(path: str | Path, allowed: set[str]) -> bool:
    return not allowed.isdisjoint(_upwards(str(path)))


def _upwards(path: str) -> Iterator[str]:
    """Yield an absolute path, and then each folder above it."""
    yield path
    while path != "/":
        yield (path := _parent(path))


def _parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def _real(paths: Iterable[str | Path]) -> set[str]:
    return {os.path.realpath(path) for path in paths if os.access(path, os.F_OK)}


def _python_paths() -> list[Path]:
    """Return the folders of the standard library, installed packages and their libraries."""
    paths = [Path(os.__file__).parent]
    paths += (Path(entry) for entry in sys.path if entry.endswith(("-packages", "lib-dynload")))
    paths += (Path(sys.base_prefix, folder) for folder in ("lib", "share/zoneinfo"))
    return paths


def files_under(root: Path, package: str = "") -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Yield code and package data, shallowest first, each with whether it is in a package.

    A folder that is yielded stands for all that is in it. Links are not followed.
    """
    # A script in a home folder does not make a project of everything else there.
    needs_packages = _holds_unrelated_things(root)
    top, named = str(root), str(root / package)
    pending = deque([(top, False)])
    entries_left = _MAX_ENTRIES_PER_PROJECT
    while pending and entries_left > 0:
        folder, is_in_package = pending.popleft()
        entries = _visible_entries(folder)
        names = {entry.name for entry in entries}
        entries_left -= len(entries)
        if folder != top:
            is_in_package |= "__init__.py" in names or folder == named
            is_in_package |= folder.endswith(_TEST_FOLDERS) and not needs_packages
            if "pyvenv.cfg" in names or (needs_packages and not is_in_package):
                continue
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                if is_in_package or _is_code(entry.name):
                    yield entry, is_in_package
            elif entry.is_dir(follow_symlinks=False) and entry.name != "node_modules":
                if entry.name.endswith(_WHOLLY_CODE):
                    yield entry, is_in_package
                elif is_in_package or entry.name.isidentifier() or entry.name.endswith(".libs"):
                    pending.append((entry.path, is_in_package))


def _is_code(name: str) -> bool:
    return name.endswith(CODE_SUFFIXES + _WHOLLY_CODE) or ".so." in name


def _visible_entries(folder: str) -> list[os.DirEntry[str]]:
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
