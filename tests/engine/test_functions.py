"""Every ordinary shape of function."""

import pytest

from adversarial_validator import Verdict
from adversarial_validator.reports.pytest_file import render_tests
from tests.helpers import Roles, bugs, check, emitted_tests_pass

TRIP = """
    from dataclasses import dataclass
    @dataclass(frozen=True)
    class Trip:
        km: int
        hours: int
"""


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("async def share(total: int, people: int):\n    return total // people", "share(0, 0)"),
        (
            "def ticks(step: int):\n    n = 0\n    while True:\n"
            "        yield 60 // step + n\n        n += 1",
            "ticks(0)",
        ),
        (
            TRIP + "        def speed(self) -> float:\n            return self.km / self.hours",
            "Trip(km=0, hours=0).speed()",
        ),
        (
            TRIP + "        @property\n        def speed(self):\n            return 1 / self.hours",
            "Trip(km=0, hours=0).speed",
        ),
        (
            TRIP
            + "        @classmethod\n        def at(cls, speed: int):\n"
            + "            return cls(60, 60 // speed)",
            "Trip.at(0)",
        ),
    ],
    ids=["async", "endless generator", "method", "property", "class method"],
)
def test_the_body_runs_and_its_crash_is_seen(tmp_path, source, call):
    result = check(source)
    [finding] = result.findings
    assert (finding.call, finding.fault) == (call, "crash")
    assert emitted_tests_pass(result, result.source, tmp_path)


def test_a_cached_function_is_measured_and_keeps_its_decorator():
    result = check('''
        from functools import cache
        @cache
        def per_day(total: int, days: int) -> int:
            """
            >>> per_day(12, 4), per_day(10, 3), per_day(5, 0)
            (3, 3, 0)
            """
            if days == 0:
                return 0
            return total % days
    ''')
    assert "return total // days" in result.fixed_source
    assert (result.fixed_source.count("@cache"), result.branch_coverage) == (1, 100)


def test_a_body_that_never_runs_does_not_pass():
    result = check(
        """
        def always_one(function):
            return lambda n: 1
        @always_one
        def double(n: int):
            return 2 * n
        """,
        "double",
        examples=["double(3) == 1"],
    )
    assert (result.verdict, result.branch_coverage) == (Verdict.INCONCLUSIVE, 0)


def test_one_unresolved_annotation_does_not_cost_the_others():
    result = check("""
        from __future__ import annotations
        from dataclasses import dataclass
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from collections.abc import Sequence
            from elsewhere import Scale
        @dataclass
        class Box:
            kg: int
        def load(boxes: Sequence[Box], limit: int, scale: Scale = None) -> bool:
            if sum(b.kg for b in boxes) <= limit:
                return True
            return False
    """)
    assert (result.findings, result.branch_coverage) == ((), 100)
    assert any("Box(kg=" in test.call for test in result.suite.checks)


def test_every_call_binds_and_our_own_guesses_are_not_blamed():
    source = (
        'def pad(text, /, width=4, *extra, fill=" ", **opts):\n    return text.ljust(width, fill)'
    )
    result = check(source)
    assert (result.findings, result.branch_coverage) == ((), 100)


CART = '''
    class Cart:
        """
        >>> cart = Cart()
        >>> cart.add(3, 2)
        >>> cart.add(5, 1)
        >>> cart.total()
        11
        >>> cart.add(7, 3)
        >>> cart.total()
        32
        """

        def __init__(self):
            self._lines = []

        def add(self, price, count):
            self._lines.append((price, count))

        def total(self):
            return sum(price + count for price, count in self._lines)
'''


def test_a_classes_doctest_judges_its_methods(tmp_path):
    result = check(CART, "Cart.total")
    assert "price * count" in result.fixed_source
    assert "    cart = Cart()\n    cart.add(3, 2)\n" in render_tests(result, None)
    assert not emitted_tests_pass(result, result.source, tmp_path)
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)


def test_an_abstract_classes_method_runs_on_a_subclass():
    source = """
        from abc import ABC, abstractmethod
        class Shape(ABC):
            def __init__(self, count: int):
                self.count = count
            @abstractmethod
            def area(self): ...
            def share(self):
                return self.area() / self.count
        class Unit(Shape):
            def area(self):
                return 1
    """
    assert [f.call for f in check(source, "Shape.share").findings] == ["Unit(count=0).share()"]


def test_the_model_attacks_a_method_by_building_its_instance(ollama):
    source = TRIP + (
        "        def is_famous(self) -> bool:\n"
        "            if hex(self.km) == '0xa4d3':\n"
        "                return 1 / 0\n"
        "            return False\n"
    )
    roles = Roles(ollama, attack=["Trip(42195, 3).is_famous()"])
    result = check(source, ollama=ollama)
    assert "build valid arguments" in roles.asked["attack"][0]
    assert "Trip(42195, " in result.findings[0].call


@pytest.mark.parametrize("decorator", ["", "@property"])
def test_the_model_writes_a_reference_for_a_method_of_a_dataclass(ollama, decorator):
    source = TRIP + (
        f"        {decorator}\n"
        "        def is_long(self) -> bool:\n"
        '            """Over 100 km."""\n'
        "            return self.km > 100\n"
    )
    ollama.respond = lambda request: "\n        return 100 < self.km\n```"
    result = check(source, ollama=ollama)
    assert result.verdict is Verdict.PASSED
    assert result.trusted_values > 20


def test_a_function_as_an_argument(tmp_path):
    result = check('''
        from collections.abc import Callable, Iterator
        def count_if(keep: Callable[[int], bool], items: Iterator[int]) -> int:
            """
            >>> from operator import not_
            >>> def odd(n): return n % 2 == 1
            >>> count_if(odd, iter([1, 2, 3]))
            2
            >>> count_if(not_, iter([0, 4, 5, 6]))
            1
            """
            return sum(1 for item in items if not keep(item))
    ''')
    assert bugs(result)[0].call == "count_if(not_, iter([0, 4, 5, 6]))"
    assert "if keep(item)" in result.fixed_source
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)
