"""The files that could use something whose name or signature changed."""

import ast
from collections.abc import Iterator
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.scopes import (
    File,
    own_nodes,
    stores_in,
)
from adversarial_validator.commands.review.proof.interfaces.versions import Version
from adversarial_validator.git.versions import Versions
from adversarial_validator.source.outline import Function, last_name, names_used


def files_to_read(versions: Versions, old: Version, new: Version) -> list[str]:
    names: set[str] = set()
    changed = [file for file in versions.files if file.path.endswith(".py")]
    for file in changed:
        is_gone = file.after is None or bool(file.old_path)
        after = set() if is_gone else set(_surface(new.file(file.path)))
        lost = {name for name, _ in set(_surface(old.file(file.path_before))) - after}
        if is_gone or "*" in lost:
            path = Path(file.path_before)
            lost.add(path.parent.name if path.stem == "__init__" else path.stem)
        names |= lost
    paths: set[str] = set()
    fresh = names = {name for name in names if name.isidentifier()}
    while fresh:
        paths.update(new.mentioning(fresh))
        fresh = {alias for path in paths for alias in _aliases(new.file(path), names)} - names
        names = names | fresh
    return sorted(paths | {file.path for file in changed if file.after})


def _surface(file: File, holder: ast.ClassDef | None = None) -> Iterator[tuple[str, object]]:
    """Names by which code is reached, each with all that a caller depends on."""
    owner = holder.name if holder else ""
    for name, nodes in file.names_in(holder or file.tree.module).items():
        shape = (owner, name, *file.bindings.get(name, ()), *(_shape(n, file) for n in nodes))
        yield owner if holder and name.startswith("__") else name, shape
        if isinstance(node := nodes[0], ast.ClassDef):
            yield from _surface(file, node)
            yield from ((store, name) for store in stores_in(node))


def _shape(node: ast.AST, file: File) -> object:
    if isinstance(node, Function):
        return type(node), ast.dump(node.args), *map(ast.dump, node.decorator_list)
    if isinstance(node, ast.ClassDef):
        fields = [part for part in own_nodes(node) if isinstance(part, ast.AnnAssign)]
        has_constructor = "__init__" in file.names_in(node)
        return has_constructor, *map(ast.dump, [*node.bases, *node.decorator_list, *fields])
    value = getattr(file.tree.parents[node], "value", None)
    return ast.dump(value) if isinstance(value, ast.Name | ast.Attribute) else None


def _aliases(file: File, names: set[str]) -> Iterator[str]:
    """Other names for the same things, and the classes that inherit from them."""
    for name, [node, *_] in file.names.items():
        match node, file.tree.parents[node]:
            case ast.alias(name=original), ast.ImportFrom() if original in names:
                yield name
            case _, ast.Assign(value=ast.Name() | ast.Attribute() as value):
                if last_name(value) in names:
                    yield name
            case ast.ClassDef(bases=bases), _:
                if any(last_name(base) in names or names_used(base) & names for base in bases):
                    yield name
