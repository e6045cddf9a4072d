"""Runs a check in the middle of one of the project's own tests, with that test's fixtures.

The definitions here are copied, as text, into the emitted test files that use them. advval never
imports this module.
"""

import functools
import inspect
import sys
import warnings
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from adversarial_validator.sandbox.worker.pausing import pausing


def during(test: str, module: str, function: str, call: int) -> Any:
    """Run the check in the project's `test`, in place of its `call`th call of the function.

    The check is given that call's arguments, and the test goes no further.
    """
    name, _, case = test.partition("[")
    file, *classes, name = name.split("::")

    def decorate(check: Any) -> Any:
        source = holder = import_tests(Path(inspect.getfile(check)), file)
        for each in classes:
            holder = getattr(holder, each)
        original = getattr(holder, name)

        @functools.wraps(original)
        def run(*args: Any, **kwargs: Any) -> None:
            with checking(module, function, call, check):
                original(*args, **kwargs)

        @functools.wraps(original)
        async def run_async(*args: Any, **kwargs: Any) -> None:
            with checking(module, function, call, check):
                await original(*args, **kwargs)

        chosen = run_async if inspect.iscoroutinefunction(original) else run
        is_method = inspect.isfunction(inspect.getattr_static(holder, name)) and classes
        members = dict.fromkeys(each for each in dir(holder) if each.startswith("test") and classes)
        members |= {name: chosen if is_method else staticmethod(chosen), "__test__": True}
        members |= {"pytest_generate_tests": staticmethod(one_case), "only_case": case[:-1]}
        members["__module__"] = check.__module__
        for key, value in vars(source).items():
            if is_fixture(value) and not (classes and hasattr(holder, key)):
                members[key] = as_method(value)
        marks = vars(source).get("pytestmark", [])
        kind = type(check.__name__, (holder,) * bool(classes), members)
        for mark in marks if isinstance(marks, list) else [marks]:
            kind = mark(kind)
        return kind

    return decorate


@contextmanager
def checking(module: str, function: str, call: int, check: Any) -> Any:
    class Checked(BaseException):
        """It ends the project's test, and no `except Exception` stops it."""

    endings: list[BaseException | None] = []

    def act(live: Any) -> None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                check(live)
            endings.append(None)
        except BaseException as error:  # The project's code must not get to handle it.
            endings.append(error)
        raise Checked

    try:
        with pausing(module, function, call, act):
            yield
    except BaseException:
        if not endings:
            raise
    if not endings:
        pytest.fail(f"the test no longer calls {function} {call} times")
    if endings[0]:
        raise endings[0]


def one_case(metafunc: Any) -> None:
    """Have pytest keep only the parametrized case that the check was made for."""

    class Plugin:
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            own = [item for item in items if getattr(item, "cls", None) is metafunc.cls]
            for item in own:
                if item.name.partition("[")[2][:-1] != metafunc.cls.only_case:
                    items.remove(item)

    metafunc.config.pluginmanager.register(Plugin())


def import_tests(here: Path, file: str) -> Any:
    """Import one of the project's test files, under the name that pytest gives it."""
    path = next(folder / file for folder in here.resolve().parents if (folder / file).is_file())
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    sys.path += [] if str(root) in sys.path else [str(root)]
    return import_module(".".join(path.relative_to(root).with_suffix("").parts))


def is_fixture(value: Any) -> bool:
    is_marked = type(value).__name__ == "function" and hasattr(value, "_pytestfixturefunction")
    return is_marked or type(value).__name__ == "FixtureFunctionDefinition"


def as_method(fixture: Any) -> Any:
    """Return a fixture of a module as one that a class can hold."""
    marker = getattr(fixture, "_fixture_function_marker", None) or fixture._pytestfixturefunction
    function = inspect.unwrap(fixture)
    method: Any = functools.wraps(function)(lambda _self, **fixtures: function(**fixtures))
    if inspect.isgeneratorfunction(function):
        method = functools.wraps(function)(lambda _self, **given: (yield from function(**given)))
    itself = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    taken = inspect.signature(function).parameters.values()
    method.__signature__ = inspect.Signature([itself, *taken])
    del method.__wrapped__
    return marker(method)
