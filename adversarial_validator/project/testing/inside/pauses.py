"""Notes the moments at which a test could be paused, to make its call again.

Unlike the recorder it writes out no object, so it serves where the arguments have no source text.
"""

import inspect
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from . import claims
from .frames import Follower, arguments_of, callers, function_of, is_starting
from .job import SCRATCH
from .writing import render

_MOST_IN_A_TEST = 40
_MOST_IN_ALL = 3_000
"""Calls of one function that are followed."""
_MOST_OF_A_PATH = 3
_LONGEST_VALUE = 200
_MOST_ITEMS = 12
_SCALARS = {type(None), bool, int, float, str, bytes}


@dataclass
class _Call:
    file: str
    function: str
    text: str
    kinds: list[str]
    lines: set[int]
    claims: list[claims.Claim]
    is_inner: bool
    ending: list[str] = field(default_factory=lambda: ["lazy"])

    def end(self, _value: object, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, GeneratorExit):
            self.ending = ["raised", type(error).__name__, type(error).__name__]


class Pauses:
    def __init__(self, watched: dict[str, dict[str, Any]]) -> None:
        self._watched = watched
        self._in_all = Counter[tuple[str, str]]()
        self._sent = defaultdict[tuple[object, ...], set[str]](set)
        self._names: dict[CodeType, tuple[str, bool]] = {}
        self.test = ""
        """The test whose body is running, if any."""
        self.next_test()

    def next_test(self) -> None:
        self._calls: list[tuple[str, _Call]] = []
        self._open: dict[FrameType, _Call] = {}
        self._numbers = Counter[tuple[str, str]]()
        self._in_test = Counter[tuple[str, str]]()

    def entered(
        self, file: str, frame: FrameType, follower: Follower | None, test: FrameType | None
    ) -> Follower | None:
        """Is told of each call in a watched file. `test` is the caller, if that is a test."""
        code = frame.f_code
        # This is how `pausing` counts: by the bare name, and with each step of a generator.
        self._numbers[file, code.co_name] += 1
        name, is_inner = self._function_of(file, code)
        key = file, name
        if not name or not is_starting(frame):
            return follower
        stack = [each for each in callers(frame) if each.f_code.co_filename == code.co_filename]
        if running := [each for each in stack if self._function_of(file, each.f_code)[0] == name]:
            # It is a step of a call that is under way, whose path it is part of.
            if is_inner and (outer := self._open.get(running[-1])):
                follower = follower or Follower(frame)
                frame.f_trace_lines, follower.lines = True, outer.lines
            return follower
        if self._in_test[key] >= _MOST_IN_A_TEST or self._in_all[key] >= _MOST_IN_ALL:
            return follower
        self._in_test[key] += 1
        self._in_all[key] += 1
        holder = frame.f_globals.get(name.rpartition(".")[0])
        function = function_of(frame, holder if isinstance(holder, type) else None)
        given = list(arguments_of(frame, function, skip=0))
        moment = self.test, self._numbers[file, code.co_name], *[code.co_name] * is_inner
        pause = f"paused_in{moment!r}"
        text = f"(live := {pause}, live.{code.co_name}({', '.join(_texts(frame, given))}))[-1]"
        kinds = [f"{parameter}:{type(value).__name__}" for _, parameter, value in given]
        stated = []
        with suppress(Exception):  # What the test compares with may fail as it is read.
            stated = claims.claims_at(test, test.f_lineno, code.co_name) if test else []
        # The recorder has the same set, so both know a call by the same lines.
        follower = follower or Follower(frame)
        frame.f_trace_lines = True
        call = self._open[frame] = _Call(file, name, text, kinds, follower.lines, stated, is_inner)
        follower.on_end += [call.end, lambda *_: self._open.pop(frame, None)]
        self._calls.append((self.test, call))
        return follower

    def _function_of(self, file: str, code: CodeType) -> tuple[str, bool]:
        """Return the watched function that the code is, or else is defined in, and which."""
        if code not in self._names:
            functions = {int(n): name for n, name in self._watched[file]["functions"].items()}
            is_inner = bool(code.co_flags & inspect.CO_NESTED) and code.co_name.isidentifier()
            above = max((line for line in functions if line <= code.co_firstlineno), default=0)
            name = functions.get(above if is_inner else code.co_firstlineno, "")
            is_own = name.removesuffix("[setter]").rpartition(".")[2] == code.co_name
            self._names[code] = name if is_inner or is_own else "", is_inner
        return self._names[code]

    def findings(self, has_passed: bool) -> Iterator[dict[str, Any]]:
        """Of the test that has just run, the calls that took a path which few others have.

        A test that fails vouches for no result, but its calls are the likeliest to show a fault.
        """
        for test, call in self._calls if has_passed else self._calls[::-1]:
            stated = [c for c in call.claims if c.form == claims.RESULT and c.expected]
            stated = [c for c in stated if has_passed and not c.raises][:1]
            kind = call.ending[0], bool(stated), has_passed
            path = call.file, call.function, *kind, *sorted(call.lines)
            # Another test, and not another case of the same, in case one cannot be run again.
            # The calls of an inner function are not varied later, so each of those counts.
            sent, name = self._sent[path], call.text if call.is_inner else test.partition("[")[0]
            if call.lines and name not in sent and len(sent) < _MOST_OF_A_PATH:
                sent.add(name)
                file = test.partition("::")[0]
                yield {
                    "file": call.file,
                    "function": call.function,
                    "call": call.text,
                    "place": file,
                    "imports": {},
                    "ending": call.ending if has_passed else ["lazy"],
                    "claims": [[call.text, c.expected, f"{file}:{c.line}"] for c in stated],
                    "kinds": call.kinds,
                    "lines": sorted(call.lines),
                    "is_broken": False,
                    "has_passed": has_passed,
                }


def _texts(frame: FrameType, given: list[tuple[str, str, Any]]) -> Iterator[str]:
    """Plain data is written out, so that it can be varied. The rest is named."""
    starred, place = inspect.getargs(frame.f_code).varargs, 0
    for keyword, parameter, value in given:
        name = parameter or keyword.removesuffix("=") or f"{starred}_{place}"
        place += not (parameter or keyword)
        if not name.isidentifier():
            raise ValueError(name)
        text = render(value) if _is_data(value) else ""
        is_written = 0 < len(text) <= _LONGEST_VALUE and str(SCRATCH) not in text
        suffix = "_" * (name == frame.f_code.co_name)
        yield keyword + (text if is_written else f"live.{name}{suffix}")


def _is_data(value: Any, depth: int = 3) -> bool:
    kind = type(value)
    if kind in (list, tuple, set, frozenset, dict):
        parts = [*value, *value.values()] if kind is dict else value
        is_small = depth > 0 and len(value) <= _MOST_ITEMS
        return is_small and all(_is_data(part, depth - 1) for part in parts)
    return kind in _SCALARS
