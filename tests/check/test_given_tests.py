"""Tests that are handed in with `--tests`, or to `validate`."""

import json

import pytest

from adversarial_validator import InputError, Settings, validate
from tests.check.projects import check, lay_out
from tests.cli.running import advval, write

CODE = "def double(n: int) -> int:\n    return n + 2\n"
RIGHT = (
    'def double(n: int) -> int:\n    """\n    >>> double(5)\n    10\n    """\n    return n * 2\n'
)
TEST = "def test_it():\n    assert {0}(5) == 10\n    assert {0}(0) == 0\n    assert {0}(7) == 14\n"
NO_MODEL = Settings(use_model=False)


@pytest.mark.parametrize("where", ["checks/mine.py", "../elsewhere/maths.py"])
def test_a_failed_assertion_is_a_bug_wherever_the_file_lies(capsys, monkeypatch, project, where):
    fixture = "import pytest\n@pytest.fixture\ndef five(): return 5"
    lay_out({"app/pyproject.toml": "", "app/maths.py": CODE, "app/conftest.py": fixture})
    monkeypatch.chdir(project / "app")
    tests = write(
        where,
        "import maths, wanted\ndef test_it(five):\n    assert maths.double(five) == wanted.TEN\n",
    )
    write(tests.with_name("wanted.py"), "TEN = 10")
    flags = "maths.py", "--tests", where, "--json", "--no-project-tests"
    [result] = check(capsys, *flags).results.values()
    finding = result["findings"][0]
    assert (finding["grade"], finding["call"], finding["expected"]) == (
        "confirmed",
        "double(5)",
        "10",
    )
    assert f"{where.lstrip('.')}:3" in finding["basis"]

    assert check(capsys, *flags).results["maths.py::double"]["reused"]
    write(tests, tests.read_text().replace("wanted.TEN", "7"))
    [result] = check(capsys, *flags).results.values()
    assert not result["reused"]
    assert not result["findings"]

    write(tests, tests.read_text().replace("7", "wanted.TEN"))
    check(capsys, *flags)
    write(tests.with_name("wanted.py"), "TEN = 11")
    assert check(capsys, *flags).results["maths.py::double"]["findings"][0]["expected"] == "11"


def test_a_file_is_read_in_its_own_encoding(project):
    path = project / "old.py"
    path.write_bytes("# coding: latin-1\ndef test_it(): assert size('é') == 1\n".encode("latin-1"))
    result = validate("def size(s: str):\n    return len(s)\n", tests=path, settings=NO_MODEL)
    assert not result.has_bug
    assert not any("old.py" in note for note in result.notes)


@pytest.mark.parametrize(
    ("head", "name"),
    [
        ("", "double"),
        ("from solution import double\n", "double"),
        ("from my.own.code import *\n", "double"),
        ("import app.maths as m\n", "m.double"),
        ("from app import maths\n", "maths.double"),
    ],
)
def test_a_paste_may_be_imported_by_any_name(head, name):
    result = validate(CODE, tests=head + TEST.format(name), settings=NO_MODEL)
    assert result.findings[0].grade == "confirmed"
    assert "given_tests.py:" in result.findings[0].basis
    assert "n * 2" in result.fixed_source


def test_an_installed_module_keeps_its_name_and_a_built_in_gives_way_to_the_paste():
    tests = "import operator\ndef test_it():\n    assert operator.abs(-2) == 2\n"
    tests += "    assert abs(-2) == 2\n"
    result = validate("def abs(n: int):\n    return n\n", tests=tests, settings=NO_MODEL)
    assert "given_tests.py:4" in result.findings[0].basis


@pytest.mark.parametrize("command", [["check", "-"], []])
def test_a_piped_script_is_tested_without_its_dialogue(command):
    write("t.py", TEST.format("double"))
    script = f"{CODE}print(double(int(input())))\n"
    done = advval(*command, "--tests", "t.py", "--no-model", "--json", stdin=script)
    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, result["verdict"]) == (1, "fixed")
    assert "Your test at t.py:" in result["findings"][0]["basis"]


@pytest.mark.parametrize("is_pasted", [True, False])
def test_a_repair_must_keep_them_passing(is_pasted):
    tests = "from maths import double\n" + TEST.format("double")
    tests += "def test_bound():\n    assert double(50) < 60\n"
    result = validate(
        CODE if is_pasted else write("maths.py", CODE), tests=tests, settings=NO_MODEL
    )
    assert "Passed over a repair that breaks given_tests.py::test_bound." in result.notes


@pytest.mark.parametrize(
    ("tests", "said", "may_pass"),
    [
        ("import absent\ndef test_it(): absent.run(double(1))", "No module named 'absent'", False),
        ("1 / 0", "ZeroDivisionError", False),
        ("def test_it(): assert doubel(1) == 2", "NameError", False),
        ("def test_it(bus): assert double(1) == 2", "the fixture 'bus' is missing", False),
        ("def test_it(): assert double(3) < 5", "given_tests.py::test_it failed", False),
        ("def test_it(): assert True", "No test in given_tests.py reaches", True),
        ("def check_it(): assert double(1) == 3", "No test in given_tests.py reaches", True),
    ],
)
def test_tests_that_show_nothing_are_named_with_the_cause(tests, said, may_pass):
    result = validate(RIGHT, tests=tests, settings=NO_MODEL)
    assert said in " ".join(result.notes)
    assert result.verdict == ("passed" if may_pass else "inconclusive")


@pytest.mark.parametrize(
    ("tests", "said"), [("absent.py", "Cannot read"), ("def test_it(:\n", "Syntax error in given")]
)
def test_an_unreadable_file_is_bad_input(tests, said):
    with pytest.raises(InputError, match=said):
        validate(CODE, tests=tests, settings=NO_MODEL)
