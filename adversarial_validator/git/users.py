"""The functions that use what a change altered, in any module.

They are sought in the previous version, where what the change removed can still be followed.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.git.change import FileChange
from adversarial_validator.git.versions import Versions
from adversarial_validator.source.modules import Module
from adversarial_validator.source.outline import (
    Function,
    body_of,
    dotted_name,
    is_main_guard,
    local_names,
)
from adversarial_validator.source.project import Project
from adversarial_validator.source.resolver import imported_as
from adversarial_validator.source.targets import source_files
from adversarial_validator.source.trees import Tree, text_of

MAX_DISTANCE = 3
MAX_MODULES = 200
"""Read at each distance. A common word could otherwise have a whole project parsed."""

Name: TypeAlias = tuple[Path, str]
"""A file, and a top-level name or `Class.method` in it."""


def users_of_change(
    versions: Versions, files: Sequence[FileChange]
) -> Iterator[tuple[Module, str]]:
    """Nearest first. Some may have changed themselves."""
    root, project = versions.before.resolve(), versions.project
    frontier = {
        (root / file.path_before, name)
        for file in files
        if file.before is not None
        for name in altered_names(file)
    }
    seen = set(frontier)
    paths = [path for path in source_files(root) if not path.is_symlink()] if frontier else []
    read = cache(text_of)
    for _ in range(MAX_DISTANCE):
        words = {part for _, name in frontier for part in name.split(".")}
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(words)))})\b")
        near = [path for path in paths if words and pattern.search(read(path))][:MAX_MODULES]
        found: set[Name] = set()
        for module in filter(None, map(project.usable, near)):
            for name in _users_in(project, module, frontier):
                if name in module.functions and (module.path, name) not in seen:
                    yield module, name
                found |= {(module.path, name), (module.path, _owner_if_implicit(name))}
        frontier = found - seen
        seen |= frontier


def altered_names(file: FileChange) -> set[str]:
    """Those whose code differs by more than comments, layout and docstrings."""
    old, new = (
        {name: [*map(_code_of, nodes)] for name, nodes in _parts(text).items()}
        for text in (file.old_text, "" if file.old_path else file.new_text)
    )
    altered = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    return altered | set(map(_owner_if_implicit, altered))


def _owner_if_implicit(name: str) -> str:
    """Whoever uses a class may run its `__init__` or `__eq__` without naming it."""
    return name.partition(".")[0] if name.endswith("__") else name


def _parts(text: str) -> dict[str, list[ast.AST]]:
    """The code behind each name. A class stands for all of it but its methods."""
    parts: dict[str, list[ast.AST]] = defaultdict(list)
    for node in Tree(text).module.body:
        if isinstance(node, Function):
            parts[node.name].append(node)
        elif isinstance(node, ast.ClassDef):
            parts[node.name] += [*node.bases, *node.decorator_list]
            for member in node.body:
                if not isinstance(member, ast.Expr):
                    suffix = f".{member.name}" if isinstance(member, Function) else ""
                    parts[node.name + suffix].append(member)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            source = f"{getattr(node, 'level', 0)} {getattr(node, 'module', '')}"
            for alias in node.names:
                bound = alias.asname or alias.name.partition(".")[0]
                parts[bound].append(ast.Constant(f"{source} {alias.name}"))
        elif not is_main_guard(node):
            for name in _names_set(node):
                parts[name].append(node)
    return parts


def _names_set(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case (
                ast.Name(id=name, ctx=ast.Store())
                | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name))))
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
            ):
                yield name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]


def _code_of(node: ast.AST) -> str:
    if isinstance(node, Function):
        parts = [node.args, *node.decorator_list, *body_of(node)]
        return type(node).__name__ + "".join(map(ast.dump, parts))
    return ast.dump(node)


def _users_in(project: Project, module: Module, names: set[Name]) -> Iterator[str]:
    words = {part for _, name in names for part in name.split(".")}
    aliases = {
        alias
        for alias, meanings in module.bindings.items()
        if any(meaning.rpartition(".")[2] in words for meaning in meanings)
    }
    for name, parts in _parts(module.file.text).items():
        nodes = [node for part in parts for node in ast.walk(part)]
        dotted = set(filter(None, map(dotted_name, nodes)))
        dotted |= {name.partition(".")[0]} if "." in name else set()
        # Following a name through imports is slow, and most cannot lead to any of these.
        near = {used for used in dotted if (words | aliases) & {*used.split(".")}}
        functions = [part for part in parts if near and isinstance(part, Function)]
        local = {n for part in functions for n in local_names(part)} - module.bindings.keys()
        outer = [used for used in near if used.partition(".")[0] not in local]
        heads = {head for used in outer for head in _meanings(project, module, used)}
        # Types are not followed, so any attribute may be a method of any class in sight.
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        if names & (heads | {(path, f"{head}.{a}") for path, head in heads for a in attributes}):
            yield name


def _meanings(project: Project, module: Module, dotted: str) -> Iterator[Name]:
    """The name here, in the module that it is imported from, and where it is defined."""
    places = [(module, dotted), project.definition((module, dotted))]
    places += [project.locate(meaning, [module.root]) for meaning in imported_as(module, dotted)]
    return ((owner.path, name.partition(".")[0]) for owner, name in filter(None, places))
