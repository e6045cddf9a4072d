"""A project's modules, each read once, and the ways that lead from one to another."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.errors import InputError
from adversarial_validator.source.environments import Environment, read_environment
from adversarial_validator.source.files import read_source
from adversarial_validator.source.imports import module_file
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.modules import Module
from adversarial_validator.source.targets import python_files

Place: TypeAlias = tuple[Module, str]
"""A name, perhaps dotted, as one module sees it."""
_MOST_DOTS = 10


class Project:
    def __init__(self, python: str | None = None) -> None:
        self._interpreter_in = cache(lambda folder: interpreter_for(folder / "any.py", python))
        self._modules: dict[Path, Module] = {}
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self._read_environment = cache(read_environment)
        self._file_of = cache(_file_of)
        self._surroundings = cache(self._find_surroundings)
        self._imported = cache(self._find_imported)
        self._meanings = cache(self._find_meanings)
        self._used_by = cache(self._find_used_by)
        self._usable = cache(self._find_usable)

    def read(self, path: Path) -> Module:
        """Raises `InputError` for a file that cannot be read or parsed."""
        real = Path(os.path.realpath(path))
        if real not in self._modules:
            self._stamps[real] = _stamp(real)
            self._interpreter_in(real.parent)  # It may be needed to parse the file.
            self._modules[real] = Module(real, read_source(path), str(path))
        return self._modules[real]

    def is_as_read(self, path: Path) -> bool:
        return path not in self._stamps or self._stamps[path] == _stamp(path)

    def environment(self, module: Module) -> Environment:
        return self._surroundings(module.path.parent, module.root)[0]

    def imported_files(self, module: Module) -> set[Path]:
        """The project's other files that importing `module` or calling into it may load."""
        found, waiting = {module.path}, [module]
        while waiting:
            new = self._imported(waiting.pop()) - found
            found |= new
            waiting += filter(None, map(self.usable, new))
        return found - {module.path}

    def usable(self, path: Path) -> Module | None:
        return self._usable(path)

    def reach(self, module: Module, names: Iterable[str]) -> set[Place]:
        """The top-level names, in any module, that code which uses `names` may come to use."""
        found = set[Place]().union(*(self._meanings((module, name)) for name in names))
        waiting = list(found)
        while waiting:
            new = self._used_by(waiting.pop()) - found
            found |= new
            waiting += new
        return found

    def definition(self, place: Place, hops: int = _MOST_DOTS) -> Place | None:
        """Where a name is defined, through any re-exports. None unless that is certain."""
        module, name = place
        head = name.partition(".")[0]
        if head in module.units:
            return place
        if not hops or len(module.bindings.get(head, ())) > 1:
            return None
        origins = {self.definition(origin, hops - 1) for origin in self._origins(module, name)}
        origins.discard(None)
        return origins.pop() if len(origins) == 1 else None

    def locate(self, dotted: str, roots: Sequence[Path]) -> Place | None:
        """Split `shop.ship.free` into its module and the name in that."""
        parts = dotted.split(".")
        for length in range(len(parts), 0, -1):
            if path := self._file_of(".".join(parts[:length]), tuple(roots)):
                module = self.usable(path)
                # `from .free import free` hides the module behind its function.
                if module and length == len(parts) and parts[-1] in module.units:
                    return module, parts[-1]
                return (module, ".".join(parts[length:])) if module else None
        return None

    def _find_used_by(self, place: Place) -> set[Place]:
        module, name = place
        uses = module.units[name].uses if name in module.units else ()
        return set[Place]().union(*(self._meanings((module, used)) for used in uses))

    def _find_meanings(self, place: Place) -> frozenset[Place]:
        """Every definition or piece of state that a dotted name may lead to through imports."""
        seen, waiting = {place}, [place]
        while waiting:
            new = {p for p in self._origins(*waiting.pop()) if p[1].count(".") < _MOST_DOTS} - seen
            seen |= new
            waiting += new
        heads = ((owner, name.partition(".")[0]) for owner, name in seen)
        return frozenset((m, name) for m, name in heads if name in m.units or name in m.state)

    def _origins(self, module: Module, name: str) -> Iterator[Place]:
        head, dot, rest = name.partition(".")
        meanings = [meaning + dot + rest for meaning in module.bindings.get(head, ())]
        meanings += [f"{source}.{name}" for source in module.bindings.get("*", ())]
        return filter(None, (self.locate(meaning, self._roots(module)) for meaning in meanings))

    def _roots(self, module: Module) -> tuple[Path, ...]:
        return self._surroundings(module.path.parent, module.root)[1]

    def _find_surroundings(self, folder: Path, root: Path) -> tuple[Environment, tuple[Path, ...]]:
        environment = self._read_environment(self._interpreter_in(folder))
        project = project_root(folder)
        roots = (root, project, project / "src", *environment.source_roots)
        return environment, tuple(dict.fromkeys(roots))

    def _find_usable(self, path: Path) -> Module | None:
        try:
            return self.read(path)
        except InputError:
            return None

    def _find_imported(self, module: Module) -> set[Path]:
        dotted = [name.split(".") for name in (module.name, *module.imports)]
        names = {".".join(parts[: end + 1]) for parts in dotted for end in range(len(parts))}
        files = [self._file_of(name, self._roots(module)) for name in names]
        if module.has_dynamic_imports:
            package = module.root / module.name.partition(".")[0]
            folder = package if package.is_dir() else module.root
            files += python_files(folder, lambda _path, _is_folder: False)
        return {Path(os.path.realpath(file)) for file in files if file}


def _file_of(name: str, roots: Sequence[Path]) -> Path | None:
    return next(filter(None, (module_file(root, name) for root in roots)), None)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
