"""Ordinary functions that stand in for code which is not one, so that it can be compared too.

Each is added to the text of the module, below all that is there or at the end of its class.
"""

import ast
import copy
from collections.abc import Iterator
from dataclasses import replace

from adversarial_validator.source.files import SourceFile, split_lines
from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.outline import (
    Function,
    decorators,
    first_line,
    last_line,
    last_name,
)
from adversarial_validator.source.targets import Target
from adversarial_validator.source.trees import Tree

PROBE = "_advval_imported"
_BINDING = {"property", "classmethod"}


def probe_of(module: Target) -> Target:
    """Add an empty function to the module, since a version can only be opened at a function."""
    return _with_text(module, PROBE, f"{module.file.text}\n\ndef {PROBE}(): ...\n")


def lifted(module: Target, name: str, line: int) -> Target | None:
    """Return a copy of the lambda, or of the function under an `if` or `try`, that begins there."""
    for node in ast.walk(Tree(module.file.text).module):
        match node:
            case ast.Assign(value=ast.Lambda(args, body) as value) if value.lineno == line:
                text = f"def {name}({ast.unparse(args)}):\n    return {ast.unparse(body)}"
            case ast.FunctionDef() | ast.AsyncFunctionDef() if first_line(node) == line:
                text = ast.unparse(node)
            case _:
                continue
        if f"def {name}(" in text:
            return _with_text(module, name, f"{module.file.text}\n\n{text}\n")
    return None


def inherited_methods(old: Target, new: Target, name: str) -> Iterator[tuple[Target, Target]]:
    """Yield the public methods of a class that now come from another class of its module."""
    (old_class, before), (new_class, after) = (_methods_of(side, name) for side in (old, new))
    if not old_class or not new_class:
        return
    for method in sorted(before.keys() & after.keys()):
        (old_owner, function), (new_owner, _) = before[method], after[method]
        is_public = not method.startswith("_") and decorators(function) <= _BINDING
        if is_public and old_owner != new_owner and isinstance(function, ast.FunctionDef):
            yield _forwarding(old, old_class, function), _forwarding(new, new_class, function)


def _methods_of(
    module: Target, name: str
) -> tuple[ast.ClassDef | None, dict[str, tuple[str, Function]]]:
    """Return the class, and for each method the nearest class that defines it."""
    body = Tree(module.file.text).module.body
    classes = {node.name: node for node in body if isinstance(node, ast.ClassDef)}

    def bases(own: str) -> list[str]:
        return [base for base in map(last_name, classes[own].bases) if base in classes]

    family = list(reachable([name], bases)) if name in classes else []
    return classes.get(name), {
        member.name: (owner, member)
        for owner in reversed(family)
        for member in classes[owner].body
        if isinstance(member, Function)
    }


def _forwarding(module: Target, holder: ast.ClassDef, like: Function) -> Target:
    """Give the class a method that only calls the inherited one, unless it has its own."""
    name = f"{holder.name}.{like.name}"
    if any(isinstance(each, Function) and each.name == like.name for each in holder.body):
        return replace(module, name=name)
    given = like.args
    arguments = [each.arg for each in (*given.posonlyargs, *given.args)][1:]
    arguments += [f"*{given.vararg.arg}"] if given.vararg else []
    arguments += [f"{each.arg}={each.arg}" for each in given.kwonlyargs]
    arguments += [f"**{given.kwarg.arg}"] if given.kwarg else []
    call = "" if "property" in decorators(like) else f"({', '.join(arguments)})"
    method, whole = copy.copy(like), copy.copy(holder)
    method.body = ast.parse(f"return super().{like.name}{call}").body
    whole.body = [*holder.body, method]
    lines = split_lines(module.file.text)
    lines[first_line(holder) - 1 : last_line(holder)] = [f"{ast.unparse(whole)}\n"]
    return _with_text(module, name, "".join(lines))


def _with_text(module: Target, name: str, text: str) -> Target:
    return replace(module, name=name, file=SourceFile(text, module.file.encoding))
