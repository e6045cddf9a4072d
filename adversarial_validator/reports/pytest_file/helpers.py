"""Definitions that are copied, as text, into the emitted test files that use them.

advval never imports this module. Its imports are the names that an emitted test may use.
"""
# ruff: noqa: F401

import asyncio
import atexit
import cmath
import inspect
import logging
import os
import runpy
import signal
import sys
import tempfile
import threading
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from copy import deepcopy
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from io import StringIO
from itertools import islice
from numbers import Number
from os.path import expandvars
from pathlib import Path
from typing import Any

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from adversarial_validator.sandbox.worker.omitting import compiled_without


@contextmanager
def private_modules(code: Path, names: list[str]) -> Iterator[None]:
    """Import from `code`, and keep those modules apart from others of their names."""

    def take(modules: dict[str, Any]) -> dict[str, Any]:
        return {n: modules.pop(n) for n in list(modules) if n.split(".")[0] in names}

    kept = vars(sys).setdefault(f"modules in {code}", {})
    others = take(sys.modules)
    sys.modules.update(take(kept))
    sys.path.insert(0, str(code))
    try:
        yield
    finally:
        sys.path.remove(str(code))
        kept.update(take(sys.modules))
        sys.modules.update(others)


def own_modules(code: Path, names: list[str]) -> Any:
    """Share the modules with other tests, if a plain import finds the same files."""
    for name in names:
        file = Path(getattr(find_spec(name), "origin", None) or "").resolve()
        if file not in (code / f"{name}.py", code / name / "__init__.py"):
            return private_modules(code, names)
    return nullcontext()


def import_script(name: str, *omitted: str) -> None:
    """Import it without the steps that ask for input."""
    spec: Any = find_spec(name)
    module = sys.modules[name] = module_from_spec(spec)
    source = spec.loader.get_source(name)
    exec(compiled_without(omitted, source, spec.origin), vars(module))


@contextmanager
def search_path(code: Path, paths: list[Path]) -> Iterator[None]:
    """Add the project's `pythonpath`, which pytest does only inside the project."""
    added = [str(path) for path in paths if str(path) not in sys.path]
    at = sys.path[0] == str(code)
    sys.path[at:at] = added
    try:
        yield
    finally:
        sys.path[:] = [entry for entry in sys.path if entry not in added]


@contextmanager
def variables(code: Path, names: list[str]) -> Iterator[None]:
    """Set the variables from [tool.advval.env], or else require them to be set."""
    table: dict[str, str] = {}
    for folder in (code, *code.parents):
        with suppress(OSError, KeyError, ImportError, ValueError):
            import tomllib

            text = (folder / "pyproject.toml").read_text("utf-8-sig")
            table = tomllib.loads(text)["tool"]["advval"]["env"] | table
    if missing := [n for n in names if n not in table and n not in os.environ]:
        pytest.skip(f"set {', '.join(missing)} as for advval", allow_module_level=True)
    read_zone = getattr(time, "tzset", lambda: None)
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in table.keys() & names:
                patch.setenv(name, table[name])
            read_zone()
            yield
    finally:
        read_zone()


def escapes(folder: str, event: str, args: tuple[Any, ...]) -> bool:
    """Return whether an audit event acts on anything outside the folder."""

    def is_outside(name: Any) -> bool:
        if isinstance(name, int) or name in (":memory:", os.devnull):
            return False
        path = os.path.realpath(os.fsdecode(name).removeprefix("file:"))
        return not Path(path).is_relative_to(os.path.realpath(folder))

    match event.removeprefix("os."):
        case "open":
            writes = args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
            return bool(writes) and is_outside(args[0])
        case "mkdir":
            return is_outside(args[0]) and not Path(os.fsdecode(args[0])).is_dir()
        case "remove" | "rmdir":  # With a descriptor, it is a step of rmtree.
            return args[1] == -1 and is_outside(args[0])
        case "link" | "rename" | "symlink":
            return is_outside(args[0]) or is_outside(args[1])
        case "chmod" | "chown" | "removexattr" | "setxattr" | "truncate" | "utime":
            return is_outside(args[0])
        case "shutil.rmtree" | "sqlite3.connect":
            return is_outside(args[0])
    processes = ("os.exec", "os.fork", "os.kill", "os.posix_spawn", "os.system")
    network = ("socket.connect", "socket.getaddr", "socket.gethostb", "socket.send")
    return event.startswith((*processes, "subprocess.", *network))


@contextmanager
def confined(report: Any = pytest.fail, *, move: bool = True) -> Iterator[Any]:
    """Refuse processes, the network, and changes outside a new temporary folder."""
    bystanders = {thread.ident for thread in threading.enumerate()}
    bystanders.discard(threading.get_ident())
    refused: list[str] = []

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if threading.get_ident() not in bystanders and escapes(folder, event, args):
            refused.append(f"the test refused {event}: {args[:1]}")
            raise PermissionError(refused[-1])

    if "test_audit" not in vars(sys):  # A hook cannot be removed, so files share one.
        vars(sys)["test_audit"] = lambda event, args: None
        sys.addaudithook(lambda event, args: vars(sys)["test_audit"](event, args))
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        if move:
            patch.chdir(folder)
            patch.setattr(tempfile, "tempdir", folder)
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setattr(sys, "test_audit", audit)
        try:
            yield patch
        finally:
            if refused:  # Even if the code caught the error.
                report(refused[0])


@contextmanager
def confined_import() -> Iterator[None]:
    """Import in a temporary home, with no exit handlers and with threads confined."""
    earlier = set(threading.enumerate())
    with confined(warnings.warn) as patch:
        patch.setenv("HOME", str(Path.cwd()))
        patch.setattr(logging.FileHandler, "_open", lambda _: StringIO())
        patch.setattr(atexit, "register", lambda function, *_, **__: function)
        try:
            yield
        finally:
            started, audit = set(threading.enumerate()) - earlier, vars(sys)["test_audit"]
            idents = {thread.ident: thread for thread in started}

            def confine_started(event: str, args: tuple[Any, ...]) -> None:
                if (thread := idents.get(threading.get_ident())) and thread.is_alive():
                    audit(event, args)

            if started:
                sys.addaudithook(confine_started)


def set_up_django(script: Path) -> None:
    """Load the settings and the apps as manage.py does, unless a plugin has done so."""
    if not import_module("django.apps").apps.ready:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", [str(script), "version"])
            runpy.run_path(str(script), run_name="__main__")


@contextmanager
def time_zone(name: str) -> Iterator[None]:
    """Switch to the time zone in which the expected values were seen."""
    if not hasattr(time, "tzset"):
        pytest.skip("this system cannot change its time zone")
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", name)
            time.tzset()
            yield
    finally:
        time.tzset()


def fresh_state(module: str, *names: str) -> Any:
    """Return a decorator that gives a test its own copy of the module's variables."""
    variables = vars(import_module(module))
    first = {}
    for name in names:
        with suppress(Exception):  # Such as a lock, which cannot be copied.
            first[name] = deepcopy(variables[name])

    @contextmanager
    def fresh() -> Iterator[None]:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in first.items():
                patch.setitem(vars(import_module(module)), name, deepcopy(value))
            yield

    return fresh()


def same(actual: Any, expected: Any) -> bool:
    """Compare values, with floats close at any depth, and NaN equal to NaN."""
    if actual is expected:
        return True
    if hasattr(actual, "iloc") and hasattr(expected, "iloc"):  # pandas
        actual, expected = ([*x.axes, x.to_numpy()] for x in (actual, expected))
    actual = actual.tolist() if hasattr(actual, "tolist") else actual
    expected = expected.tolist() if hasattr(expected, "tolist") else expected
    for kind in (list, tuple):
        if isinstance(actual, kind) and isinstance(expected, kind):
            return len(actual) == len(expected) and all(map(same, actual, expected))
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            same(actual[key], expected[key]) for key in expected
        )
    names = getattr(actual, "__dataclass_fields__", {})
    if names and type(actual) is type(expected):
        fields = [n for n in names if names[n].compare]
        return all(same(getattr(actual, n), getattr(expected, n)) for n in fields)
    if actual == expected:
        return True
    if isinstance(actual, float | complex) or isinstance(expected, float | complex):
        if not all(isinstance(value, Number) for value in (actual, expected)):
            return False
        if cmath.isnan(actual) and cmath.isnan(expected):
            return True
        return cmath.isclose(actual, expected, rel_tol=1e-9, abs_tol=1e-12)
    if isinstance(actual, set | frozenset) and isinstance(expected, set | frozenset):
        return len(actual) == len(expected) and all(
            any(same(item, wanted) for item in actual) for wanted in expected
        )
    if type(actual) is not type(expected):
        return False
    state = getattr(actual, "__dict__", None)
    return bool(state) and same(state, vars(expected))


async def first_items(source: Any, count: int) -> list[Any]:
    """Return the first items of an async generator, or of a coroutine's result."""
    if inspect.isawaitable(source):
        source = await source
    if not hasattr(source, "__aiter__"):
        return list(islice(source, count))
    items = []
    async for item in source:
        items.append(item)
        if len(items) == count:
            break
    return items


@contextmanager
def limits(seconds: float = 5, megabytes: int = 256) -> Iterator[None]:
    """Fail a call that runs, or allocates, without end."""
    if not hasattr(signal, "setitimer"):
        pytest.skip("this call may never end, and this system has no timer to stop it")
    deadline = time.monotonic() + seconds

    def inspect_call(*_: object) -> None:
        if time.monotonic() > deadline:
            pytest.fail(f"still running after {seconds} s", pytrace=False)
        if tracemalloc.get_traced_memory()[0] > megabytes * 2**20:
            pytest.fail(f"allocated more than {megabytes} MB", pytrace=False)

    tracemalloc.start()
    handler = signal.signal(signal.SIGALRM, inspect_call)
    timer = signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
        tracemalloc.stop()
