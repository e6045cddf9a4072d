"""Records what the tests' own objects, functions, generators and mocks return."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType, GeneratorType
from typing import Any

from .frames import Follower, first_argument, is_starting
from .writing import ANSWERS, UnwritableError, is_mock

_MARK = re.compile(rf"{ANSWERS}(\d+){ANSWERS}")
_MAX_ANSWERS = 200
_MAX_NESTING = 4
_YIELDED = ""


@dataclass
class _StandIn:
    value: object
    """A reference to the object, so that nothing else takes its id."""
    answers: list[tuple[int, str, str | None]] = field(default_factory=list)
    """The time, the method's name and a draft of each answer."""
    awaited: set[str] = field(default_factory=set)


class StandIns:
    """The test doubles that were passed to the project, each to be written as a `Fake`."""

    def __init__(self, draft: Callable[[object], str], now: Callable[[], int]) -> None:
        self._draft, self._now = draft, now
        self._known: dict[int, _StandIn] = {}
        self._usual: dict[type, dict[str, str]] = {}
        """One answer of each method, by class, for new calls that a changed input may cause."""

    def follow(self, value: Any) -> str:
        # A frame shows a function only by its code, and a generator only by itself.
        key = value.__code__ if type(value) is FunctionType else value
        key = value.gi_frame if type(value) is GeneratorType else key
        self._known.setdefault(id(key), _StandIn(key))
        return f"{ANSWERS}{id(key)}{ANSWERS}"

    def forget_answers(self) -> None:
        for each in self._known.values():
            each.answers.clear()

    def entered(self, frame: FrameType, *, is_from_test: bool) -> Follower | None:
        """Follow a frame of the tests' code or of a mock, if it belongs to a known stand-in."""
        if not self._known:
            return None
        if generator := self._known.get(id(frame)):
            follower = Follower(frame)
            follower.on_yield = lambda value: self._note(generator, _YIELDED, value, None)
            return follower
        if is_from_test or not is_starting(frame):
            return None
        stand_in, method = self._called(frame)
        if stand_in is None or method == "__init__":
            return None
        if frame.f_code.co_flags & inspect.CO_COROUTINE:
            stand_in.awaited.add(method)
        follower = Follower(frame)
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            generator = self._known[id(frame)] = _StandIn(frame)
            stand_in.answers.append((self._now(), method, f"iter([{ANSWERS}{id(frame)}{ANSWERS}])"))
            return self.entered(frame, is_from_test=False)
        follower.on_end.append(lambda value, error: self._note(stand_in, method, value, error))
        return follower

    def filled(self, draft: str, start: float, end: float) -> str:
        """Replace the draft's marks with the answers given between `start` and `end`."""
        for _ in range(_MAX_NESTING):
            draft = _MARK.sub(lambda mark: self._answers(int(mark[1]), start, end), draft)
        if ANSWERS in draft:
            raise UnwritableError
        return draft.replace("Fake(None, ", "Fake(").replace("Fake(None)", "Fake()")

    def _called(self, frame: FrameType) -> tuple[_StandIn | None, str]:
        if function := self._known.get(id(frame.f_code)):
            return function, "__call__"
        owner = first_argument(frame)
        if not is_mock(owner):
            is_method = hasattr(type(owner), frame.f_code.co_name)
            return self._known.get(id(owner)) if is_method else None, frame.f_code.co_name
        if id(owner) in self._known:
            return self._known[id(owner)], "__call__"
        return self._known.get(id(owner._mock_new_parent)), owner._mock_new_name

    def _note(self, stand_in: _StandIn, method: str, value: object, error: object) -> None:
        if len(stand_in.answers) >= _MAX_ANSWERS:
            return
        text: str | None
        try:
            text = self._draft(value) if error is None else f"Raises({self._draft(error)})"
        except UnwritableError:
            text = None
        stand_in.answers.append((self._now(), method, text))
        is_plain = text and error is None and value is not None and ANSWERS not in text
        if text and is_plain and method not in (_YIELDED, "__call__", *stand_in.awaited):
            self._usual.setdefault(type(stand_in.value), {}).setdefault(method, text)

    def _answers(self, key: int, start: float, end: float) -> str:
        stand_in = self._known[key]
        given: dict[str, list[str]] = {}
        for moment, method, text in stand_in.answers:
            if start <= moment <= end:
                if text is None:
                    raise UnwritableError
                given.setdefault(method, []).append(text)
        if isinstance(stand_in.value, FrameType):
            return ", ".join(given.get(_YIELDED, ()))
        if isinstance(stand_in.value, CodeType) and not given:
            raise UnwritableError  # Nothing is known of a function that was never called.
        for method, text in self._usual.get(type(stand_in.value), {}).items():
            given.setdefault(method, [text])
        members = ""
        for method, texts in sorted(given.items()):
            while texts[1:] and texts[-1] == texts[-2]:  # `Gives` repeats its last answer.
                texts.pop()
            if isinstance(getattr(type(stand_in.value), method, None), property):
                members += f", {method}={texts[0]}"
            else:
                awaited = ", awaited=True" if method in stand_in.awaited else ""
                members += f", {method}=Gives({', '.join(texts)}{awaited})"
        return members
