"""Writes a live value as a draft of the source text that builds it again.

A draft holds marks for what is known only later: how a module can name a class, and what a test's
own object answered.
"""

import builtins
import collections
import dataclasses
import enum
import functools
import io
import itertools
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any

from .lambdas import as_lambda
from .origins import CodeOrigin, CodeOrigins, hints_of, options_of
from .paths import on_disk

NAME, ANSWERS = "\0", "\1"
"""The delimiters of the two kinds of mark. The `repr` of a string never contains them."""
MAX_CHARS = 2_000
_MAX_PARTS = 300
_SCALARS = {type(None), bool, int, float, complex, str, bytes, bytearray, range}
_RENDERED_MODULES = {"datetime", "decimal", "fractions", "zoneinfo"}
_ARRAYS = {"numpy": "np", "pandas": "pd"}
_BRACKETS: dict[type, str] = {set: "{{{}}}", frozenset: "frozenset({{{}}})"}
_ITERATORS = {type(iter(each)) for each in ([0], (0,), "a", "é", range(1), {0}, {0: 0})}


class UnwritableError(Exception):
    """A value or a call cannot be written as source text."""


def render(value: object) -> str:
    """Return the sandbox's canonical text for `value`."""
    text: str = sys.modules["_advval_sandbox.values"].render(value)
    return text


def is_mock(value: object) -> bool:
    return any(base.__name__ == "NonCallableMock" for base in type(value).__mro__)


def fields_of(kind: Any) -> dict[str, str] | None:
    """Map each constructor keyword to its attribute, for a class that is built from its fields."""
    if dataclasses.is_dataclass(kind) and kind.__dataclass_params__.init:  # type: ignore[union-attr]
        return {field.name: field.name for field in dataclasses.fields(kind) if field.init}
    if hasattr(kind, "__attrs_attrs__"):
        given = [field for field in kind.__attrs_attrs__ if field.init]
        return {getattr(f, "alias", None) or f.name.lstrip("_"): f.name for f in given}
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return {name: name for name in kind._fields}
    if any(base.__name__ == "BaseModel" for base in kind.__mro__):
        fields = getattr(kind, "model_fields", None) or getattr(kind, "__fields__", {})
        return {field.alias or name: name for name, field in fields.items()}
    return None


def is_only_fields(value: object) -> bool:
    fields = fields_of(type(value))
    return fields is not None and {*fields.values()} >= {*getattr(value, "__dict__", ())}


class DraftWriter:
    def __init__(
        self,
        origins: CodeOrigins,
        construction: Callable[[object], str | None],
        follow: Callable[[object], str],
        attributes: frozenset[str],
    ) -> None:
        """`construction` returns the call that made an object, if that was seen.

        `follow` starts to record the answers of a test's own object, and returns its mark.
        `attributes` holds the names of the attributes that the watched code may read.
        """
        self._origins, self._construction, self._follow = origins, construction, follow
        self._attributes = attributes
        self._parts_left = 0

    def draft(self, value: object, hint: Any = None) -> str:
        self._parts_left = _MAX_PARTS
        try:
            text = self._text(value, hint)
        except Exception as error:  # Reading an attribute runs the project's code.
            raise UnwritableError from error
        if len(text) > 2 * MAX_CHARS:
            raise UnwritableError
        return text

    def arguments(self, given: list[tuple[str, str, Any]], hints: dict[str, Any]) -> str:
        """Draft what `frames.arguments_of` yields, as it goes between a call's brackets."""
        return ", ".join(prefix + self.draft(v, hints.get(name)) for prefix, name, v in given)

    def name(self, value: Any) -> str:
        """Return the name or mark of a class or function that non-test code makes importable."""
        module, name = value.__module__, value.__qualname__
        if module == "builtins" and getattr(builtins, name, None) is value:
            return str(name)
        for home in (module.lstrip("_").partition("._")[0], module):
            found: Any = sys.modules.get(home)
            for part in name.split("."):
                found = getattr(found, part, None)
            if found is value and self._origins.of_class(value) is not CodeOrigin.TEST:
                return f"{NAME}{home}:{name}{NAME}"
        raise UnwritableError

    def is_stand_in(self, value: object) -> bool:
        return is_mock(value) or self._origins.of_class(type(value)) is CodeOrigin.TEST

    def _text(self, value: Any, hint: Any = None) -> str:
        self._parts_left -= 1
        if self._parts_left < 0:
            raise UnwritableError
        kind: Any = type(value)
        library = kind.__module__.partition(".")[0]
        if kind is str and (file := on_disk(value)):
            return file
        if kind in _SCALARS or library in _RENDERED_MODULES or library in _ARRAYS:
            return _rendered(value, library)
        if kind in (list, tuple, set, frozenset, dict):
            return self._container(value, hint)
        if issubclass(kind, type | types.FunctionType | types.BuiltinFunctionType):
            return self._callable(value)
        if issubclass(kind, BaseException):
            return self._error(value)
        if self.is_stand_in(value):
            return self._fake(value, hint)
        if issubclass(kind, enum.Enum):
            is_named = value.name in kind.__members__
            return self.name(kind) + (f".{value.name}" if is_named else f"({value.value!r})")
        if not is_only_fields(value) and (made := self._construction(value)):
            return made
        if (fields := fields_of(kind)) is not None:
            hints = hints_of(kind)
            given = (
                f"{k}={self._text(getattr(value, n), hints.get(n))}" for k, n in fields.items()
            )
            return f"{self.name(kind)}({', '.join(given)})"
        return self._iterator(value) if isinstance(value, Iterator) else self._other(value)

    def _container(self, value: Any, hint: Any) -> str:
        inner = [each for option in options_of(hint) for each in typing.get_args(option)]
        item = inner[-1] if inner else None
        if isinstance(value, dict):
            pairs = (f"{self._text(key)}: {self._text(each, item)}" for key, each in value.items())
            return "{" + ", ".join(pairs) + "}"
        texts = [self._text(each, item) for each in value]
        if isinstance(value, tuple):
            return f"({texts[0]},)" if len(texts) == 1 else f"({', '.join(texts)})"
        if isinstance(value, list):
            return f"[{', '.join(texts)}]"
        members = ", ".join(sorted(texts))
        return _BRACKETS[type(value)].format(members) if texts else f"{type(value).__name__}()"

    def _callable(self, value: Any) -> str:
        try:
            return self.name(value)
        except UnwritableError:
            if not isinstance(value, types.FunctionType):
                raise
        if text := as_lambda(value):
            return text
        if self._origins.of_file(value.__code__.co_filename) is not CodeOrigin.TEST:
            raise UnwritableError
        return f"Fake(None{self._follow(value)})"

    def _error(self, error: BaseException) -> str:
        kind = next(
            k for k in type(error).__mro__ if self._origins.of_class(k) is not CodeOrigin.TEST
        )
        made = self._construction(error) if kind is type(error) else None
        return made or self._built(kind, error.args)

    def _fake(self, value: Any, hint: Any) -> str:
        if issubclass(type(value), int | float | str | bytes | list | dict | set | enum.Enum):
            raise UnwritableError
        bases = [vars(value).get("_spec_class")] if is_mock(value) else type(value).__mro__
        kinds = [typing.get_origin(kind) or kind for kind in (*options_of(hint), *bases)]
        kind = next((self.name(kind) for kind in kinds if self._can_be_faked(kind)), "None")
        held = {n: v for base in type(value).__mro__[::-1] for n, v in vars(base).items()}
        held = {n: v for n, v in held.items() if type(v) in _SCALARS and not is_mock(value)}
        held |= {name: getattr(value, name) for name in fields_of(type(value)) or ()}
        held |= getattr(value, "__dict__", {})
        used = [name for name in held if name in self._attributes and not name.startswith("_")]
        attributes = "".join(f", {name}={self._text(held[name])}" for name in used)
        return f"Fake({kind}{attributes}{self._follow(value)})"

    def _can_be_faked(self, kind: Any) -> bool:
        return (
            isinstance(kind, type)
            and kind.__module__ not in ("builtins", "typing", "abc", "collections.abc")
            and self._origins.of_class(kind) is not CodeOrigin.TEST
        )

    def _iterator(self, value: Any) -> str:
        """Write an iterator without consuming it."""
        if isinstance(value, types.GeneratorType):
            if self._origins.of_file(value.gi_code.co_filename) is not CodeOrigin.TEST:
                raise UnwritableError
            return f"iter([{self._follow(value)}])"
        if isinstance(value, io.StringIO | io.BytesIO) and value.tell() == 0:
            return self._built(type(value), [value.getvalue()])
        if type(value) in _ITERATORS:
            _, (items,), *taken = value.__reduce__()
            start = (taken[0] if taken else 0) or 0
            return f"iter({self._text(list(itertools.islice(items, start, start + _MAX_PARTS)))})"
        return self._other(value)

    def _other(self, value: Any) -> str:
        kind = type(value)
        match value:
            case _ if self._origins.of_class(kind) is CodeOrigin.PROJECT:
                if kind.__init__ is object.__init__ and not getattr(value, "__dict__", None):
                    return self._built(kind, [])
            case PurePath():
                general = next(k for k in kind.__mro__ if k.__name__ in ("Path", "PurePath"))
                return self._built(general, [str(value)])
            case re.Pattern():
                flags = [] if value.flags == re.UNICODE else [value.flags]
                return self._built(re.compile, [value.pattern, *flags])
            case collections.defaultdict():
                return self._built(kind, [value.default_factory, dict(value)])
            case collections.OrderedDict() | collections.Counter() | types.MappingProxyType():
                return self._built(kind, [dict(value)])
            case collections.deque():
                return self._built(kind, [list(value), *filter(None, [value.maxlen])])
            case types.SimpleNamespace():
                return self._built(kind, [], vars(value))
            case functools.partial():
                return self._built(kind, [value.func, *value.args], value.keywords)
            case types.MethodDescriptorType():
                return f"{self.name(value.__objclass__)}.{value.__name__}"
            case _ if found := re.fullmatch(rf"{kind.__name__}\('([^'\\]*)'\)", repr(value)):
                return self._built(kind, [found[1]])
        if hasattr(value, "__wrapped__"):
            return self.name(value)
        match value.__reduce__():
            case (build, tuple(arguments)) if build.__module__ != "copyreg":
                return self._built(build, arguments)
        raise UnwritableError

    def _built(
        self, build: Any, arguments: Iterable[object], keywords: dict[str, object] | None = None
    ) -> str:
        texts = [*map(self._text, arguments)]
        texts += [f"{name}={self._text(value)}" for name, value in (keywords or {}).items()]
        return f"{self.name(build)}({', '.join(texts)})"


def is_large(array: object) -> bool:
    return getattr(array, "size", 0) > _MAX_PARTS


def _rendered(value: Any, library: str) -> str:
    is_text = isinstance(value, str | bytes)
    is_too_large = len(value) > MAX_CHARS if is_text else is_large(value)
    if is_too_large:
        raise UnwritableError
    text = render(value)
    if not is_text and "<" in text:
        raise UnwritableError
    short = _ARRAYS.get(library, "")
    is_qualified = short and text.startswith(f"{short}.")
    return f"{NAME}{library} as {short}{NAME}{text[len(short) :]}" if is_qualified else text
