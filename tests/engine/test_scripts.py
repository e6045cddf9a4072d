"""Learners' scripts, notebooks and helpers."""

import json
from pathlib import Path

import pytest

from adversarial_validator.records import Verdict
from tests.cli.running import advval
from tests.helpers import check, emitted_tests_pass

DOUBLE = 'def double(n: int) -> int:\n    """double(4) == 8, double(7) == 14"""\n    return n + 2\n'
ENDINGS = {
    "input": 'n = int(input("Number? "))\nprint(double(n))\n',
    "a loop": "while (text := input()) != 'q':\n    print(double(int(text)))\n",
    "a main function": "def main():\n    print(double(int(input())))\nmain()\n",
}
NEEDED = {
    "a variable": "RATE = int(input())\ndef f(n: int):\n    return n * RATE\n",
    "a list": "RATES = []\ndef f(n: int):\n    return RATES[0] * n\nRATES.append(int(input()))\n",
    "a global": "def f():\n    return R\ndef ask():\n    global R\n    R = input()\nask()\n",
}


@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_steps_that_ask_for_input_are_not_run_and_stay_in_the_repair(ending, tmp_path):
    result = check(DOUBLE + ending, "double")
    assert result.verdict is Verdict.FIXED
    assert result.fixed_source.endswith(ending)
    assert any("were not run" in note for note in result.notes)
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)
    assert not emitted_tests_pass(result, DOUBLE + ending, tmp_path)


@pytest.mark.parametrize("source", NEEDED.values(), ids=NEEDED)
def test_a_function_that_needs_the_input_is_skipped(source):
    assert check(source, "f").verdict is Verdict.SKIPPED


def test_a_notebook_is_refused_and_its_pasted_cell_is_checked(tmp_path):
    cell = f"%matplotlib inline\n!pip install pandas\n{DOUBLE}"
    notebook = Path(tmp_path, "n.ipynb")
    notebook.write_text(json.dumps({"cells": [{"cell_type": "code", "source": cell}]}))
    done = advval("check", str(notebook), "--no-model")
    assert done.returncode == 2
    assert "paste its cells" in done.stderr
    assert check(cell).verdict is Verdict.FIXED


def test_a_pasted_helper_is_checked_after_its_caller():
    source = DOUBLE + 'def quad(n: int):\n    """quad(2) == 6"""\n    return double(double(n))\n'
    done = advval("check", "-", "--no-model", "--json", stdin=source)
    results = json.loads(done.stdout)["results"]
    assert [each["target"] for each in results] == ["quad.py::quad", "quad.py::double"]
    assert (results[1]["verdict"], done.returncode) == ("fixed", 1)
    assert "Not checked by themselves: double." in check(source).notes


def test_an_accepted_crash_is_no_evidence_for_the_other_results():
    source = "def mean(xs: list[int]):\n    return sum(xs) // len(xs)\n"
    result = check(source, examples=["mean([]) raises ZeroDivisionError"])
    assert result.verdict is Verdict.INCONCLUSIVE


@pytest.mark.parametrize("ending", ["assert half(8) == 4\n", "print(half(0))  # 0\n"])
def test_an_example_that_stops_the_import_is_a_bug(ending):
    result = check("def half(n: int):\n    return 2 // n\n" + ending)
    assert result.has_bug
    assert any("were not run" in note for note in result.notes)
