"""Finds the functions, in any module, that use what a change altered.

The search runs on the previous version, where names that the change removed still resolve.
"""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.source.modules import Module
from adversarial_validator.source.outline import (
    Function,
    body_of,
    dotted_name,
    is_main_guard,
    local_names,
    strings_in,
)
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import source_files
from adversarial_validator.source.trees import Tree, text_of

MAX_DISTANCE = 3
MAX_MODULES = 200
"""The most modules read at each distance, so that a common word cannot cost the whole project."""

DefinedName: TypeAlias = tuple[Path, str]
"""A file, and a top-level name or `Class.method` in it."""


def users_of_change(
    versions: Versions, files: Sequence[FileChange]
) -> Iterator[tuple[Module, str]]:
    """Yield the functions that use what `files` altered, nearest first. Some may have changed."""
    root, project = versions.before.resolve(), versions.project
    paths = [path for path in source_files(root) if not path.is_symlink()] if files else []
    read = cache(text_of)
    frontier: set[DefinedName] = set()
    readers: set[DefinedName] = set()
    for file in files:
        place = Path(os.path.realpath(root / file.path_before))
        if file.points_elsewhere:
            inside = (path for path in paths if path.is_relative_to(place))
            frontier |= {(path, name) for path in inside for name in parts_of(read(path)) if name}
        elif not file.is_python:
            readers |= {(path, name) for path in paths for name in readers_in(read(path), file)}
        elif file.before is not None:
            frontier |= {(place, name) for name in altered_names(file)}
    for path, name in sorted(readers - frontier):
        if (reader := project.usable(path)) and name in reader.functions:
            yield reader, name
    frontier |= {(path, n) for path, name in readers for n in (name, _owner_if_implicit(name))}
    seen = set(frontier)
    for _ in range(MAX_DISTANCE):
        words = {part for _, name in frontier for part in name.split(".")}
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(words)))})\b")
        near = [path for path in paths if words and pattern.search(read(path))][:MAX_MODULES]
        found: set[DefinedName] = set()
        for module in filter(None, map(project.usable, near)):
            for name in _users_in(project, module, frontier):
                if name in module.functions and (module.path, name) not in seen:
                    yield module, name
                found |= {(module.path, name), (module.path, _owner_if_implicit(name))}
        frontier = found - seen
        seen |= frontier


def readers_in(source: str, file: FileChange) -> set[str]:
    """Return the names in `source` whose code mentions the data `file`."""
    base = file.path_before.rpartition("/")[2]
    return {
        name
        for name, nodes in (parts_of(source).items() if base in source else ())
        for text in strings_in(part for node in nodes for part in ast.walk(node))
        if name and text.rpartition("/")[2] == base
    }


@lru_cache(maxsize=1024)  # It is asked again for each function that is compared.
def altered_names(file: FileChange) -> frozenset[str]:
    """Return the names whose code changed in more than comments, layout and docstrings."""
    old, new = (
        {name: [*map(code_of, nodes)] for name, nodes in parts_of(text).items()}
        for text in (file.old_text, "" if file.old_path else file.new_text)
    )
    altered = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)} - {""}
    return frozenset([*altered, *map(_owner_if_implicit, altered)])


def _owner_if_implicit(name: str) -> str:
    """Return the class of a special method, which its users run without naming it, or `name`."""
    return name.partition(".")[0] if name.endswith("__") else name


def parts_of(text: str) -> dict[str, list[ast.AST]]:
    """Map each top-level name and `Class.method` to its code.

    A class's own name has everything but its methods. Statements that set no name are under "".
    """
    parts: dict[str, list[ast.AST]] = defaultdict(list)
    for node in Tree(text).module.body:
        if isinstance(node, Function):
            parts[node.name].append(node)
        elif isinstance(node, ast.ClassDef):
            parts[node.name] += [*node.bases, *node.keywords, *node.decorator_list]
            for member in node.body:
                if not is_inert(member):
                    suffix = f".{member.name}" if isinstance(member, Function) else ""
                    parts[node.name + suffix].append(member)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            source = f"{getattr(node, 'level', 0)} {getattr(node, 'module', '')}"
            for alias in node.names:
                bound = alias.asname or alias.name.partition(".")[0]
                parts[bound].append(ast.copy_location(ast.Constant(f"{source} {alias.name}"), node))
        elif not is_inert(node):
            names = set() if is_main_guard(node) else set(names_set(node))
            for name in names or [""]:
                parts[name].append(node)
    return parts


def is_inert(node: ast.AST) -> bool:
    """Tell whether `node` is a docstring, `...` or `pass`."""
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def names_set(statement: ast.AST) -> Iterator[str]:
    """Yield the names that the statement binds, assigns an item of, or calls a method on."""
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


def code_of(node: ast.AST) -> str:
    """Return a text that is the same for nodes which differ only in layout or comments."""
    if isinstance(node, Function):
        parts = [node.args, *node.decorator_list, *body_of(node)]
        return type(node).__name__ + "".join(map(ast.dump, parts))
    return ast.dump(node)


def _users_in(project: Project, module: Module, names: set[DefinedName]) -> Iterator[str]:
    words = {part for _, name in names for part in name.split(".")}
    aliases = {
        alias
        for alias, meanings in module.bindings.items()
        if any(meaning.rpartition(".")[2] in words for meaning in meanings)
    }
    for name, parts in parts_of(module.file.text).items():
        nodes = [node for part in parts for node in ast.walk(part)]
        dotted = set(filter(None, map(dotted_name, nodes)))
        dotted |= {name.partition(".")[0]} if "." in name else set()
        # Following a name through imports is slow, and most cannot lead to any of these.
        near = {used for used in dotted if (words | aliases) & {*used.split(".")}}
        functions = [part for part in parts if near and isinstance(part, Function)]
        local = {n for part in functions for n in local_names(part)} - module.bindings.keys()
        outer = [used for used in near if used.partition(".")[0] not in local]
        places = (place for used in outer for place in project.trail((module, used)))
        heads = {(owner.path, there.partition(".")[0]) for owner, there in places}
        # Types are not followed, so any attribute may be a method of any class in sight.
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        methods = {(path, f"{head}.{a}") for path, head in heads for a in attributes}
        if name and names & (heads | methods):
            yield name
