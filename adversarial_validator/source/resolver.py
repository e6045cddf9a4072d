"""Following a name through a project's imports, as text, to where it is defined."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.imports import module_file

_MOST_DOTS = 10


class Names(Protocol):
    """The top level of one module."""

    @property
    def units(self) -> Container[str]:
        """The names that it defines."""

    @property
    def bindings(self) -> Mapping[str, Collection[str]]:
        """What each imported name stands for. `*` holds the modules that are imported whole."""


M = TypeVar("M", bound=Names)


class Resolver(ABC, Generic[M]):
    """A place is a module, and a name, perhaps dotted, as it sees it. No name means the module."""

    def __init__(self) -> None:
        self.usable = cache(self._read)
        self.file_of = cache(_file_of)

    @abstractmethod
    def roots(self, module: M) -> tuple[Path, ...]:
        """The folders in which its imports are sought."""

    @abstractmethod
    def _read(self, path: Path) -> M | None:
        """None for a file that cannot be read."""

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
                    name = parts[-1] if self._is_hidden(dotted, roots) else ""
                return (module, name) if module else None
        return None

    def trail(self, place: tuple[M, str]) -> list[tuple[M, str]]:
        """The place, and every one that imports may lead to from it, nearest first."""
        return list(reachable([place], lambda known: self._origins(*known)))

    def definition(self, place: tuple[M, str], hops: int = _MOST_DOTS) -> tuple[M, str] | None:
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

    def _origins(self, module: M, name: str) -> Iterator[tuple[M, str]]:
        starred = [f"{source}.{name}" for source in module.bindings.get("*", ()) if name]
        meanings = [*imported_as(module, name), *starred] if name.count(".") < _MOST_DOTS else []
        return filter(None, (self.locate(meaning, self.roots(module)) for meaning in meanings))

    def _is_hidden(self, dotted: str, roots: Sequence[Path]) -> bool:
        """In a package, `from .free import free` hides the module behind its function."""
        outer, _, name = dotted.rpartition(".")
        bindings = package.bindings if (package := self.module(outer, roots)) else {}
        return f"{dotted}.{name}" in bindings.get(name, ()) or dotted in bindings.get("*", ())


def imported_as(module: Names, name: str) -> list[str]:
    """`os.path.join` for `path.join`, after `from os import path`."""
    head, dot, rest = name.partition(".")
    return [meaning + dot + rest for meaning in module.bindings.get(head, ())]


def _file_of(name: str, roots: Sequence[Path]) -> Path | None:
    return next(filter(None, (module_file(root, name) for root in roots)), None)
