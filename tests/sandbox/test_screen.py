import time

from adversarial_validator.sandbox import Outcome, Status
from tests.sandbox.programs import program

DOUBLE = program("import os\ndef helper(n): return 2 * n\ndef f(n): return helper(n)")
EXPECTED = [(f"f({n})", Outcome(Status.RETURNED, str(2 * n))) for n in range(3)]


def test_each_overlay_gets_the_first_expectation_that_it_breaks(sandbox):
    verdicts = {
        "def helper(n): return n * n": 1,
        "": None,
        "def f(n): return helper(n) + 0.0": None,
        "def f(n, seen=[]): seen += [0]; return 2 * n * len(seen)": None,
        "def f(:": 0,
        "def f(n):\n while n == 2: pass\n return 2 * n": 2,
        "def f(n): return os._exit(0) if n == 1 else 0": 1,
        "def f(n): return sum(range(10**12)) if n == 2 else 2 * n": 2,
        "def f(n): return [0] * 10**9 if n else 0": 1,
        "def f(n): return n + n": None,
    }
    assert sandbox.screen(DOUBLE, list(verdicts), EXPECTED) == list(verdicts.values())


def test_expecting_nothing_allows_a_result_or_a_refusal(sandbox):
    overlays = ["def f(): return 1", "def f(): raise ValueError", "def f(): return 1 / 0"]
    assert sandbox.screen(DOUBLE, overlays, [("f()", None)]) == [None, None, 0]


def test_screening_goes_on_after_an_expected_loss_of_the_process(sandbox):
    expectations = [("os._exit(0)", Outcome(Status.EXITED)), *EXPECTED]
    assert sandbox.screen(DOUBLE, ["", "def f(n): return 0"], expectations) == [None, 2]


def test_overlays_that_the_deadline_cuts_off_are_marked(sandbox):
    overlays = ["def f(n):\n while True: pass", ""]
    deadline = time.monotonic() + 0.2
    assert sandbox.screen(DOUBLE, overlays, EXPECTED, limit=600, deadline=deadline) == [-1, -1]
