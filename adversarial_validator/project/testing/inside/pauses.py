"""Notes the moments at which a test could be paused, so that its call can be made again.

Unlike the recorder it writes out no objects, so it works where the arguments have no source text.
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

_MAX_PER_TEST = 40
_MAX_IN_ALL = 3_000
"""The most calls of one function that are followed."""
_MAX_PER_PATH = 3
_LONGEST_VALUE = 200
_MAX_ITEMS = 12
_SCALARS = {type(None), bool, int, float, str, bytes}


@dataclass
class _PausableCall:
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
        self._calls: list[tuple[str, _PausableCall]] = []
        self._open: dict[FrameType, _PausableCall] = {}
        self._numbers = Counter[tuple[str, str]]()
        self._in_test = Counter[tuple[str, str]]()

    def entered(
        self, file: str, frame: FrameType, follower: Follower | None, test: FrameType | None
    ) -> Follower | None:
        """Note a call in a watched file. `test` is the caller's frame, if that is a test."""
        code = frame.f_code
        # This is how `pausing` counts: by the bare name, and with each step of a generator.
        self._numbers[file, code.co_name] += 1
        name, is_inner = self._function_of(file, code)
        key = file, name
        if not name or not is_starting(frame):
            return follower
        stack = [each for each in callers(frame) if each.f_code.co_filename == code.co_filename]
        if running := [each for each in stack if self._function_of(file, each.f_code)[0] == name]:
            # It is nested in a call of the same function, and counts towards that call's path.
            if is_inner and (outer := self._open.get(running[-1])):
                follower = follower or Follower(frame)
                frame.f_trace_lines, follower.lines = True, outer.lines
            return follower
        if self._in_test[key] >= _MAX_PER_TEST or self._in_all[key] >= _MAX_IN_ALL:
            return follower
        self._in_test[key] += 1
        self._in_all[key] += 1
        holder = frame.f_globals.get(name.rpartition(".")[0])
        function = function_of(frame, holder if isinstance(holder, type) else None)
        given = list(arguments_of(frame, function, skip=0))
        number = self._numbers[file, code.co_name]
        moment = (self.test, number, code.co_name) if is_inner else (self.test, number)
        pause = f"paused_in{moment!r}"
        text = f"(live := {pause}, live.{code.co_name}({', '.join(_texts(frame, given))}))[-1]"
        kinds = [f"{parameter}:{type(value).__name__}" for _, parameter, value in given]
        stated = []
        with suppress(Exception):  # Evaluating the test's expected value may fail.
            stated = claims.claims_at(test, test.f_lineno, code.co_name) if test else []
        # The recorder shares this set of lines, so both identify a call by the same path.
        follower = follower or Follower(frame)
        frame.f_trace_lines = True
        call = self._open[frame] = _PausableCall(
            file, name, text, kinds, follower.lines, stated, is_inner
        )
        follower.on_end += [call.end, lambda *_: self._open.pop(frame, None)]
        self._calls.append((self.test, call))
        return follower

    def _function_of(self, file: str, code: CodeType) -> tuple[str, bool]:
        """Return the watched function that `code` is or is nested in, and whether it is nested."""
        if code not in self._names:
            functions = {int(n): name for n, name in self._watched[file]["functions"].items()}
            is_inner = bool(code.co_flags & inspect.CO_NESTED) and code.co_name.isidentifier()
            above = max((line for line in functions if line <= code.co_firstlineno), default=0)
            name = functions.get(above if is_inner else code.co_firstlineno, "")
            is_own = name.removesuffix("[setter]").rpartition(".")[2] == code.co_name
            self._names[code] = name if is_inner or is_own else "", is_inner
        return self._names[code]

    def rows(self, has_passed: bool) -> Iterator[dict[str, Any]]:
        """Yield the last test's calls that took a path which few other calls have taken.

        A failing test vouches for no result, but its calls are the likeliest to show a bug.
        """
        for test, call in self._calls if has_passed else self._calls[::-1]:
            stated = [c for c in call.claims if c.form == claims.RESULT and c.expected]
            stated = [c for c in stated if has_passed and not c.raises][:1]
            kind = call.ending[0], bool(stated), has_passed
            path = call.file, call.function, *kind, *sorted(call.lines)
            # Keep calls from different tests, not cases of one, in case a test cannot be rerun. The
            # calls of an inner function are not varied later, so each of those counts.
            sent, name = self._sent[path], call.text if call.is_inner else test.partition("[")[0]
            if call.lines and name not in sent and len(sent) < _MAX_PER_PATH:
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
    """Yield each argument: plain data as a literal that can be varied, the rest as `live.name`."""
    starred, place = inspect.getargs(frame.f_code).varargs, 0
    for keyword, parameter, value in given:
        name = parameter or keyword.removesuffix("=") or f"{starred}_{place}"
        if not parameter and not keyword:
            place += 1
        if not name.isidentifier():
            raise ValueError(name)
        text = render(value) if _is_data(value) else ""
        is_written = 0 < len(text) <= _LONGEST_VALUE and str(SCRATCH) not in text
        suffix = "_" if name == frame.f_code.co_name else ""
        yield keyword + (text if is_written else f"live.{name}{suffix}")


def _is_data(value: Any, depth: int = 3) -> bool:
    kind = type(value)
    if kind in (list, tuple, set, frozenset, dict):
        parts = [*value, *value.values()] if kind is dict else value
        is_small = depth > 0 and len(value) <= _MAX_ITEMS
        return is_small and all(_is_data(part, depth - 1) for part in parts)
    return kind in _SCALARS
