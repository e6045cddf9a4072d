"""Writes one version of a project's code into a folder, where it can be run."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from adversarial_validator.errors import AdvvalError
from adversarial_validator.project.git.change import PYTHON_SUFFIXES
from adversarial_validator.project.git.repository import LINK, SUBMODULE, Repository, TreeEntry
from adversarial_validator.project.git.snapshot import snapshot
from adversarial_validator.sandbox.confinement.access import METADATA_SUFFIXES
from adversarial_validator.sandbox.package_data import has_private_name

_READ_ENDINGS = (".toml", ".cfg", ".ini", "py.typed", ".coveragerc", ".md", ".rst")
_MAX_READ_BYTES = 1_000_000
_BUILT_SUFFIXES = (".py", ".so", ".pyd")
_PATTERN_SYNTAX = re.compile(r"[\\*?\[]")


def export(repository: Repository, tree: str, folder: Path) -> list[str]:
    """Write `tree`'s code, data, settings and manual, along with the modules that a build made.

    Every other file is created empty, so that code can see that it exists. Return a note for each
    submodule, link or data file that could not be written.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        notes = list(_write_tree(repository, tree, folder.resolve()))
        # This marks the project's root without changing how pytest is set up.
        if not os.path.lexists(marker := folder / "advval-answers.toml"):
            marker.touch()
    except OSError as error:
        raise AdvvalError(
            f"Cannot copy the project to {folder}: {error.strerror}. "
            "Free some space there, or set TMPDIR to another folder."
        ) from None
    return notes


def _write_tree(repository: Repository, tree: str, folder: Path) -> Iterator[str]:
    # What a partial clone has not fetched is outside both the checkout and the change.
    unfetched = repository.unfetched(tree)
    entries = [entry for entry in repository.entries(tree) if entry.id not in unfetched]
    files = [entry for entry in entries if entry.mode.startswith("100")]
    data = _possible_data_files({entry.path for entry in entries})
    wanted = [
        e for e in files if e.path in data or e.path.endswith(PYTHON_SUFFIXES + _READ_ENDINGS)
    ]
    blobs = repository.contents([entry.id for entry in wanted])
    checked_out = set(repository.entries(snapshot(repository))) if data else set()
    for entry in files:
        content = blobs.get(entry.id, b"")
        # A checkout applies filters, such as LFS, and converts line ends. A blob has had neither.
        if entry.path in data and entry in checked_out:
            with suppress(FileNotFoundError):  # It is outside a sparse checkout.
                content = (repository.root / entry.path).read_bytes()
        elif entry.path in data:
            done = repository.attempt("cat-file", "--filters", f"--path={entry.path}", entry.id)
            content = done.stdout
            if done.returncode:
                yield f"git cannot check out {entry.path} of another version. Mend its filter."
        is_read = entry.path.endswith(_READ_ENDINGS) and len(content) <= _MAX_READ_BYTES
        if not entry.path.endswith((".so", ".pyd", ".pyc", "pyvenv.cfg")):
            is_code = entry.path.endswith(PYTHON_SUFFIXES) or entry.path in data
            _write(folder, entry.path, content if is_code or is_read else b"")
    built = _built_files(repository, {entry.path for entry in entries})
    for path, content in built.items():
        _write(folder, path, content)
    # The sandbox masks the constants of ignored modules, and there is no git here to ask.
    folder.mkdir(parents=True, exist_ok=True)
    rules = (_PATTERN_SYNTAX.sub(r"\\\g<0>", f"/{path}\n") for path in built)
    (folder / ".gitignore").write_bytes(os.fsencode("".join(rules)))
    for entry in entries:
        if entry.mode == SUBMODULE and (place := _place(folder, entry.path)):
            inner = Repository(repository.root / entry.path, is_submodule=True)
            has_clone = os.path.lexists(inner.root / ".git")
            if has_clone and not inner.attempt("cat-file", "-e", entry.id).returncode:
                yield from _write_tree(inner, entry.id, place)
            else:
                yield (
                    f"The submodule {entry.path} lacks commit {entry.id[:12]}, so code that needs "
                    "it cannot run. Run `git submodule update --init`, and `git fetch` in it."
                )
    yield from _write_links(repository, [e for e in entries if e.mode == LINK], folder)


def _write_links(repository: Repository, links: list[TreeEntry], folder: Path) -> Iterator[str]:
    targets, written = repository.contents([link.id for link in links]), []
    for link in links:
        if place := _place(folder, link.path):
            with suppress(FileExistsError, NotADirectoryError, FileNotFoundError, ValueError):
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(os.fsdecode(targets[link.id]))
                written.append(place)
    # One link can lead through another, so they are checked only once all exist.
    for place in [p for p in written if not Path(os.path.realpath(p)).is_relative_to(folder)]:
        place.unlink()
        yield (
            f"The link {place.relative_to(folder)} is absolute or leaves the repository, "
            "so code that needs it cannot run."
        )


def _possible_data_files(names: set[str]) -> set[str]:
    """Return the files that may be a package's data or metadata. The sandbox decides which are."""
    paths = [PurePosixPath(name) for name in names]
    packages = {path.parent for path in paths if path.suffix == ".py"} - {PurePosixPath()}
    return {str(path) for path in paths if _is_metadata(path)} | {
        str(path)
        for path in paths
        if not packages.isdisjoint(path.parents)
        and not path.name.endswith(PYTHON_SUFFIXES)
        and not has_private_name(PurePosixPath(*path.parts[-2:]))
    }


def _is_metadata(path: PurePosixPath) -> bool:
    """Return whether `importlib.metadata` may read the path, as it does to tell a version."""
    return any(part.endswith(METADATA_SUFFIXES) for part in path.parts)


def _built_files(repository: Repository, tracked: set[str]) -> dict[str, bytes]:
    """Read the ignored files that code may need: `_version.py`, extensions and `*.egg-info`."""
    folders = {parent for path in tracked for parent in PurePosixPath(path).parents}
    ignored = ("--others", "--ignored", "--exclude-standard", "--directory")
    root, built = repository.root, {}
    for name in repository.fields("ls-files", "-z", *ignored):
        path = PurePosixPath(name)
        is_needed = name.endswith(_BUILT_SUFFIXES) or _is_metadata(path)
        if not is_needed or name in tracked or path.parent not in folders:
            continue
        if any(os.path.lexists(root / up / "pyvenv.cfg") for up in path.parents[:-1]):
            continue
        for file in (root / name).iterdir() if name.endswith("/") else [root / name]:
            with suppress(OSError):
                if stat.S_ISREG(file.lstat().st_mode):
                    built[file.relative_to(root).as_posix()] = file.read_bytes()
    return built


def _place(folder: Path, name: str) -> Path | None:
    """Return the path for `name`, or None if git would refuse it or it leads through a link."""
    parts = name.split("/")
    if any(part.lower() in ("", ".", "..", ".git") for part in parts):
        return None
    path = folder.joinpath(*parts)
    return path if Path(os.path.realpath(path)) == path else None


def _write(folder: Path, name: str, content: bytes) -> None:
    if path := _place(folder, name):
        with suppress(FileExistsError, NotADirectoryError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
