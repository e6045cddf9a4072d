"""Repairs that evidence does not single out, and verdicts that it does not earn."""

from pathlib import Path

import pytest

from adversarial_validator.records import Verdict
from tests.check import projects
from tests.helpers import bugs, check

MERGE = """
def merge(xs: list[tuple[int, int]]):
    out = []
    for a, b in sorted(xs):
        if out and a <= out[-1][1]:
            out[-1] = (out[-1][0], b)
        else:
            out.append((a, b))
    return out
"""
UNSETTLED = {
    "one example": (MERGE, ["merge([(1, 9), (2, 3)]) == [(1, 9)]"]),
    "two examples that an edit of the argument would fit": (
        MERGE,
        ["merge([(1, 9), (2, 3)]) == [(1, 9)]", "merge([(2, 8), (4, 5)]) == [(2, 8)]"],
    ),
    "an undefined name": (
        "def span(start: int, end: int):\n    if end < start:\n        return nothing\n"
        "    return end - start\n",
        ["span(1, 4) == 3", "span(2, 9) == 7"],
    ),
    "a typo": ("def f(n: int):\n    total = n\n    return totl + 1\n", []),
    "a crash that str() would silence": (
        "from typing import TypedDict\nclass Row(TypedDict, total=False):\n    note: str\n"
        "def note(row: Row):\n    return row.get('note').strip()\n",
        ["note({'note': ' a'}) == 'a'", "note({'note': 'b '}) == 'b'"],
    ),
    "a doctest left from Python 2": (
        'def ratio(a: int, b: int) -> float:\n    """\n    >>> ratio(1, 2)\n    0\n    """\n'
        "    return a / b if b else 0.0\n",
        [],
    ),
}


@pytest.mark.parametrize(("source", "examples"), UNSETTLED.values(), ids=UNSETTLED)
def test_no_patch_is_offered_where_the_right_values_are_not_known(source, examples):
    result = check(source, examples=examples)
    assert (result.verdict, result.patch) == (Verdict.BUG, None)


def test_rival_repairs_are_told_apart_by_the_call_that_the_verdict_names():
    source = "def joint(a: int, b: int):\n    return a - b\n"
    examples = ["joint(2, 2) == 4", "joint(0, 0) == 0"]
    assert "say with --example what joint(" in check(source, examples=examples).reason
    examples += ["joint(5, 3) == 15"]
    assert check(source, examples=examples).fixed_source == source.replace("-", "*")


def test_a_repair_that_rests_on_one_sentence_is_not_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = 'def adult(age: int):\n    """adult(18) == True"""\n    return age > 18\n'
    projects.lay_out({"m.py": source})
    done = projects.check(capsys, "m.py", "--write")
    assert ("age >= 18" in done.out, "one example in prose" in done.err) == (True, True)
    assert Path("m.py").read_text() == source
    projects.check(capsys, "m.py", "--write", "--example", "adult(18) == True")
    assert "age >= 18" in Path("m.py").read_text()


@pytest.mark.parametrize("clock", ["time.perf_counter()", "time.time()", "datetime.now(UTC)"])
def test_an_example_counts_where_the_clock_does_not_decide_it(clock):
    source = "import time\nfrom datetime import UTC, datetime\n"
    source += f"def inc(n: int):\n    started = {clock}\n    return n - 1\n"
    assert bugs(check(source, examples=["inc(1) == 2"]))[0].call == "inc(1)"


def test_an_example_that_the_clock_decides_is_named_and_not_held():
    source = "from datetime import date\ndef age(born: int):\n    return date.today().year - born\n"
    result = check(source, examples=["age(2000) == 3"])
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())
    assert any("the clock: age(2000)" in note for note in result.notes)


def test_a_parameter_is_no_use_of_the_function_of_its_name():
    source = "from datetime import datetime\ndef now():\n    return datetime.now()\n"
    source += "def late(due: int, now: int):\n    return now > due\n"
    assert "clock" not in check(source, "late").reason


def test_no_function_passes_while_a_test_that_reaches_it_fails(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = 'def two(n: int):\n    """two(3) == 6 and two(10) == 20"""\n    return 2 * n\n'
    test = "from m import two\ndef test_large():\n    assert two(3) > 9\n"
    projects.commit({"m.py": source + projects.ONE, "test_m.py": test})
    Path("m.py").write_text(source.replace("2 * n", "n * 2") + projects.ONE)
    done = projects.check(capsys, "m.py", "--strict")
    assert (done.code, "test_m.py::test_large" in done.out) == (1, True)
    # A comparison asks only whether anything changed, and the test failed before too.
    compared = projects.check(capsys, "m.py", "--strict", "--against", "HEAD")
    assert (compared.code, "test_m.py::test_large" in compared.out) == (0, True)


def test_a_report_with_a_question_does_not_say_that_no_bug_was_found():
    result = check("def f(x: int):\n    return 1 / x")
    assert result.findings
    assert result.reason.startswith("It may have a bug")
