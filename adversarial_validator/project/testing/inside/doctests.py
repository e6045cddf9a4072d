"""Runs a module's doctests. The standard runner would start a debugger, which stops tracing."""

import doctest
import importlib
import io
import linecache
from contextlib import redirect_stdout

from .origins import DOCTEST

_LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def doctests_of(module: str) -> list[doctest.DocTest]:
    found = doctest.DocTestFinder().find(importlib.import_module(module))
    return [test for test in found if test.examples]


def passes(test: doctest.DocTest, file: str) -> bool:
    """Run every example, even after a failure, since the later ones still show real calls."""
    scope, has_passed = test.globs | {"__name__": "__main__"}, True
    for example in test.examples:
        if example.options.get(doctest.SKIP):
            continue
        place = f"{DOCTEST}{file}:{(test.lineno or 0) + example.lineno + 1}>"
        linecache.cache[place] = (0, None, example.source.splitlines(keepends=True), place)
        try:
            with redirect_stdout(io.StringIO()) as printed:
                exec(compile(example.source, place, "single", dont_inherit=True), scope)
        except Exception as error:
            has_passed &= type(error).__name__ in (example.exc_msg or "")
        else:
            checker = doctest.OutputChecker()
            has_passed &= checker.check_output(example.want, printed.getvalue(), _LENIENT)
    return has_passed
