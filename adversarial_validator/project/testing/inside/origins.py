"""Tells test, project and library code apart, and reads annotations at run time."""

import inspect
import os
import sys
import types
import typing
from collections.abc import Collection, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from pathlib import PurePath
from typing import Any

DOCTEST = "<doctest "
"""The start of a doctest example's file name. Its `file:line` follows."""
_TEST_FOLDERS = {"tests", "test"}
_ALSO_ACCEPTED: dict[object, tuple[type, ...]] = {
    float: (int, float),
    complex: (int, float, complex),
    bytes: (bytes, bytearray),
}


class CodeOrigin(Enum):
    TEST = auto()
    PROJECT = auto()
    LIBRARY = auto()


class CodeOrigins:
    def __init__(self, root: str, tests: Mapping[str, str], watched: Collection[str]) -> None:
        """File names are relative to `root`. `tests` maps each test file's path to its name."""
        self._root, self._tests, self._watched = root + os.sep, tests, watched
        self.of_file = cache(self._of_file)
        self.relative = cache(self._relative)

    def of_class(self, kind: Any) -> CodeOrigin:
        """Return the origin of a class or a function."""
        module = sys.modules.get(kind.__module__)
        if module is None or kind.__module__ == "__main__":
            return CodeOrigin.TEST
        return self.of_file(getattr(module, "__file__", None) or "<built-in>")

    def _relative(self, file: str) -> str:
        if file.startswith("<"):
            return file
        return self._tests.get(file) or os.path.realpath(file).removeprefix(self._root)

    def _of_file(self, file: str) -> CodeOrigin:
        path = self.relative(file)
        *folders, name = PurePath(path).parts or [path]
        if path in self._watched:
            return CodeOrigin.PROJECT
        if path in self._tests.values() or path.startswith(DOCTEST):
            return CodeOrigin.TEST
        if path.startswith((os.sep, "<")) or "site-packages" in folders:
            return CodeOrigin.LIBRARY
        is_test = name == "conftest.py" or name.startswith("test_") or _TEST_FOLDERS & {*folders}
        return CodeOrigin.TEST if is_test else CodeOrigin.PROJECT


@cache
def hints_of(owner: Any) -> dict[str, Any]:
    """Return those annotations of a function or a class that can be evaluated."""
    hints = {}
    for each in reversed(getattr(owner, "__mro__", [owner])):
        scope = getattr(sys.modules.get(getattr(each, "__module__", "")), "__dict__", {})
        with suppress(Exception):
            for name, hint in inspect.get_annotations(each).items():
                with suppress(Exception):
                    hints[name] = eval(hint, scope) if isinstance(hint, str) else hint
    return hints


def options_of(hint: Any) -> list[Any]:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return list(typing.get_args(hint)) if is_union else [hint]


def contradicts(value: object, hint: Any) -> bool:
    """Tell whether the value is plainly not of the annotated type."""
    kinds = [typing.get_origin(option) or option for option in options_of(hint)]
    if hint is None or typing.Annotated in kinds:
        return False
    try:
        return not any(isinstance(value, _ALSO_ACCEPTED.get(kind, kind)) for kind in kinds)
    except TypeError:
        return False
