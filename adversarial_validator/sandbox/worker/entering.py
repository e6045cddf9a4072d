"""Enters and leaves the context manager that a function makes from a generator.

The functions here are also copied, as text, into the emitted test files that use them.
"""

import inspect
from contextlib import suppress
from copy import deepcopy
from io import IOBase
from typing import Any


def entered(manager: Any) -> Any:
    """Return a copy of what a context manager yields, or a yielded stream's content.

    Any other value is returned as it is.
    """
    if not inspect.isgenerator(getattr(manager, "gen", None)):
        return manager
    with manager as value, suppress(Exception):  # Not everything can be copied.
        value = value.read() if isinstance(value, IOBase) else deepcopy(value)
    return value


async def entered_async(manager: Any) -> Any:
    """Return a copy of what an async context manager yields, made inside the block."""
    if not inspect.isasyncgen(getattr(manager, "gen", None)):
        return manager
    async with manager as value:
        with suppress(Exception):  # Not everything can be copied.
            value = deepcopy(value)
    return value
