"""Reads a function's new body out of a reply, and fits it into the user's code."""

import ast
import builtins
import sys
from collections.abc import Container, Sequence
from importlib import import_module

from adversarial_validator.errors import InputError
from adversarial_validator.models.replies import function_in
from adversarial_validator.records import Reply
from adversarial_validator.source.graft import Graft, graft
from adversarial_validator.source.outline import Function, Outline, local_names, names_used

END_OF_CODE = ("\n```", "\nif ", "\nprint", "\nassert ", "\n# Test", "\n# Example", "\n>>>")
"""Stop sequences that leave out `def`: unlike a repair, new code may go on to define a helper."""
_USUAL_MODULES = (
    *("collections", "typing", "itertools", "functools", "heapq", "bisect", "math"),
    *("datetime", "decimal", "fractions"),
)


def proposal_from(reply: Reply, code: Outline) -> Outline | None:
    """Return `code` with the reply's body, or None if the reply has no usable one."""
    grafted = graft_from(reply, code)
    return Outline(grafted.source, code.name) if grafted else None


def graft_from(reply: Reply, code: Outline) -> Graft | None:
    """Graft the reply's function into `code`. A cut-off reply is refused, even if it parses."""
    name = code.function.name
    text = None if reply.cut_off else function_in(reply.text, name)
    if text is None:
        return None
    try:
        donor = Outline(text, name)
        functions = [node for node in donor.tree.body if isinstance(node, Function)]
        bound = set(code.definitions).union(donor.definitions, *map(local_names, functions))
        own_code = [*donor.function.body, *donor.dependencies]
        # The reply opens with the signature, so the model had no place to write imports.
        return graft(code, imports_for(own_code, bound) + text)
    except InputError:
        return None


def imports_for(code: Sequence[ast.AST], bound: Container[str] = ()) -> str:
    """Return import statements for the unbound names that clearly mean the standard library."""
    nodes = [node for part in code for node in ast.walk(part)]
    dotted = {
        n.value.id for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name)
    }
    lines = []
    for name in sorted(set().union(*map(names_used, code))):
        # A lone `e` is far more often a mistake than Euler's number.
        if name in bound or hasattr(builtins, name) or len(name) == 1:
            continue
        if name in dotted and name in sys.stdlib_module_names:
            lines.append(f"import {name}\n")
        elif module := next((m for m in _USUAL_MODULES if name in _exports(m)), None):
            lines.append(f"from {module} import {name}\n")
    return "".join(lines)


def _exports(module: str) -> Container[str]:
    loaded = import_module(module)
    return getattr(loaded, "__all__", None) or dir(loaded)
