import json

import pytest

from adversarial_validator.commands.bench.scoring import passes_hidden_test
from adversarial_validator.commands.bench.suites import load_suite
from adversarial_validator.errors import InputError
from adversarial_validator.sandbox import Sandbox
from tests.cli.running import advval, write
from tests.experiments.cases import CASES


def assert_hidden_tests_tell_the_sides_apart(cases):
    with Sandbox() as sandbox:
        for case in cases:
            assert passes_hidden_test(sandbox, case.correct, case), case.id
            assert not case.buggy or not passes_hidden_test(sandbox, case.buggy, case), case.id


@pytest.mark.parametrize(
    ("name", "sizes"), [("classic", (10, 9)), ("basic", (16, 16)), ("deep", (24, 24))]
)
def test_our_suites_are_sound(name, sizes):
    cases = load_suite(name).cases
    assert (len(cases), sum(bool(case.buggy) for case in cases)) == sizes
    assert_hidden_tests_tell_the_sides_apart(cases)


def test_reads_the_humanevalfix_format():
    line = {
        "task_id": "Python/0",
        "entry_point": "inc",
        "prompt": "def inc(n):\n",
        "buggy_solution": "    return n\n",
        "canonical_solution": "    return n + 1\n",
        "test": "def check(inc):\n    assert inc(1) == 2\n",
    }
    write("h.jsonl", "\ufeff" + json.dumps(line) + "\r\n\r\n")
    [case] = load_suite("h.jsonl").cases
    assert_hidden_tests_tell_the_sides_apart([case])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["{"], "line 1 is not JSON"),
        (["[]"], "line 1 is not a case"),
        ([json.dumps(CASES[0])] * 2, "line 2: 'own/right' is taken"),
        ([json.dumps({**CASES[0], "entry": "perimetre"})], "line 1: .* Did you mean perimeter"),
        ([json.dumps({**CASES[0], "test": ""})], "needs a `test`"),
        ([], "holds no case"),
    ],
)
def test_a_bad_suite_names_its_line(lines, message):
    write("bad.jsonl", "\n".join(lines))
    with pytest.raises(InputError, match=message):
        load_suite("bad.jsonl")


def test_injected_bugs_are_seeded_and_each_is_exposed():
    write(
        "mine.py",
        "import random\n"
        "def larger(a: int, b: int):\n    return a if a > b else b\n"
        "def third(n: float):\n    if n < 0:\n        raise ValueError(n)\n    return n / 3\n"
        "def roll():\n    return random.random() + 1\n",
    )
    command = ["bench", "inject", "mine.py", "--per-function", "3", "--seed", "2"]
    done = advval(*command, "--out", "mine.jsonl")
    assert "Left out mine.py::roll" in done.stderr
    cases = load_suite("mine.jsonl").cases
    assert [case.entry for case in cases] == ["larger", "third", "third", "third"]
    assert "a >= b" not in cases[0].buggy
    assert_hidden_tests_tell_the_sides_apart(cases)
    assert advval(*command).stdout == "".join(case.as_line() for case in cases)
    assert advval(*command, "--out", "mine.jsonl").returncode == 2
