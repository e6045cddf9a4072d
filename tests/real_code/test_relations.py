"""What Python expects of any code is a bug if broken. What we merely notice is a question."""

import pytest

from tests.helpers import bugs, check, emitted_tests_pass

PINS = '''
from dataclasses import dataclass
@dataclass
class Pin:
    x: int
    y: int
    floor: int = 0
def dump(pin: Pin) -> str:
    """dump(Pin(x=3, y=4, floor=0)) == "3;4;0" """
    return f"{pin.x};{pin.y};{pin.floor}"
def load(text: str) -> Pin:
    """load("3;4;0") == Pin(x=3, y=4, floor=0)"""
    x, y, floor = map(int, text.split(";"))
    return Pin(x, y)
'''
ROW = """
class Row:
    def __init__(self, cells: list[int]):
        self.cells = cells
    def __iter__(self):
        return iter(self.cells)
    def __getitem__(self, at: slice):
        return Row(self.cells[at.start : at.stop])
"""


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        (ROW, "Row.__getitem__", "the items that the instance yields"),
        (
            "from typing import Iterable\ndef f(xs: Iterable[int]): return sum(xs) + len([*xs])",
            "f",
            "any `Iterable`",
        ),
    ],
)
def test_a_broken_law_is_a_bug(source, name, words, tmp_path):
    result = check(source, name)
    assert words in bugs(result)[0].basis
    assert not emitted_tests_pass(result, source, tmp_path)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (PINS.replace("Pin(x, y)", "Pin(x, y, floor)"), "dump"),
        (ROW.replace("at.start : at.stop", "at"), "Row.__getitem__"),
        (
            ROW.replace("self.cells[at.start : at.stop]", "[c for c in self.cells[at] if c != 2]"),
            "Row.__getitem__",
        ),
    ],
)
def test_an_exception_that_is_meant_raises_nothing(source, name):
    assert [each for each in check(source, name).findings if each.fault != "crash"] == []


def test_a_round_trip_that_fails_on_some_inputs_is_only_a_question():
    source = """
        def shown(metres: int) -> str:
            return f"{metres // 1000} km" if metres >= 1000 else f"{metres} m"
        def parsed(text: str) -> int:
            number, unit = text.split()
            return int(number) * (1000 if unit == "km" else 1)
    """
    [finding] = check(source, "shown").findings
    assert finding.grade == "question"
    assert finding.basis.startswith("`parsed` undoes `shown` on")


@pytest.mark.parametrize(("name", "described"), [("iterable", ""), ("xs", "xs (iterable): Three.")])
def test_an_iterable_by_name_or_in_prose_draws_only_a_question(name, described):
    source = f"""
        def f({name}):
            '''f([0, 1, 2]) == 6

            Args:
                {described}
            '''
            return sum({name}) + len([*{name}])
    """
    result = check(source)
    assert [each.grade for each in result.findings if "iter(" in each.call] == ["question"]
    assert not bugs(result)
