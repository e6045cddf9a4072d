"""What is, and is not, called a bug without a model."""

import pytest

from adversarial_validator.records import Fault, Grade, StopReason, Verdict
from tests.helpers import bugs, check


@pytest.mark.parametrize(
    ("source", "fault", "grade", "call"),
    [
        (
            'def f(n):\n    """f(2) -> 4"""\n    return 5',
            Fault.WRONG_VALUE,
            Grade.CONFIRMED,
            "f(2)",
        ),
        (
            'def f(xs: list):\n    """None if empty."""\n    return xs[-1]',
            *(Fault.CRASH, Grade.CONFIRMED, "f([])"),
        ),
        (
            'def f(n: int):\n    """n is from 0 to 7."""\n    return "MTWTFSS"[n]',
            *(Fault.CRASH, Grade.CONFIRMED, "f(7)"),
        ),
        (
            "def f(n: int):\n    t = 0\n    while n > 0:\n        t += n\n    return t",
            *(Fault.HANG, Grade.LIKELY, "f(1)"),
        ),
        ("def f(n: int) -> str:\n    return n", Fault.WRONG_TYPE, Grade.CONFIRMED, "f(1)"),
        ("def f(n: int):\n    return missing(n)", Fault.CRASH, Grade.CONFIRMED, "f(1)"),
        (
            'def f(xs: list[int]):\n    """Returns a new list."""\n    xs.append(1)\n    return xs',
            *(Fault.CHANGED_ARGUMENT, Grade.CONFIRMED, "f([1])"),
        ),
        (
            "def f(n: int, seen=[]):\n    seen.append(n)\n    return seen",
            *(Fault.LEAKED_STATE, Grade.LIKELY, "f(1)"),
        ),
    ],
    ids=lambda value: value if isinstance(value, Fault) else "",
)
def test_finds_a_bug_and_its_smallest_call(source, fault, grade, call):
    first = bugs(check(source, time_budget=10))[0]
    assert (first.fault, first.grade, first.call) == (fault, grade, call)


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(
            'def f(n: int) -> str:\n    """n is from 0 to 6."""\n    return "MTWTFSS"[n]',
            id="limit",
        ),
        pytest.param(
            "def f(n: int):\n    if n < 9:\n        raise ValueError(n)\n    return n", id="refusal"
        ),
        pytest.param(
            "def f(t, /, w=4, *a, fill=' ', **k):\n    return t.frob(w, fill)", id="our guess"
        ),
        pytest.param("def f(n: int) -> int:\n    return 10 ** (5000 + n % 3)", id="huge"),
        pytest.param("def f(n: int):\n    return n if n < 2 else f(n - 1) + f(n - 2)", id="costly"),
        pytest.param("import time\ndef f(n: int):\n    time.sleep(0.25)\n    return n", id="slow"),
        pytest.param("def f(n: int, memo={}):\n    return memo.setdefault(n, n * n)", id="memo"),
        pytest.param("def f(n: int):\n    while True:\n        yield n", id="endless generator"),
        pytest.param(
            "import random\ndef f():\n    '''f() -> 4'''\n    return random.random()", id="chance"
        ),
    ],
)
def test_stays_quiet_on_correct_code(source):
    result = check(source, time_budget=6)
    assert result.verdict is Verdict.INCONCLUSIVE
    assert bugs(result) == []


@pytest.mark.parametrize(
    ("example", "note"),
    [
        ("f(1) -> 0.33", "rounded"),
        (">>> f(one)\n    0.5", "arguments"),
        (">>> f(1, 2)\n    1", "signature"),
    ],
)
def test_a_broken_example_is_a_note(example, note):
    result = check(f'def f(n):\n    """\n    {example}\n    """\n    return n / 3')
    assert bugs(result) == []
    assert note in result.notes[0]


def test_a_crash_on_an_open_edge_is_a_question_with_the_arguments_as_given():
    result = check("def take_two(xs: list[int]) -> int:\n    return xs.pop() + xs.pop()")
    assert [(f.grade, f.call) for f in result.findings] == [(Grade.QUESTION, "take_two([1])")]


@pytest.mark.parametrize(
    "source",
    [
        "async def f(a: int, b: int):\n    return a // b",
        "def f(a: int, b: int):\n    while True:\n        yield a // b",
        "from functools import cache\n@cache\ndef f(a: int, b: int):\n    return a // b",
    ],
    ids=["async", "generator", "cached"],
)
def test_the_body_really_runs(source):
    [finding] = check(source).findings
    assert finding.call == "f(0, 0)"
    assert "ZeroDivisionError" in finding.actual


def test_passes_only_when_the_trusted_values_would_notice_a_fault():
    source = "def f(n: int):\n    if n > 9:\n        return 9\n    return n"
    assert check(source, examples=["f(1) == 1"]).verdict is Verdict.INCONCLUSIVE
    loose = check(source, examples=["f(1) == 1", "f(12) == 9"])
    assert loose.verdict is Verdict.INCONCLUSIVE
    assert "would not notice a small fault that shows on f(" in loose.reason
    result = check(source, examples=["f(1) == 1", "f(8) == 8", "f(10) == 9", "f(12) == 9"])
    assert (result.verdict, result.trusted_values) == (Verdict.PASSED, 4)


def test_an_unreachable_branch_ends_the_attack_without_a_claim():
    source = (
        "def f(n: int):\n    if n < 0:\n        return '-'\n    elif n >= 0:\n        return '+'"
    )
    result = check(source, examples=["f(-1) == '-'", "f(1) == '+'"])
    assert (result.verdict, result.stop_reason) == (
        Verdict.INCONCLUSIVE,
        StopReason.COVERAGE_PLATEAU,
    )
    assert result.branch_coverage == 75
    assert check(source, guided=False).stop_reason is StopReason.PASSED


@pytest.mark.parametrize(
    ("head", "right", "wrong"),
    [
        ("n: int", "n >= 4096", "n > 4096"),
        ("n: int", "n % 35 == 0", "n % 70 == 0"),
        ("a: int, b: int, c: int", "a == b == c", "a == b == c and a < 0"),
        ("xs: list[str]", "len(set(xs))", "len(xs)"),
        ("a: int | None, b: int", "b if a is None else a", "a or b"),
    ],
)
def test_the_search_reaches_rare_inputs(head, right, wrong):
    result = check(
        f"def f({head}):\n    return {wrong}", reference=f"def g({head}):\n    return {right}"
    )
    assert bugs(result)[0].grade is Grade.CONFIRMED


def test_slower_than_the_reference_is_not_a_bug():
    reference = "def g(n):\n    return round(((1 + 5**0.5) / 2) ** n / 5**0.5)"
    source = 'def f(n: int):\n    "n >= 0"\n    return n if n < 2 else f(n - 1) + f(n - 2)'
    assert check(source, reference=reference).verdict is Verdict.PASSED


def test_a_function_that_needs_a_file_of_the_users_is_inconclusive():
    result = check("def f(name: str):\n    return open('greeting.txt').read() + name")
    assert (result.verdict, result.findings, result.suite.checks) == (Verdict.INCONCLUSIVE, (), ())
    assert "It looked for 'greeting.txt'" in result.reason


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("os.getenv('RATE', '')", "variable RATE, so it may do something else on your machine"),
        ("os.getenv('RATE', '')", "Give it with --env RATE=VALUE."),
        ("os.getenv('HOME')", "Move its logic"),
        ("os.environ.copy()", "It read the environment,"),
        ("os.path.exists('/absent')", "It looked for '/absent'"),
        ("os.listdir()", "It tried to list '.'"),
        ("os.system('true')", "It tried to start a process"),
        ("atexit.register(len, ())", "It left work for when Python exits"),
    ],
)
def test_the_reason_names_what_the_function_needs_from_outside(use, words):
    result = check(f"import atexit, os\ndef f():\n    {use}\n    return 1")
    assert (result.verdict, words in result.reason) == (Verdict.INCONCLUSIVE, True)


def test_a_module_that_exits_on_import_is_skipped():
    result = check("import sys\ndef f(n: int):\n    return n\nsys.exit(0)")
    assert result.verdict is Verdict.SKIPPED
    assert "line 4" in result.reason


def test_an_iterable_that_is_read_twice_is_given_a_one_shot_iterator():
    head = "from collections.abc import Iterable\ndef f(xs: Iterable[int]):\n"
    body = "    return sum(xs) + len(list(xs))\n"
    [bug] = bugs(check(head + body, reference=f"{head}    xs = list(xs)\n{body}"))
    assert (bug.call, bug.expected, bug.actual) == ("f(iter([1]))", "2", "1")
