"""Keeps a pytest session open, so that its tests can be run again and again.

The sandbox calls these functions, in `sandbox/worker/set_up_program.py`.
"""
# mypy: disable-error-code="untyped-decorator"

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from .job import JOB, test_paths
from .starting import enter_project, import_pytest, name_of, run_manage_script, start_session

_EMPTY_FOLDER = Path.cwd()


class _Open:
    pytest: Any = None
    items: dict[str, Any]
    folder: Path
    """The folder in which the tests run."""
    resting: Any = None
    """An empty test, whose fixtures are active for calls that need no test of the project's."""
    between: Any = None
    """A dummy next test, which makes pytest tear down all fixtures but the session's."""
    within: AbstractContextManager[None] = nullcontext()
    plugins: set[str]


def start() -> None:
    pytest: Any = import_pytest() if JOB["files"] else None
    _Open.pytest, _Open.items, _Open.plugins = pytest, {}, set()
    enter_project()
    _Open.folder = Path.cwd()
    if not pytest:
        run_manage_script()
        return
    modules: dict[str, Any] = {}

    class Plugin:
        def pytest_collectstart(self, collector: Any) -> None:
            if isinstance(collector, pytest.Module):
                modules[str(collector.path)] = collector

        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_runtest_call(self) -> Iterator[None]:
            with _Open.within:
                yield

    session = start_session(pytest, [Plugin()])
    with suppress(pytest.UsageError):
        session.perform_collect(test_paths())
    _Open.items = {name_of(item): item for item in session.items}
    distributed = session.config.pluginmanager.list_plugin_distinfo()
    _Open.plugins = {getattr(plugin, "__name__", "") for plugin, _ in distributed}
    _Open.between = pytest.Function.from_parent(session, name="between", callobj=lambda: None)
    if first := modules.get(test_paths()[0]):
        beside = pytest.Module.from_parent(first.parent, path=first.path.with_name("resting.py"))
        beside.obj = type(sys)("resting")
        _Open.resting = pytest.Function.from_parent(beside, name="resting", callobj=lambda: None)
    # The first run sets up the session's fixtures, and whatever the project builds on first use.
    for test in JOB["ids"]:
        rerun(test, nullcontext())


def rest() -> None:
    if item := _Open.resting:
        item._initrequest()
        item.ihook.pytest_runtest_setup(item=item)
    os.chdir(_EMPTY_FOLDER)


def wake() -> None:
    os.chdir(_Open.folder)
    if item := _Open.resting:
        item.ihook.pytest_runtest_teardown(item=item, nextitem=_Open.between)


def rerun(test: str, within: AbstractContextManager[None]) -> None:
    if item := _Open.items.get(test):
        if item.cls:  # Or else the instance would keep what the last run set on it.
            vars(item).pop("_instance", None)
            item._obj = None
        _Open.within = within
        item.ihook.pytest_runtest_protocol(item=item, nextitem=_Open.between)


def stop_test() -> NoReturn:
    """End the running test with a skip, which is the cheapest ending for pytest to report."""
    raise _Open.pytest.skip.Exception("the call has been made")


def is_plugin_code(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") in _Open.plugins
