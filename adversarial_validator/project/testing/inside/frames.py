"""Reads a call's arguments from its frame, and follows the frame to its end."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dis import opname
from types import CodeType, FrameType
from typing import Any

Ended = Callable[[Any, BaseException | None], object]
"""A callback that receives a call's result, or its exception."""
SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_RAISING = ("RERAISE", "RAISE_VARARGS", "END_ASYNC_FOR", "CALL_INTRINSIC_1")
_MAX_LINE_EVENTS = 500
_NO_DEFAULT = object()


def is_starting(frame: FrameType) -> bool:
    """Tell a new call from a generator or coroutine that is only resuming."""
    code, at = frame.f_code, frame.f_lasti
    if not code.co_flags & SUSPENDS or at < 0:
        return True
    return opname[code.co_code[at]] == "RESUME" and not code.co_code[at + 1] & 3


def first_argument(frame: FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None


def function_of(frame: FrameType, owner: type | None) -> Any:
    """Find the frame's function beneath its decorators, or return None."""
    name = frame.f_code.co_name
    scopes = [vars(base) for base in owner.__mro__] if owner else [frame.f_globals]
    for found in (scope.get(name) for scope in scopes):
        for _ in range(8):
            if inspect.isfunction(found) and found.__code__ is frame.f_code:
                return found
            inner = (getattr(found, n, None) for n in ("__wrapped__", "fget", "func", "__func__"))
            found = next((each for each in inner if each is not None), None)
    return None


def arguments_of(
    frame: FrameType, function: Any, *, skip: int, by_keyword: bool = False
) -> Iterator[tuple[str, str, Any]]:
    """Yield each argument's prefix (`x=` or ""), parameter and value. Defaults are left out."""
    code, values = frame.f_code, frame.f_locals
    names, count = code.co_varnames, code.co_argcount
    named = count + code.co_kwonlyargcount
    has_starred = bool(code.co_flags & inspect.CO_VARARGS)
    starred = values[names[named]] if has_starred else ()
    defaults = _defaults(code, function)
    for index, name in list(enumerate(names[:count]))[skip:]:
        needs_position = bool(starred) or index < code.co_posonlyargcount
        if not needs_position and values[name] is defaults.get(name, _NO_DEFAULT):
            by_keyword = True
        else:
            yield f"{name}=" if by_keyword and not needs_position else "", name, values[name]
    yield from (("", "", value) for value in starred)
    for name in names[count:named]:
        if values[name] is not defaults.get(name, _NO_DEFAULT):
            yield f"{name}=", name, values[name]
    if code.co_flags & inspect.CO_VARKEYWORDS:
        keywords = values[names[named + 1 if has_starred else named]]
        yield from ((f"{key}=", "", value) for key, value in keywords.items())


def _defaults(code: CodeType, function: Any) -> dict[str, object]:
    last_first = (getattr(function, "__defaults__", None) or ())[::-1]
    positional = dict(zip(code.co_varnames[: code.co_argcount][::-1], last_first, strict=False))
    return positional | (getattr(function, "__kwdefaults__", None) or {})


def callers(frame: FrameType) -> Iterator[FrameType]:
    caller = frame.f_back
    while caller:
        yield caller
        caller = caller.f_back


class Follower:
    """The trace function of one frame. It notes the lines that run, and how the frame ends."""

    def __init__(self, frame: FrameType) -> None:
        self.on_end: list[Ended] = []
        self.on_yield: Callable[[Any], None] | None = None
        self.lines: set[int] = set()
        self._events = 0
        self._error: BaseException | None = None
        self._has_just_raised = False
        frame.f_trace_lines = False

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            self.lines.add(frame.f_lineno)
            self._events += 1
            frame.f_trace_lines = self._events < _MAX_LINE_EVENTS
        elif event == "exception":
            self._error = argument[1]
        elif event == "return":
            self._leave(frame.f_code, frame.f_lasti, argument)
        self._has_just_raised = event == "exception"
        return self

    def _leave(self, code: CodeType, at: int, value: Any) -> None:
        # Returning, yielding and raising all come as one event.
        step, error = opname[code.co_code[at]], self._error
        self._error = None
        if step.startswith("RETURN_"):
            error = None
        elif code.co_flags & SUSPENDS and not self._has_just_raised and step not in _RAISING:
            with suppress(Exception):
                return self.on_yield(value) if self.on_yield else None
            return None
        else:
            error = error or sys.exc_info()[1] or RuntimeError()
        for ended in self.on_end:
            with suppress(Exception):  # A fault here would surface in the project's code.
                ended(value, error)
        return None
