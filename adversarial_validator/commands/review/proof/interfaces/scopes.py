"""The names that a module, class or function binds."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from adversarial_validator.commands.review.proof.trees import Tree
from adversarial_validator.source.outline import Function, decorators

Holder: TypeAlias = ast.Module | ast.ClassDef | Function | ast.Lambda
_MAKES_NAMES = re.compile(r"\b(globals|locals|vars)\(\)|\bexec\(|sys\.modules\[|__path__")


@dataclass(frozen=True)
class Imported:
    module: tuple[str, ...]
    level: int = 0
    name: str = ""


Binding: TypeAlias = Imported | ast.AST


class Scope:
    def __init__(self, path: str, tree: Tree, node: Holder, parent: "Scope | None" = None) -> None:
        self.path, self.tree, self.node, self.parent = path, tree, node, parent
        self.name: str = getattr(node, "name", "")
        self._children: dict[Holder, Scope] = {}

    def child(self, node: Holder) -> "Scope":
        if node not in self._children:
            self._children[node] = Scope(self.path, self.tree, node, self)
        return self._children[node]

    def around(self, node: ast.AST) -> "Scope":
        """The scope in which a node of this module is evaluated."""
        scope = self
        for outer, inner in pairwise(reversed([node, *self.tree.above(node)])):
            if isinstance(outer, ast.ClassDef | Function | ast.Lambda) and inner in _body(outer):
                scope = scope.child(outer)
        return scope

    def owner_of(self, name: str) -> "Scope":
        """The scope that binds the name as seen from here, or else the module."""
        scope = self
        while scope.parent:
            is_visible = scope is self or not isinstance(scope.node, ast.ClassDef)
            if is_visible and name in scope.bindings:
                break
            scope = scope.parent
        return scope

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        """`*` holds the modules that are imported whole."""
        found = defaultdict[str, list[Binding]](list)
        if isinstance(self.node, Function | ast.Lambda):
            for part in ast.iter_child_nodes(self.node.args):
                if isinstance(part, ast.arg):
                    found[part.arg].append(part)
        for node in own_nodes(self.node):
            for name, binding in _bound_by(node, self.tree):
                if binding not in found[name]:
                    found[name].append(binding)
        if re.search(r"\b(global|nonlocal) ", self.tree.text):
            for node in ast.walk(self.node):
                if isinstance(node, ast.Nonlocal if self.parent else ast.Global):
                    for name in node.names:
                        found[name].append(node)
        return dict(found)

    @cached_property
    def stores(self) -> dict[str, list[ast.Attribute]]:
        """The attributes that are assigned anywhere inside, on any object."""
        found = defaultdict[str, list[ast.Attribute]](list)
        for node in ast.walk(self.node):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                found[node.attr].append(node)
        return dict(found)

    @cached_property
    def is_open(self) -> bool:
        """Whether it may have names that the syntax tree does not show."""
        if not self.tree.parses or {"__getattr__", "__getattribute__"} & self.bindings.keys():
            return True
        if self.parent:
            return bool(re.search(r"setattr|__dict__|vars\(", ast.unparse(self.node)))
        return bool(_MAKES_NAMES.search(self.tree.text))

    @cached_property
    def exports(self) -> set[str] | None:
        """The strings in `__all__`, if there is one."""
        if "__all__" not in self.bindings:
            return None
        return {
            part.value
            for node in self.bindings["__all__"]
            if isinstance(node, ast.AST)
            for part in ast.walk(self.tree.parents[node] if isinstance(node, ast.Name) else node)
            if isinstance(part, ast.Constant) and isinstance(part.value, str)
        }

    @property
    def module(self) -> "Scope":
        return self.parent.module if self.parent else self


def own_nodes(holder: Holder) -> Iterator[ast.AST]:
    """In the order of the text, without the insides of nested functions and classes."""
    waiting = _body(holder)[::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.ClassDef | Function | ast.Lambda):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def _body(holder: Holder) -> list[ast.AST]:
    return [*holder.body] if isinstance(holder.body, list) else [holder.body]


def imported_by(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Imported:
    if isinstance(node, ast.Import):
        return Imported(tuple(alias.name.split(".")))
    module = tuple(node.module.split(".")) if node.module else ()
    return Imported(module, node.level, "" if alias.name == "*" else alias.name)


def _bound_by(node: ast.AST, tree: Tree) -> Iterator[tuple[str, Binding]]:
    match node:
        case ast.Import() | ast.ImportFrom():
            for alias in node.names:
                if isinstance(node, ast.Import) and not alias.asname:
                    top = alias.name.partition(".")[0]
                    yield top, Imported((top,))
                else:
                    yield alias.asname or alias.name, imported_by(node, alias)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            if not {"overload", "setter", "deleter"} & decorators(node):
                yield node.name, node
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            parent = tree.parents[node]
            yield name, parent if isinstance(parent, ast.Assign | ast.AnnAssign) else node
        case (
            ast.ExceptHandler(name=str(name))
            | ast.MatchAs(name=str(name))
            | ast.MatchStar(name=str(name))
            | ast.MatchMapping(rest=str(name))
        ):
            yield name, node
        case _ if type(node).__name__ == "TypeAlias":
            yield ast.unparse(node).split()[1].partition("[")[0], node
