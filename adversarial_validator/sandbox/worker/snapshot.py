"""Puts loaded modules back as they were, far more cheaply than loading them again.

A snapshot holds every mutable container that the modules reach, beside a shallow copy of each.
One comparison of the two lists, made in C, tells whether a call changed any of them.
"""

import contextlib
import functools
import gc
import io
import itertools
import random
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from types import (
    CellType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_CACHE = type(functools.cache(print))
# Beyond the program's own module, each item watched is a cost to every call.
_MAX_ITEMS_ELSEWHERE = 5_000
_IMPORT_SYSTEM_NAMES = ("__builtins__", "__loader__", "__spec__")
_MISSING = object()


class Snapshot:
    def __init__(self, module: ModuleType, neighbours: Sequence[ModuleType]) -> None:
        """Record `module` whole, and as much of the project's other modules as is cheap."""
        self._owners = {module.__name__, *(neighbour.__name__ for neighbour in neighbours)}
        self._namespaces = {id(vars(each)) for each in (module, *neighbours)}
        self._live: list[Any] = []
        self._saved: list[Any] = []
        self._restorers: list[Callable[[Any], None]] = []
        self._caches: list[Any] = []
        self._readings: list[tuple[Callable[[], object], object]] = []
        self._has_iterator = False
        self._size = 0
        self._seen: dict[int, object] = {}
        self._walk([module], sys.maxsize)
        self._walk(neighbours, _MAX_ITEMS_ELSEWHERE)

    @property
    def has_changed_contents(self) -> bool:
        """Whether anything has changed but the modules' globals, which any import may add to."""
        pairs = zip(self._live, self._saved, strict=True)
        return any(
            _differ(live, saved) for live, saved in pairs if id(live) not in self._namespaces
        )

    def restore(self) -> bool:
        """Undo changes. Return False if some cannot be undone without loading again."""
        for cache in self._caches:
            cache.cache_clear()
        if _differ(self._live, self._saved):
            for live, saved, restore in zip(self._live, self._saved, self._restorers, strict=True):
                if _differ(live, saved):
                    restore(saved)
                    # Usually only the first, the module's namespace, has changed.
                    if live is self._live[0] and not _differ(self._live, self._saved):
                        break
        return not self._has_iterator and not any(
            _differ(read(), reading) for read, reading in self._readings
        )

    def _walk(self, roots: Sequence[ModuleType], budget: int) -> None:
        pending: deque[object] = deque()
        for root in roots:
            namespace = vars(root)
            if (budget := budget - len(namespace)) < 0:
                break
            self._seen[id(namespace)] = namespace
            self._watch(namespace, dict(namespace), functools.partial(_refill_module, namespace))
            pending += (v for name, v in namespace.items() if name not in _IMPORT_SYSTEM_NAMES)
        while pending and budget > 0:
            value = pending.popleft()
            if type(value) not in _ATOMS and id(value) not in self._seen:
                self._seen[id(value)] = value
                size_before = self._size
                pending += self._record_contents(value) + self._record_attributes(value)
                budget -= 1 + self._size - size_before

    def _watch(self, live: object, saved: object, restore: Callable[[Any], None]) -> None:
        self._live.append(live)
        self._saved.append(saved)
        self._restorers.append(restore)

    def _record_contents(self, value: Any) -> list[object]:
        """Watch what `value` contains, and return those parts."""
        kind = type(value)  # `isinstance` would wake a lazy proxy
        for base in (OrderedDict, dict, list, set, deque, bytearray):
            if issubclass(kind, base):
                if value is sys.modules or value is sys.path:
                    return []
                saved: Any = base(value)
                self._size += len(saved)
                self._watch(value, saved, functools.partial(_refill, base, value))
                return _non_atoms(saved.values() if isinstance(saved, dict) else saved)
        if issubclass(kind, tuple | frozenset):
            return _non_atoms(value)
        if kind is CellType:
            with contextlib.suppress(ValueError):  # an empty cell
                contents = value.cell_contents
                self._watch(value, CellType(contents), functools.partial(_refill_cell, value))
                return [contents]
        elif kind is _CACHE:
            self._caches.append(value)
            return [value.__wrapped__]
        elif read := _state_reader(value):
            with contextlib.suppress(Exception):
                self._readings.append((read, read()))
        elif _is_iterator(kind):
            self._has_iterator = True  # there is no telling whether it has advanced
        return []

    def _record_attributes(self, value: Any) -> list[object]:
        """Watch the attributes of the project's own objects, and return them."""
        kind = type(value)
        if kind is functools.singledispatchmethod:
            return [value.dispatcher]
        if kind is FunctionType:
            if "_clear_cache" in vars(value) and "registry" in vars(value):  # singledispatch
                [registry] = gc.get_referents(value.registry)
                self._watch(registry, dict(registry), functools.partial(_reregister, value))
                return list(registry.values())
            if value.__module__ not in self._owners:
                return []
            cells = value.__closure__ or ()
            return [value.__defaults__, value.__kwdefaults__, vars(value), *cells]
        if kind in (staticmethod, classmethod, MethodType):
            return [value.__func__, getattr(value, "__self__", None)]
        if kind is property:
            return [value.fget]
        if kind is functools.partial:
            return [value.func, value.args, value.keywords]
        if issubclass(kind, type):
            if value.__module__ not in self._owners:
                return []
            self._watch(vars(value), dict(vars(value)), functools.partial(_refill_class, value))
            return [*vars(value).values(), *value.__bases__]
        if kind is SimpleNamespace or kind.__module__ in self._owners or _is_container(kind):
            if hasattr(kind, "__slots__"):
                read = functools.partial(_slot_values, value)
                self._readings.append((read, read()))
                return [kind, _own_dict(value), *read()]
            return [kind, _own_dict(value)]
        return []


def _non_atoms(items: Collection[object]) -> list[object]:
    if _ATOMS.issuperset(map(type, items)):  # a large table of numbers, without a Python loop
        return []
    return [item for item in items if type(item) not in _ATOMS]


def _differ(live: object, saved: object) -> bool:
    try:
        return bool(live != saved)
    except Exception:  # such as an array, which has no single truth value
        return True


def _is_iterator(kind: type) -> bool:
    """Return whether `kind` is an iterator, and not a stream or a proxy like Flask's `request`."""
    is_proxy = any("__getattr__" in vars(base) for base in kind.__mro__)
    return issubclass(kind, Iterator) and not issubclass(kind, io.IOBase) and not is_proxy


def _is_container(kind: type) -> bool:
    """Return whether `kind` is a container class such as a ChainMap, a queue or a cache."""
    return kind.__module__ == "queue" or (
        kind.__module__ not in ("builtins", "os") and hasattr(kind, "__setitem__")
    )


def _state_reader(value: Any) -> Callable[[], object] | None:
    """Return a function that reads the hidden state of a common object, such as a `Random`."""
    kind = type(value)
    if issubclass(kind, random.Random):
        return value.getstate  # type: ignore[no-any-return]
    if kind is itertools.count:
        return functools.partial(repr, value)
    if kind in (io.StringIO, io.BytesIO):
        return lambda: value.closed or (value.getvalue(), value.tell())
    if kind.__module__ in ("array", "numpy") and hasattr(kind, "tobytes"):
        return lambda: hash(value.tobytes())
    return None


def _own_dict(value: object) -> object:
    """Return the object's real `__dict__`, which a proxy's attribute lookup would hide."""
    holders = (vars(base).get("__dict__") for base in type(value).__mro__)
    descriptor = next((each for each in holders if type(each) is GetSetDescriptorType), None)
    return descriptor and descriptor.__get__(value)


@functools.cache
def _slots_of(kind: type) -> list[Any]:
    members = (member for base in kind.__mro__ for member in vars(base).values())
    return [member for member in members if type(member) is MemberDescriptorType]


def _slot_values(value: object) -> list[object]:
    values = []
    for slot in _slots_of(type(value)):  # type: ignore[arg-type]
        try:
            values.append(slot.__get__(value))
        except AttributeError:
            values.append(_MISSING)
    return values


def _refill(base: Any, container: object, saved: object) -> None:
    base.clear(container)
    (base.update if hasattr(base, "update") else base.extend)(container, saved)


def _reregister(dispatcher: Any, saved: object) -> None:
    _refill(dict, gc.get_referents(dispatcher.registry)[0], saved)
    dispatcher._clear_cache()


def _refill_module(namespace: dict[str, Any], saved: dict[str, Any]) -> None:
    for name in namespace.keys() - saved.keys():
        # A submodule imported since is bound here only once, so the binding must stay.
        if sys.modules.get(f"{saved['__name__']}.{name}", _MISSING) is namespace[name]:
            saved[name] = namespace[name]
        else:
            del namespace[name]
    namespace.update(saved)


def _refill_cell(cell: CellType, saved: CellType) -> None:
    cell.cell_contents = saved.cell_contents


def _refill_class(kind: type, saved: dict[str, object]) -> None:
    for name in vars(kind).keys() - saved.keys():
        type.__delattr__(kind, name)
    for name, value in saved.items():
        if vars(kind).get(name, _MISSING) is not value:
            type.__setattr__(kind, name, value)
