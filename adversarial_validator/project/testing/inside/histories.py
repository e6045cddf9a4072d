"""Tracks how each of the project's objects was made, and which public methods it has run since."""

import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from .frames import SUSPENDS, Ended, arguments_of, function_of
from .origins import hints_of
from .writing import DraftWriter, UnwritableError, fields_of, is_only_fields

MAX_STEPS = 12
_DRAFTS_PER_TEST = 150
_CHANGING = {f"__{word}__" for word in ("setitem", "delitem", "call", "next", "enter", "exit")}
_CHANGING |= {f"__i{word}__" for word in ("add", "sub", "or", "and", "xor")}


@dataclass
class History:
    """The call that made one object, and the steps that it has taken since."""

    holder: Callable[[], object]
    made: str
    began: int
    steps: list[str] = field(default_factory=list)
    state: str = ""
    """A draft of its fields after the last step, if they are its whole state."""
    is_busy: bool = False
    is_complete: bool = True


class Histories:
    def __init__(self, writer: DraftWriter, now: Callable[[], int]) -> None:
        self._writer, self._now = writer, now
        self._known: dict[int, History] = {}
        self._allowed = self.drafts_left = _DRAFTS_PER_TEST
        self._drafts_in_all = 0
        self.earliest = math.inf
        """When the oldest history that was written out began. The caller resets it."""

    def next_test(self) -> None:
        """Forget dead objects, and allow fewer drafts for each test late in a long suite."""
        self._known = {key: each for key, each in self._known.items() if each.holder() is not None}
        self._drafts_in_all += self._allowed - self.drafts_left
        self._allowed = _DRAFTS_PER_TEST if self._drafts_in_all < 3000 else _DRAFTS_PER_TEST // 6
        self.drafts_left = self._allowed

    def of(self, value: object) -> History | None:
        history = self._known.get(id(value))
        return history if history and history.holder() is value else None

    def construction(self, value: object) -> str | None:
        """Return one expression that constructs `value` and repeats its steps."""
        if not (history := self.of(value)) or not history.steps or not history.is_complete:
            return history.made if history else None
        self.earliest = min(self.earliest, history.began)
        steps = ", ".join(f"it.{step}" for step in history.steps)
        body = f"({steps})" if len(history.steps) > 1 else steps
        return f"prepared({history.made}, lambda it: {body})"

    def made(self, frame: FrameType, value: object) -> Ended | None:
        """Start a history as `__init__` begins. Return what to call when it ends."""
        kind = type(value)
        if self.of(value) or (fields_of(kind) is not None and not _may_hold_more(kind)):
            return None
        self.drafts_left -= 1
        history = self._begin(value, "")
        history.is_busy = True
        try:
            arguments = self._arguments(frame, kind, by_keyword=True)
            history.made = f"{self._writer.name(kind)}({arguments})"
        except UnwritableError:
            history.is_complete = False
        return lambda *_: setattr(history, "is_busy", False)

    def catch_up(self, value: object) -> History | None:
        """Return the history before a method runs. Fields set from outside restart it."""
        history = self.of(value)
        if not is_only_fields(value):
            return history
        if _is_frozen(type(value)) or (history and history.is_busy):
            return None
        self.drafts_left -= 1
        state = self._writer.draft(value)
        if not history or history.state != state or not history.steps or not history.is_complete:
            history = self._begin(value, state)
            history.state = state
        return history

    def step(self, frame: FrameType, value: object, history: History) -> Ended | None:
        """Note a method as it begins. Return a callback that adds the step when it ends."""
        name = frame.f_code.co_name
        if history.is_busy or not history.is_complete:
            return None
        if frame.f_code.co_flags & SUSPENDS:  # It runs later, or bit by bit.
            return None
        if frame.f_code.co_argcount == 1 and is_property(getattr(type(value), name, None)):
            return None
        text = None
        if name in _CHANGING or not name.startswith("_"):
            self.drafts_left -= 1
            try:
                text = self._step_text(frame, value)
            except UnwritableError:
                history.is_complete = False
        history.is_busy = True

        def end(_result: Any, error: BaseException | None) -> None:
            history.is_busy = False
            before = history.state
            history.state = before and self._writer.draft(value)
            if text and error is None and not (before and before == history.state):
                history.steps.append(text)
                history.is_complete &= len(history.steps) <= MAX_STEPS
            elif before != history.state:
                history.is_complete = False

        return end

    def _step_text(self, frame: FrameType, value: object) -> str | None:
        name, arguments = frame.f_code.co_name, self._arguments(frame, type(value))
        member = getattr(type(value), name, None)
        if is_property(member):
            return f"__setattr__({name!r}, {arguments})"
        return f"{name}({arguments})" if member else None

    def _arguments(self, frame: FrameType, owner: type, *, by_keyword: bool = False) -> str:
        method = function_of(frame, owner)
        given = list(arguments_of(frame, method, skip=1, by_keyword=by_keyword))
        return self._writer.arguments(given, hints_of(owner) | (hints_of(method) if method else {}))

    def _begin(self, value: object, made: str) -> History:
        holder: Callable[[], object]
        try:
            holder = weakref.ref(value)
        except TypeError:
            holder = lambda: value  # noqa: E731
        history = self._known[id(value)] = History(holder, made, self._now())
        return history


def is_property(member: object) -> bool:
    return isinstance(member, property) or type(member).__name__ == "cached_property"


def _is_frozen(kind: Any) -> bool:
    options = getattr(kind, "__dataclass_params__", None)
    return issubclass(kind, tuple) or bool(options and options.frozen)


def _may_hold_more(kind: type) -> bool:
    """Tell whether an instance may have more state than the fields that it is built from."""
    fields = getattr(kind, "__dataclass_fields__", {}).values()
    has_more = hasattr(kind, "__post_init__") or not all(each.init for each in fields)
    return (has_more or hasattr(kind, "__attrs_post_init__")) and not _is_frozen(kind)
