"""Indexes a project's modules, each read once, and what each of their names depends on."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TypeAlias

from adversarial_validator.errors import InputError
from adversarial_validator.source.environments import Environment, read_environment
from adversarial_validator.source.files import read_source
from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.imports import with_packages
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.modules import Module
from adversarial_validator.source.pytest_settings import pythonpath_for
from adversarial_validator.source.resolver import Resolver
from adversarial_validator.source.targets import python_files

ScopedName: TypeAlias = tuple[Module, str]
"""A name, perhaps dotted, as one module sees it."""


class Project(Resolver[Module]):
    def __init__(
        self, python: str | None = None, copies: Mapping[Path, Path] = MappingProxyType({})
    ) -> None:
        """`copies` maps each folder that holds another version to the working tree."""
        super().__init__()
        self._copies = copies
        self._interpreter_in = cache(lambda folder: interpreter_for(folder / "any.py", python))
        self._modules: dict[Path, Module] = {}
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self._read_environment = cache(read_environment)
        self._surroundings = cache(self._find_surroundings)
        self._imported = cache(self._find_imported)
        self._meanings = cache(self._find_meanings)
        self._used_by = cache(self._find_used_by)

    def read(self, path: Path) -> Module:
        """Return the module at `path`. Raise `InputError` if it cannot be read or parsed."""
        real = Path(os.path.realpath(path))
        if real not in self._modules:
            self._stamps[real] = _stamp(real)
            self._interpreter_in(real.parent)  # It may be needed to parse the file.
            self._modules[real] = Module(real, read_source(path), str(path))
        return self._modules[real]

    def watch(self, files: Iterable[Path]) -> None:
        """Note the files' present state, so that `is_as_read` can answer for them too."""
        for path in files:
            self._stamps.setdefault(path, _stamp(path))

    def is_as_read(self, path: Path) -> bool:
        return path not in self._stamps or self._stamps[path] == _stamp(path)

    def environment(self, module: Module) -> Environment:
        return self._surroundings(module.path.parent, module.root)[0]

    def imported_files(self, module: Module) -> set[Path]:
        """Return the project's other files that importing or calling `module` may load."""
        return set(reachable([module.path], self._imported)) - {module.path}

    def reach(self, module: Module, names: Iterable[str]) -> set[ScopedName]:
        """Return the top-level names, in any module, that using `names` may lead to."""
        starts = (place for name in names for place in self._meanings((module, name)))
        return set(reachable(starts, self._used_by))

    def _find_used_by(self, place: ScopedName) -> set[ScopedName]:
        module, name = place
        uses = module.units[name].uses if name in module.units else ()
        return set[ScopedName]().union(*(self._meanings((module, used)) for used in uses))

    def _find_meanings(self, place: ScopedName) -> frozenset[ScopedName]:
        """Return every definition or variable that a dotted name may lead to through imports."""
        heads = ((owner, name.partition(".")[0]) for owner, name in self.trail(place))
        return frozenset((m, name) for m, name in heads if name in m.units or name in m.state)

    def roots(self, module: Module) -> tuple[Path, ...]:
        return self._surroundings(module.path.parent, module.root)[1]

    def _find_surroundings(self, folder: Path, root: Path) -> tuple[Environment, tuple[Path, ...]]:
        environment, project = self._environment_in(folder), project_root(folder)
        roots = (root, *pythonpath_for(folder), project, project / "src", *environment.source_roots)
        return environment, tuple(dict.fromkeys(roots))

    def _environment_in(self, folder: Path) -> Environment:
        """Return the environment. In a copy, editable installs point into that copy."""
        for copy, tree in self._copies.items():
            if folder.is_relative_to(copy):
                original = tree / folder.relative_to(copy)
                found = self._read_environment(self._interpreter_in(original))
                roots = (
                    copy / root.relative_to(tree) if root.is_relative_to(tree) else root
                    for root in found.source_roots
                )
                return replace(found, source_roots=tuple(roots))
        return self._read_environment(self._interpreter_in(folder))

    def _read(self, path: Path) -> Module | None:
        try:
            return self.read(path)
        except InputError:
            return None

    def _find_imported(self, path: Path) -> set[Path]:
        if not (module := self.usable(path)):
            return set()
        names = {each for name in (module.name, *module.imports) for each in with_packages(name)}
        files = [self.file_of(name, self.roots(module)) for name in names]
        if module.has_dynamic_imports:
            package = module.root / module.name.partition(".")[0]
            folder = package if package.is_dir() else module.root
            files += python_files(folder)
        return {Path(os.path.realpath(file)) for file in files if file}


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
