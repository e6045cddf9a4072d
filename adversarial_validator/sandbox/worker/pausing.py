"""Stopping a test just before one of its calls, to make another call in its place.

The definitions here are also copied, as text, into the emitted test files that use them.
"""

import gc
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import CellType, CodeType, FrameType, FunctionType, SimpleNamespace
from typing import Any


@contextmanager
def pausing(module: str, name: str, number: int, act: Callable[[Any], object]) -> Iterator[None]:
    """At the `number`th call of the module's function `name`, hand its live objects to `act`."""
    calls = 0

    def watch(frame: FrameType, event: str, _: object) -> None:
        nonlocal calls
        is_wanted = event == "call" and frame.f_code.co_name == name
        if is_wanted and frame.f_globals.get("__name__") == module:
            calls += 1
            if calls == number:
                sys.setprofile(None)
                sys.call_tracing(outside_event_loop, (act, live_objects(frame)))

    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
        threading.setprofile(None)


def outside_event_loop(act: Callable[[Any], object], live: Any) -> None:
    """Call `act` with the test's event loop set aside, so that it may run a loop of its own."""
    asyncio: Any = sys.modules.get("asyncio")
    if not (loop := asyncio and asyncio._get_running_loop()):
        act(live)
        return
    task = asyncio.current_task()
    if task:
        asyncio._leave_task(loop, task)
    asyncio._set_running_loop(None)
    try:
        act(live)
    finally:
        asyncio._set_running_loop(loop)
        if task:
            asyncio._enter_task(loop, task)


def live_objects(frame: FrameType) -> Any:
    """Return a call's arguments by name, and the function itself beneath any decorators."""
    _, starred, keywords, values = inspect.getargvalues(frame)
    found = {**values, **(values[keywords] if keywords else {})}
    found |= {f"{starred}_{at}": each for at, each in enumerate(values[starred] if starred else ())}
    name = frame.f_code.co_name
    found[f"{name}_"] = found.get(name)
    code = frame.f_code
    if code.co_flags & inspect.CO_NESTED:  # Many closures may share this code.
        cells = tuple(CellType(values.get(variable)) for variable in code.co_freevars)
        found[name] = FunctionType(code, frame.f_globals, closure=cells)
    else:
        found[name] = function_with(code, id(code))
    return SimpleNamespace(**found)


@cache
def function_with(code: CodeType, _identity: int) -> Any:
    """Return the function that runs `code`. `_identity` keeps equal codes apart in the cache."""
    return next(each for each in gc.get_referrers(code) if type(each) is FunctionType)
