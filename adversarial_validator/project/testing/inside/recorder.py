"""Records the calls that reach the watched functions while a test runs.

It is a trace function. Unlike a profile function, that is not called for C functions, nor again for
a frame that it has declined.
"""

import ast
import builtins
import inspect
import keyword
import math
import re
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from . import claims
from .claims import Claim
from .frames import Follower, arguments_of, callers, first_argument, function_of, is_starting
from .histories import Histories, History, is_property
from .job import SCRATCH
from .lambdas import tree_of
from .naming import ImportNamer
from .origins import DOCTEST, CodeOrigin, CodeOrigins, contradicts, hints_of
from .pauses import Pauses
from .stand_ins import StandIns
from .writing import MAX_CHARS, DraftWriter, UnwritableError, is_large, render

_MAX_EVENTS = 300_000
"""The most calls traced in one test. After that, only pauses are noted."""
_MAX_EXTRA_CALLS = 1_000
"""How many calls of a test are followed beyond the quota. Only the latest of them is kept."""
_CONSTRUCTORS = ("__init__", "__post_init__", "__new__", "__init_subclass__", "__del__")
_MOCK_PATCHERS = ("get_original", "_patch_dict")
_WRONG_TYPES = ("TypeError", "AttributeError")
_YIELDS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_Function = tuple[str, str]
"""A function's file and name."""


@dataclass
class _RecordedCall:
    function: _Function
    code: CodeType
    namespace: dict[str, Any]
    earlier: list[str]
    last: str
    kinds: list[str]
    place: str
    start: float
    lines: set[int]
    end: float = math.inf
    ending: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    error: BaseException | None = None
    expected_error: str | None = None
    is_from_test: bool = False
    """The test made the call directly, and expects no error."""
    is_misuse: bool = False
    """Its arguments are of the wrong types, so it counts only if the test fails on it."""
    result: str = ""
    """A draft of the result, kept for the names that it needs imported."""
    is_broken: bool = False
    """The test failed on this call's one claim."""


class Recorder:
    def __init__(
        self, root: str, tests: dict[str, str], watched: dict[str, dict[str, Any]]
    ) -> None:
        """`watched` maps each file to its `module`, and its `functions` by first line."""
        self._watched, self._origins = watched, CodeOrigins(root, tests, watched)
        attributes = frozenset(a for file in watched for a in _attributes_in(Path(root, file)))
        self._scratch = str(SCRATCH)
        self._pauses = Pauses(watched)
        self._now = count().__next__
        self._writer = DraftWriter(
            self._origins,
            lambda value: self._histories.construction(value),
            lambda value: self._stand_ins.follow(value),
            attributes,
        )
        self._histories: Histories = Histories(self._writer, self._method_arguments, self._now)
        self._stand_ins: StandIns = StandIns(self._writer.draft, self._now)
        self._handlers: dict[int, tuple[CodeType, Callable[[FrameType], Any] | None, str]] = {}
        """By id: the code object, its handler for calls, and its file if that is watched."""
        self._names: dict[str, ImportNamer] = {}
        self._in_all = Counter[tuple[_Function, bool]]()
        self._sent: set[str] = set()
        self.next_test()

    def next_test(self) -> None:
        self._calls: list[_RecordedCall] = []
        self._reached: set[_Function] = set()
        self._latest: tuple[_RecordedCall, FrameType] | None = None
        """The last call into the project, if the test made it itself, and the test's frame."""
        self._involved: set[CodeType] = set()
        """The project's functions that the test called, and whatever patched something."""
        self._isolated: set[CodeType] = set()
        """Functions whose result the test only checked. They matter later only through globals."""
        self._in_test = Counter[tuple[_Function, bool]]()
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
                row = self._row(call, ending)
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

    def _in_project(self, function: _Function | None, frame: FrameType) -> Follower | None:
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

    def _has_room(self, function: _Function, frame: FrameType) -> bool:
        """Count the call, if the function's quota for this test allows another."""
        is_from_test = self._is_test(frame.f_back)
        key = function, is_from_test
        if self._in_test[key] >= _quota(self._in_all[key], is_from_test):
            return False
        self._in_test[key] += 1
        self._in_all[key] += 1
        return True

    def _record(
        self, function: _Function, frame: FrameType, history: History | None, follower: Follower
    ) -> _RecordedCall | None:
        stack = list(callers(frame))
        tests = list(filter(self._is_test, stack))
        if function[1].endswith("[setter]"):  # The history of its object records it as a step.
            return None
        # A recursive call is an internal step, whose arguments may not be valid for a caller.
        if not tests or any(caller.f_code is frame.f_code for caller in stack):
            return None
        errors = list(map(claims.error_expected_at, tests))
        self._histories.earliest = history.began if history else self._now()
        # One body of a `singledispatch` function is called by that function's name.
        name = function[1].partition("[")[0]
        earlier, last, kinds, is_misuse = self._texts(name, frame, history)
        name, start = _bare(name), self._histories.earliest
        is_direct = self._is_direct(name, stack[: stack.index(tests[0])], tests[0])
        place = self._place(tests[0] if is_direct else tests[-1])
        code, namespace = frame.f_code, frame.f_globals
        call = _RecordedCall(
            function, code, namespace, earlier, last, kinds, place, start, follower.lines
        )
        call.is_from_test = stack[0] is tests[0] and not any(errors)
        call.is_misuse = is_misuse or any(error in _WRONG_TYPES for error in errors)
        if is_direct:
            # What a doctest shows is read from its docstring.
            if not tests[0].f_code.co_filename.startswith(DOCTEST):
                call.claims = claims.claims_at(tests[0], tests[0].f_lineno, name)
            call.expected_error = errors[0]
            self._latest = call, tests[0]
            self._note_use(code, tests[0])
        if frame.f_code.co_flags & _YIELDS:
            call.ending = ["lazy"]
        frame.f_trace_lines = True
        follower.on_end.append(partial(self._ended, call))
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

    def _texts(
        self, name: str, frame: FrameType, history: History | None
    ) -> tuple[list[str], str, list[str], bool]:
        """Draft the earlier steps and the call. Also return its argument types, and any misuse."""
        holder, _, method = name.rpartition(".")
        owner = frame.f_globals[holder] if holder else None
        member = vars(owner).get(method) if owner else None
        has_first = bool(owner) and not isinstance(member, staticmethod)
        function = function_of(frame, owner)
        given = list(arguments_of(frame, function, skip=has_first))
        hints = hints_of(function) if function else {}
        is_misuse = any(
            contradicts(value, hints.get(parameter)) and not self._writer.is_stand_in(value)
            for _, parameter, value in given
        )
        kinds = [f"{parameter}:{type(value).__name__}" for _, parameter, value in given]
        arguments = "" if is_property(member) else f"({self._drafts(given, hints)})"
        if not has_first:
            return [], name + arguments, kinds, is_misuse
        first = first_argument(frame)
        if isinstance(member, classmethod):
            return [], f"{self._writer.name(first)}.{method}{arguments}", kinds, is_misuse
        if self._writer.is_stand_in(first):
            raise UnwritableError
        if not history or not history.steps or not history.is_complete:
            return [], f"{self._writer.draft(first)}.{method}{arguments}", kinds, is_misuse
        it = _variable(holder)
        earlier = [f"{it} := {history.made}", *(f"{it}.{step}" for step in history.steps)]
        return earlier, f"{it}.{method}{arguments}", kinds, is_misuse

    def _method_arguments(self, frame: FrameType, owner: type, by_keyword: bool = False) -> str:
        function = function_of(frame, owner)
        given = list(arguments_of(frame, function, skip=1, by_keyword=by_keyword))
        return self._drafts(given, hints_of(owner) | (hints_of(function) if function else {}))

    def _drafts(self, given: list[tuple[str, str, Any]], hints: dict[str, Any]) -> str:
        return ", ".join(k + self._writer.draft(value, hints.get(p)) for k, p, value in given)

    def _ended(self, call: _RecordedCall, value: object, error: BaseException | None) -> None:
        is_lazy = bool(call.ending) or isinstance(value, Iterator)
        if error is not None and not isinstance(error, GeneratorExit):
            kinds = type(error).__mro__
            named = next((k for k in kinds if k.__name__ == call.expected_error), kinds[0])
            call.ending = ["raised", kinds[0].__name__, named.__name__]
            call.error, value = error, named
        elif type(value).__module__.startswith(("numpy", "pandas")) and is_large(value):
            return  # With no ending it is left out, and can only be a pause.
        else:
            call.ending = ["lazy"] if is_lazy else ["returned", render(value)]
        if not is_lazy:
            call.end = self._now()
        if call.claims or error is not None:
            call.result = self._writer.draft(value)

    def _row(self, call: _RecordedCall, ending: str) -> dict[str, Any]:
        file, name = call.function
        is_refused, has_passed = call.expected_error is not None, ending == "passed"
        has_raised = call.ending[0] == "raised"
        if call.is_misuse and not call.is_broken:
            raise UnwritableError
        if has_raised and (call.is_broken or (call.is_from_test and ending == "failed")):
            call.ending = ["crashed", call.ending[1]]
        elif (has_raised or is_refused) and not (call.is_broken or (has_passed and is_refused)):
            raise UnwritableError
        names = self._names.setdefault(
            file, ImportNamer(self._watched[file]["module"], call.namespace)
        )
        imports: dict[str, str] = {}
        *earlier, last = (
            names.filled(self._stand_ins.filled(draft, call.start, call.end), imports)
            for draft in (*call.earlier, call.last)
        )
        names.filled(call.result, imports)

        def whole(form: str) -> str:
            final = form.replace(claims.RESULT, last)
            return f"({', '.join([*earlier, final])})[-1]" if earlier else final

        text, test_file = whole(claims.RESULT), call.place.rpartition(":")[0]
        if self._scratch in text or len(text) > MAX_CHARS or len(call.ending[-1]) > 2 * MAX_CHARS:
            raise UnwritableError
        # In a failed test, a claim counts only if its value is known and the replay confirms it.
        stated = [c for c in call.claims[:3] if has_passed or (c.expected and ending == "failed")]
        return {
            "file": file,
            "function": name,
            "call": text,
            "place": call.place,
            "imports": imports,
            "ending": call.ending,
            "claims": [
                [whole(claim.form), claim.expected, f"{test_file}:{claim.line}"]
                for claim in stated
                if call.is_broken or not claim.raises
            ],
            "kinds": call.kinds,
            "lines": sorted(call.lines),
            "steps": len(earlier),
            "is_broken": call.is_broken,
            "must_raise": any(claim.raises for claim in stated),
            "follows_others": bool(self._isolated - {call.code}),
        }


def _quota(so_far: int, is_from_test: bool) -> int:
    """Return how many calls of a function one test may record. It shrinks as the total grows."""
    if is_from_test:
        return 30 if so_far < 300 else 0
    if so_far < 60:
        return 8
    return 1 if so_far < 150 else 0


def _bare(name: str) -> str:
    return name.partition("[")[0].rpartition(".")[2]


def _attributes_in(file: Path) -> Iterator[str]:
    """Yield the attribute names that the file may read, also through `getattr`."""
    for node in ast.walk(tree_of(str(file))):
        match node:
            case ast.Attribute(attr=name) | ast.Call(args=[_, ast.Constant(value=str(name)), *_]):
                yield name


def _variable(holder: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", holder).strip("_").lower()
    is_taken = name == holder or keyword.iskeyword(name) or hasattr(builtins, name)
    return f"the_{name}" if is_taken else name
