"""Functions on which a careless tool gives the wrong verdict."""

import pytest

from adversarial_validator import Verdict
from tests.helpers import Roles, bugs, check, emitted_tests_pass


def calls(result):
    return [finding.call for finding in result.findings]


def test_inputs_stay_inside_a_stated_range():
    result = check('''
        def weekday(n: int) -> str:
            """n is from 0 to 6."""
            return "MTWTFSS"[n]
    ''')
    assert (result.findings, result.patch, result.inputs_tried) == ((), None, 7)


LEAP = '''
    def is_leap(y: int) -> bool:
        """Gregorian rule; is_leap(1900) is False."""
        return y % 4 == 0
'''


def test_a_bug_is_not_recorded_as_correct(tmp_path, ollama):
    right = "return y % 4 == 0 and (y % 100 != 0 or y % 400 == 0)"
    Roles(ollama, reference=[right], fix=[right], attack=["assert is_leap(2000) == False"])
    result = check(LEAP, ollama=ollama)
    assert [bug.call for bug in bugs(result)] == ["is_leap(1900)"]
    assert not emitted_tests_pass(result, result.source, tmp_path)
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)


def test_a_models_claim_alone_is_no_bug(ollama):
    Roles(ollama, attack=["assert is_leap(2000) == False"], opinion=[" False"])
    source = LEAP.replace("y % 4 == 0", "y % 4 == 0 and (y % 100 != 0 or y % 400 == 0)")
    result = check(source, ollama=ollama)
    assert (bugs(result), result.patch) == ([], None)


def test_nan_matches_nan_at_any_depth(tmp_path):
    source = 'def spread(a: float, b: float) -> dict:\n    return {"gap": [a - b]}\n'
    example = "spread(float('inf'), float('inf')) == {'gap': [float('nan')]}"
    result = check(source, examples=[example], reference=source)
    assert result.verdict is Verdict.PASSED
    assert any("nan" in test.expected for test in result.suite.checks)
    assert emitted_tests_pass(result, source, tmp_path)


@pytest.mark.parametrize(
    "source",
    [
        "def letters(s: str) -> list[str]:\n    return list(set(s))\n",
        "import random\ndef roll(n: int) -> int:\n    return random.randint(1, max(1, n))\n",
        "import time\ndef stamp(n: int) -> float:\n    return time.time() + n\n",
    ],
)
def test_order_chance_and_clocks_are_never_pinned(source):
    result = check(source)
    assert result.verdict is Verdict.INCONCLUSIVE
    [test] = result.suite.checks
    assert test.call.startswith("type(")
    assert test.expected.strip("'") in source.partition("->")[2].partition(":")[0]


def test_a_failure_shows_the_arguments_as_they_were_given():
    result = check('''
        def take_two(xs: list[int]) -> int:
            """Remove the last two items and add them; 0 if there are fewer.

            >>> take_two([5])
            0
            """
            return xs.pop() + xs.pop()
    ''')
    assert bugs(result)[0].call == "take_two([5])"


def test_endless_recursion_is_one_finding_and_coverage_goes_on():
    result = check("""
        def steps(n: int) -> int:
            if n == 0:
                return 0
            return 1 + steps(n - 2)
    """)
    assert calls(result) == ["steps(1)"]
    assert "RecursionError" in result.findings[0].actual
    assert result.branch_coverage == 100


def test_a_slow_function_gets_fewer_inputs_and_no_finding():
    source = "import time\ndef settle(n: int) -> int:\n    time.sleep(0.25)\n    return n\n"
    result = check(source, time_budget=4)
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())
    assert result.inputs_tried < 20


@pytest.mark.parametrize(
    "body",
    [
        "return 7 // len(name) + socket.socket().fileno()",
        "return len(open(name).read())",
        "return len(os.listdir('.')) + len(name)",
        "return int(os.path.exists(name)) * 7",
        "return len(os.environ[name])",
        "import not_installed\n    return not_installed.size(name)",
    ],
)
def test_needing_the_outside_world_is_not_a_bug(body):
    head = 'def size(name: str) -> int:\n    """\n    >>> size("notes")\n    7\n    """'
    result = check(f"import os\nimport socket\n{head}\n    {body}\n")
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())


@pytest.mark.parametrize(
    "lines",
    [
        ">>> label(1)\n'a1'\n>>> label(2)\n'a1a2'",
        ">>> label(1)\n'a1'\n>>> label(3) + ''\n'a1a3'",
    ],
)
def test_a_doctest_that_passes_in_order_is_never_a_bug(lines):
    result = check(
        f'SEEN = []\ndef label(n):\n    """\n{lines}\n"""\n'
        "    SEEN.append(f'a{n}')\n    return ''.join(SEEN)\n"
    )
    assert bugs(result) == []
    assert result.trusted_values == 2


@pytest.mark.parametrize(("wrong", "shown"), [(" ", "ab"), ("  ", "a b")])
def test_spaces_in_a_doctests_value_count(wrong, shown):
    result = check(f'''
        def glue(parts: list[str]) -> str:
            """
            >>> glue(["a", "b"])
            {shown!r}
            """
            return {wrong!r}.join(parts)
    ''')
    assert [bug.expected for bug in bugs(result)] == [repr(shown)]


def test_an_exception_that_an_example_expects_is_no_crash():
    source = "def share(a: int, b: int):\n    return a // b"
    result = check(source, examples=["share(1, 0) raises ZeroDivisionError", "share(37, 5) == 7"])
    assert (result.verdict, result.findings) == (Verdict.PASSED, ())


def test_a_result_may_equal_its_example_by_its_own_rule(tmp_path):
    source = "import enum\nclass L(enum.IntEnum):\n    A = 1\ndef level(n: int):\n    return L.A"
    result = check(source, examples=["level(1) == 1"])
    assert result.verdict is Verdict.PASSED
    assert emitted_tests_pass(result, source, tmp_path)


def test_mixing_the_types_of_several_examples_raises_no_question():
    result = check('''
        def joined(a, b):
            """
            >>> joined(1, 2), joined("x", "y")
            (3, 'xy')
            >>> joined("a", "b")
            'ab'
            """
            return a + b
    ''')
    assert (result.verdict, result.findings) == (Verdict.PASSED, ())


def test_text_in_the_wrong_format_raises_no_question():
    result = check('''
        def minutes(clock: str) -> int:
            """
            >>> minutes("1:30")
            90
            """
            return sum(int(part) * unit for part, unit in zip(clock.split(":"), (60, 1)))
    ''')
    assert not [call for call in calls(result) if ":" not in call and call != "minutes('')"]
