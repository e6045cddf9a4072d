"""A result that the clock or a failure cut short says so, and is never reused."""

import time

import pytest

from adversarial_validator.engine.run.asking import Asker
from tests import helpers
from tests.check.projects import check, lay_out
from tests.cli.running import BUGGY


def stall_once(monkeypatch, activity, seconds):
    """Move the clock on, as a busy machine does, when an agent first announces `activity`."""
    clock, announce, lost = time.monotonic, Asker.announce, set()

    def announcing(asker, role, words):
        if activity in words:
            lost.add(seconds)
        announce(asker, role, words)

    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(lost))
    monkeypatch.setattr(Asker, "announce", announcing)


@pytest.mark.parametrize(
    ("activity", "verdict"),
    [
        ("reading the examples", "inconclusive"),
        ("trying small edits", "bug"),
        ("running the tests on the repaired code", "fixed"),
    ],
)
def test_a_stall_is_named_and_the_next_run_starts_afresh(capsys, monkeypatch, activity, verdict):
    lay_out({"m.py": BUGGY})
    stall_once(monkeypatch, activity, 100)

    first, second, third = (
        check(capsys, "m.py", "--json", "--time-budget=60").results["m.py::perimeter"]
        for _ in range(3)
    )

    assert (first["verdict"], first["stop_reason"]) == (verdict, "time_budget")
    assert verdict == "fixed" or "--time-budget" in first["reason"]
    assert (second["verdict"], second["reused"], second["cut_short"]) == ("fixed", False, False)
    assert third["reused"]


def test_a_repair_whose_share_of_the_time_ran_out_is_not_called_hopeless(monkeypatch):
    monkeypatch.setattr("adversarial_validator.engine.edits.screening.TIME_SHARE", 0.0)

    result = helpers.check(BUGGY)

    assert (result.verdict, result.stop_reason, result.cut_short) == ("bug", "time_budget", True)


WAITING = '''
    import queue
    def take():
        """
        >>> take()
        1
        """
        return queue.Queue().get()
'''


def test_an_example_that_waits_for_ever_is_a_confirmed_hang():
    [finding] = helpers.check(WAITING, time_budget=10).findings

    assert (finding.grade, finding.fault, finding.call) == ("confirmed", "hang", "take()")


def test_with_too_little_time_to_prove_a_hang_the_call_is_named():
    result = helpers.check(WAITING, time_budget=2.5)

    assert (result.verdict, result.stop_reason) == ("inconclusive", "time_budget")
    assert "take() had not returned when the time ran out." in result.notes
