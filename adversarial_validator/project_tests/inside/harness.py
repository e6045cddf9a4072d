"""Runs in the sandbox, where it takes pytest through some files. It is read, not imported.

Each test is a call of its own, so that a refusal, a hang or a crash costs only that test.
It must work under Python 3.10 and pytest 7.
"""
# mypy: ignore-errors

import builtins
import errno
import importlib.machinery
import json
import os
import sys
import tokenize
import traceback
from contextlib import nullcontext, suppress
from functools import cache, partial
from pathlib import Path

JOB = {}
"""Filled in by the host."""
_SCRATCH = Path.cwd()
_GIVEN = _SCRATCH / os.urandom(4).hex() / "_given_tests.py"
"""Where a file of tests that came as text is written."""
_UNWANTED = ("faulthandler", "timeout", "xdist", "xdist.looponfail", "pytest_cov")
_UNWANTED += ("rerunfailures", "randomly", "sugar", "benchmark", "testmon", "hypothesispytest")
_THEIR_MARKS = ("timeout", "xdist_group", "no_cover", "flaky", "benchmark", "hypothesis")
_ASK_FOR_OTHERS = ("os", "collections", "_collections_abc", "_advval_sandbox")
_LONGEST_ANSWER = 95_000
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
    endings, calls, reached, on_import = [], [], set(), len(_missed)
    for item, after in zip(items, [*items[1:], following], strict=True):
        _endings.clear()
        if _call_recorder():
            _call_recorder().next_test()
        _run(item, after)
        endings += _endings
        if _call_recorder():
            found = _call_recorder().findings(_worst(_endings)[0])
            calls += found["calls"]
            reached.update(found["reached"])
    seen = {"reached": sorted(reached), "missed": sorted(set(_missed))}
    del _missed[on_import:]
    calls.sort(key=lambda call: not call["is_broken"])
    while True:
        # Escaped letters would hide a secret from the sandbox's masks.
        answer = json.dumps([*_worst(endings), seen | {"calls": calls}], ensure_ascii=False)
        if len(repr(answer)) < _LONGEST_ANSWER or not calls:
            return answer
        calls = calls[:-1:2]


_endings = []
_uncollected = {}
"""The ending of each file that could not be collected."""
_lacking = []
"""The project's options and plugins that pytest could not take here."""
_missed = []
"""The absent variables that the project's code asked for, on import or in this test."""


class _Variables(dict):
    """Stands behind `os.environ`, to fill `_missed`."""

    def __missing__(self, name):
        frame = sys._getframe(1)
        while str(frame.f_globals.get("__name__")).partition(".")[0] in _ASK_FOR_OTHERS:
            frame = frame.f_back
        asker = frame.f_code.co_filename
        if asker.startswith(JOB["root"]) and "site-packages" not in asker:
            _missed.append(os.fsdecode(name))
        raise KeyError(name)


def _run(item, after):
    if isinstance(item, partial):  # A doctest, or a case that runs without pytest.
        try:
            with _tracing():
                has_failed = item() is False
            _endings.append(_ending("failed" if has_failed else "passed", ""))
        except Exception as error:
            is_skipped = type(error).__name__ == "SkipTest"
            _endings.append(_ending("skipped", str(error)) if is_skipped else _failure(error))
    else:
        after = None if isinstance(after, partial) else after
        item.ihook.pytest_runtest_protocol(item=item, nextitem=after)


def _worst(endings):
    order = ["failed", "not_run", "skipped", "passed"]
    unseen = _ending("not_run", "a plugin or conftest.py kept it from running")
    return min(endings, key=lambda each: order.index(each[0]), default=unseen)


def _sibling(name):
    globals()["__path__"] = [JOB["inside"]]
    return importlib.import_module(f"{__name__}.{name}")


@cache
def _call_recorder():
    watched, tests = JOB["watched"], dict(zip(_files(), JOB["files"], strict=True))
    return watched and _sibling("recorder").Recorder(JOB["root"], tests, watched)


def _tracing():
    return _call_recorder().tracing() if _call_recorder() else nullcontext()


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
    _call_recorder()
    os.environ._data = os.environb._data = _Variables(os.environ._data)
    try:
        pytest = importlib.import_module("pytest") if JOB["files"] else None
    except ImportError:
        pytest = None
        _note_uncollected("/", _ending("not_run", f"pytest is not installed for {sys.executable}"))
    sys.path[:] = [*JOB["paths"], *sys.path, *JOB["last_paths"]]
    _enter_copy_of(Path(JOB["folder"]))
    if JOB["replaced"]:
        _replace_sources(JOB["replaced"])
    if JOB["text"] is not None:
        _GIVEN.parent.mkdir(exist_ok=True)
        declared = tokenize.detect_encoding(iter(JOB["text"].encode().splitlines()).__next__)[0]
        _GIVEN.write_text(JOB["text"], encoding=declared)
    if JOB["paste"]:
        _lend_names(JOB["paste"])
    groups = _pytest_groups(pytest) if pytest else _unittest_groups()
    for file, module in JOB["doctests"].items():
        with suppress(Exception, SystemExit):
            doctests = _sibling("doctests")
            for test in doctests.doctests_of(module):
                name = f"{file}::{test.name}"
                if not JOB["ids"] or name in JOB["ids"]:
                    groups[name] = [partial(doctests.passes, test, file)]
    done, words = set(JOB["done"]), set(JOB["words"])
    # If the time runs out, the tests that name a function have had their turn.
    waiting = sorted(groups, key=lambda name: words.isdisjoint(_words_of(groups[name][0])))
    failure = [*_endings[0], _uncollected] if _endings else None
    return {name: groups[name] for name in waiting if name not in done}, failure


def _note_uncollected(path, ending):
    _endings.append(ending)
    files = (file for file in JOB["files"] if _path_of(file).is_relative_to(path))
    _uncollected.update(dict.fromkeys(files, ending))


def _words_of(item):
    return getattr(getattr(getattr(item, "function", None), "__code__", None), "co_names", ())


def _replace_sources(sources):
    loader = importlib.machinery.SourceFileLoader
    read = loader.get_code

    def get_code(self, name):
        source = sources.get(os.path.realpath(self.path))
        return read(self, name) if source is None else self.source_to_code(source, self.path)

    loader.get_code = get_code


def _lend_names(paste):
    """They become the tests' built-ins, among which pytest does not look for more tests."""
    loader = importlib.machinery.SourceFileLoader
    execute = loader.exec_module

    def exec_module(self, module):
        if self.path in _files():
            module.__builtins__ = vars(builtins) | vars(importlib.import_module(paste))
        execute(self, module)

    loader.exec_module = exec_module


def _unittest_groups():
    groups = {}
    for file in JOB["files"]:
        with suppress(Exception, SystemExit):
            unit_tests = _sibling("unit_tests")
            for name, case in unit_tests.cases_in(_path_of(file)).items():
                for wanted in _ids_for(f"{file}::{name}"):
                    groups.setdefault(wanted, []).append(partial(unit_tests.run, case))
    return groups


def _ids_for(test):
    """Those of the ids that were asked for which take in this test."""
    file, _, name = test.partition("::")
    ids = JOB["ids"] or [f"{file}::{name.partition('[')[0]}"]
    return [each for each in ids if test == each or test.startswith((f"{each}[", f"{each}::"))]


def _pytest_groups(pytest):
    try:
        session = _start(pytest)
    except Exception as error:
        if type(error).__name__ == "ConftestImportFailure":
            raise
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        _lacking.append("the plugins, which did not start")
        session = _start(pytest)
    try:
        session.perform_collect(_files())
    except pytest.UsageError:
        if not _endings:
            raise
    groups, is_ignored = {}, cache(partial(_is_ignored, session.config))
    for item in session.items:
        if JOB["selects"] and is_ignored(item.path):
            continue
        file, _, name = item.nodeid.partition("::")
        file = file if JOB["files"][1:] else JOB["files"][0]
        for wanted in _ids_for(f"{file}::{name}"):
            groups.setdefault(wanted, []).append(item)
    return groups


def _is_ignored(config, file):
    """pytest does not ask this of a file that is named on its command line."""
    for paths in filter(None, [config.option.ignore, config.option.ignore_glob]):
        paths[:] = [str(Path(JOB["folder"], path)) for path in paths]
    paths = (path for path in (file, *file.parents) if Path(JOB["folder"]) in path.parents)
    return any(config.hook.pytest_ignore_collect(collection_path=p, config=config) for p in paths)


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
    for name, text in JOB["settings"].items():
        (_SCRATCH / name).write_text(text, encoding="utf-8")
    cache_folder = _SCRATCH / os.urandom(4).hex()
    cache_folder.mkdir()  # pytest would also set its mode, which the sandbox refuses.
    top = JOB["root"] if JOB["text"] is None else _GIVEN.parent
    lacks_conftest = JOB["text"] is not None and Path(JOB["folder"], "conftest.py").exists()
    arguments = [
        *JOB["options"],
        *["-pconftest"] * lacks_conftest,
        *(f"-pno:{plugin}" for plugin in _UNWANTED),
        *("-c", str(settings), f"--rootdir={top}", f"--confcutdir={top}"),
        *(f"--basetemp={_SCRATCH / os.urandom(4).hex()}", "--capture=sys", "--tb=line", "-q"),
        *("--maxfail=0", "-o", f"cache_dir={cache_folder}"),
        *_files(),
    ]
    config = _prepareconfig(arguments, [_plugin(pytest), _tracing_plugin(pytest)])
    for mark in _THEIR_MARKS:  # Strict settings refuse a mark whose plugin is off.
        config.addinivalue_line("markers", mark)
    session = pytest.Session.from_config(config)
    config._do_configure()
    config.hook.pytest_sessionstart(session=session)
    return session


def _files():
    return [str(_path_of(file)) for file in JOB["files"]]


def _path_of(file):
    return Path(JOB["root"], file) if JOB["text"] is None else _GIVEN


def _tracing_plugin(pytest):
    class Plugin:
        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_runtest_call(self):
            with _tracing():
                yield

        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_fixture_setup(self):
            with _tracing():
                yield

        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_make_collect_report(self, collector):
            """Tables of parameters hold objects too."""
            if _call_recorder() and isinstance(collector, pytest.Module):
                _call_recorder().next_test()
                with _tracing():
                    outcome = yield
                if outcome.excinfo:  # A script that exits would take the other files with it.
                    _note_uncollected(
                        collector.path, _ending("not_run", _words(outcome.excinfo[1]))
                    )
                    outcome.force_result(pytest.CollectReport(collector.nodeid, "failed", "", []))
            else:
                yield

    return Plugin()


def _plugin(pytest):
    class Plugin:
        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(self, parser, args):
            yield
            for option in parser.parse_known_and_unknown_args(args)[1]:
                args.remove(option)
                if option.startswith("-"):
                    _lacking.append(f"the option {option.partition('=')[0]}")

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

        def pytest_exception_interact(self, node, call):
            if call.when == "collect":
                error = call.excinfo.value
                is_wrapped = isinstance(error, pytest.Collector.CollectError)
                _note_uncollected(node.path, _failure((is_wrapped and error.__cause__) or error))

    return Plugin()


def _failure(error, suffix=""):
    cause, seen = error, set()
    while cause is not None and id(cause) not in seen:
        if reason := _obstacle(cause):
            return _ending("not_run", reason)
        seen.add(id(cause))
        cause = cause.__cause__ or cause.__context__
    if _call_recorder():
        _call_recorder().note_failure(error)
    lines = [frame.lineno for frame in _frames(error) if frame.filename in _files()]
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
    return [frame for frame in frames if frame.filename.startswith((JOB["root"], str(_GIVEN)))]


def _words(error):
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def _ending(kind, message, line=0):
    if kind == "failed" and _lacking:
        kind, message = "not_run", f"it failed without {_lacking[0]}"
    return [kind, message.replace(JOB["root"] + os.sep, "")[:600], line]
