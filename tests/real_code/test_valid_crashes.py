"""A crash is a bug when the input is one allowed change from a call that works."""

import pytest

from adversarial_validator import Settings, validate
from adversarial_validator.sandbox import Program, Sandbox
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
    "nothing to choose from, where the result is optional": (
        """
        def cheapest(prices: list[int]) -> int | None:
            return min(prices)
        """,
        "cheapest([])",
    ),
}
PRECONDITIONS = {
    "empty text under a flag": '''
        def label(text: str, loud: bool = False) -> str:
            """label("ab", True) == "Ab" """
            return text[0].upper() + text[1:] if loud else text
        ''',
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
    "a mean of nothing": """
        def mean_of_large(sizes: list[int]) -> float:
            large = [size for size in sizes if size > 9]
            return sum(large) / len(large)
        """,
    "a separator of the same type": """
        def fields(line, sep=","):
            if isinstance(line, (str, bytes)):
                return line.split(sep)
            return line
        """,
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
OUR_OWN_FAULT = {
    "a number in place of a list, with no types": '''
        def size(rows, by):
            """size([1, 2], 1) == 2 and size(3, 0) == 3"""
            return len(rows) if by else rows
    ''',
    "a path that no longer fits the data": '''
        def at(tree, path: list[str]):
            """at({"a": [1]}, ["a"]) == [1]"""
            for key in path:
                tree = tree[key]
            return tree
    ''',
    "one item of another type than the rest": '''
        def ranked(marks: list[str | int]) -> list[str | int]:
            """ranked(["b", "a"]) == ["a", "b"]"""
            return sorted(marks)
    ''',
    "a text without the option that it needs": '''
        def read(data: bytes, codec: str = "ascii") -> str:
            r"""read(b"\\xe9", "latin-1") == "é" """
            return data.decode(codec)
    ''',
    "another argument than the one whose type is tested": '''
        def shown(data: bytes | str, errors="strict") -> str:
            """shown(b"a", "ignore") == "a" """
            if not isinstance(data, (bytes, str)):
                raise TypeError(data)
            return data if isinstance(data, str) else data.decode("ascii", errors)
    ''',
    "an optional library": """
        try:
            from absent_library import digest
        except ImportError:
            pass
        def signed(text: str) -> str:
            return digest(text)
        """,
    "an argument that a new instance never looks at": '''
        class Spans:
            def __init__(self):
                self._ends = []
            def add(self, end: int) -> None:
                self._ends.append(end)
            def reaching(self, begin, end=None):
                """
                >>> spans = Spans()
                >>> spans.add(5)
                >>> spans.reaching(1, 2)
                [5]
                """
                if not self._ends:
                    return []
                return [each for each in self._ends if each > (end or begin.end)]
        ''',
    "the state of another example": '''
        class Tags:
            """
            >>> Tags().count()
            0
            >>> Tags(["a"]).drop("a")
            """
            def __init__(self, names=()):
                self._names = dict.fromkeys(names)
            def count(self):
                return len(self._names)
            def drop(self, name):
                del self._names[name]
        ''',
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


def test_a_repair_may_not_turn_the_crash_into_another_inputs_refusal():
    source = """
        def port(text: str) -> int:
            if not text.isdigit():
                raise ValueError(text)
            return int(text)
        def address(host: str, given: str | None) -> tuple[str, int]:
            'address("a", "80") == ("a", 80)'
            return host, port(given)
    """
    result = check(source, "address")
    assert (result.verdict, bugs(result)[0].call) == ("bug", "address('a', None)")


@pytest.mark.parametrize("source", OUR_OWN_FAULT.values(), ids=OUR_OWN_FAULT)
def test_a_crash_that_our_own_input_or_machine_explains_is_no_bug(source):
    assert bugs(check(source, outline_of(source).name)) == []


def test_a_crash_on_text_that_we_gave_to_an_earlier_call_is_no_bug():
    source = """
        from datetime import datetime
        class Diary:
            def __init__(self):
                self._entries = []
            def add(self, start_time: str) -> None:
                self._entries.append({"start_time": start_time})
            def hours(self) -> list[int]:
                return [datetime.strptime(e["start_time"], "%H:%M").hour for e in self._entries]
    """
    assert bugs(check(source, "Diary.hours")) == []


@pytest.mark.parametrize(("error", "is_excused"), [("Refused", True), ("KeyError", False)])
def test_a_fakes_error_that_could_not_be_constructed_may_lack_attributes(error, is_excused):
    source = (
        "class Refused(Exception):\n    def __init__(self, code, why):\n        self.code = code\n"
        "def enter(door):\n    try:\n        door.push()\n"
        "    except Exception as error:\n        return error.code\n"
    )
    with Sandbox() as sandbox:
        call = f"enter(Fake(push=Gives(Raises({error}))))"
        [outcome] = sandbox.run(Program(source, "enter"), [call])
    assert (outcome.exception, outcome.deliberate) == ("AttributeError", is_excused)
