"""Applies an overlay to a module whose classes and functions are already in use.

A framework keeps the classes that it has seen, and a fixture builds instances of them. So a
definition is not run again. Instead, the existing function's `__code__` is replaced.
"""

import ast
import gc
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType

_FunctionKey = tuple[str, tuple[str, ...]]
"""A function's qualified name, and the variables of its closure."""


class Swapper:
    """Replaces the code of one file's live functions, and restores it."""

    def __init__(self, filename: str) -> None:
        self._functions: dict[_FunctionKey, list[FunctionType]] = defaultdict(list)
        self._originals: dict[FunctionType, CodeType] = {}
        functions = (each for each in gc.get_objects() if type(each) is FunctionType)
        own = [each for each in functions if each.__code__.co_filename == filename]
        for function in sorted(own, key=lambda each: each.__code__.co_firstlineno):
            code = function.__code__
            if function.__qualname__.rpartition(".")[2] == code.co_name:
                self._functions[function.__qualname__, code.co_freevars].append(function)

    def prepare(
        self, overlay: str, compiled: Callable[[ast.Module], CodeType]
    ) -> tuple[CodeType, dict[FunctionType, CodeType]]:
        """Return the statements that must still be run, and the new code of each function."""
        rest, swaps = [], dict[FunctionType, CodeType]()
        for statement in ast.parse(overlay).body:
            found = defaultdict(list)
            for key, code in _functions_in(compiled(ast.Module([statement], []))):
                found[key].append(code)
            known = [key for key in found if key in self._functions]
            for key in known:  # Pair them from the end, as any `@overload` stubs come first.
                swaps.update(zip(self._functions[key][::-1], found[key][::-1], strict=False))
            if not known:
                rest.append(statement)
        return compiled(ast.Module(rest, [])), swaps

    def swap(self, codes: dict[FunctionType, CodeType]) -> None:
        for function, code in codes.items():
            self._originals.setdefault(function, function.__code__)
            function.__code__ = code

    def undo(self) -> None:
        for function, code in self._originals.items():
            function.__code__ = code
        self._originals.clear()


def _functions_in(code: CodeType, prefix: str = "") -> Iterator[tuple[_FunctionKey, CodeType]]:
    for inner in code.co_consts:
        if type(inner) is CodeType and inner.co_name.isidentifier():
            if inner.co_flags & inspect.CO_NEWLOCALS:
                yield (prefix + inner.co_name, inner.co_freevars), inner
            else:
                yield from _functions_in(inner, f"{prefix}{inner.co_name}.")
