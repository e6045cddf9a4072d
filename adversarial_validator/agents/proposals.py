"""Reading a whole new body out of a reply, for the roles that write one."""

import ast
import builtins
import sys
from collections.abc import Container, Sequence
from importlib import import_module

from adversarial_validator.errors import InputError
from adversarial_validator.models.replies import function_in
from adversarial_validator.records import Reply
from adversarial_validator.source.graft import graft
from adversarial_validator.source.outline import Function, Outline, local_names, names_used

END_OF_CODE = ("\n```", "\nif ", "\nprint", "\nassert ", "\n# Test", "\n# Example", "\n>>>")
"""Unlike a repair, new code may go on to define a helper."""
_USUAL_MODULES = (
    *("collections", "typing", "itertools", "functools", "heapq", "bisect", "math"),
    *("datetime", "decimal", "fractions"),
)


def proposal_from(reply: Reply, code: Outline) -> Outline | None:
    """`code` with the reply's body. A function that was cut off may still parse, so is not used."""
    name = code.function.name
    text = None if reply.cut_off else function_in(reply.text, name)
    if text is None:
        return None
    try:
        donor = Outline(text, name)
        functions = [node for node in donor.tree.body if isinstance(node, Function)]
        bound = set(code.definitions).union(donor.definitions, *map(local_names, functions))
        code_of_own = [*donor.function.body, *donor.dependencies]
        # A reply that is begun for the model leaves it no place for imports.
        grafted = graft(code, imports_for(code_of_own, bound) + text)
    except InputError:
        return None
    return Outline(grafted.source, code.name) if grafted else None


def imports_for(code: Sequence[ast.AST], bound: Container[str] = ()) -> str:
    """Import statements for the unbound names that plainly mean part of the standard library."""
    nodes = [node for part in code for node in ast.walk(part)]
    dotted = {
        n.value.id for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name)
    }
    lines = []
    for name in sorted(set().union(*map(names_used, code))):
        # A lone `e` is far more often a slip than Euler's number.
        if name in bound or hasattr(builtins, name) or len(name) == 1:
            continue
        if name in dotted and name in sys.stdlib_module_names:
            lines.append(f"import {name}\n")
        elif home := next((m for m in _USUAL_MODULES if name in _exports(m)), None):
            lines.append(f"from {home} import {name}\n")
    return "".join(lines)


def _exports(module: str) -> Container[str]:
    loaded = import_module(module)
    return getattr(loaded, "__all__", None) or dir(loaded)
