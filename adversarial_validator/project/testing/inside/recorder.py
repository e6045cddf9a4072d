"""Records the calls that reach the watched functions while a test runs.

It is a trace function. Unlike a profile function, that is not called for C functions, nor again for
a frame that it has declined.
"""

import ast
import inspect
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from types import CodeType, FrameType
from typing import Any

from . import claims
from .calls import CallWriter, RecordedCall, Watched
from .frames import Follower, callers, first_argument, is_starting
from .histories import History
from .origins import DOCTEST, CodeOrigin, CodeOrigins
from .pauses import Pauses
from .writing import UnwritableError

_MAX_EVENTS = 300_000
"""The most calls traced in one test. After that, only pauses are noted."""
_MAX_EXTRA_CALLS = 1_000
"""How many calls of a test are followed beyond the quota. Only the latest of them is kept."""
_CONSTRUCTORS = ("__init__", "__post_init__", "__new__", "__init_subclass__", "__del__")
_MOCK_PATCHERS = ("get_original", "_patch_dict")
_WRONG_TYPES = ("TypeError", "AttributeError")


class Recorder:
    def __init__(
        self, root: str, tests: dict[str, str], watched: dict[str, dict[str, Any]]
    ) -> None:
        """`watched` maps each file to its `module`, and its `functions` by first line."""
        self._watched, self._origins = watched, CodeOrigins(root, tests, watched)
        self._pauses, self._writer = Pauses(watched), CallWriter(root, watched, self._origins)
        self._histories, self._stand_ins = self._writer.histories, self._writer.stand_ins
        self._handlers: dict[int, tuple[CodeType, Callable[[FrameType], Any] | None, str]] = {}
        """By id: the code object, its handler for calls, and its file if that is watched."""
        self._in_all = Counter[tuple[Watched, bool]]()
        self._sent: set[str] = set()
        self.next_test()

    def next_test(self) -> None:
        self._calls: list[RecordedCall] = []
        self._reached: set[Watched] = set()
        self._latest: tuple[RecordedCall, FrameType] | None = None
        """The last call into the project, if the test made it itself, and the test's frame."""
        self._involved: set[CodeType] = set()
        """The project's functions that the test called, and whatever patched something."""
        self._isolated: set[CodeType] = set()
        """Functions whose result the test only checked. They matter later only through globals."""
        self._in_test = Counter[tuple[Watched, bool]]()
        self._events, self._extra_calls = 0, count()
        self._histories.next_test()
        self._pauses.next_test()
        self._stand_ins.forget_answers()

    @contextmanager
    def tracing(self, test: str = "") -> Iterator[None]:
        """Trace the block. `test` is the id of the test whose body is about to run."""
        before, outer = sys.gettrace(), self._pauses.test
        self._pauses.test = test or outer
        sys.settrace(self._trace)
        threading.settrace(partial(self._trace, pauses_only=True))
        try:
            yield
        finally:
            threading.settrace(None)
            sys.settrace(before)
            self._pauses.test = outer

    def note_failure(self, error: BaseException) -> None:
        """Keep the assertion that failed, and run those after it, which a repair must meet too."""
        if not (failed := self._note_broken(error)):
            return
        test, line = failed
        code = test.f_code
        # The test's own variables are left out, since they may hold the wrong result.
        start = {name: v for name, v in test.f_globals.items() if name not in code.co_varnames}
        start |= {name: test.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]}
        scope = dict(start)
        for statement in claims.statements_after(code.co_filename, line):
            try:
                with self.tracing():
                    exec(compile(ast.Module([statement], []), code.co_filename, "exec"), scope)
            except BaseException as later:  # pytest's failures are not an `Exception`.
                if not self._note_broken(later):
                    return
                scope = dict(start)

    def _note_broken(self, error: BaseException) -> tuple[FrameType, int] | None:
        """If the error breaks a claim about the latest call, keep it. Return the frame and line."""
        stack = [pair for pair in traceback.walk_tb(error.__traceback__) if self._is_test(pair[0])]
        if not (self._latest and stack):
            return None
        (call, caller), (test, line) = self._latest, stack[-1]
        # With other code involved, the fault may lie in what made the arguments or the value.
        if test is not caller or self._involved - {call.code}:
            return None
        called_at = int(call.place.rpartition(":")[2])
        broken = [
            replace(call, claims=[claim], is_broken=True)
            for claim in claims.claims_at(test, called_at, _bare(call.function[1]))
            # If the expected value changed since the call, it may be for a later, unseen call.
            if (line in claim.lines or error is call.error) and claim in call.claims
        ]
        self._calls[:0] = broken
        return stack[-1] if broken else None

    def report(self, ending: str) -> dict[str, Any]:
        """Return the last test's calls and the functions it reached. `ending` is how it ended."""
        rows = []
        for call in self._calls:
            with suppress(UnwritableError, LookupError, AttributeError):
                row = self._writer.row(call, ending)
                row["follows_others"] = bool(self._isolated - {call.code})
                key = repr([row["file"], row["call"], row["claims"]])
                if call.is_broken or key not in self._sent:
                    self._sent.add(key)
                    rows.append(row)
        if ending in ("passed", "failed"):
            rows += self._pauses.rows(ending == "passed")
        return {"calls": rows, "reached": sorted(self._reached)}

    def _trace(
        self, frame: FrameType, _event: str, _argument: object, *, pauses_only: bool = False
    ) -> Any:
        """Dispatch a call. One in another thread, as a test client makes, can only be a pause."""
        code = frame.f_code
        known = self._handlers.get(id(code))
        if known is None:
            file = self._origins.relative(code.co_filename)
            watched = file if file in self._watched else ""
            known = self._handlers[id(code)] = (code, self._handler(code), watched)
        _, handler, watched = known
        self._events += 1
        if self._events > _MAX_EVENTS and not pauses_only:
            sys.settrace(self._trace_lightly)
        try:
            follower = handler(frame) if handler and not pauses_only else None
        except Exception:  # An error here would surface in the project's code.
            follower = None
        if watched and self._pauses.test:
            with suppress(Exception):
                test = frame.f_back if self._is_test(frame.f_back) else None
                return self._pauses.entered(watched, frame, follower, test)
        return follower

    def _trace_lightly(self, frame: FrameType, event: str, argument: object) -> Any:
        is_watched = self._origins.relative(frame.f_code.co_filename) in self._watched
        return self._trace(frame, event, argument, pauses_only=True) if is_watched else None

    def _handler(self, code: CodeType) -> Callable[[FrameType], Any] | None:
        origin, file = self._origins.of_file(code.co_filename), code.co_filename
        if origin is CodeOrigin.TEST or code.co_name == "_execute_mock_call":
            return self._in_stand_in
        if origin is CodeOrigin.LIBRARY:
            if file.endswith("monkeypatch.py"):  # Only what a test patches matters, not a plugin.
                return lambda f: self._involved.add(f.f_code) if self._is_test(f.f_back) else None
            if code.co_name in _MOCK_PATCHERS:
                return lambda frame: self._involved.add(frame.f_code)
            is_generated = code.co_name == "__init__" and file.startswith("<")
            return partial(self._in_project, None) if is_generated else None
        file = self._origins.relative(file)
        name = self._watched.get(file, {}).get("functions", {}).get(str(code.co_firstlineno), "")
        if not code.co_name.isidentifier():
            return None
        return partial(self._in_project, (file, name) if name else None)

    def _in_stand_in(self, frame: FrameType) -> Follower | None:
        return self._stand_ins.entered(frame, is_from_test=self._is_test(frame.f_back))

    def _is_test(self, frame: FrameType | None) -> bool:
        return (
            frame is not None and self._origins.of_file(frame.f_code.co_filename) is CodeOrigin.TEST
        )

    def _in_project(self, function: Watched | None, frame: FrameType) -> Follower | None:
        name = frame.f_code.co_name
        if function:
            self._reached.add(function)
        is_called = name not in _CONSTRUCTORS and is_starting(frame)
        is_from_test = is_called and self._is_test(frame.f_back)
        if is_from_test:
            self._latest = None
        # A nested function is taken for a decorator's wrapper, which stands for what it wraps.
        if is_from_test and not frame.f_code.co_flags & inspect.CO_NESTED:
            self._note_use(frame.f_code, next(callers(frame)))
        has_room = function and is_called and self._has_room(function, frame)
        is_wanted = has_room or (
            function and is_from_test and next(self._extra_calls) < _MAX_EXTRA_CALLS
        )
        is_method = frame.f_code.co_varnames[:1] == ("self",)
        may_step = is_method and self._histories.drafts_left > 0
        if not (is_wanted or may_step) or not is_starting(frame):
            return None
        follower, history, ended = Follower(frame), None, None
        value = first_argument(frame) if is_method else None
        is_own = self._origins.of_class(type(value)) is CodeOrigin.PROJECT
        if is_own and name == "__init__":
            ended = self._histories.made(frame, value)
        elif is_own and name not in _CONSTRUCTORS:
            history = self._histories.catch_up(value)
        if function and is_wanted:
            with suppress(UnwritableError):
                call = self._record(function, frame, history, follower)
                if call and has_room:
                    self._calls.append(call)
        if history:
            ended = self._histories.step(frame, value, history)
        if ended:
            follower.on_end.append(ended)
        return follower if follower.on_end else None

    def _note_use(self, code: CodeType, test: FrameType) -> None:
        if code not in self._involved:
            (self._isolated if claims.is_isolated(test, code.co_name) else self._involved).add(code)

    def _has_room(self, function: Watched, frame: FrameType) -> bool:
        """Count the call, if the function's quota for this test allows another."""
        is_from_test = self._is_test(frame.f_back)
        key = function, is_from_test
        if self._in_test[key] >= _quota(self._in_all[key], is_from_test):
            return False
        self._in_test[key] += 1
        self._in_all[key] += 1
        return True

    def _record(
        self, function: Watched, frame: FrameType, history: History | None, follower: Follower
    ) -> RecordedCall | None:
        if function[1].endswith("[setter]"):  # The history of its object records it as a step.
            return None
        stack = list(callers(frame))
        tests = list(filter(self._is_test, stack))
        # A recursive call is an internal step, whose arguments may not be valid for a caller.
        if not tests or any(caller.f_code is frame.f_code for caller in stack):
            return None
        errors = list(map(claims.error_expected_at, tests))
        call = self._writer.begin(function, frame, history, follower.lines)
        name = _bare(function[1])
        is_direct = self._is_direct(name, stack[: stack.index(tests[0])], tests[0])
        call.place = self._place(tests[0] if is_direct else tests[-1])
        call.is_from_test = stack[0] is tests[0] and not any(errors)
        call.is_misuse |= any(error in _WRONG_TYPES for error in errors)
        if is_direct:
            # What a doctest shows is read from its docstring.
            if not tests[0].f_code.co_filename.startswith(DOCTEST):
                call.claims = claims.claims_at(tests[0], tests[0].f_lineno, name)
            call.expected_error = errors[0]
            self._latest = call, tests[0]
            self._note_use(call.code, tests[0])
        frame.f_trace_lines = True
        follower.on_end.append(partial(self._writer.end, call))
        return call

    def _is_direct(self, name: str, between: list[FrameType], test: FrameType) -> bool:
        """Tell whether the test names the function, with only decorators and libraries between."""
        return all(
            each.f_code.co_flags & inspect.CO_NESTED
            or self._origins.of_file(each.f_code.co_filename) is CodeOrigin.LIBRARY
            for each in between
        ) and claims.is_named_at(test.f_code.co_filename, test.f_lineno, name)

    def _place(self, test: FrameType) -> str:
        file = test.f_code.co_filename
        if file.startswith(DOCTEST):
            return file.removeprefix(DOCTEST).removesuffix(">")
        return f"{self._origins.relative(file)}:{test.f_lineno}"


def _quota(so_far: int, is_from_test: bool) -> int:
    """Return how many calls of a function one test may record. It shrinks as the total grows."""
    if is_from_test:
        return 30 if so_far < 300 else 0
    if so_far < 60:
        return 8
    return 1 if so_far < 150 else 0


def _bare(name: str) -> str:
    return name.partition("[")[0].rpartition(".")[2]
