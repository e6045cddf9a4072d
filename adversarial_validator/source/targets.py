"""Finding the functions that a user names or pastes."""

import difflib
import keyword
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import SourceFile, parse_module, read_source
from adversarial_validator.source.outline import Function, functions_in, names_used
from adversarial_validator.source.paste import clean_paste

MAX_PASTE_BYTES = 200_000
_NOT_SOURCE_FOLDERS = {"__pycache__", "build", "dist", "node_modules", "site-packages", "tests"}


@dataclass(frozen=True)
class Target:
    file: SourceFile
    name: str
    """`function`, or `Class.method`."""
    file_label: str
    module: str
    path: Path | None = None
    import_root: Path | None = None
    notes: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.file_label}::{self.name}"


def find_targets(spec: str) -> list[Target]:
    """The targets of `file.py`, `file.py::name`, `file.py::Class.method` or a folder."""
    location, _, name = spec.partition("::")
    path = Path(location)
    if not path.is_dir():
        targets = _targets_in_file(path, name)
    elif name:
        raise InputError(f"{path} is a folder. Name the file: {path / 'file.py'}::{name}")
    else:
        targets = [target for file in source_files(path) for target in _targets_in_file(file, "")]
    if not targets:
        raise InputError(f"There is no function in {path}. Name a file that holds a `def`.")
    return targets


def pasted_targets(text: str, name: str = "") -> list[Target]:
    """The function called `name`, or else those that no other pasted function calls."""
    if len(text.encode(errors="replace")) > MAX_PASTE_BYTES:
        raise InputError(
            f"The paste is over {MAX_PASTE_BYTES:,} bytes. "
            "Save it to a file and run `advval check file.py::name`."
        )
    paste = clean_paste(text)
    functions = functions_in(parse_module(paste.code, "the paste"))
    if not functions:
        raise InputError("There is no function in the paste. Paste one that starts with `def`.")
    names = _select(functions, name, "the paste")
    helpers = {used for own, node in functions.items() for used in names_used(node) - {own}}
    names = [candidate for candidate in names if candidate not in helpers] or names
    module = _module_name_for(names[0])
    return [
        Target(SourceFile(paste.code), chosen, f"{module}.py", module, notes=paste.notes)
        for chosen in names
    ]


def source_files(folder: Path) -> list[Path]:
    """The Python files below `folder`, less tests, environments and build output."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and name not in _NOT_SOURCE_FOLDERS
            and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        files += [
            Path(parent, name)
            for name in names
            if name.endswith(".py") and not re.fullmatch(r"(test_.*|.*_test|conftest)\.py", name)
        ]
    return sorted(files)


def _targets_in_file(path: Path, name: str) -> list[Target]:
    file = read_source(path)
    functions = functions_in(parse_module(file.text, str(path)))
    absolute = path.resolve()
    root = absolute.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    module = ".".join(absolute.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    label = absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path
    return [
        Target(file, chosen, label.as_posix(), module, absolute, root)
        for chosen in _select(functions, name, str(path))
    ]


def _select(functions: dict[str, Function], name: str, place: str) -> list[str]:
    if not name:
        return [own for own, node in functions.items() if not node.name.endswith("__")] or list(
            functions
        )
    if name in functions:
        return [name]
    near = [own for own, node in functions.items() if name in (node.name, own.partition(".")[0])]
    near = near or difflib.get_close_matches(name, functions)
    if near:
        remedy = f"Did you mean {' or '.join(near[:5])}?"
    elif functions:
        remedy = f"Choose from: {', '.join(list(functions)[:10])}."
    else:
        remedy = "Name a file that holds a `def`."
    raise InputError(f"There is no function {name!r} in {place}. {remedy}")


def _module_name_for(function_name: str) -> str:
    name = function_name.partition(".")[0].lower()
    taken = name in sys.stdlib_module_names or keyword.iskeyword(name)
    clashes = taken or name in ("coverage", "hypothesis", "pytest") or name.startswith("test")
    return f"my_{name}" if clashes else name
