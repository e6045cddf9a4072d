"""`check --against`, in a real repository."""

import json
import zlib
from pathlib import Path
from textwrap import dedent

import pytest

from tests.cli.running import advval

FEE = "RATE = 2\ndef _base():\n    return 5\ndef fee(kg: int):\n    return RATE * kg + _base()\n"
TILL = """
class Till:
    def __init__(self):
        self._sum = 0
    def add(self, cents: int) -> None:
        self._sum += cents
    def total(self) -> int:
        return self._sum
"""
PAY = """
from typing import Protocol
class Bank(Protocol):
    def charge(self, cents: int) -> None: ...
def pay(bank: Bank, cents: int) -> None:
    bank.charge(cents)
"""
TICKET = "import uuid\ndef ticket(n: int):\n    return {'id': uuid.uuid4().hex, 'seats': n + n}\n"
DIGITS = "import math\ndef f(n: int):\n    return len(str(n)) if n > 0 else 0\n"
TODAY = "import datetime as dt\ndef f(at: dt.datetime):\n    return dt.date.today()\n"
DIFFERENCES = {
    "a key beside a random value": (TICKET, "'id'", "'key'", "ticket", "ticket("),
    "a constant": (FEE, "RATE = 2", "RATE = 3", "fee", "fee(1)"),
    "a private helper": (FEE, "return 5", "return 6", "fee", "fee(1)"),
    "later behaviour": (TILL, "+= cents", "= cents", "Till.add", "till.total()"),
    "a collaborator": (PAY, "charge(cents)\n", "charge(-cents)\n", "pay", "Fake(Bank"),
    "an argument": (
        "def f(xs: list[int]):\n    sorted(xs)\n",
        "sorted(xs)",
        "xs.sort()",
        "f",
        "f([",
    ),
    "output": ("def f(n: int):\n    print(n)\n", "(n)", "(n + 1)", "f", "f(1)"),
    "beside chance": (TICKET, "n + n", "n * n", "ticket", "ticket(1)"),
    "a coroutine": ("def f(n: int):\n    return n\n", "def", "async def", "f", "f("),
    "a large number": (DIGITS, "len(str(n))", "int(math.log10(n)) + 1", "f", "999999"),
    "a leading zero": (
        "def f(s: str):\n    return s if s.isdigit() else None\n",
        "return s",
        "return str(int(s))",
        "f",
        "f('0",
    ),
    "a far time zone": (TODAY, "date.today()", "datetime.now(at.tzinfo).date()", "f", "tzinfo="),
    "a type that one version tests": (
        "from collections.abc import Mapping\ndef f(x):\n"
        "    return sorted(x.items()) if isinstance(x, Mapping) else None\n",
        "x, Mapping",
        "x, dict",
        "f",
        "UserDict(",
    ),
    "a boundary of a computed value": (
        "def f(a: int, b: int):\n    return 7 * a + 3 * b <= 5 * b + 91_237\n",
        "<=",
        "<",
        "f",
        "f(",
    ),
    "a narrow case": (
        "def f(a: int, b: int):\n    if a - 3 * b == 9001:\n        return 1\n    return 0\n",
        "return 1",
        "return 2",
        "f",
        "f(",
    ),
}
REFACTORINGS = {
    "a new optional argument": ("def f(n: int):\n    return n\n", "int)", "int, m: int = 0)"),
    "a private attribute": (TILL, "_sum", "_cents"),
    "a helper's meaning": (
        FEE.replace("+ _base()", "+ _base() * 1"),
        "5\ndef fee(kg: int):\n    return RATE * kg + _base() * 1",
        "1\ndef fee(kg: int):\n    return RATE * kg + _base() * 5",
    ),
    "chance": (TICKET, "n + n", "2 * n"),
}


def against(*arguments):
    done = advval("check", "--json", *arguments, "--against", "HEAD")
    return done.returncode, {r["target"]: r for r in json.loads(done.stdout)["results"]}


def edit(project, source, old, new):
    assert old in source
    project.commit({"m.py": source})
    project.write({"m.py": dedent(source).replace(old, new)})


@pytest.mark.parametrize("name", DIFFERENCES)
def test_a_difference_is_a_bug_with_its_call(project, name):
    *change, function, call = DIFFERENCES[name]
    edit(project, *change)
    code, results = against()
    assert (code, [*results]) == (1, [f"m.py::{function}"])
    [finding] = results[f"m.py::{function}"]["findings"]
    assert call in finding["call"]
    assert finding["expected"] != finding["actual"]


@pytest.mark.parametrize("name", REFACTORINGS)
def test_a_refactoring_passes(project, name):
    edit(project, *REFACTORINGS[name])
    code, results = against()
    assert (code, {result["verdict"] for result in results.values()}) == (0, {"passed"})


def test_a_changed_line_that_never_ran_is_named_until_an_example_runs_it(project):
    source = """
        import hashlib
        def f(s: str):
            if hashlib.md5(s.encode()).hexdigest().startswith("b0825ba9"):
                return 1
    """
    edit(project, source, "return 1", "return 2 - 1")
    _, results = against()
    assert "no call runs line 4" in results["m.py::f"]["reason"]
    _, results = against("--example", "f('wz xq') == 1")
    assert results["m.py::f"]["verdict"] == "passed"


def test_a_user_in_another_file_is_compared_and_what_is_new_or_gone_is_told(project):
    project.commit({"app.py": "from m import RATE\ndef twice():\n    return 2 * RATE\n"})
    edit(project, "RATE = 2\ndef old(): pass\n", "2\ndef old", "3\ndef new")
    done = advval("check", "--json", "--against", "HEAD")
    verdicts = {r["target"]: r["verdict"] for r in json.loads(done.stdout)["results"]}
    assert verdicts == {"m.py::new": "skipped", "m.py": "inconclusive", "app.py::twice": "bug"}
    assert "The removal of `old`" in done.stdout


def test_the_revision_itself_is_trusted_and_its_values_become_tests(project):
    project.commit({"m.py": FEE})
    project.commit({"m.py": FEE.replace("return 5", "return 6")})
    done = advval("check", "m.py::fee", "--against", "HEAD~1", "--tests-out", "test_m.py")
    assert done.returncode == 1
    assert "fee(1)" in Path("test_m.py").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--against", "nowhere"], "is not a commit"),
        (["--against", "HEAD"], "No function has changed"),
        (["--against", "HEAD", "--write"], "drop --write"),
        (["--against", "HEAD", "-"], "no history"),
        (["m.py", "--differences"], "Add --changed"),
    ],
)
def test_bad_use_names_its_remedy(project, arguments, words):
    done = advval("check", *arguments)
    assert done.returncode == 2
    assert words in done.stderr


def test_a_changed_line_whose_effect_no_call_shows_is_not_passed(project):
    source = "_seen = []\ndef f(n: int):\n    _seen.append(n + 1)\n    return n\n"
    edit(project, source, "n + 1", "n + 2")
    result = against()[1]["m.py::f"]
    assert result["verdict"] == "inconclusive"
    assert "a small mistake in line 3" in result["reason"]


def test_only_nan_makes_a_question(project):
    edit(project, "def f(x: float):\n    return x >= 1\n", "x >= 1", "not x < 1")
    [finding] = against()[1]["m.py::f"]["findings"]
    assert (finding["grade"], finding["call"]) == ("question", "f(float('nan'))")


HIDDEN = "_seen = []\ndef note(n: int):\n    _seen.append(n)\n"
PEEKS = "import m\ndef test_it():\n    m.note(4)\n    assert m._seen[-1] == {}\n"


def test_a_test_that_passed_before_and_fails_now_is_a_difference(project):
    project.commit({"test_m.py": PEEKS.format(4)})
    edit(project, HIDDEN, "append(n)", "append(-n)")
    code, results = against()
    [finding] = results["m.py::note"]["findings"]
    assert (code, finding["grade"], finding["call"]) == (1, "confirmed", "test_m.py::test_it")


def test_a_test_that_failed_before_too_is_only_a_note(project):
    project.commit({"test_m.py": PEEKS.format(5)})
    edit(project, HIDDEN, "_seen.append(n)", "item = n\n    _seen.append(item)")
    result = against()[1]["m.py::note"]
    assert result["verdict"] == "passed"
    assert "test_m.py::test_it" in result["notes"][0]


def test_a_model_that_is_named_reads_the_diff_for_a_call(project, ollama, monkeypatch):
    source = "import zlib\ndef f(s: str):\n    return zlib.crc32(s.encode()) == 3904355908\n"
    edit(project, source, "3904355908", str(zlib.crc32(b"wz xq")))
    ollama.respond = lambda request: "('wz xq')"
    monkeypatch.setenv("ADVVAL_MODEL", ollama.model)
    assert against("--host", ollama.host)[0] == 0
    assert not ollama.requests
    _, results = against("--host", ollama.host, "--model", ollama.model)
    assert [each["call"] for each in results["m.py::f"]["findings"]] == ["f('wz xq')"]
    assert "-    return zlib" in ollama.requests[0]["messages"][2]["content"]


def test_differences_are_advice_beside_a_check_of_what_changed(project):
    edit(project, FEE, "RATE * kg", "RATE + kg")
    done = advval("check", "--changed", "--differences", "--no-model")
    assert done.returncode == 0
    assert "m.py::fee: fee(1)\n    before: 7\n    now:    8" in done.stderr


def test_a_partial_clone_fetches_nothing_outside_its_checkout(project, tmp_path, monkeypatch):
    project.commit({"near/m.py": FEE, "far/other.py": "X = 1\n"})
    project.git("config", "uploadpack.allowFilter", "true")
    origin, clone = Path.cwd(), tmp_path / "clone"
    project.git("clone", "--filter=blob:none", "--sparse", origin.as_uri(), str(clone))
    monkeypatch.chdir(clone)
    project.git("sparse-checkout", "set", "near")
    origin.rename(tmp_path / "out of reach")
    project.write({"near/m.py": FEE.replace("RATE * kg", "RATE + kg")})
    assert against()[1]["near/m.py::fee"]["verdict"] == "bug"


def test_other_types_are_tried_where_our_guess_never_works(project):
    source = "import statistics as s\ndef f(data):\n    return s.fmean(data) + 1\n"
    edit(project, source, "+ 1", "+ 2")
    assert against()[1]["m.py::f"]["verdict"] == "bug"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("n + 1", "1 + n", "passed"), ("'SHIFT'", "'OFFSET'", "inconclusive")],
)
def test_code_that_reads_a_variable_passes_if_the_change_is_elsewhere(project, old, new, verdict):
    source = "import os\ndef f(n: int):\n    return n + 1, os.environ.get('SHIFT')\n"
    edit(project, source, old, new)
    assert against()[1]["m.py::f"]["verdict"] == verdict


def test_a_constant_that_both_versions_have_elsewhere_is_still_put_to_the_test(project):
    source = (
        "_seen = []\ndef f(n: int):\n    _seen.append(dict(on=True))\n    return n, True, False\n"
    )
    edit(project, source, "on=True", "on=False")
    assert "a small mistake in line 3" in against()[1]["m.py::f"]["reason"]


def test_a_change_that_shows_only_in_a_later_message_is_not_passed(project):
    source = """class Log:
    def __init__(self):
        self._lines = []
    def add(self, n: int):
        self._lines.append(n)
    def close(self):
        raise ValueError(self._lines)
"""
    edit(project, source, "self._lines.append(n)", "pass")
    assert against()[1]["m.py::Log.add"]["verdict"] != "passed"
