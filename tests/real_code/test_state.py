"""Faults that take several calls to show."""

from tests.helpers import bugs, check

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


def test_a_reference_is_compared_after_sequences_and_the_fewest_steps_are_shown():
    source = RECENTLY_USED.replace("        self._items.pop(key, None)\n", "")
    bug = bugs(check(source, "Recent.put", reference=RECENTLY_USED))[0]
    assert (bug.grade, bug.call.count("recent.")) == ("confirmed", 3)


def test_a_call_that_a_failing_clock_cuts_short_is_not_accused():
    source = """
        from typing import Protocol
        class Stopped(Exception): ...
        class Clock(Protocol):
            def now(self) -> int: ...
        class Visits:
            def __init__(self, clock: Clock):
                self._clock, self.count, self.last = clock, 0, 0
            def visit(self, pages: int) -> None:
                self.count += pages
                self.last = self._clock.now()
    """
    assert check(source, "Visits.visit").findings == ()
