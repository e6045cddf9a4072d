"""Stand-ins for collaborators, and the other helpers that the text of a call may name.

The definitions here are also copied, as text, into the emitted test files that use them.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar


def attempt(call: Callable[[], Any]) -> Any:
    """Make a call that is allowed to fail."""
    with suppress(Exception):
        return call()


def prepared(value: Any, steps: Callable[[Any], Any]) -> Any:
    """An object, after some calls have been made on it."""
    steps(value)
    return value


class Raises:
    """The answer of a fake that fails."""

    def __init__(self, error: Any) -> None:
        self.error = error

    def throw(self) -> None:
        error = self.error
        if isinstance(error, type):
            error = attempt(error) or self.error.__new__(self.error)
        raise error


class Gives:
    """A method's answers, in turn. The last is given for ever."""

    def __init__(self, *answers: Any, awaited: bool = False) -> None:
        self.answers, self.awaited = list(answers) or [None], awaited

    def take(self) -> Any:
        return self.answers.pop(0) if self.answers[1:] else self.answers[0]


class Fake:
    """Passes for an instance of `kind`. Each keyword is a method or an attribute."""

    _listeners: ClassVar[list[Callable[..., None]]] = []
    _kind: Any = None

    def __new__(cls, kind: Any = None, /, **members: Any) -> Any:
        methods = {n: m for n, m in members.items() if isinstance(m, Gives)}
        special = ["call", "enter", "exit", "aenter", "aexit", "setitem", "delitem"]
        for name in [f"__{word}__" for word in special]:
            if any(name in vars(base) for base in getattr(kind, "__mro__", [])):
                methods.setdefault(name, Gives())
        if kind is None:
            methods.setdefault("__call__", Gives())
        body = {name: cls._method(kind, name, each) for name, each in methods.items()}
        own: Any = type("Fake", (cls,), {**body, "_kind": kind})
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
        label = f"{kind.__name__}.{name}" if kind else name

        def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            if inspect.isfunction(declared):  # By keyword or not, it is the same call.
                bound = inspect.signature(declared).bind(self, *args, **kwargs)
                args, kwargs = bound.args[1:], bound.kwargs
            answer = gives.take()
            for listener in Fake._listeners:
                listener(self, label, args, kwargs, answer)
            return answer.throw() if isinstance(answer, Raises) else answer

        async def call_later(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            return call(self, *args, **kwargs)

        is_async = gives.awaited or inspect.iscoroutinefunction(declared)
        return call_later if is_async else call
