"""Adds to a call's outcome the calls that it made to fakes."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..model import MAX_FAKE_CALLS, FakeCall, Outcome, Status
from ..values import render
from . import frames
from .fakes import Gives, Raises, listening, no_waiting
from .guard import Interrupted

MAX_CALLS = 300
_MAX_CHARS = 2_000


def with_fake_calls(make_call: Callable[[], Outcome], module: str) -> Outcome:
    log = _Log(module)
    with listening(log.add), no_waiting(module) as waits:
        outcome = make_call()
    if waits and outcome.status is Status.HUNG:
        log.fault = "waits for time to pass"
    if log.has_guessed and not outcome.deliberate and "NoneType" in outcome.message:
        log.fault = "needs an answer that its fake does not have"
    if log.fault:
        return Outcome(Status.INVALID, message=log.fault)
    return replace(outcome, fake_calls=tuple(log.calls))


class _Log:
    def __init__(self, module: str) -> None:
        self.calls: list[FakeCall] = []
        self.fault = ""
        """Why the fakes, and not the code, are to blame for the outcome."""
        self.has_guessed = False
        """An unannotated method returned None only because it was given no answer."""
        self._module, self._count = module, 0

    def add(self, name: str, arguments: object, answer: Any, gives: Gives, declared: Any) -> None:
        self._count += 1
        if self._count > MAX_CALLS:  # A fake repeats its last answer, so a loop may never end.
            self.fault = f"calls its fakes more than {MAX_CALLS} times"
            raise Interrupted
        if not gives.is_given and not name.endswith("__"):
            returns = getattr(declared, "__annotations__", {}).get("return", ...)
            self.has_guessed |= returns is ...
            if returns is not ... and "None" not in str(returns):
                self.fault = f"needs an answer from {name}"
        if self._count <= MAX_FAKE_CALLS:
            error = answer.error if isinstance(answer, Raises) else None
            kind = error if isinstance(error, type) else type(error)
            given, raised = (_text(answer), "") if error is None else ("", kind.__name__)
            line = frames.line_in_module(sys._getframe(), self._module)
            self.calls.append(FakeCall(name, _text(arguments), given, raised, line))


def _text(value: object) -> str:
    try:
        text = render(value)
    except Exception:  # It must not look like the fake's own failure.
        return "<unprintable>"
    return text if len(text) <= _MAX_CHARS else f"<{len(text)} characters>"
