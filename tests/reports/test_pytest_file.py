"""The emitted files are really run, under pytest in a fresh process."""

import re
import subprocess
import sys
from dataclasses import replace

from adversarial_validator.records import Check, Expectation, Origin, Property, Suite
from adversarial_validator.reports.pytest_file import is_ours, render_module_tests, render_tests
from adversarial_validator.sandbox.worker.calls import MAX_ITEMS
from tests.reports.samples import BUGGY, FIXED

RIGHT = """\
def total(numbers): return sum(numbers)
def spread(a, b): return {"gap": [a - b], "ends": (a, {b})}
def countdown(start): yield from range(start, -1, -1)
def greet(name): print("Hello,", name)
def root(n):
    if n < 0: raise ValueError(n)
    return n ** 0.5
def ordered(items, *, first=()): return [*first, *sorted(items)]
def collect(item, into=None): return [*(into or []), item]
def is_even(n): return n % 2 == 0
"""
WRONG = """\
def total(numbers): return sum(numbers) + 1
def spread(a, b): return {"gap": [0.0], "ends": (a, {b})}
def countdown(start): yield from range(start, -2, -1)
def greet(name): print("Bye,", name)
def root(n): return "no" if n else 1 / 0
def ordered(items, *, first=()):
    items.sort()
    return items
def collect(item, into=[]):
    into.append(item)
    return into
def is_even(n): return None
"""
NAMES = "collect, countdown, greet, is_even, ordered, root, spread, total"
INFINITY = "float('inf')"


def check(call, expectation=Expectation.EQUALS, expected="", origin=Origin.USER, **more):
    return Check(call, expectation, expected, origin, **{"reason": "it matters", **more})


EVERY_KIND = Suite(
    module="subject",
    imports=(f"from subject import {NAMES}",),
    checks=(
        check("total([1, -2])", expected="-1"),
        check(f"total({list(range(60))})", expected="1770", origin=Origin.USER_REFERENCE),
        check("total([0.1] * 30)", expected="3", origin=Origin.MODEL_REFERENCES, is_loose=True),
        check("total([])", expected="0", origin=Origin.MODEL_CLAIM),
        check("total([1]) < 2", expected="True"),
        check("is_even(3)", expected="False", origin=Origin.CURRENT_BEHAVIOUR),
        check("spread(0.3, 0.1)", expected="{'gap': [0.2], 'ends': (0.3, {0.1})}"),
        check(
            f"spread({INFINITY}, {INFINITY})",
            expected=f"{{'gap': [float('nan')], 'ends': ({INFINITY}, {{{INFINITY}}})}}",
        ),
        check("countdown(2)", Expectation.YIELDS, "[2, 1, 0]"),
        check("greet('Ada')", Expectation.PRINTS, "'Hello, Ada'"),
        check("root(-1)", Expectation.RAISES, "ValueError"),
        check("root(0)", Expectation.COMPLETES, origin=Origin.GENERAL_RULE),
        check("root(4)", Expectation.HAS_TYPE, "(int, float)", Origin.GENERAL_RULE),
        check("ordered([2, 1], first=[0])", Expectation.KEEPS_ARGUMENTS),
        check("collect(1)", Expectation.REPEATS),
    ),
    properties=(
        Property(
            "root(n)", {"n": "st.integers(-9, 9)"}, ("n >= 0",), Expectation.HAS_TYPE, "float"
        ),
        Property(
            "ordered(xs)", {"xs": "st.lists(st.integers())"}, (), Expectation.KEEPS_ARGUMENTS, ""
        ),
    ),
)


def emit(folder, suite, code):
    (folder / "src").mkdir(exist_ok=True)
    (folder / "src" / "subject.py").write_text(code)
    path = folder / "tests" / "test_subject.py"
    path.parent.mkdir(exist_ok=True)
    suite = replace(suite, import_root=str(folder / "src"))
    path.write_text(render_tests(replace(FIXED, suite=suite), path), encoding="utf-8")
    return path


def outcomes(path):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=line", "-W", "error", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=False)
    print(path.read_text(encoding="utf-8"), done.stdout)
    counts = re.findall(r"(\d+) (passed|failed|errors?|skipped)", done.stdout.splitlines()[-1])
    return {outcome: int(count) for count, outcome in counts}


def suite_of(names, *checks, **more):
    return Suite("subject", imports=(f"from subject import {names}",), checks=checks, **more)


def test_every_kind_of_test_passes_on_right_code_even_after_the_project_moves(tmp_path):
    (tmp_path / "here").mkdir()
    emit(tmp_path / "here", EVERY_KIND, RIGHT)
    moved = (tmp_path / "here").rename(tmp_path / "there")

    assert outcomes(moved / "tests" / "test_subject.py") == {"passed": 17}


def test_every_kind_of_test_fails_on_wrong_code(tmp_path):
    assert outcomes(emit(tmp_path, EVERY_KIND, WRONG)) == {"failed": 17}


def test_the_file_satisfies_ruff(tmp_path):
    guarded = check("total([5])", expected="5", guarded=True)
    path = emit(tmp_path, replace(EVERY_KIND, checks=(*EVERY_KIND.checks, guarded)), RIGHT)

    for command in (["check", "--select=E,F,W,I,B"], ["format", "--diff"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--isolated", str(path)]
        assert subprocess.run(ruff, cwd=tmp_path, check=False).returncode == 0


def test_a_simple_suite_gets_no_helpers_that_it_does_not_use():
    text = render_tests(FIXED, None)

    assert is_ours(text.encode())
    assert text.endswith(
        "def test_user_postage():\n    # Exposes the bug.\n    assert postage(20) == 1\n"
    )
    assert not re.search("hypothesis|asyncio|def same|def limits", text)


def test_async_code_needs_no_plugin(tmp_path):
    code = "async def half(n): return n // 2\nasync def ones():\n    while True: yield 1\n"
    suite = suite_of(
        "half, ones",
        check("half(4)", expected="2"),
        check("half(None)", Expectation.RAISES, "TypeError"),
        check("ones()", Expectation.YIELDS, str([1] * MAX_ITEMS)),
        is_async=True,
    )

    assert outcomes(emit(tmp_path, suite, code)) == {"passed": 3}


def test_the_guard_stops_endless_time_and_memory(tmp_path):
    code = """\
def grow(count, size):
    kept = []
    while len(kept) != count:
        kept = kept + [b"x" * size] if size else []
    return count
"""
    calls = ["grow(-1, 100_000)", "grow(-1, 0)", "grow(2, 1)"]
    suite = suite_of("grow", *(check(call, Expectation.COMPLETES, guarded=True) for call in calls))
    path = emit(tmp_path, suite, code)
    path.write_text(path.read_text().replace("seconds: float = 5", "seconds: float = 1"))

    assert outcomes(path) == {"failed": 2, "passed": 1}


def test_the_users_names_may_be_ours(tmp_path):
    names = "all, given, list, pytest, same, settings, test_speed"
    code = "".join(f"def {name}(x): return [x / 3]\n" for name in names.split(", "))
    suite = suite_of(
        names,
        check("same(1)", expected="[0.3333333333333]"),
        check("list(3)", Expectation.YIELDS, "[1.0]"),
        properties=(
            Property("all(assume)", {"assume": "st.just(1)"}, ("assume",), Expectation.REPEATS, ""),
        ),
    )

    assert outcomes(emit(tmp_path, suite, code)) == {"passed": 3}


def test_text_stays_text_and_calls_write_nothing_in_the_project(tmp_path):
    code = "def note(text):\n    open('note.txt', 'w').close()\n    return text\n"
    text = repr("\"'\\\n é \ud800")
    suite = suite_of(
        "note",
        check(f"note({text})  # remark", expected=text, reason='"""\nassert False\r\x00\ud800'),
        check("note(10**5000)", expected=hex(10**5000)),
        check("note(1)\nassert False", expected="1"),
    )
    path = emit(tmp_path, suite, code)

    assert outcomes(path) == {"passed": 2}
    assert "# Left out, as it is not valid Python: note(1) assert False" in path.read_text("utf-8")
    assert not list(tmp_path.rglob("note.txt"))


def test_functions_of_one_module_share_a_file_and_no_test_hides_another(tmp_path):
    (tmp_path / "post.py").write_text(BUGGY)
    path = tmp_path / "test_post.py"
    path.write_text(render_module_tests([FIXED, FIXED], path))

    assert outcomes(path) == {"failed": 2}


def test_changes_outside_the_temporary_folder_fail_even_if_caught(tmp_path):
    kept = tmp_path / "kept" / "token"
    kept.parent.mkdir()
    kept.write_text("mine")
    code = f"""\
import os, pathlib, shutil, socket, sqlite3, tempfile
from concurrent.futures import ThreadPoolExecutor
KEPT = pathlib.Path({str(kept)!r})
def attempt(text):
    try: eval(text)
    except OSError: pass
"""
    refused = [
        "KEPT.unlink()",
        "KEPT.write_text('')",
        "KEPT.rename('here')",
        "shutil.rmtree(KEPT.parent)",
        "os.symlink(KEPT, 'link')",
        "sqlite3.connect(KEPT.with_name('db'))",
        "os.system(f'rm {KEPT}')",
        "ThreadPoolExecutor().submit(KEPT.unlink).result()",
        "(s := socket.socket(socket.AF_UNIX)).close() or s.connect(str(KEPT))",
    ]
    allowed = ["KEPT.read_text()", "shutil.copy(KEPT, 'x')", "shutil.rmtree(tempfile.mkdtemp())"]
    checks = [check(f"attempt({text!r})", Expectation.COMPLETES) for text in refused + allowed]
    fresh = Property("attempt(t)", {"t": f"st.just({refused[0]!r})"}, (), Expectation.COMPLETES, "")
    path = emit(tmp_path, suite_of("attempt", *checks, properties=(fresh,)), code)
    with path.open("a") as tests:
        tests.write("def test_of_the_user(tmp_path): (tmp_path / 'a').touch()\n")

    assert outcomes(path) == {"failed": len(refused) + 1, "passed": len(allowed) + 1}
    assert [(file, file.read_text()) for file in kept.parent.iterdir()] == [(kept, "mine")]


def test_each_file_gets_its_own_modules_in_any_order(tmp_path):
    files = []
    for week in (1, 2, 3):
        folder = tmp_path / f"week{week}"
        folder.mkdir()
        (folder / "rates.py").write_text(f"RATE = {week}")
        (folder / "subject.py").write_text("def rate():\n    import rates\n    return rates.RATE")
        suite = suite_of("rate", check("rate()", expected=str(week)), project_names=("rates",))
        path = (folder if week == 3 else tmp_path) / f"test_{week}.py"
        result = replace(FIXED, suite=replace(suite, import_root=str(folder)))
        path.write_text(render_tests(result, path))
        files.append(str(path))
    users = tmp_path / "week3" / "test_users.py"
    users.write_text("import subject\ndef test_rate(): assert subject.rate() == 3\n")
    files.append(str(users))

    for order in (files, files[::-1]):
        command = [sys.executable, "-B", "-m", "pytest", "-q", *order]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert "4 passed" in done.stdout, done.stdout


def test_a_check_that_cannot_be_written_is_named_and_not_dropped(tmp_path):
    unwritable = check("total([1]) + 1", Expectation.KEEPS_ARGUMENTS)

    text = emit(tmp_path, suite_of("total", unwritable), RIGHT).read_text()

    assert "# Left out" in text
    assert "total([1]) + 1" in text
