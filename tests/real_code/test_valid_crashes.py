"""A crash is a bug when the input is one allowed change from a call that works."""

import pytest

from adversarial_validator import Settings, validate
from tests.helpers import bugs, check, outline_of

CRASHES = {
    "an optional key": (
        '''
        from typing import NotRequired, TypedDict
        class Parcel(TypedDict):
            kg: int
            extra: NotRequired[int]
        def price(parcel: Parcel) -> int:
            """price({"kg": 9, "extra": 2}) == 11"""
            return parcel["kg"] + parcel["extra"]
        ''',
        "price({'kg': 9})",
    ),
    "None": (
        '''
        def greet(name: str, title: str | None) -> str:
            """greet("Ann", "dr") == "Dr Ann" """
            return f"{title.title()} {name}"
        ''',
        "greet('Ann', None)",
    ),
    "another member, with no example": (
        """
        from enum import Enum
        class Size(Enum):
            S = 1
            M = 2
            L = 3
        def width(size: Size) -> int:
            return {Size.S: 40, Size.M: 44}[size]
        """,
        "width(Size.L)",
    ),
    "a leap day": (
        '''
        from datetime import date
        def renewal(day: date) -> date:
            """
            >>> renewal(date(2021, 5, 4)).year
            2022
            """
            return day.replace(year=day.year + 1)
        ''',
        "renewal(date(2020, 2, 29))",
    ),
    "a tie": (
        '''
        def first(jobs: list[tuple[int, dict]]) -> dict:
            """first([(2, {"a": 1}), (1, {"a": 2})]) == {"a": 2}"""
            return min(jobs)[1]
        ''',
        "first([(",
    ),
    "a generator that runs dry": (
        """
        def steps(numbers: list[int]):
            rest = iter(numbers)
            last = next(rest)
            for number in rest:
                yield number - last
                last = number
        """,
        "steps([])",
    ),
    "a question after two calls": (
        """
        class Index:
            def __init__(self):
                self._order, self._sizes = [], {}
            def add(self, name: str) -> None:
                self._order.append(name)
                self._sizes[name] = len(name)
            def drop(self, name: str) -> None:
                self._sizes.pop(name, None)
            def sizes(self) -> list[int]:
                return [self._sizes[name] for name in self._order]
        """,
        "(index := Index(), index.add(",
    ),
}
PRECONDITIONS = {
    "a missing key": '''
        def stock(shelf: dict[str, int], name: str) -> int:
            """stock({"a": 1, "b": 2}, "b") == 2"""
            return shelf[name]
        ''',
    "a list that is too short": '''
        def second(xs: list[int]) -> int:
            """second([4, 7]) == 7"""
            return xs[1]
        ''',
    "a day that the table lacks": '''
        from datetime import date
        RATES = {date(2024, 5, 4): 3}
        def rate(day: date) -> int:
            """rate(date(2024, 5, 4)) == 3"""
            return RATES[day]
        ''',
    "two types that must match": '''
        def joined(a: int | str, b: int | str):
            """joined(1, 2) == 3, and joined("a", "b") == "ab" """
            return a + b
        ''',
    "another example's function": '''
        def first(items, test):
            """
            >>> first(["a", "1"], lambda text: text.isdigit())
            '1'
            >>> first([0, 1], lambda number: number > 0)
            1
            """
            return next(item for item in items if test(item))
        ''',
    "taking from an empty stack": """
        class Stack:
            def __init__(self):
                self._items = []
            def push(self, item: int) -> None:
                self._items.append(item)
            def pop(self) -> int:
                return self._items.pop()
        """,
}


@pytest.mark.parametrize(("source", "call"), CRASHES.values(), ids=CRASHES)
def test_a_crash_on_a_valid_input_is_a_bug(source, call):
    bug = bugs(check(source, outline_of(source).name))[0]
    assert (bug.grade, bug.fault) == ("likely", "crash")
    assert bug.call.startswith(call)


@pytest.mark.parametrize("source", PRECONDITIONS.values(), ids=PRECONDITIONS)
def test_a_crash_that_a_precondition_may_explain_is_only_a_question(source):
    result = check(source, outline_of(source).name)
    assert result.findings
    assert not bugs(result)


def test_a_call_that_crashes_one_of_the_projects_tests_is_a_confirmed_bug(tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "sizes.py").write_text("def label(size):\n    return size + ' kB'\n")
    test = "from sizes import label\ndef test_label(tmp_path):\n    label(len(tmp_path.name[:3]))\n"
    (tmp_path / "test_sizes.py").write_text(test)
    settings = Settings(use_model=False, time_budget=60)
    bug = bugs(validate(tmp_path / "sizes.py", settings=settings))[0]
    assert (bug.grade, bug.call) == ("confirmed", "label(3)")
