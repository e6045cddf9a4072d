"""Runs in the sandbox, where it takes pytest through one file. It is read, not imported.

Each test is a call of its own, so that a refusal, a hang or a crash costs only that test.
It must work under Python 3.10 and pytest 7.
"""
# mypy: ignore-errors

import errno
import json
import os
import sys
import traceback
from functools import cache
from pathlib import Path

JOB = {}
"""Filled in by the host."""
_SCRATCH = Path.cwd()
_UNWANTED = ("cacheprovider", "faulthandler", "timeout", "xdist", "xdist.looponfail", "pytest_cov")
_UNWANTED += ("rerunfailures", "randomly", "sugar", "benchmark", "testmon", "hypothesispytest")
_LIMITS = (errno.ENOSYS, errno.ENOMEM, errno.EFBIG, errno.EMFILE)


def names():
    """The tests that were collected, or the outcome of them all if none could be."""
    groups, failure = _session()
    return json.dumps([list(groups), failure])


def step(index):
    groups = list(_session()[0].values())
    if index >= len(groups):
        return ""
    items = groups[index]
    following = groups[index + 1][0] if index + 1 < len(groups) else None
    _endings.clear()
    for item, after in zip(items, [*items[1:], following], strict=True):
        item.ihook.pytest_runtest_protocol(item=item, nextitem=after)
    order = ["failed", "not_run", "skipped", "passed"]
    unseen = _ending("not_run", "a plugin or conftest.py kept it from running")
    return json.dumps(min(_endings, key=lambda each: order.index(each[0]), default=unseen))


_endings = []


@cache
def _session():
    # The scratch folder outlives a process, so a file that kills one is not collected again.
    marker = _SCRATCH / "collecting"
    if marker.exists():
        return {}, _ending("not_run", "importing it ended the process")
    marker.touch()
    try:
        return _collect()
    except BaseException as error:
        error = getattr(error, "cause", None) or error.__cause__ or error
        return {}, _failure(error) if _frames(error) else _ending("not_run", _words(error))
    finally:
        marker.unlink()


def _collect():
    root = JOB["root"]
    sys.path[:] = [entry for entry in sys.path if entry != root]  # It could hold a pytest.py.
    try:
        import pytest
    except ImportError:
        return {}, _ending("not_run", f"pytest is not installed for {sys.executable}")
    sys.path[:0] = JOB["paths"]
    _enter_copy_of(Path(JOB["folder"]))
    try:
        session = _start(pytest)
    except Exception as error:
        if type(error).__name__ == "ConftestImportFailure":
            raise
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        session = _start(pytest)
    try:
        session.perform_collect()
    except pytest.UsageError:
        if not _endings:
            raise
    groups = {}
    for item in session.items:
        name = item.nodeid.partition("::")[2]
        for wanted in JOB["names"] or [name.partition("[")[0]]:
            if name == wanted or name.startswith((f"{wanted}[", f"{wanted}::")):
                groups.setdefault(wanted, []).append(item)
    return groups, _endings[0] if _endings else None


def _enter_copy_of(folder):
    """A working folder that can be written in, where relative paths still find the project."""
    copy = _SCRATCH / os.urandom(4).hex()
    copy.mkdir()
    for entry in folder.iterdir():
        (copy / entry.name).symlink_to(entry)
    os.chdir(copy)


def _start(pytest):
    from _pytest.config import _prepareconfig

    settings = _SCRATCH / "pytest.ini"
    settings.write_text(JOB["settings"], encoding="utf-8")
    arguments = [
        *(f"-pno:{plugin}" for plugin in _UNWANTED),
        *("-c", str(settings), f"--rootdir={JOB['root']}", f"--confcutdir={JOB['root']}"),
        *(f"--basetemp={_SCRATCH / os.urandom(4).hex()}", "--capture=sys", "--tb=line", "-q"),
        *JOB["options"],
        os.path.join(JOB["root"], JOB["file"]),  # noqa: PTH118
    ]
    config = _prepareconfig(arguments, [_recorder(pytest)])
    session = pytest.Session.from_config(config)
    config._do_configure()
    config.hook.pytest_sessionstart(session=session)
    return session


def _recorder(pytest):
    class Recorder:
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, item, call):
            """It goes by what was raised, as a conftest.py can rewrite the report."""
            report = (yield).get_result()
            error = call.excinfo and call.excinfo.value
            if hasattr(report, "wasxfail"):
                _endings.append(_ending("skipped", "it is expected to fail"))
            elif isinstance(error, pytest.skip.Exception):
                _endings.append(_ending("skipped", str(error)))
            elif error is not None:
                case = item.name.partition("[")[2]
                _endings.append(_failure(error, f" (case [{case})" if case else ""))
            elif report.failed:
                _endings.append(_ending("failed", str(report.longrepr)))
            elif call.when == "call":
                _endings.append(_ending("passed", ""))

        def pytest_collectreport(self, report):
            if report.skipped:
                _endings.append(_ending("skipped", str(report.longrepr[-1])))

        def pytest_exception_interact(self, call):
            if call.when == "collect":
                error = call.excinfo.value
                is_wrapped = isinstance(error, pytest.Collector.CollectError)
                _endings.append(_failure((is_wrapped and error.__cause__) or error))

    return Recorder()


def _failure(error, suffix=""):
    cause, seen = error, set()
    while cause is not None and id(cause) not in seen:
        if reason := _obstacle(cause):
            return _ending("not_run", reason)
        seen.add(id(cause))
        cause = cause.__cause__ or cause.__context__
    own = os.path.join(JOB["root"], JOB["file"])  # noqa: PTH118
    lines = [frame.lineno for frame in _frames(error) if frame.filename == own]
    return _ending("failed", _words(error)[:500] + suffix, lines[0] if lines else 0)


def _obstacle(error):
    """Why the error speaks of the place where the test ran, and not of the code."""
    if isinstance(error, ImportError) and not (error.path or "").startswith(JOB["root"]):
        return f"an import is missing: {error}"
    if isinstance(error, PermissionError) and (error.errno in (1, 13) or "tried to" in str(error)):
        return f"the sandbox refused something: {error}"
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in _LIMITS):
        return "it reached a limit of the sandbox"
    if type(error).__name__ == "FixtureLookupError":
        return f"the fixture {error.argname!r} is missing"
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, KeyError) and files and files[-1] in ("<frozen os>", os.__file__):
        return f"it needs the environment variable {error}"
    if isinstance(error, SyntaxError) and str(error.filename).endswith(".py"):
        return f"this Python cannot parse {Path(error.filename).name}"
    if "async def functions are not natively supported" in _words(error):
        return "no plugin for async tests is installed"
    if type(error).__name__ in ("Interrupted", "DeadlineExceeded", "FailedHealthCheck"):
        return "it ran out of time"
    return ""


def _frames(error):
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if frame.filename.startswith(JOB["root"])]


def _words(error):
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def _ending(kind, message, line=0):
    return [kind, message.replace(JOB["root"] + os.sep, "")[:600], line]
