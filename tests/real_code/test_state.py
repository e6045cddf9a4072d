"""Faults that take several calls, each beside correct code that looks much like it."""

import pytest

from tests.helpers import bugs, check, emitted_tests_pass, outline_of

STALE = """
class Basket:
    def __init__(self):
        self._prices, self._total = [], None
    def total(self) -> int:
        if self._total is None:
            self._total = sum(self._prices)
        return self._total
    def add(self, price: int) -> None:
        self._prices.append(price)
"""
RECENTLY_USED = """
class Recent:
    def __init__(self):
        self._items = {}
    def get(self, key: str):
        if key in self._items:
            self._items[key] = self._items.pop(key)
        return self._items.get(key)
    def put(self, key: str) -> list[str]:
        self._items.pop(key, None)
        self._items[key] = len(key)
        if len(self._items) > 2:
            del self._items[next(iter(self._items))]
        return list(self._items)
"""
HALF_DONE = """
class Tank:
    def __init__(self):
        self.litres = 0
    def fill(self, litres: int) -> None:
        self.litres += litres
    def drain(self, litres: int) -> None:
        self.litres -= litres
        if self.litres < 0:
            raise ValueError("too little")
"""
COUNTS_FAILURES = """
class Lock:
    def __init__(self):
        self.score = 0
    def unlock(self, code: int) -> None:
        if code % 2:
            self.score -= 5
            raise ValueError("wrong")
        self.score += 3
"""
SHARED = """
class Team:
    members = []
    def size(self) -> int:
        return len(self.members)
    def join(self, name: str) -> None:
        self.members.append(name)
"""
FORGETS = """
class Greeter:
    def __init__(self):
        self._met = set()
    def is_new(self, name: str) -> bool:
        if name in self._met:
            return False
        self._met = {name}
        return True
"""
NOTICES_CHANGE = """
class Watcher:
    def __init__(self):
        self._last = None
    def has_changed(self, name: str) -> bool:
        was, self._last = self._last, name
        return was != name
"""


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (STALE, "The old answer is kept"),
        (HALF_DONE, "part of its work"),
        (SHARED, "A new instance"),
        (FORGETS, "never holds two"),
    ],
)
def test_a_broken_rule_is_a_bug_and_becomes_a_failing_test(source, words, tmp_path):
    result = check(source, outline_of(source).name)
    assert words in bugs(result)[0].basis
    assert not emitted_tests_pass(result, source, tmp_path)


@pytest.mark.parametrize(
    "source",
    [
        STALE + "        self._total = None\n",
        RECENTLY_USED,
        COUNTS_FAILURES,
        SHARED.replace("self.members", "Team.members"),
        NOTICES_CHANGE,
    ],
)
def test_state_that_is_meant_raises_nothing(source):
    assert not check(source, outline_of(source).name).findings


def test_a_reference_is_compared_after_sequences_and_the_fewest_steps_are_shown():
    source = RECENTLY_USED.replace("        self._items.pop(key, None)\n", "")
    bug = bugs(check(source, "Recent.put", reference=RECENTLY_USED))[0]
    assert (bug.grade, bug.call.count("recent.")) == ("confirmed", 3)


def test_another_methods_chance_is_no_leak():
    source = """
        import secrets
        class Keys:
            def __init__(self) -> None:
                self._owners: dict[str, str] = {}
            def issue(self, owner: str) -> str:
                key = secrets.token_hex(8)
                self._owners[key] = owner
                return key
            def revoke(self, key: str) -> None:
                self._owners.pop(key, None)
                self._owners["last"] = key
    """
    assert bugs(check(source, "Keys.revoke")) == []
