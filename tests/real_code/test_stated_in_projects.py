"""Passing properties in and keeping them, and how a project's findings are shown."""

from dataclasses import replace
from pathlib import Path

import pytest

from adversarial_validator.commands.bench.replaying import replay_log
from adversarial_validator.records import Fault, Finding, Grade, Result, StopReason, Verdict
from adversarial_validator.reports.terminal import TerminalReport
from tests.check.projects import check, lay_out
from tests.helpers import check as check_source

QUESTION = Finding(Grade.QUESTION, Fault.CRASH, "f()", "a result", "raises KeyError", "Why.")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out({"m.py": "def flip(on: bool):\n    return not on\n"})


def result_with(name, *findings, verdict=Verdict.INCONCLUSIVE):
    return Result(f"m.py::{name}", verdict, "Why.", StopReason.PASSED, findings)


def test_a_property_that_fits_no_target_is_an_error(capsys):
    done = check(capsys, "m.py", "--property", "result != off")
    assert done.code == 2
    assert "names `off`, which flip does not have" in done.err


def test_a_saved_property_counts_is_logged_and_is_part_of_the_fingerprint(capsys):
    saved = 'format = 1\n[[answer]]\nfunction = "m.py::flip"\nproperty = "result != on"\n'
    Path("advval-answers.toml").write_text(saved)
    assert check(capsys, "m.py", "--json").results["m.py::flip"]["verdict"] == "passed"
    [log] = Path("experiment_logs").glob("*.json")
    assert [result.verdict for result in replay_log(log)] == [Verdict.PASSED] * 2
    assert check(capsys, "m.py", "--property", "result == on").code == 1


def test_a_question_about_a_surer_input_comes_first():
    result = check_source(
        "def f(i: int, n: int):\n    k = 6 // n\n    return (k, k)[i]\n", max_rounds=1
    )
    assert [f.actual.split()[1] for f in result.findings] == ["IndexError:", "ZeroDivisionError:"]
    assert result.findings[0].suspicion > result.findings[1].suspicion


def test_a_project_shows_its_five_likeliest_questions_and_counts_the_rest(capsys):
    results = [result_with(n, replace(QUESTION, call=f"f{n}()", suspicion=n)) for n in range(7)]
    TerminalReport().overview([*results, result_with("g", QUESTION, verdict=Verdict.BUG)])
    likeliest, rest, *_ = capsys.readouterr().out.strip().split("\n\n")
    *questions, count = rest.split("\n")
    assert "f6()" in likeliest
    assert [line.split()[2] for line in questions] == ["f5()", "f4()", "f3()", "f2()"]
    assert count == "3 more questions; see --verbose."


def test_steps_read_as_statements(capsys):
    finding = replace(QUESTION, call="(cart := Cart(), cart.add('a'), cart.total())[-1]")
    TerminalReport().result(result_with("Cart.total", finding), in_full=False)
    lines = [line.strip() for line in capsys.readouterr().out.split("\n")]
    start = lines.index("calls     cart = Cart()")
    assert lines[start + 1 : start + 3] == ["cart.add('a')", "cart.total()"]
