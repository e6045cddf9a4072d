"""Finding the functions that a user names or pastes."""

import ast
import difflib
import keyword
import os
import re
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import SourceFile, decode_source, parse_module, read_source
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.outline import (
    CONSTRUCTORS,
    Function,
    called_name,
    functions_in,
    is_test_definition,
    names_used,
)
from adversarial_validator.source.paste import clean_paste
from adversarial_validator.source.paste_lines import pasted_line

MAX_PASTE_BYTES = 200_000
_OUTPUT_FOLDERS = {"__pycache__", "build", "dist", "node_modules", "site-packages"}
_TEST_FILE = re.compile(r"(test_.*|.*_test|conftest)\.py")


@dataclass(frozen=True)
class GivenTests:
    """A file of pytest tests that the user handed in."""

    label: str
    text: str
    path: Path | None = None
    folders: tuple[Path, ...] = ()
    """More folders that it may import from."""
    paste: str = ""
    """The module whose names it may use without importing them."""


@dataclass(frozen=True)
class Target:
    """One function to check, with the file or paste that holds it."""

    file: SourceFile
    name: str
    """`function`, or `Class.method`."""
    file_label: str
    module: str
    path: Path | None = None
    import_root: Path | None = None
    notes: tuple[str, ...] = ()
    tests: tuple[GivenTests, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.file_label}::{self.name}"


def find_targets(spec: str) -> list[Target]:
    """Return the targets of `file.py`, `file.py::name`, `file.py::Class.method` or a folder."""
    location, _, name = spec.partition("::")
    path = Path(location)
    if name and path.is_dir():
        raise InputError(f"{path} is a folder. Name the file: {path / 'file.py'}::{name}")
    targets = []
    for each in source_files(path) if path.is_dir() else [path]:
        file = read_source(each)
        targets += targets_in(each, file, functions_in(parse_module(file.text, str(each))), name)
    if not targets:
        raise InputError(f"There is no function in {path}. Name a file that holds a `def`.")
    return targets


def pasted_targets(
    given: str | bytes, name: str = "", *, with_helpers: bool = False
) -> list[Target]:
    """Return the function called `name`, or else those that no other function calls.

    `with_helpers` adds the other functions and special methods. A note names what is left out.
    Bytes that need no tidying are kept as they are, so that a patch applies to their file.
    """
    if len(given.encode(errors="replace") if isinstance(given, str) else given) > MAX_PASTE_BYTES:
        raise InputError(
            f"The paste is over {MAX_PASTE_BYTES:,} bytes. "
            "Save it to a file and run `advval check file.py::name`."
        )
    file = SourceFile(given) if isinstance(given, str) else decode_source(given, "the input")
    paste = clean_paste(file.saved_text)
    shown_line = partial(pasted_line, file.text, paste.code)
    if paste.notes or isinstance(given, str):
        file = SourceFile(paste.code, file.encoding)
    tree = parse_module(paste.code, "the paste", shown_line)
    # Pasted tests state examples. They are not code to check, unless they are all that there is.
    code = ast.Module([each for each in tree.body if name or not is_test_definition(each)], [])
    functions = functions_in(code) or functions_in(tree)
    if not functions:
        raise InputError("There is no function in the paste. Paste one that starts with `def`.")
    names = _select(functions, name, "the paste")
    used = {
        each for own, node in functions.items() for each in names_used(node) - {called_name(own)}
    }
    chosen = [each for each in names if each not in used] or names
    if with_helpers:
        others = names if name else _worth_checking(functions)
        chosen += [each for each in others if each not in chosen]
    notes = paste.notes + unchecked_notes(names if name else functions, chosen)
    module = _module_name_for(chosen[0])
    return [Target(file, each, f"{module}.py", module, notes=notes) for each in chosen]


def unchecked_notes(functions: Collection[str], checked: Collection[str]) -> tuple[str, ...]:
    """Name the functions that are left out. A constructor runs with any method of its class."""
    classes = {name.partition(".")[0] for name in checked if "." in name}
    constructors = {f"{owner}.{method}" for owner in classes for method in CONSTRUCTORS}
    left = [name for name in functions if name not in checked and name not in constructors]
    return (f"Not checked by themselves: {', '.join(left)}.",) if left else ()


def _worth_checking(functions: Mapping[str, Function]) -> list[str]:
    """Return the names of all but the constructors that have no doctest."""
    return [
        name
        for name, node in functions.items()
        if node.name not in CONSTRUCTORS or _has_doctest(node)
    ]


def _has_doctest(function: Function) -> bool:
    return ">>>" in (ast.get_docstring(function) or "")


def source_files(folder: Path) -> list[Path]:
    """Return the Python files below `folder`, less tests, environments and build output."""
    return python_files(folder, is_test)


def python_files(
    folder: Path,
    leaves_out: Callable[[Path, bool], bool] = lambda _path, _is_folder: False,
    on_error: Callable[[OSError], None] | None = None,
) -> list[Path]:
    """List the Python files. `leaves_out` is given each path, and whether it is a folder."""
    files = []
    for parent, folders, names in os.walk(folder, onerror=on_error):
        below = (Path(parent, name) for name in folders)
        folders[:] = [p.name for p in below if not holds_no_source(p) and not leaves_out(p, True)]
        here = (Path(parent, name) for name in names if name.endswith(".py"))
        files += [path for path in here if not leaves_out(path, False)]
    return sorted(files)


def holds_no_source(folder: Path) -> bool:
    """Tell whether a folder is hidden, an environment or build output."""
    if folder.name in _OUTPUT_FOLDERS:
        return not os.path.lexists(folder / "__init__.py")
    return folder.name.startswith(".") or os.path.lexists(folder / "pyvenv.cfg")


def is_test(path: Path, is_folder: bool) -> bool:
    return path.name == "tests" if is_folder else bool(_TEST_FILE.fullmatch(path.name))


def label_of(path: Path) -> str:
    absolute, here = Path(os.path.realpath(path)), Path.cwd()
    return (absolute.relative_to(here) if absolute.is_relative_to(here) else path).as_posix()


def targets_in(path: Path, file: SourceFile, functions: Collection[str], name: str) -> list[Target]:
    """Return the function called `name`, or else all of those in a file that has been read.

    Beside ordinary functions, a special method is included only if it has a doctest.
    """
    names = _select(functions, name, str(path))
    if not name and len(names) < len(functions) and ">>>" in file.text:
        nodes = functions_in(parse_module(file.text, str(path)))
        wanted = {*names, *(each for each, node in nodes.items() if _has_doctest(node))}
        names = [each for each in functions if each in wanted]
    absolute, label = path.resolve(), label_of(path)
    root, module = module_location(absolute)
    return [Target(file, each, label, module, absolute, root) for each in names]


def _select(functions: Collection[str], name: str, place: str) -> list[str]:
    if not name:
        return [own for own in functions if not own.endswith("__")] or list(functions)
    if name in functions:
        return [own for own in functions if name in (own, called_name(own))]
    if methods := [own for own in functions if own.startswith(f"{name}.")]:
        return _select(methods, "", place)
    if name.count(".") > 1:
        raise InputError(
            f"{name!r} is a method of a nested class, which cannot be checked by itself. "
            "Name a function that calls it, or move its class to the top level."
        )
    near = [own for own in functions if name in own.split(".")]
    near = near or difflib.get_close_matches(name, functions)
    if near:
        remedy = f"Did you mean {' or '.join(near[:5])}?"
    elif functions:
        remedy = f"Choose from: {', '.join(list(functions)[:10])}."
    else:
        remedy = "Name a file that holds a `def`."
    raise InputError(f"There is no function {name!r} in {place}. {remedy}")


def _module_name_for(function_name: str) -> str:
    """Name a paste after its function, without shadowing a module that its tests may import."""
    name = called_name(function_name).partition(".")[0].lower()
    taken = name in sys.stdlib_module_names or keyword.iskeyword(name)
    clashes = taken or name in ("coverage", "hypothesis", "pytest") or name.startswith("test")
    return f"my_{name}" if clashes else name
