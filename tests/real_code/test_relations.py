"""Relations that nobody stated, each beside correct code that also breaks one."""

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
SHARES = '''
def shares(cents: int, people: list[int]) -> list[int]:
    """shares(60, [1, 2, 3]) == [10, 20, 30]"""
    return [round(cents * each / sum(people)) for each in people]
'''
SKIPS = '''
def by_name(rows: list[tuple[str | None, int]]) -> dict[str, int]:
    """by_name([("a", 1), ("b", 2), ("a", 4)]) == {"a": 5, "b": 2}"""
    totals = {}
    for name, count in rows:
        if name is None:
            continue
        totals[name] = totals.get(name, 0) + count
    return totals
'''
WORKDAYS = '''
from datetime import date, timedelta
def before(day: date) -> date:
    return day - timedelta({0: 3, 6: 2}.get(day.weekday(), 1))
def after(day: date) -> date:
    """after(date(2024, 5, 7)) == date(2024, 5, 8)"""
    return day + timedelta({4: 3, 5: 2}.get(day.weekday(), 1))
'''
ESCAPES = '''
def escape(text: str) -> str:
    """escape("a,b") == "a~,b" """
    return text.replace(",", "~,")
def unescape(text: str) -> str:
    return __import__("re").sub("~(.)", r"\\1", text)
'''
SPANS = '''
def join(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """join([(4, 9), (1, 5), (12, 14)]) == [(1, 9), (12, 14)]"""
    joined = []
    for low, high in sorted(spans):
        if joined and low <= joined[-1][1]:
            joined[-1] = (joined[-1][0], high)
        else:
            joined.append((low, high))
    return joined
'''
BATCHES = """
def batches(sizes: list[int], most: int) -> list[list[int]]:
    done, batch = [], []
    for size in sizes:
        if sum(batch) + size > most:
            done.append(batch)
            batch = []
        batch.append(size)
    if batch:
        done.append(batch)
    return done
"""
ROW = """
class Row:
    def __init__(self, cells: list[int]):
        self.cells = cells
    def __iter__(self):
        return iter(self.cells)
    def __getitem__(self, at: slice):
        return Row(self.cells[at.start : at.stop])
"""
PLURAL = """
def files(count: int | str) -> str:
    return "one file" if count == 1 else f"{int(count)} files"
"""
FROZEN = """
from dataclasses import dataclass
@dataclass(frozen=True)
class Order:
    items: list[int]
def with_item(order: Order, item: int) -> Order:
    items = order.items
    items.append(item)
    return Order(items)
"""


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        (PINS, "load", "`load` undoes `dump`"),
        (PINS, "dump", "`load` undoes `dump`"),
        (SHARES, "shares", "add up"),
        (ESCAPES, "escape", "`unescape` undoes `escape`"),
        (SPANS, "join", "merges intervals"),
        (BATCHES, "batches", "no empty group"),
        (ROW, "Row.__getitem__", "the items that the instance yields"),
        (PLURAL, "files", "other numbers may be text"),
        (FROZEN, "with_item", "`Order` is frozen"),
        ("def f(iterable): return sum(iterable) + len([*iterable])", "f", "any `Iterable`"),
        (
            "from typing import Iterable\ndef f(xs: Iterable[int]): return sum(xs) + len([*xs])",
            "f",
            "any `Iterable`",
        ),
    ],
)
def test_a_relation_that_fails_on_a_few_inputs_is_a_bug(source, name, words, tmp_path):
    result = check(source, name)
    assert words in bugs(result)[0].basis
    assert not emitted_tests_pass(result, source, tmp_path)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (PINS.replace("Pin(x, y)", "Pin(x, y, floor)"), "load"),
        (SKIPS, "by_name"),
        (ESCAPES.replace('text.replace(",",', 'text.replace("~", "~~").replace(",",'), "escape"),
        (SPANS.replace("[0], high)", "[0], max(high, joined[-1][1]))"), "join"),
        (BATCHES.replace("if sum(", "if batch and sum("), "batches"),
        (ROW.replace("at.start : at.stop", "at"), "Row.__getitem__"),
        (
            ROW.replace("self.cells[at.start : at.stop]", "[c for c in self.cells[at] if c != 2]"),
            "Row.__getitem__",
        ),
        (PLURAL.replace("if count", "if int(count)"), "files"),
        (FROZEN.replace("order.items", "[*order.items]"), "with_item"),
        (WORKDAYS, "after"),
    ],
)
def test_an_exception_that_is_meant_raises_nothing(source, name):
    assert [each for each in check(source, name).findings if each.fault != "crash"] == []
