import venv
from textwrap import dedent

import pytest

from adversarial_validator import validate
from adversarial_validator.project.testing import recording
from adversarial_validator.settings import Settings
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import find_targets

PATCHING = "tests/test_core.py::test_patched"
SHOP = '''
import functools, random
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, Protocol

RATE = 2

class Size(Enum):
    BIG = 1

class Point(NamedTuple):
    x: int

class Bank(Protocol):
    def pay(self, cents): ...

class Cart:
    def __init__(self, owner, limit=5):
        self._items = []
    def add(self, n):
        self._note(n)
    def _note(self, n):
        self._items.append(n)
    def total(self):
        return sum(self._items)

@dataclass
class Tally:
    seen: list = field(default_factory=list)
    def bump(self):
        self.seen.append(1)
        return len(self.seen)

def _clean(text):
    return text.strip()

def shout(text):
    """
    >>> shout(" a ")
    'A'
    """
    return _clean(text).upper()

def drain(items):
    return [items.pop() for _ in list(items)]

def add_up(items):
    return sum(items)

def apply(key, value):
    return key(value)

def settle(bank: Bank, cents):
    try:
        return bank.pay(cents)
    except OSError:
        return bank.pay(cents)

def scaled(n):
    return n * RATE

def root(n):
    if n < 0:
        raise ValueError(n)
    return n

def label(n: int):
    return str(n)

def evens(n):
    yield from range(0, n, 2)

def factorial(n):
    return n * factorial(n - 1) if n else 1

def noisy(n):
    return n + random.random()

async def later(n):
    return n

def same(value):
    return value

def checkout(cart):
    return cart.total()

@functools.singledispatch
def size(value): ...

@size.register(list)
def _(value):
    return len(value)
'''
TESTS = """
import asyncio, collections, pathlib, re, uuid
from unittest import TestCase, mock
import pytest
from shop import core
from shop.core import *

class FlakyBank:
    tries = 0
    def pay(self, cents):
        self.tries += 1
        if self.tries == 1:
            raise OSError("busy")
        return "paid"

@pytest.fixture
def cart():
    cart = Cart("ann")
    cart.add(3)
    return cart

def test_history(cart):
    cart.add(4)
    assert cart.total() == 7

def test_as_an_argument(cart):
    assert checkout(cart) == size([1, 2, 3])

def test_fields_changed_from_outside():
    tally = Tally()
    tally.bump()
    tally.bump()
    tally.seen = [5, 5, 5]
    tally.bump()

def test_arguments():
    result = drain([1, 2])
    assert len(result) == 2
    numbers = iter([1, 2, 3])
    next(numbers)
    assert add_up(numbers) == 5
    assert add_up(n * n for n in (1, 2)) == 5
    assert list(evens(3)) == [0, 2]
    assert factorial(3) > 1
    noisy(1)
    asyncio.run(later(1))

def test_functions():
    step = 2
    apply(lambda n: n + 1, 1), apply(lambda n: n - 1, 1)
    apply(abs, -1)
    apply(lambda n: n + step, 5)

def test_fakes():
    assert settle(FlakyBank(), 5) == "paid"
    bank = mock.Mock()
    bank.pay.return_value = "mocked"
    settle(bank, 6)

def test_patched(monkeypatch):
    monkeypatch.setattr(core, "RATE", 10)
    assert scaled(1) == 10

def test_refusals():
    root(1)
    with pytest.raises(ValueError):
        root(-1)
    with pytest.raises(TypeError):
        root("one")
    label(None)

def test_failing():
    assert label(1) == "one"

def test_crashing():
    root(-2)

class Values(TestCase):
    def test_it(self):
        for value in (Size.BIG, Point(1), collections.Counter("a"), uuid.UUID(int=1),
                      re.compile("a"), pathlib.Path("a"), object()):
            same(value)
        self.assertEqual(same({1}), {1})
"""


def lay_out(root, files):
    for name, text in {"pyproject.toml": "", **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text).lstrip("\n"))


def record(spec, **settings):
    targets = find_targets(str(spec))
    found = recording.record(targets, Project(), Settings(**{"time_budget": 90} | settings))
    return {target.name: found[target.label] for target in targets if target.label in found}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    lay_out(root, {"src/shop/__init__.py": "", "src/shop/core.py": SHOP})
    lay_out(root, {"tests/test_core.py": TESTS, "tests/test_other.py": "while True: pass"})
    lay_out(root, {"tests/test_a_script.py": "import shop.core\nraise SystemExit"})
    return record(root / "src", cache=False)


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        (
            "Cart.total",
            [
                "(cart := Cart(owner='ann'), cart.add(3), cart.add(4), cart.total())[-1] 7",
                "(cart := Cart(owner='ann'), cart.add(3), cart.total())[-1]",
            ],
        ),
        (
            "Tally.bump",
            [
                "Tally(seen=[]).bump()",
                "(tally := Tally(seen=[]), tally.bump(), tally.bump())[-1]",
                "Tally(seen=[5, 5, 5]).bump()",
            ],
        ),
        ("checkout", ["checkout(prepared(Cart(owner='ann'), lambda it: it.add(3))) 3"]),
        ("size[list]", ["size([1, 2, 3]) 3"]),
        ("_clean", ["_clean(' a ')"]),
        ("drain", ["len(drain([1, 2])) 2"]),
        ("add_up", ["add_up(iter([2, 3])) 5", "add_up(iter([1, 4])) 5"]),
        ("evens", ["list(evens(3)) [0, 2]"]),
        ("factorial", ["factorial(3)"]),
        ("noisy", ["noisy(1)"]),
        ("later", ["later(1)"]),
        (
            "apply",
            [
                *("apply(lambda n: n + 1, 1)", "apply(lambda n: n - 1, 1)", "apply(abs, -1)"),
                "apply(Fake(__call__=Gives(7)), 5)",
            ],
        ),
        (
            "settle",
            [
                "settle(Fake(Bank, pay=Gives(Raises(OSError('busy')), 'paid')), 5) 'paid'",
                "settle(Fake(Bank, pay=Gives('mocked')), 6)",
            ],
        ),
        ("scaled", [f"(live := paused_in({PATCHING!r}, 1), live.scaled(1))[-1] 10"]),
        ("root", ["root(1)", "root(-1) ValueError"]),
        ("label", ["label(1) 'one'"]),
        (
            "same",
            [
                *("same(Size.BIG)", "same(Point(x=1))", "same(Counter({'a': 1}))", "same({1}) {1}"),
                "same(UUID('00000000-0000-0000-0000-000000000001'))",
                *("same(re_compile('a'))", "same(Path('a'))"),
            ],
        ),
    ],
)
def test_the_calls_that_are_recorded(shop, name, calls):
    found = [f"{e.call} {e.expected}".strip() for e in shop[name].calls.get(name, ())]

    assert sorted(found) == sorted(calls)


def test_places_and_the_tests_that_reach_a_function(shop):
    assert shop["drain"].calls["drain"][0].place == "tests/test_core.py:37"
    assert shop["_clean"].calls["_clean"][0].place == "src/shop/core.py:39"
    assert shop["root"].passing["root"] == ["tests/test_core.py::test_refusals"]
    assert "test_crashing failed" in shop["root"].notes[-1]
    assert shop["drain"].notes == (
        "Learnt nothing from tests/test_a_script.py, which could not run: SystemExit.",
    )


def test_a_recording_is_kept_until_the_code_changes(tmp_path, monkeypatch):
    code = 'def f(n):\n    ">>> f(1)"\n    g(n + {})\ndef g(n): ...'
    lay_out(tmp_path, {"m.py": code.format(1)})
    first = record(tmp_path)
    with monkeypatch.context() as patch:
        patch.delattr(recording, "sandbox_for")
        assert record(tmp_path) == first
    lay_out(tmp_path, {"m.py": code.format(2)})

    assert [e.call for e in first["g"].calls["g"]] == ["g(2)"]
    assert [e.call for e in record(tmp_path)["g"].calls["g"]] == ["g(3)"]


def test_a_cut_recording_says_so_and_is_taken_up_again(tmp_path):
    lay_out(tmp_path, {"m.py": 'def f(n):\n    ">>> f(1)"\ndef g(n): ...'})
    cut, whole = record(tmp_path / "m.py::f", time_budget=0.001), record(tmp_path / "m.py::f")

    assert "cut off after 0.001 s" in cut["f"].notes[0]
    assert (len(whole["f"].calls["f"]), whole["f"].notes) == (1, ())


def test_unittest_cases_run_where_there_is_no_pytest(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    cases = """
        import unittest, m
        class Case(unittest.TestCase):
            def test_right(self): self.assertEqual(m.f(1), 1)
            def test_wrong(self): self.assertEqual(m.f(2), 3)
    """
    lay_out(tmp_path, {"m.py": "def f(n): return n", "test_m.py": cases})
    found = record(tmp_path / "m.py")["f"]

    assert [(e.call, e.expected) for e in found.calls["f"]] == [("f(2)", "3"), ("f(1)", "1")]
    assert found.passing == {"f": ["test_m.py::Case::test_right"]}


def test_a_project_with_no_tests_runs_nothing(tmp_path, monkeypatch):
    lay_out(tmp_path, {"m.py": "def f(n): ...\ndef g(n): ...", "test_other.py": "import os"})
    monkeypatch.delattr(recording, "sandbox_for")

    assert record(tmp_path) == {}


def test_a_failed_assertion_in_a_loop_is_a_confirmed_bug(tmp_path):
    test = "import m\ndef test_fee():\n    for n in (1, 3):\n        assert m.fee(n) == n\n"
    lay_out(tmp_path, {"m.py": "def fee(n: int) -> int:\n    return n * n\n", "test_m.py": test})
    [bug, *_] = validate(tmp_path / "m.py", settings=Settings(use_model=False)).findings

    assert (bug.grade, bug.call, bug.expected) == ("confirmed", "fee(3)", "3")
    assert "test_m.py:4" in bug.basis


def test_a_repair_that_breaks_a_test_is_passed_over(tmp_path):
    code = "def fee(n: int) -> int:\n    return n + 1\n"
    test = "from m import fee\ndef test_fee():\n    assert fee(-7) < -5 < fee(-5)\n"
    lay_out(tmp_path, {"m.py": code, "test_m.py": test})
    examples = ["fee(3) == 2", "fee(10) == 9", "fee(250) == 249"]

    def run(**settings):
        settings = Settings(use_model=False, time_budget=90, **settings)
        return validate(tmp_path / "m.py", examples=examples, settings=settings)

    result = run()
    assert "Passed over a repair that breaks test_m.py::test_fee." in result.notes
    assert "n - 1" not in (result.fixed_source or "")
    assert "n - 1" in run(project_tests=False).fixed_source
