"""Follows a name through a project's imports, as text, to where it is defined."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.imports import module_file

_MAX_DOTS = 10


class ModuleScope(Protocol):
    """The top level of one module."""

    @property
    def units(self) -> Container[str]:
        """The names that it defines."""

    @property
    def bindings(self) -> Mapping[str, Collection[str]]:
        """What each imported name stands for. `*` holds the modules that are imported whole."""


M = TypeVar("M", bound=ModuleScope)


class Resolver(ABC, Generic[M]):
    """Resolves places. A place is a module and a dotted name in it, or "" for the module itself."""

    def __init__(self) -> None:
        self.usable = cache(self._read)
        self.file_of = cache(_file_of)

    @abstractmethod
    def roots(self, module: M) -> tuple[Path, ...]:
        """Return the folders in which the module's imports are searched for."""

    @abstractmethod
    def _read(self, path: Path) -> M | None:
        """Read a module, or return None if it cannot be read."""

    def module(self, dotted: str, roots: Sequence[Path]) -> M | None:
        path = self.file_of(dotted, tuple(roots))
        return self.usable(path) if path else None

    def locate(self, dotted: str, roots: Sequence[Path]) -> tuple[M, str] | None:
        """Split `shop.ship.free` into its module and the name in that."""
        parts = dotted.split(".")
        for length in range(len(parts), 0, -1):
            if path := self.file_of(".".join(parts[:length]), tuple(roots)):
                module, name = self.usable(path), ".".join(parts[length:])
                if module and not name and parts[-1] in module.units:
                    name = parts[-1] if self._is_shadowed(dotted, roots) else ""
                return (module, name) if module else None
        return None

    def trail(self, place: tuple[M, str]) -> list[tuple[M, str]]:
        """Return the place, and every place that imports may lead to from it, nearest first."""
        return list(reachable([place], lambda known: self._origins(*known)))

    def _origins(self, module: M, name: str) -> Iterator[tuple[M, str]]:
        starred = [f"{source}.{name}" for source in module.bindings.get("*", ()) if name]
        meanings = [*imported_as(module, name), *starred] if name.count(".") < _MAX_DOTS else []
        return filter(None, (self.locate(meaning, self.roots(module)) for meaning in meanings))

    def _is_shadowed(self, dotted: str, roots: Sequence[Path]) -> bool:
        """Tell whether a function shadows its module, as after `from .free import free`."""
        outer, _, name = dotted.rpartition(".")
        bindings = package.bindings if (package := self.module(outer, roots)) else {}
        return f"{dotted}.{name}" in bindings.get(name, ()) or dotted in bindings.get("*", ())


def imported_as(module: ModuleScope, name: str) -> list[str]:
    """Expand an imported name: `path.join` gives `os.path.join` after `from os import path`."""
    head, dot, rest = name.partition(".")
    return [meaning + dot + rest for meaning in module.bindings.get(head, ())]


def _file_of(name: str, roots: Sequence[Path]) -> Path | None:
    return next(filter(None, (module_file(root, name) for root in roots)), None)
