"""The names that a module, class or function binds, and what they can be known to stand for."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.source.imports import bindings_of, module_location
from adversarial_validator.source.outline import Function, decorators, strings_in
from adversarial_validator.source.trees import Tree

_Inner: TypeAlias = ast.ClassDef | Function | ast.Lambda
_MAKES_NAMES = re.compile(r"\b(globals|locals|vars)\(\)|\bexec\(|sys\.modules\[|__path__")
_HOOKS = {"__getattr__", "__getattribute__"}


class File:
    def __init__(self, root: Path, path: str, tree: Tree) -> None:
        self.path, self.tree = path, tree
        start, self.name = module_location(root / path)
        self.start = os.path.relpath(start, root)
        """The folder from which it is imported."""
        self.is_package = Path(path).stem == "__init__"
        self.names_in = cache(_names_in)
        self.names = self.names_in(tree.module)
        self.units = {n for n, nodes in self.names.items() if not isinstance(nodes[0], ast.alias)}
        self.bindings: dict[str, list[str]] = {}
        for node in own_nodes(tree.module):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name, meaning in bindings_of(node, self.name, is_package=self.is_package):
                    self.bindings.setdefault(name, []).append(meaning)

    @cached_property
    def stores(self) -> dict[str, list[ast.Attribute]]:
        return stores_in(self.tree.module)

    @cached_property
    def exports(self) -> set[str] | None:
        """The strings in `__all__`, if there is one."""
        if "__all__" not in self.names:
            return None
        parts = (p for node in self.names["__all__"] for p in ast.walk(self.tree.parents[node]))
        return set(strings_in(parts))

    def local_binders(self, name: ast.Name) -> list[ast.AST]:
        """What binds it in the function or class around it. Empty for a top-level name."""
        path = pairwise([name, *self.tree.above(name)])
        scopes = (s for inner, s in path if isinstance(s, _Inner) and inner in _body(s))
        for depth, scope in enumerate(scopes):
            is_visible = not (depth and isinstance(scope, ast.ClassDef))
            if is_visible and (binders := self.names_in(scope).get(name.id)):
                return binders
        return []

    def may_have(self, name: str) -> bool:
        """In a way that its top level does not show."""
        is_hooked = not self.tree.parses or not _HOOKS.isdisjoint(self.names)
        return is_hooked or name.startswith("__") or bool(_MAKES_NAMES.search(self.tree.text))


@dataclass(frozen=True)
class Class:
    file: File
    node: ast.ClassDef

    @property
    def names(self) -> dict[str, list[ast.AST]]:
        return self.file.names_in(self.node)

    @cached_property
    def stores(self) -> dict[str, list[ast.Attribute]]:
        return stores_in(self.node)

    @property
    def is_open(self) -> bool:
        """Whether it may have members that the syntax tree does not show."""
        is_hooked = bool(self.node.keywords) or not _HOOKS.isdisjoint(self.names)
        return is_hooked or bool(re.search(r"setattr|__dict__|vars\(", ast.unparse(self.node)))


@dataclass(frozen=True)
class Receiver:
    """A class or one of its instances, as what a member is looked up on."""

    of: Class
    is_instance: bool = False
    is_exact: bool = True
    """If not, it may be a subclass."""
    is_super: bool = False


@dataclass(frozen=True)
class Routine:
    file: File
    node: Function
    through: Receiver | None = None
    """What it was looked up on, if it is a method."""


class Vague(Enum):
    MISSING = auto()
    PRESENT = auto()
    """It exists, and no more is known."""
    UNKNOWN = auto()


Meaning: TypeAlias = Vague | File | Receiver | Routine


def class_in(meaning: Meaning) -> Class | None:
    """If it is the class itself."""
    return meaning.of if isinstance(meaning, Receiver) and not meaning.is_instance else None


def exists(meaning: Meaning) -> bool:
    return meaning not in (Vague.MISSING, Vague.UNKNOWN)


def own_nodes(holder: ast.Module | _Inner) -> Iterator[ast.AST]:
    """In the order of the text, without the insides of nested functions and classes."""
    waiting = _body(holder)[::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _Inner):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def stores_in(holder: ast.AST) -> dict[str, list[ast.Attribute]]:
    """The attributes that are assigned anywhere inside, on any object."""
    found = defaultdict[str, list[ast.Attribute]](list)
    for node in ast.walk(holder):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            found[node.attr].append(node)
    return dict(found)


def _body(holder: ast.Module | _Inner) -> list[ast.AST]:
    return [*holder.body] if isinstance(holder.body, list) else [holder.body]


def _names_in(holder: ast.Module | _Inner) -> dict[str, list[ast.AST]]:
    """Each with the definitions, parameters, imported names and targets that bind it."""
    found = defaultdict[str, list[ast.AST]](list)
    parameters = ast.iter_child_nodes(holder.args) if hasattr(holder, "args") else ()
    for node in (*parameters, *own_nodes(holder)):
        match node:
            case ast.alias():
                found[node.asname or node.name.partition(".")[0]].append(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                if not {"overload", "setter", "deleter"} & decorators(node):
                    found[node.name].append(node)
            case (
                ast.Name(id=name, ctx=ast.Store() | ast.Del())
                | ast.arg(arg=name)
                | ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                found[name].append(node)
    for node in ast.walk(holder):
        if isinstance(node, ast.Global if isinstance(holder, ast.Module) else ast.Nonlocal):
            for name in node.names:
                found[name].append(node)
    return dict(found)
