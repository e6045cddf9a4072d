"""Notes the moments at which a test could be paused, to make its call again.

Unlike the recorder it writes out no object, so it serves where the arguments have no source text.
"""

import inspect
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType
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
    ending: list[str] = field(default_factory=lambda: ["lazy"])

    def end(self, _value: object, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, GeneratorExit):
            self.ending = ["raised", type(error).__name__, type(error).__name__]


class Pauses:
    def __init__(self, watched: dict[str, dict[str, Any]]) -> None:
        self._watched = watched
        self._in_all = Counter[tuple[str, str]]()
        self._sent = defaultdict[tuple[object, ...], set[str]](set)
        self.test = ""
        """The test whose body is running, if any."""
        self.next_test()

    def next_test(self) -> None:
        self._calls: list[tuple[str, _Call]] = []
        self._numbers = Counter[tuple[str, str]]()
        self._in_test = Counter[tuple[str, str]]()

    def entered(
        self, file: str, frame: FrameType, follower: Follower | None, test: FrameType | None
    ) -> Follower | None:
        """Is told of each call in a watched file. `test` is the caller, if that is a test."""
        code = frame.f_code
        # This is how `pausing` counts: by the bare name, and with each step of a generator.
        self._numbers[file, code.co_name] += 1
        name = self._watched[file]["functions"].get(str(code.co_firstlineno), "")
        key = file, name
        has_room = self._in_test[key] < _MOST_IN_A_TEST and self._in_all[key] < _MOST_IN_ALL
        if (
            name.removesuffix("[setter]").rpartition(".")[2] != code.co_name
            or not has_room
            or not is_starting(frame)
        ):
            return follower
        if any(caller.f_code is code for caller in callers(frame)):
            return follower
        self._in_test[key] += 1
        self._in_all[key] += 1
        holder = frame.f_globals.get(name.rpartition(".")[0])
        function = function_of(frame, holder if isinstance(holder, type) else None)
        given = list(arguments_of(frame, function, skip=0))
        pause = f"paused_in({self.test!r}, {self._numbers[file, code.co_name]})"
        text = f"(live := {pause}, live.{code.co_name}({', '.join(_texts(frame, given))}))[-1]"
        kinds = [f"{parameter}:{type(value).__name__}" for _, parameter, value in given]
        stated = claims.claims_at(test, test.f_lineno, code.co_name) if test else []
        follower = follower or Follower(frame)
        call = _Call(file, name, text, kinds, follower.lines, stated)
        frame.f_trace_lines = True
        follower.on_end.append(call.end)
        self._calls.append((self.test, call))
        return follower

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
            sent, name = self._sent[path], test.partition("[")[0]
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
