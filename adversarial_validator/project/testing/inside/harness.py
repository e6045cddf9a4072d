"""Drives pytest through some files, in the sandbox. It must work on Python 3.10 and pytest 7.

Each test is a call of its own, so that a refusal, a hang or a crash costs only that test.
"""
# mypy: disable-error-code="untyped-decorator"

import json
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from . import endings
from .endings import EndingReport, ending, ending_of, in_words, worst
from .job import JOB, SCRATCH, path_of, test_paths
from .recorder import Recorder
from .starting import enter_project, import_pytest, name_of, run_manage_script, start_session

_LONGEST_ANSWER = 95_000
Groups = dict[str, list[Any]]
"""The cases of each test: pytest's items, or functions to call."""

_endings: list[EndingReport] = []
_uncollected: dict[str, EndingReport] = {}
"""The ending of each file that could not be collected."""


def names() -> str:
    """Return, as JSON, the names of the collected tests and any failure to collect."""
    groups, failure = _session()
    return json.dumps([list(groups), failure])


def step(index: int) -> str:
    groups = list(_session()[0].values())
    if index >= len(groups):
        return ""
    items, recorder = groups[index], _recorder()
    following = groups[index + 1][0] if index + 1 < len(groups) else None
    ended, calls, reached = list[EndingReport](), list[dict[str, Any]](), set[tuple[str, str]]()
    on_import = len(endings.missed_variables)
    for item, after in zip(items, [*items[1:], following], strict=True):
        _endings.clear()
        endings.skipped_changes.clear()
        if recorder:
            recorder.next_test()
        _run(item, after)
        ended += _endings
        if recorder:
            found = recorder.report(worst(_endings).kind)
            calls += found["calls"]
            reached.update(found["reached"])
    seen = {"reached": sorted(reached), "missed": sorted(set(endings.missed_variables))}
    del endings.missed_variables[on_import:]
    calls.sort(key=lambda call: not call["is_broken"])
    while True:
        # Escaped letters would hide a secret from the sandbox's masks.
        answer = json.dumps([*worst(ended), seen | {"calls": calls}], ensure_ascii=False)
        if len(repr(answer)) < _LONGEST_ANSWER or not calls:
            return answer
        calls = calls[:-1:2]


def _run(item: Any, after: Any) -> None:
    if isinstance(item, partial):  # It is a doctest, or a case that runs without pytest.
        try:
            with _tracing():
                has_failed = item() is False
            _endings.append(ending("failed" if has_failed else "passed"))
        except Exception as error:
            is_skipped = type(error).__name__ == "SkipTest"
            _endings.append(ending("skipped", str(error)) if is_skipped else _failure(error))
    else:
        after = None if isinstance(after, partial) else after
        item.ihook.pytest_runtest_protocol(item=item, nextitem=after)


def _failure(error: BaseException, suffix: str = "") -> EndingReport:
    found = ending_of(error, suffix)
    if found.kind == "failed" and (recorder := _recorder()):
        recorder.note_failure(error)
    return found


@cache
def _recorder() -> Recorder | None:
    tests = dict(zip(test_paths(), JOB["files"], strict=True))
    return Recorder(JOB["root"], tests, JOB["watched"]) if JOB["watched"] else None


def _tracing(test: str = "") -> AbstractContextManager[None]:
    recorder = _recorder()
    return recorder.tracing(test) if recorder else nullcontext()


@cache
def _session() -> tuple[Groups, Any]:
    # The scratch folder outlives a process, so a file that kills one is not collected again.
    marker = SCRATCH / "collecting"
    if marker.exists():
        return {}, ending("not_run", "importing it ended the process")
    marker.touch()
    try:
        return _collect()
    except BaseException as error:
        cause = getattr(error, "cause", None) or error.__cause__ or error
        is_own = endings.own_frames(cause)
        return {}, _failure(cause) if is_own else ending("not_run", in_words(cause))
    finally:
        marker.unlink()


def _collect() -> tuple[Groups, Any]:
    _recorder()
    environments: Any = os.environ, os.environb
    environments[0]._data = environments[1]._data = endings.WatchedEnvironment(
        environments[0]._data
    )
    pytest = import_pytest() if JOB["files"] else None
    if JOB["files"] and not pytest:
        _note_uncollected("/", ending("not_run", f"pytest is not installed for {sys.executable}"))
    enter_project()
    if not pytest:
        run_manage_script()
    groups = _pytest_groups(pytest) if pytest else _unittest_groups()
    for file, module in JOB["doctests"].items():
        with suppress(Exception, SystemExit):
            from . import doctests  # It is slow to import, and seldom needed.

            for test in doctests.doctests_of(module):
                name = f"{file}::{test.name}"
                if not JOB["ids"] or name in JOB["ids"]:
                    groups[name] = [partial(doctests.passes, test, file)]
    done, ranks = set(JOB["done"]), list(map(set, JOB["words"]))
    # Tests that name a watched function go first, in case the time runs out.
    waiting = sorted(
        groups, key=lambda name: [r.isdisjoint(_words_of(groups[name][0])) for r in ranks]
    )
    failure = [*_endings[0], _uncollected] if _endings else None
    return {name: groups[name] for name in waiting if name not in done}, failure


def _note_uncollected(path: str | Path, ended: EndingReport) -> None:
    _endings.append(ended)
    files = (file for file in JOB["files"] if path_of(file).is_relative_to(path))
    _uncollected.update(dict.fromkeys(files, ended))


def _words_of(item: Any) -> tuple[str, ...]:
    return getattr(getattr(getattr(item, "function", None), "__code__", None), "co_names", ())


def _unittest_groups() -> Groups:
    groups: Groups = {}
    for file in JOB["files"]:
        with suppress(Exception, SystemExit):
            from . import unit_tests  # It is slow to import, and seldom needed.

            for name, case in unit_tests.cases_in(path_of(file)).items():
                for wanted in _ids_for(f"{file}::{name}"):
                    groups.setdefault(wanted, []).append(partial(unit_tests.run, case))
    return groups


def _ids_for(test: str) -> list[str]:
    """Return the requested ids that include this test."""
    file, _, name = test.partition("::")
    ids = JOB["ids"] or [f"{file}::{name.partition('[')[0]}"]
    return [each for each in ids if test == each or test.startswith((f"{each}[", f"{each}::"))]


def _pytest_groups(pytest: Any) -> Groups:
    session = start_session(pytest, [_reporting_plugin(pytest), _tracing_plugin(pytest)])
    try:
        session.perform_collect(test_paths())
    except pytest.UsageError:
        if not _endings:
            raise
    groups: Groups = {}
    is_ignored = cache(partial(_is_ignored, session.config))
    for item in session.items:
        if not (JOB["selects"] and is_ignored(item.path)):
            for wanted in _ids_for(name_of(item)):
                groups.setdefault(wanted, []).append(item)
    return groups


def _is_ignored(config: Any, file: Path) -> bool:
    """Apply pytest's ignore rules, which it skips for a file named on its command line."""
    for paths in filter(None, [config.option.ignore, config.option.ignore_glob]):
        paths[:] = [str(Path(JOB["folder"], path)) for path in paths]
    paths = (path for path in (file, *file.parents) if Path(JOB["folder"]) in path.parents)
    return any(config.hook.pytest_ignore_collect(collection_path=p, config=config) for p in paths)


def _tracing_plugin(pytest: Any) -> object:
    class Plugin:
        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_runtest_call(self, item: Any) -> Iterator[None]:
            with _tracing(name_of(item) if JOB["text"] is None else ""):
                yield

        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_fixture_setup(self) -> Iterator[None]:
            with _tracing():
                yield

        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
            """Trace collection too, since `parametrize` tables construct objects."""
            if (recorder := _recorder()) and isinstance(collector, pytest.Module):
                recorder.next_test()
                with _tracing():
                    outcome = yield
                if outcome.excinfo:  # A script that exits would take the other files with it.
                    why = in_words(outcome.excinfo[1])
                    _note_uncollected(collector.path, ending("not_run", why))
                    outcome.force_result(pytest.CollectReport(collector.nodeid, "failed", "", []))
            else:
                yield

    return Plugin()


def _reporting_plugin(pytest: Any) -> object:
    class Plugin:
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
            """Judge the test by what it raised, since a conftest.py can rewrite the report."""
            report = (yield).get_result()
            error = call.excinfo and call.excinfo.value
            if hasattr(report, "wasxfail"):
                _endings.append(ending("skipped", "it is expected to fail"))
            elif isinstance(error, pytest.skip.Exception):
                _endings.append(ending("skipped", str(error)))
            elif error is not None:
                case = item.name.partition("[")[2]
                _endings.append(_failure(error, f" (case [{case})" if case else ""))
            elif report.failed:
                _endings.append(ending("failed", str(report.longrepr)))
            elif call.when == "call":
                _endings.append(ending("passed"))

        def pytest_collectreport(self, report: Any) -> None:
            if report.skipped:
                _endings.append(ending("skipped", str(report.longrepr[-1])))

        def pytest_exception_interact(self, node: Any, call: Any) -> None:
            if call.when == "collect":
                error = call.excinfo.value
                is_wrapped = isinstance(error, pytest.Collector.CollectError)
                _note_uncollected(node.path, _failure((is_wrapped and error.__cause__) or error))

    return Plugin()
