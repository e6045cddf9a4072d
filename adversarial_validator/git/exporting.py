"""Writing one version of a project's code into a folder, where it can be run."""

import os
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath

from adversarial_validator.errors import AdvvalError
from adversarial_validator.git.change import PYTHON_SUFFIXES
from adversarial_validator.git.repository import Repository
from adversarial_validator.sandbox.package_data import has_private_name

MANUAL_ENDINGS = (".md", ".rst")
_READ_ENDINGS = (".toml", ".cfg", ".ini", "py.typed", ".coveragerc", "/METADATA", *MANUAL_ENDINGS)
_MAX_READ_BYTES = 1_000_000
_BUILT_SUFFIXES = (".py", ".so", ".pyd")


def export(repository: Repository, tree: str, folder: Path) -> None:
    """Write `tree`'s code, data, settings and manual, and what a build left among them.

    Links are left out. Any other file is there but empty: code may only see that it exists.
    """
    entries = repository.entries(tree)
    files = [entry for entry in entries if entry.mode.startswith("100")]
    wanted = [entry.id for entry in files if entry.path.endswith(PYTHON_SUFFIXES + _READ_ENDINGS)]
    data = _beside_code({entry.path for entry in files})
    contents = repository.contents(wanted + [entry.id for entry in files if entry.path in data])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for entry in files:
            content = contents.get(entry.id, b"")
            is_read = entry.path.endswith(_READ_ENDINGS) and len(content) <= _MAX_READ_BYTES
            if not entry.path.endswith((".so", ".pyd", ".pyc", "pyvenv.cfg")):
                is_code = entry.path.endswith(PYTHON_SUFFIXES) or entry.path in data
                _write(folder, entry.path, content if is_code or is_read else b"")
        for path, content in _built(repository, {entry.path for entry in entries}).items():
            _write(folder, path, content)
        # Marks the root for code that looks for one, without changing how pytest is set up.
        (folder / "advval-answers.toml").touch()
    except OSError as error:
        raise AdvvalError(
            f"Cannot copy the project to {folder}: {error.strerror}. "
            "Free some space there, or set TMPDIR to another folder."
        ) from None


def _beside_code(names: set[str]) -> set[str]:
    """The files that may be a package's data. The sandbox decides which of them are."""
    paths = [PurePosixPath(name) for name in names]
    packages = {path.parent for path in paths if path.suffix == ".py"} - {PurePosixPath()}
    return {
        str(path)
        for path in paths
        if not packages.isdisjoint(path.parents)
        and not has_private_name(PurePosixPath(*path.parts[-2:]))
    }


def _built(repository: Repository, tracked: set[str]) -> dict[str, bytes]:
    """Ignored files that the code may import, such as `_version.py` and compiled extensions."""
    folders = {parent for path in tracked for parent in PurePosixPath(path).parents}
    ignored = ("--others", "--ignored", "--exclude-standard", "--directory")
    built = {}
    for name in repository.fields("ls-files", "-z", *ignored):
        path = PurePosixPath(name)
        if not name.endswith(_BUILT_SUFFIXES) or name in tracked or path.parent not in folders:
            continue
        if any(os.path.lexists(repository.root / up / "pyvenv.cfg") for up in path.parents[:-1]):
            continue
        with suppress(OSError):
            if stat.S_ISREG((repository.root / name).lstat().st_mode):
                built[name] = (repository.root / name).read_bytes()
    return built


def _write(folder: Path, name: str, content: bytes) -> None:
    """A tree can hold names that git would refuse to check out. They are left out here too."""
    parts = name.split("/")
    if any(part.lower() in ("", ".", "..", ".git") for part in parts):
        return
    path = folder.resolve().joinpath(*parts)
    if path.resolve() != path:
        return
    with suppress(FileExistsError, NotADirectoryError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
