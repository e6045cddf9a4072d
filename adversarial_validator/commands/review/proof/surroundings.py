"""Failures that come from what the sandbox lacks: a file, a variable or a library."""

import re
import sys
from pathlib import Path

from adversarial_validator.commands.review.proof.blame import Ruling, high, medium
from adversarial_validator.records.reviewing import Seat
from adversarial_validator.revisions.tree_version import PROJECT, TreeVersion
from adversarial_validator.source.imports import module_file

_QUOTED = re.compile(r"'([^']+)'")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|DSN|DATABASE_URL")
_ALWAYS_SET = {"HOME", "PATH", "USER", "LOGNAME", "LANG", "PWD", "SHELL", "TERM", "TMPDIR"}
_FIRST_USE = "It ran in an empty folder with no variables set, as on first use."
_OURS = medium("The sandbox lacks this, and a real machine may not.", Seat.OPERATIONAL, 3)


def ruling_on_absence(
    new: TreeVersion, old_source: str, exception: str, message: str, call: str = ""
) -> Ruling | None:
    """None if the failure is of another kind. The previous version did without the thing."""
    name = match[1] if (match := _QUOTED.search(message)) else ""
    if exception == "ModuleNotFoundError":
        return _on_module(new, name)
    if exception == "FileNotFoundError":
        return _on_file(new, old_source, name, call)
    is_variable = _VARIABLE.fullmatch(name) and "environ" in new.subject.original.source
    if exception == "KeyError" and is_variable and name not in call:
        return _on_variable(new, old_source, name)
    return None


def _on_module(new: TreeVersion, name: str) -> Ruling:
    top, root, versions = name.partition(".")[0], new.subject.program.import_root, new.versions
    roots = [root, versions.before / root.relative_to(versions.after.resolve())] if root else []
    is_own = any(module_file(folder, top) or (folder / top).is_dir() for folder in roots)
    if top and is_own and top not in sys.stdlib_module_names:
        return high(9, f"The project has no module `{name}`.", Seat.INTEGRATION)
    return medium(f"`{name}` is not installed here. Check that it is declared.", Seat.OPERATIONAL)


def _on_file(new: TreeVersion, old_source: str, name: str, call: str) -> Ruling:
    versions, base = new.versions, Path(name).name
    # The copy of the project holds no ignored files, and the sandbox shows no others.
    if name.startswith((PROJECT, "/")) or not base:
        return _OURS
    is_shipped = any(Path(f.path).name == base and f.after is not None for f in versions.files)
    if is_shipped or (not name.startswith("<") and (versions.after / name).exists()):
        return medium(f"`{base}` is found only from the project's folder.", Seat.OPERATIONAL, 5)
    if repr(name) in call and not re.search(r"exists|is_?file|FileNotFound|OSError", old_source):
        return medium("The path is one that we made up.", Seat.OPERATIONAL, 3)
    if repr(name) not in call and _is_announced(new, old_source, base):
        return medium(f"The change documents `{base}`. {_FIRST_USE}", Seat.OPERATIONAL)
    return high(8, _FIRST_USE, Seat.OPERATIONAL)


def _on_variable(new: TreeVersion, old_source: str, name: str) -> Ruling:
    if name in _ALWAYS_SET:
        return _OURS
    if _SECRET.search(name):
        return medium(f"A secret is rightly required. {_FIRST_USE}", Seat.OPERATIONAL, 5)
    if _is_announced(new, old_source, name):
        return medium(f"The change documents `{name}`. {_FIRST_USE}", Seat.OPERATIONAL)
    return high(8, _FIRST_USE, Seat.OPERATIONAL)


def _is_announced(new: TreeVersion, old_source: str, name: str) -> bool:
    """The change tells its readers of the new need."""
    docstring = new.subject.original.docstring
    is_reworded = docstring.split("\n")[0] not in old_source or name not in old_source
    return (name in docstring and is_reworded) or any(
        file.new_text.count(name) > file.old_text.count(name)
        for file in new.versions.files
        if not file.is_python
    )
