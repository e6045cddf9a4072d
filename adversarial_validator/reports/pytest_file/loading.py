"""Writes how a test file imports the code: plainly, wherever that is sure to find it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from adversarial_validator.records import Suite
from adversarial_validator.reports.pytest_file.scope import FileScope
from adversarial_validator.reports.python_text import indented
from adversarial_validator.source.pytest_settings import nearest_settings, pythonpath_for

_ALREADY_IMPORTED = {*sys.stdlib_module_names, "hypothesis", "packaging", "pluggy", "py", "pytest"}


def uses_importlib_mode(folder: Path) -> bool:
    """Return whether pytest imports with importlib, and so puts no test folder on `sys.path`."""
    found = nearest_settings([folder, *folder.parents])
    return found is not None and "importlib" in found[1].get("addopts", "")


def top_level_names(suite: Suite) -> set[str]:
    return {suite.module.partition(".")[0], *suite.project_names}


class ImportWriter:
    """`has_namesakes` says that other tests in the folder import other modules of these names."""

    def __init__(
        self, scope: FileScope, suites: Sequence[Suite], folder: Path, *, has_namesakes: bool
    ) -> None:
        self._scope, self._suites, self._folder = scope, suites, folder
        first = suites[0]
        self._root = Path(first.import_root).resolve() if first.import_root else folder
        self._names = sorted({name for suite in suites for name in top_level_names(suite)})
        self._omitted = list(dict.fromkeys(line for suite in suites for line in suite.omitted))
        self._variables = sorted({name for suite in suites for name in suite.variables})
        self._has_effects = any(suite.import_has_effects for suite in suites)
        self.is_confined = self._has_effects or not all(suite.is_pure for suite in suites)
        on_path = {*pythonpath_for(folder)}
        if not uses_importlib_mode(folder):
            folders = (folder, *folder.parents)
            on_path.add(next(each for each in folders if not (each / "__init__.py").exists()))
        self._search_path = [Path(each) for each in first.search_path]
        self._missing = [each for each in (self._root, *self._search_path) if each not in on_path]
        home = self._root.parent if self._root.name == "src" else self._root
        is_stray = "." not in first.module and not folder.is_relative_to(home)
        # A framework keeps the modules that it first imported, so those cannot be isolated.
        self._is_set_up = any(suite.is_set_up for suite in suites)
        self._is_isolated = not self._is_set_up and (
            has_namesakes
            or self._has_effects
            or bool(self._omitted or _ALREADY_IMPORTED & {*self._names})
            or (is_stray and self._root in self._missing)
        )

    def blocks(self) -> tuple[str, list[str]]:
        """Return the imports, and the blocks that must follow the helpers. Call this last."""
        scope, use = self._scope, self._scope.use
        constants, contexts = self._surroundings()
        guard = self._guard()
        steps = []
        if not self._is_isolated:
            for path in reversed(self._missing):
                steps.append(f"{use('sys')}.path.insert(0, str({self._path(path)}))")
        if script := next(filter(None, (suite.manage_script for suite in self._suites)), ""):
            steps.append(f"{use('set_up_django')}({self._path(Path(script))})")
        first = dict.fromkeys(name for suite in self._suites for name in suite.first_imports)
        steps += [f"{use('import_module')}({name!r})" for name in first]
        not_tests = [
            f"{name}.__test__ = False  # pytest would take it for a test"
            for name in scope.their_names
            if name.startswith(("test", "Test"))
        ]
        theirs = scope.their_imports(self._is_project)
        if self._omitted:
            arguments = ", ".join(map(repr, [self._suites[0].module, *self._omitted]))
            theirs.insert(0, f"{use('import_script')}({arguments})")
        later = []
        if script:  # It needs a helper, and those follow the imports.
            later, steps, theirs = ["\n".join([*steps, "", *theirs, *not_tests])], [], []
            not_tests = []
        if contexts or guard:
            lines = [
                f"with {', '.join([*contexts, *guard])}:",
                *indented([*theirs, *not_tests] or ["pass"]),
            ]
            if guard:  # An error here would stop the whole pytest run.
                skip = f'{use("pytest")}.skip(f"on import, {{refusal}}", allow_module_level=True)'
                lines = [
                    "try:",
                    *indented(lines),
                    "except PermissionError as refusal:",
                    *indented([skip]),
                ]
            later, theirs, not_tests = [*later, "\n".join(lines)], [], []
        if contexts:
            fixture = [
                f"@{use('pytest')}.fixture(autouse=True)",
                f"def {scope.free('the_code')}():",
            ]
            fixture += indented([f"with {', '.join(contexts)}:", *indented(["yield"])])
            later.append("\n".join(fixture))
        usual = [*scope.own_imports(), *scope.their_imports(lambda n: not self._is_project(n))]
        parts = [usual, steps, theirs] if steps else [[*usual, *theirs]]
        sections = ["\n".join(part) for part in (*parts, not_tests, constants) if part]
        return "\n\n".join(sections), later

    def _is_project(self, name: str) -> bool:
        return name in self._names or name not in _ALREADY_IMPORTED

    def _surroundings(self) -> tuple[list[str], list[str]]:
        """Return the constants, and the contexts within which the import and each test run."""
        use, code, contexts = self._scope.use, self._scope.free("CODE"), []
        if self._variables:
            contexts.append(f"{use('variables')}({code}, {self._variables!r})")
        if self._is_isolated:
            # The constants of a module with effects may name its temporary folder.
            helper = use("private_modules" if self._has_effects else "own_modules")
            contexts.append(f"{helper}({code}, {self._names!r})")
            if paths := ", ".join(map(self._path, self._search_path)):
                contexts.append(f"{use('search_path')}({code}, [{paths}])")
        return [f"{code} = {self._path(self._root)}"] if contexts else [], contexts

    def _guard(self) -> list[str]:
        """Return the context that confines the import, if it needs one."""
        use = self._scope.use
        if self._has_effects:
            return [f"{use('confined_import')}()"]
        is_plain = self._is_set_up or all(suite.is_import_plain for suite in self._suites)
        if self.is_confined and not is_plain:
            return [f"{use('confined')}({use('warnings')}.warn, move=False)"]
        return []

    def _path(self, place: Path) -> str:
        """Return source for a path relative to the test file, so that both can move together."""
        try:
            steps = Path(os.path.relpath(place.resolve(), self._folder)).parts
        except ValueError:  # On another drive.
            steps = (str(place),)
        up = steps.count("..")
        path = f"{self._scope.use('Path')}(__file__).resolve()"
        path += f".parents[{up}]" if up else ".parent"
        return path + (f" / {'/'.join(steps[up:])!r}" if steps[up:] else "")
