"""Chooses how the recorded calls into one module name classes and functions."""

import builtins
import re
import sys

from .writing import NAME

_MARK = re.compile(f"{NAME}(.*?){NAME}")


class ImportNamer:
    def __init__(self, module: str, namespace: dict[str, object]) -> None:
        self._module, self._namespace = module, namespace
        self._chosen: dict[str, object] = {}

    def filled(self, draft: str, imports: dict[str, str]) -> str:
        """Replace the draft's name marks, and add the statements that they need to `imports`."""
        return _MARK.sub(lambda mark: self._name(mark[1], imports), draft)

    def _name(self, mark: str, imports: dict[str, str]) -> str:
        if " as " in mark:
            imports[mark.split()[-1]] = f"import {mark}"
            return mark.split()[-1]
        home, _, dotted = mark.partition(":")
        top, dot, rest = dotted.partition(".")
        value = getattr(sys.modules[home], top)
        if vars(sys.modules[home]) is self._namespace or home == self._module:
            return dotted
        meant = self._namespace.get(top, getattr(builtins, top, value))
        is_free = meant is value and self._chosen.setdefault(top, value) is value
        name = top if is_free else f"{home.rpartition('.')[2]}_{top}"
        imports[name] = f"from {home} import {top}" + ("" if is_free else f" as {name}")
        return name + dot + rest
