"""What a name in a module stands for, followed through the project's imports as text."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import parse_module, read_source
from adversarial_validator.source.imports import imported_module, module_file


@dataclass(frozen=True)
class Definition:
    """A class, function or assignment of the project's."""

    node: ast.stmt
    namespace: "Namespace"


Meaning: TypeAlias = Definition | str | None
"""A string is the dotted name of a module, or of something outside the project."""


class Namespace:
    def __init__(
        self,
        tree: ast.Module,
        module: str = "",
        root: Path | None = None,
        *,
        is_package: bool = False,
        siblings: dict[str, "Namespace | None"] | None = None,
    ) -> None:
        self.module = module
        self._tree, self._root, self._is_package = tree, root, is_package
        self._siblings: dict[str, Namespace | None] = (
            {module: self} if siblings is None else siblings
        )
        self._sought: set[str] = set()

    @cached_property
    def classes(self) -> list[Definition]:
        nodes = _statements(self._tree.body)
        return [Definition(node, self) for node in nodes if isinstance(node, ast.ClassDef)]

    def resolve(self, node: ast.expr) -> Meaning:
        match node:
            case ast.Name(id=name):
                return self._lookup(name)
            case ast.Subscript(value=generic):
                return self.resolve(generic)
            case ast.Attribute(value=owner, attr=name):
                if isinstance(module := self.resolve(owner), str):
                    return self._member(module, name)
        return None

    def _lookup(self, name: str) -> Meaning:
        if name in self._sought:  # Imports may go round in a circle.
            return None
        self._sought.add(name)
        try:
            meanings = (self._meaning_in(node, name) for node in _statements(self._tree.body))
            return next(filter(None, meanings), None)
        finally:
            self._sought.remove(name)

    def _meaning_in(self, node: ast.stmt, name: str) -> Meaning:
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    if name == (alias.asname or alias.name.partition(".")[0]):
                        return alias.name if alias.asname else name
            case ast.ImportFrom(names=aliases):
                module = imported_module(node, self.module, is_package=self._is_package)
                for alias in aliases:
                    if name == (alias.asname or alias.name):
                        return self._member(module, alias.name)
                    if alias.name == "*" and (other := self._sibling(module)):
                        return other._lookup(name)
            case _ if name == _name_defined(node):
                return Definition(node, self)
        return None

    def _member(self, module: str, name: str) -> Meaning:
        other = self._sibling(module)
        return (other and other._lookup(name)) or f"{module}.{name}"

    def _sibling(self, module: str) -> "Namespace | None":
        if module not in self._siblings:
            self._siblings[module] = self._read(module)
        return self._siblings[module]

    def _read(self, module: str) -> "Namespace | None":
        path = module_file(self._root, module) if self._root else None
        if path is None:
            return None
        try:
            tree = parse_module(read_source(path).text)
        except InputError:
            return None
        is_package = path.name == "__init__.py"
        return Namespace(tree, module, self._root, is_package=is_package, siblings=self._siblings)


def _statements(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """With those under `if TYPE_CHECKING:`, `try:` and the like."""
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _statements([*node.body, *node.orelse])
        else:
            yield node


def _name_defined(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    named = getattr(node, "name", None)  # A `type` statement holds its name as a node.
    return named.id if isinstance(named, ast.Name) else named
