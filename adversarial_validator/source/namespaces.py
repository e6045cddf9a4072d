"""Resolves a name in a syntax tree to the tree of its definition."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import parse_module, read_source
from adversarial_validator.source.ignored import ignored_files, private_constants
from adversarial_validator.source.imports import bindings_of, module_file, module_name
from adversarial_validator.source.outline import dotted_name
from adversarial_validator.source.pytest_settings import pythonpath_for
from adversarial_validator.source.resolver import Resolver, imported_as


@dataclass(frozen=True)
class Definition:
    """A class, function or assignment of the project's."""

    node: ast.stmt
    namespace: "Namespace"


class Namespace:
    """The top-level names of one module. Of several statements that bind one, the first counts."""

    def __init__(
        self,
        tree: ast.Module,
        module: str = "",
        root: Path | None = None,
        *,
        is_package: bool = False,
        resolver: "Resolver[Namespace] | None" = None,
    ) -> None:
        self.module = module
        self._resolver = resolver or _Namespaces(root, self)
        nodes = list(_statements(tree.body))
        self.classes = [Definition(node, self) for node in nodes if isinstance(node, ast.ClassDef)]
        self.units: dict[str, Definition] = {}
        self.bindings: dict[str, list[str]] = {}
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name, meaning in bindings_of(node, module, is_package=is_package):
                    if name == "*" or not self._binds(name):
                        self.bindings.setdefault(name, []).append(meaning)
            elif (defined := _name_defined(node)) and not self._binds(defined):
                self.units[defined] = Definition(node, self)

    def resolve(self, node: ast.expr) -> Definition | str | None:
        """Return the project's definition, or the dotted name of a module or an outside object."""
        while isinstance(node, ast.Subscript):
            node = node.value
        found = None
        for namespace, name in self._resolver.trail((self, dotted_name(node))):
            if name.partition(".")[0] in namespace.units:
                return namespace.units.get(name)
            found = next(iter(imported_as(namespace, name)), found)
        return found

    def _binds(self, name: str) -> bool:
        return name in self.units or name in self.bindings


class _Namespaces(Resolver[Namespace]):
    """The modules below one root. The text of `own` may not be what its file holds."""

    def __init__(self, root: Path | None, own: Namespace) -> None:
        super().__init__()
        self._roots: tuple[Path, ...] = (root, *pythonpath_for(root)) if root else ()
        self._own = own

    def roots(self, module: Namespace) -> tuple[Path, ...]:
        return self._roots

    def _read(self, path: Path) -> Namespace | None:
        root = next(filter(path.is_relative_to, self._roots))
        name = module_name(path, root)
        if name == self._own.module:
            return self._own
        try:
            tree = parse_module(read_source(path).text)
        except InputError:
            return None
        target = module_file(root, self._own.module)
        for constant in private_constants(tree) if ignored_files(root, [path], target) else ():
            constant.value = ...  # A secret could become an input, or be shown to the model.
        return Namespace(tree, name, is_package=path.name == "__init__.py", resolver=self)


def _statements(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements, including those under `if TYPE_CHECKING:`, `try:` and the like."""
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
