"""Small edits, and the tests that come with them."""

import pytest

from adversarial_validator.records import Origin, Verdict
from tests.helpers import check, emitted_tests_pass, function_of

TOTAL = '''\
def total_up_to(n: int) -> int:
    """Add the numbers from 1 to n.

    >>> total_up_to(4)
    10
    >>> total_up_to(10)
    55
    """
    total = 0
    for i in range(n):  # both ends count
        total += i
    return total
'''


def test_repairs_one_token_and_the_tests_tell_the_versions_apart(tmp_path):
    result = check(TOTAL)
    assert result.fixed_source == TOTAL.replace("range(n)", "range(n + 1)")
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)
    assert not emitted_tests_pass(result, TOTAL, tmp_path)


def test_the_same_seed_gives_the_same_result():
    first, second = check(TOTAL, seed=3), check(TOTAL, seed=3)
    assert (first.suite, first.inputs_tried) == (second.suite, second.inputs_tried)


def test_offers_no_number_that_merely_fits_the_one_example():
    result = check('''
        def padded(width: int) -> int:
            """
            >>> padded(37)
            47
            """
            return width + 0
    ''')
    assert (result.verdict, result.patch) == (Verdict.BUG, None)


def test_offers_no_patch_when_one_example_fits_many_edits(tmp_path):
    source = 'def is_long(y: int):\n    """is_long(1900) is False."""\n    return y % 4 == 0\n'
    result = check(source)
    assert (result.verdict, result.patch) == (Verdict.BUG, None)
    assert not emitted_tests_pass(result, source, tmp_path)


def test_a_constant_is_not_changed_everywhere_when_one_place_is_enough():
    source = """
        def spare(n: int):
            if n < 0:
                raise ValueError(n)
            if n == 0:
                return None
            return n - 0
    """
    result = check(source, examples=["spare(4) == 3", "spare(9) == 8", "spare(25) == 24"])
    assert result.fixed_source == result.source.replace("n - 0", "n - 1")


def test_repairs_a_helper():
    source = "def half(n):\n    return n // 3\ndef f(n: int):\n    return half(n) + n\n"
    result = check(source, reference="def f(n):\n    return n // 2 + n")
    assert result.fixed_source == source.replace("3", "2")


def test_adds_the_guard_that_the_docstring_describes():
    source = 'def last(xs: list):\n\t"""None if empty."""\n\treturn xs[-1]\n'
    guarded = source.replace("\treturn", "\tif not xs:\n\t\treturn None\n\treturn")
    assert check(source).fixed_source == guarded


def test_a_repair_must_mend_the_reported_call_even_if_that_is_doubtful():
    source = (
        "def f(n: int):\n    steps = 0\n    while n < 0:\n        steps += 1\n    return steps\n"
    )
    result = check(source, examples=["f(3) == 0"], time_budget=15)
    assert result.findings[0].call == "f(-1)"
    # Many edits still meet the example, and none that ends the loop has evidence for its result.
    assert (result.verdict, result.patch) == (Verdict.BUG, None)


def test_repairs_a_shared_default():
    result = check("def f(n: int, seen=[]):\n    seen.append(n)\n    return seen\n")
    repaired = function_of(result.fixed_source, "f")
    assert (repaired(1), repaired(2), repaired(3, [0])) == ([1], [2], [0, 3])


def test_repairs_a_changed_argument():
    source = 'def f(xs: list[int]):\n    """Does not modify xs."""\n    xs.sort()\n    return xs\n'
    assert check(source).fixed_source == source.replace("xs.sort()", "xs = sorted(xs)")


def test_a_call_that_hung_is_guarded_in_the_tests(tmp_path):
    source = TOTAL.replace("for i in range(n):", "while n:")
    source = source.replace("+= i", "+= n\n        n -= 0")
    result = check(source, time_budget=10)
    assert result.verdict is Verdict.FIXED
    assert {c.guarded for c in result.suite.checks} == {True}
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)


def test_the_tests_kill_boundary_mutants_and_say_where_values_come_from():
    source = "def f(n: int):\n    return 'big' if n >= 500 and n % 7 == 0 or n > 900 else 'small'"
    suite = check(source, examples=["f(1) == 'small'"]).suite
    assert suite.mutants_killed >= suite.mutants - 4 > 8
    assert len(suite.checks) < suite.mutants_killed
    assert {c.origin for c in suite.checks} == {Origin.USER, Origin.CURRENT_BEHAVIOUR}


@pytest.mark.parametrize(
    "source",
    [
        "def f(s: str) -> list[str]:\n    return list(set(s))\n",
        "import random\ndef f(n: int) -> int:\n    return random.randint(1, max(1, n))\n",
        "def f(a: float):\n    return {'gap': [a * float('inf') - float('inf')]}\n",
        "import enum\nclass L(enum.Enum):\n    A = 0\n    B = 1\n"
        "def f(x: L):\n    return L(1 - x.value), object()\n",
        "import datetime\ndef f(d: datetime.date):\n    return d + datetime.timedelta(1)\n",
        "from dataclasses import dataclass\n@dataclass\nclass T:\n    km: int\n"
        "    def f(self, n: int):\n        return T(self.km + n)\n",
        "async def f(n: int):\n    return n + 1\n",
    ],
    ids=["set order", "chance", "nan", "no repr", "date", "method", "async"],
)
def test_the_emitted_tests_pass_in_another_process(tmp_path, source):
    result = check(source)
    assert result.suite.checks
    assert emitted_tests_pass(result, source, tmp_path, hash_seed="3")


@pytest.mark.parametrize(
    "value", ["round(x * 100, ndigits=0)", "max(x * 100, 0.5, key=abs)"], ids=["round", "max"]
)
def test_an_edit_that_is_not_python_is_dropped(value):
    result = check(f"def cents(x: float) -> int:\n    return {value}\n")
    assert result.findings[0].fault == "wrong_type"
    assert result.verdict in (Verdict.BUG, Verdict.FIXED)
