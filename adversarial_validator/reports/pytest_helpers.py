"""Definitions that are copied, as text, into the emitted test files that use them.

advval never imports this module. Its imports are the names that an emitted test may use.
"""
# ruff: noqa: F401

import asyncio
import cmath
import inspect
import signal
import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from io import StringIO
from itertools import islice
from numbers import Number
from pathlib import Path
from typing import Any

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Keep any files that the calls write out of the project."""
    monkeypatch.chdir(tmp_path)


def same(actual: Any, expected: Any) -> bool:
    """Equality in which floats are close at any depth, and NaN equals NaN."""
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
    """The start of an async generator, or of what a coroutine returns."""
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
