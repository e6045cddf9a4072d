"""Reading a whole new body out of a reply, for the roles that write one."""

import builtins
from collections.abc import Iterable
from importlib import import_module

from adversarial_validator.errors import InputError
from adversarial_validator.models.replies import function_in
from adversarial_validator.records import Reply
from adversarial_validator.source.graft import graft
from adversarial_validator.source.outline import Outline, local_names, names_used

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
        # A reply that is begun for the model leaves it no place for imports.
        bound = {*donor.definitions, *code.definitions, *local_names(donor.function)}
        forgotten = names_used(donor.function) - bound - _in_signature(donor)
        grafted = graft(code, "".join(imports_for(forgotten).values()) + text)
    except InputError:
        return None
    return Outline(grafted.source, code.name) if grafted else None


def imports_for(names: Iterable[str]) -> dict[str, str]:
    """An import statement for each name that a commonly used standard module defines."""
    found: dict[str, str] = {}
    for name in sorted(set(names) - set(dir(builtins))):
        for module in _USUAL_MODULES:
            loaded = import_module(module)
            # A lone `e` is far more often a slip than Euler's number.
            if len(name) > 1 and name in getattr(loaded, "__all__", dir(loaded)):
                found.setdefault(name, f"from {module} import {name}\n")
    return found


def _in_signature(donor: Outline) -> set[str]:
    return names_used(donor.function).difference(*map(names_used, donor.function.body))
