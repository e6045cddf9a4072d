"""Arguments and results that have no plain literal."""

import re

import pytest

from adversarial_validator import Verdict
from adversarial_validator.reports.json_data import to_json
from adversarial_validator.reports.pytest_file import render_tests
from tests.helpers import bugs, check, emitted_tests_pass


def test_an_enum_is_imported_and_no_address_is_written(tmp_path):
    result = check("""
        import enum
        class Lamp(enum.Enum):
            OFF = 0
            ON = 1
        def flip(lamp: Lamp) -> tuple:
            return Lamp(1 - lamp.value), object()
    """)
    tests = render_tests(result, None)
    assert "flip(Lamp.O" in tests
    assert not re.search("0x[0-9a-f]", tests)
    assert emitted_tests_pass(result, result.source, tmp_path)


def test_huge_integers_break_nothing(tmp_path):
    result = check("def big(n: int) -> int:\n    return 10 ** (5000 + n % 3)\n")
    assert result.findings == ()
    assert len(to_json(result)) < 10_000
    assert emitted_tests_pass(result, result.source, tmp_path)


@pytest.mark.parametrize(
    ("head", "example", "right", "wrong"),
    [
        (
            "from datetime import date, timedelta\ndef f(day: date, n: int)",
            "f(date(2024, 2, 28), 2)\n    datetime.date(2024, 3, 1)",
            "day + timedelta(days=n)",
            "day - timedelta(days=n)",
        ),
        (
            "from decimal import Decimal\ndef f(net: Decimal)",
            "f(Decimal('10.00'))\n    Decimal('12.00')",
            "net + net / 5",
            "net - net / 5",
        ),
        (
            "import numpy as np\ndef f(xs: np.ndarray)",
            "f(np.array([1.0, 2.0]))\n    array([3., 6.])",
            "xs * 3",
            "xs + 3",
        ),
        (
            "import pandas as pd\ndef f(sales: pd.DataFrame)",
            "f(pd.DataFrame([{'n': 3, 'price': 5}])).tolist()\n    [15]",
            "sales['n'] * sales['price']",
            "sales['n'] + sales['price']",
        ),
    ],
    ids=["dates", "Decimal", "NumPy", "pandas"],
)
def test_finds_and_repairs_a_bug_in_library_values(tmp_path, head, example, right, wrong):
    source = f'{head}:\n    """\n    >>> {example}\n    """\n    return {wrong}\n'
    result = check(source, reference=source.replace(wrong, right))
    assert bugs(result)[0].basis == "Your example says so."
    assert result.fixed_source == source.replace(wrong, right)
    assert result.trusted_values > 20
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)


def test_an_array_that_is_printed_rounded_is_not_a_bug():
    result = check('''
        import numpy as np
        def thirds(xs):
            """
            >>> thirds(np.array([1.0, 2.0]))
            array([0.33333333, 0.66666667])
            """
            return xs / 3
    ''')
    assert (result.verdict, result.notes) == (Verdict.PASSED, ())


MONEY = '''
    class Money:
        def __init__(self, cents):
            self._cents = cents
        def __repr__(self):
            return f"Money({self._cents})"
        def __eq__(self, other):
            return self._cents == other._cents
        def plus(self, cents):
            """
            >>> Money(30).plus(12)
            Money(42)
            """
            return Money(self._cents + cents)
'''


def test_objects_are_compared_by_their_own_equality():
    assert check(MONEY, "Money.plus").verdict is Verdict.PASSED
    [bug] = bugs(check(MONEY.replace("+ cents", "- cents"), "Money.plus"))
    assert (bug.expected, bug.actual) == ("'Money(42)'", "'Money(18)'")
