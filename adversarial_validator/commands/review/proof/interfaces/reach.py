"""The files that could use something whose name or signature changed."""

import ast
from collections.abc import Iterator
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.scopes import (
    Binding,
    Imported,
    Scope,
    own_nodes,
)
from adversarial_validator.commands.review.proof.interfaces.versions import Version
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.source.outline import Function, last_name, names_used


def files_to_read(versions: Versions, old: Version, new: Version) -> list[str]:
    names: set[str] = set()
    changed = [file for file in versions.files if file.path.endswith(".py")]
    for file in changed:
        before = set(_surface(old.scope(file.path_before)))
        is_gone = file.after is None or bool(file.old_path)
        after = set() if is_gone else set(_surface(new.scope(file.path)))
        lost = {name for name, _ in before - after}
        if is_gone or "*" in lost:
            path = Path(file.path_before)
            lost.add(path.parent.name if path.stem == "__init__" else path.stem)
        names |= lost
    paths: dict[str, None] = {}
    fresh = names = {name for name in names if name.isidentifier()}
    while fresh:
        paths |= dict.fromkeys(new.mentioning(fresh))
        fresh = {alias for path in paths for alias in _aliases(new.scope(path), names)} - names
        names = names | fresh
    return sorted({*paths, *(file.path for file in changed if file.after)})


def _surface(scope: Scope) -> Iterator[tuple[str, object]]:
    """Names by which code is reached, each with all that a caller depends on."""
    for name, bindings in scope.bindings.items():
        shape = (scope.name, name, *map(_shape, bindings))
        yield scope.name if scope.parent and name.startswith("__") else name, shape
        if isinstance(node := bindings[0], ast.ClassDef):
            yield from _surface(scope.child(node))
            yield from ((store, name) for store in scope.child(node).stores)


def _shape(binding: Binding) -> object:
    if isinstance(binding, Function):
        return type(binding), ast.dump(binding.args), *map(ast.dump, binding.decorator_list)
    if isinstance(binding, ast.ClassDef):
        fields = [node for node in own_nodes(binding) if isinstance(node, ast.AnnAssign)]
        has_constructor = any(getattr(node, "name", "") == "__init__" for node in binding.body)
        return has_constructor, *map(ast.dump, [*binding.bases, *binding.decorator_list, *fields])
    value = getattr(binding, "value", None)
    if isinstance(value, ast.Name | ast.Attribute):
        return ast.dump(value)
    return binding if isinstance(binding, Imported) else None


def _aliases(scope: Scope, names: set[str]) -> Iterator[str]:
    """Other names for the same things, and the classes that inherit from them."""
    for name, bindings in scope.bindings.items():
        match bindings[0]:
            case Imported(name=original) if original in names:
                yield name
            case ast.Assign(value=ast.Name() | ast.Attribute() as value):
                if last_name(value) in names:
                    yield name
            case ast.ClassDef(bases=bases):
                if any(last_name(base) in names or names_used(base) & names for base in bases):
                    yield name
