"""Enters and leaves the context manager that a function makes from a generator.

The functions here are also copied, as text, into the emitted test files that use them.
"""

import inspect
from contextlib import suppress
from copy import deepcopy
from io import IOBase
from typing import Any


def entered(manager: Any) -> Any:
    """What a context manager yields, as it was inside the block. Other values pass through.

    Of a stream it is the content.
    """
    if not inspect.isgenerator(getattr(manager, "gen", None)):
        return manager
    with manager as value, suppress(Exception):  # Not everything can be copied.
        value = value.read() if isinstance(value, IOBase) else deepcopy(value)
    return value


async def entered_async(manager: Any) -> Any:
    """What an async context manager yields, as it was inside the block."""
    if not inspect.isasyncgen(getattr(manager, "gen", None)):
        return manager
    async with manager as value:
        with suppress(Exception):  # Not everything can be copied.
            value = deepcopy(value)
    return value
