"""Reads the tests that the user hands in, and builds a project in which they can run on a paste."""

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.sandbox.temporary import temporary_folder
from adversarial_validator.settings import Settings
from adversarial_validator.source.files import SourceFile, parse_module, read_source
from adversarial_validator.source.imports import bindings_of
from adversarial_validator.source.outline import Outline, dotted_name
from adversarial_validator.source.scripts import demonstration, interactive_part
from adversarial_validator.source.targets import GivenTests, Target, label_of


def read_tests(given: Path | str) -> GivenTests:
    """Read a file, or take a string as a file's text."""
    if isinstance(given, str):
        tests = GivenTests("given_tests.py", SourceFile(given).text)
    elif given.suffix == ".py":
        text, path = read_source(given).text, given.resolve()
        tests = GivenTests(label_of(path), text, path, (path.parent,))
    else:
        raise InputError(f"{given} is not a Python file. Give --tests a file that ends in .py.")
    parse_module(tests.text, tests.label)
    return tests


def given_in(root: Path, target: Target) -> dict[str, GivenTests]:
    """Key the given tests by the start of their ids. Only a file below `root` keeps its path."""
    found = {}
    for tests in target.tests:
        if tests.path and tests.path.is_relative_to(root):
            found[tests.path.relative_to(root).as_posix()] = tests
        else:
            is_taken = tests.path and (root / tests.label).exists()
            found[str(tests.path) if is_taken else tests.label] = replace(tests, path=None)
    return found


@contextmanager
def on_disk(target: Target, settings: Settings) -> Iterator[tuple[Target, Settings]]:
    """Make a temporary project of a paste. A function in a file is left as it is."""
    if target.path:
        yield target, settings
        return
    code = Outline(target.file.text, target.name)
    omitted = [*interactive_part(code), *demonstration(code)]
    text = ast.unparse(ast.Module([each for each in code.tree.body if each not in omitted], []))
    with temporary_folder("advval-paste-") as root:
        # The aliases are searched last, so that an installed module keeps its name.
        path, aliases = root / f"{target.module}.py", root / "other-names"
        aliases.mkdir()
        files = {path: text, root / "pyproject.toml": ""}
        alias = f"import sys\nsys.modules[__name__] = __import__({target.module!r})\n"
        for name in _modules_asked_for(target.tests, {"*", *code.definitions}):
            files[aliases.joinpath(*name.split("."), "__init__.py")] = alias
        for file, content in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content, encoding="utf-8")
        tests = tuple(replace(t, folders=(aliases,), paste=target.module) for t in target.tests)
        saved = replace(target, file=SourceFile(text), path=path, import_root=root, tests=tests)
        yield saved, replace(settings, cache=False, python=settings.python or sys.executable)


def _modules_asked_for(given: Sequence[GivenTests], names: set[str]) -> set[str]:
    """Return the modules in which the tests expect to find one of `names`."""
    nodes = [node for tests in given for node in ast.walk(parse_module(tests.text))]
    imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    used = set(map(dotted_name, nodes))
    asked: set[str] = set()
    for node in imports:
        for name, meaning in bindings_of(node, "", is_package=False):
            asked.add(f"{meaning}.*" if name == "*" else meaning)
            asked |= {
                meaning + use.removeprefix(name) for use in used if use.startswith(f"{name}.")
            }
    parts = (dotted.rpartition(".") for dotted in asked)
    return {module for module, _, name in parts if module and name in names}
