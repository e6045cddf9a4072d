"""Settings of the whole interpreter that one call must not pass on to the next."""

import builtins
import decimal
import os
import sys
import time
from pathlib import Path

_BUILTINS = vars(builtins)


class InterpreterState:
    def __init__(self) -> None:
        self._builtins = _BUILTINS.copy()
        self._recursion_limit = sys.getrecursionlimit()
        self._max_digits = getattr(sys, "get_int_max_str_digits", lambda: None)()
        self._decimal_context = decimal.getcontext().copy()
        self._path = list(sys.path)
        self._environment = dict(os.environ)
        self._folder = Path.cwd()

    def restore_essentials(self) -> bool:
        """Restore the built-ins and the recursion limit, and return whether either had changed.

        This must not call a built-in itself, as any of them may have been replaced.
        """
        if self._builtins == _BUILTINS and sys.getrecursionlimit() == self._recursion_limit:
            return False
        sys.setrecursionlimit(self._recursion_limit)
        _BUILTINS.update(self._builtins)
        for name in _BUILTINS.keys() - self._builtins.keys():
            del _BUILTINS[name]
        return True

    def restore(self, *, surroundings: bool) -> None:
        """`surroundings` also restores the environment and the working folder, which is slower."""
        self.restore_essentials()
        if self._max_digits is not None:
            sys.set_int_max_str_digits(self._max_digits)
        decimal.setcontext(self._decimal_context.copy())
        sys.path[:] = self._path
        if surroundings:
            os.chdir(self._folder)
            os.environ.clear()
            os.environ.update(self._environment)
            time.tzset()
