"""Stand-ins for collaborators, and the other helpers that the text of a call may name.

The definitions here are also copied, as text, into the emitted test files that use them.
"""

import inspect
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from typing import Any, ClassVar


def attempt(call: Callable[[], Any]) -> Any:
    """Make a call that is allowed to fail."""
    with suppress(Exception):
        return call()


def prepared(value: Any, steps: Callable[[Any], Any]) -> Any:
    """Return `value`, after `steps` has made some calls on it."""
    steps(value)
    return value


@lru_cache
def signature_of(method: Any) -> inspect.Signature:
    return inspect.signature(method)


class Raises:
    """The answer of a fake that fails."""

    def __init__(self, error: Any) -> None:
        self.error = error

    def throw(self) -> None:
        error = self.error
        if isinstance(error, type):
            error = attempt(lambda: self.error("failed")) or attempt(error)
        if error is None:  # Its constructor needs arguments that we do not know.
            error = self.error.__new__(self.error)
            error.is_unconstructed = True
        raise error


class Gives:
    """A fake method's answers, in turn. The last one repeats for ever."""

    def __init__(self, *answers: Any, awaited: bool = False) -> None:
        self.answers, self.awaited = list(answers) or [None], awaited
        self.is_given = bool(answers)

    def take(self) -> Any:
        return self.answers.pop(0) if self.answers[1:] else self.answers[0]


class Fake:
    """Passes for an instance of `kind`. Each keyword is a method or an attribute."""

    _listeners: ClassVar[list[Callable[..., None]]] = []
    _made: ClassVar[list[str]] = []
    _kind: Any = None
    _label = ""

    def __new__(cls, kind: Any = None, /, **members: Any) -> Any:
        methods = {n: m for n, m in members.items() if isinstance(m, Gives)}
        special = ["call", "enter", "exit", "aenter", "aexit", "setitem", "delitem"]
        for name in [f"__{word}__" for word in special]:
            if any(name in vars(base) for base in getattr(kind, "__mro__", [])):
                methods.setdefault(name, Gives())
        if kind is None:
            methods.setdefault("__call__", Gives())
        body = {name: cls._method(kind, name, each) for name, each in methods.items()}
        label = getattr(kind, "__name__", "Fake")
        Fake._made.append(label)
        label += f"#{Fake._made.count(label)}" if label in Fake._made[:-1] else ""
        own: Any = type("Fake", (cls,), {**body, "_kind": kind, "_label": label})
        fake = object.__new__(own)
        vars(fake).update({n: m for n, m in members.items() if n not in methods})
        for name in {"__enter__", "__aenter__"} & methods.keys() - members.keys():
            methods[name].answers = [fake]
        return fake

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._kind or type(self)

    def __deepcopy__(self, memo: Any) -> Any:
        return self

    def __repr__(self) -> str:
        return f"Fake({getattr(self._kind, '__name__', '')})"

    def __getattr__(self, name: str) -> Any:
        if name in ("__name__", "__qualname__"):
            return "fake"
        is_method = not self._kind or callable(getattr(self._kind, name, None))
        if name.startswith("_") or not is_method:
            raise AttributeError(f"{self!r} has no attribute {name!r}")
        return self._method(self._kind, name, Gives()).__get__(self)

    @staticmethod
    def _method(kind: Any, name: str, gives: Gives) -> Any:
        declared = inspect.getattr_static(kind, name, None) if kind else None

        def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
            if inspect.isfunction(declared):  # By keyword or not, it is the same call.
                form = signature_of(declared)
                _, *bound = form.bind(self, *args, **kwargs).arguments.items()
                given = {n: v for n, v in bound if v is not form.parameters[n].default}
            answer = gives.take()
            for listener in Fake._listeners:
                listener(f"{self._label}.{name}", given, answer, gives, declared)
            return answer.throw() if isinstance(answer, Raises) else answer

        async def call_later(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            return call(self, *args, **kwargs)

        is_async = gives.awaited or inspect.iscoroutinefunction(declared)
        return call_later if is_async else call


@contextmanager
def listening(listener: Callable[..., None]) -> Iterator[None]:
    Fake._made.clear()
    Fake._listeners.append(listener)
    try:
        yield
    finally:
        Fake._listeners.pop()


@contextmanager
def recording(*methods: str, with_names: bool = False) -> Iterator[list[Any]]:
    """Record the calls to these methods of fakes, with their arguments, grouped by fake."""
    made: list[Any] = []

    def note(method: str, arguments: Any, *_: Any) -> None:
        if method in methods:
            given = attempt(lambda: deepcopy(arguments)) or arguments
            made.append((method, given) if with_names else (method, *given.values()))
            made.sort(key=lambda each: each[0].partition(".")[0])

    with listening(note):
        yield made


def finish(call: Callable[[], Any]) -> None:
    """Make a call, and run the coroutine or generator that it may return."""
    result = call()
    if inspect.iscoroutine(result):
        import asyncio  # slow to import, and seldom needed

        asyncio.run(result)
    elif inspect.isgenerator(result):
        list(zip(range(20), result, strict=False))


def calls_to(methods: list[str], call: Callable[[], Any]) -> list[tuple[str, Any]]:
    """Return the calls that `call` makes to these methods of fakes, even if it raises."""
    with recording(*methods, with_names=True) as made:
        attempt(lambda: finish(call))
    return made


@contextmanager
def no_waiting(module: str) -> Iterator[list[float]]:
    """Skip the pauses that code makes before it tries a fake again."""
    waits: list[float] = []
    sleep, pause = time.sleep, getattr(sys.modules.get("asyncio"), "sleep", None)

    async def no_pause(delay: float, result: Any = None) -> Any:
        waits.append(delay)
        return pause and await pause(0, result)

    spaces = [vars(sys.modules[n]) for n in {"time", "asyncio", module} & sys.modules.keys()]
    real = [(each, each["sleep"]) for each in spaces if each.get("sleep", 0) in (sleep, pause)]
    for names, function in real:
        names["sleep"] = waits.append if function is sleep else no_pause
    try:
        yield waits
    finally:
        for names, function in real:
            names["sleep"] = function
