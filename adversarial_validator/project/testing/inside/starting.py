"""Starts a project's pytest in the sandbox, with its settings, plugins and `conftest.py`."""

import builtins
import importlib
import importlib.machinery
import os
import runpy
import sys
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import endings
from .job import GIVEN, JOB, SCRATCH, new_path, test_paths

_UNWANTED = (
    "faulthandler",
    "timeout",
    "pytest_cov",
    "rerunfailures",
    "randomly",
    "sugar",
    "benchmark",
    "testmon",
    "hypothesispytest",
)
_THEIR_MARKS = ("timeout", "xdist_group", "no_cover", "flaky", "benchmark", "hypothesis")


def import_pytest() -> Any:
    """Import pytest, or return None if it is not installed."""
    # The project's root may hold a pytest.py of its own.
    sys.path[:] = [entry for entry in sys.path if entry != JOB["root"]]
    with suppress(ImportError):
        return importlib.import_module("pytest")
    return None


def enter_project() -> None:
    """Set up the import path, working folder and variables that the project's tests expect."""
    sys.path[:] = [*JOB["paths"], *sys.path, *JOB["last_paths"]]
    for name, module in JOB["variables"].items():
        os.environ.setdefault(name, module)
    # Tests can write in this folder of links, and relative paths still find the project.
    copy = new_path("project")
    copy.mkdir()
    for entry in Path(JOB["folder"]).iterdir():
        if text := JOB["public_files"].get(entry.name):
            (copy / entry.name).write_text(text, encoding="utf-8")
        else:
            (copy / entry.name).symlink_to(entry)
    os.chdir(copy)
    if JOB["replaced"]:
        _replace_sources(JOB["replaced"])
    if JOB["text"] is not None:
        GIVEN.parent.mkdir(exist_ok=True)
        declared = tokenize.detect_encoding(iter(JOB["text"].encode().splitlines()).__next__)[0]
        GIVEN.write_text(JOB["text"], encoding=declared)
    if JOB["paste"]:
        _lend_names(JOB["paste"])
    if JOB["setup_module"]:
        importlib.import_module(JOB["setup_module"])


def run_manage_script() -> None:
    """Run Django's `manage.py`, if there is one, so that it loads the settings and the apps."""
    registry = sys.modules.get("django.apps.registry")
    if JOB["manage_script"] and not (registry and registry.apps.ready):
        arguments, sys.argv = sys.argv, [JOB["manage_script"], "version"]
        try:
            runpy.run_path(JOB["manage_script"], run_name="__main__")
        finally:
            sys.argv = arguments


def start_session(pytest: Any, plugins: Sequence[object]) -> Any:
    try:
        return _start(pytest, plugins)
    except Exception as error:
        if type(error).__name__ == "ConftestImportFailure":
            raise
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        endings.lacking.append("the plugins, which did not start")
        return _start(pytest, plugins)


def _start(pytest: Any, plugins: Sequence[object]) -> Any:
    class DropUnknownOptions:
        @pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
        def pytest_load_initial_conftests(self, parser: Any, args: list[str]) -> Iterator[None]:
            yield
            for option in parser.parse_known_and_unknown_args(args)[1]:
                args.remove(option)
                if option.startswith("-"):
                    endings.lacking.append(f"the option {option.partition('=')[0]}")

    for name, text in JOB["settings"].items():
        (SCRATCH / name).write_text(text, encoding="utf-8")
    top = JOB["root"] if JOB["text"] is None else GIVEN.parent
    lacks_conftest = JOB["text"] is not None and Path(JOB["folder"], "conftest.py").exists()
    arguments = [
        *JOB["options"],
        *(["-pconftest"] if lacks_conftest else []),
        *(f"-pno:{plugin}" for plugin in _UNWANTED),
        *("-c", str(SCRATCH / "pytest.ini"), f"--rootdir={top}", f"--confcutdir={top}"),
        *(f"--basetemp={new_path('temp')}", "--capture=sys", "--tb=line", "-q"),
        *("--maxfail=0", "-o", f"cache_dir={new_path('cache')}"),
        *test_paths(),
    ]
    prepare = importlib.import_module("_pytest.config")._prepareconfig
    config = prepare(arguments, [DropUnknownOptions(), *plugins])
    for mark in _THEIR_MARKS:  # Strict settings refuse a mark whose plugin is off.
        config.addinivalue_line("markers", mark)
    session = pytest.Session.from_config(config)
    config._do_configure()
    run_manage_script()
    config.hook.pytest_sessionstart(session=session)
    return session


def name_of(item: Any) -> str:
    """Return a test's id, as pytest would give it at the project's root."""
    file, _, name = item.nodeid.partition("::")
    return f"{file if JOB['files'][1:] else JOB['files'][0]}::{name}"


def _replace_sources(sources: dict[str, str]) -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    read = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        source = sources.get(os.path.realpath(self.path))
        return read(self, name) if source is None else self.source_to_code(source, self.path)

    loader.get_code = get_code


def _lend_names(paste: str) -> None:
    """Make the paste's names built-ins for the tests. pytest seeks no tests among built-ins."""
    loader: Any = importlib.machinery.SourceFileLoader
    execute = loader.exec_module

    def exec_module(self: Any, module: Any) -> None:
        if self.path in test_paths():
            module.__builtins__ = vars(builtins) | vars(importlib.import_module(paste))
        execute(self, module)

    loader.exec_module = exec_module
