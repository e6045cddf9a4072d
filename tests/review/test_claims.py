import pytest

from adversarial_validator.commands.review.proof.claims import run_claim
from adversarial_validator.git.paired_functions import changed_functions
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat
from tests.review.comparing import run_without_model
from tests.review.staging import stage_of

BEFORE = """
def stock(counts: dict[str, int], name: str):
    return counts.get(name, 0)
def ratio(a: int, b: int):
    return a // (b - 3)
"""
AFTER = '''
def stock(counts: dict[str, int], name: str):
    return counts[name]
def ratio(a: int, b: int):
    return a // (b - 3) + 1
def label(n: int):
    return "no. " + n
def nth(xs: list[int], n: int):
    return xs[n]
def first(xs: list[int]):
    """Return None if empty."""
    return xs[0] if xs else 0
'''


@pytest.fixture
def claim(tmp_path):
    versions = stage_of(tmp_path, {"m.py": BEFORE}, {"m.py": AFTER})

    def run(call, expected=""):
        concern = Concern(
            topic=Seat.CORRECTNESS,
            severity=Level.HIGH,
            confidence=6,
            file="m.py",
            line=2,
            problem="Wrong.",
            fix="Mend it.",
            call=call,
            expected=expected,
        )
        return run_claim(run_without_model(), versions, changed_functions(versions), concern)

    return run


@pytest.mark.parametrize(
    "call", ["", "see above", "other(1)", "ratio(1)", "str(ratio(1, 4))", "label(print('x'))"]
)
def test_what_is_no_plain_call_of_a_subject_is_cleared(claim, call):
    kept = claim(call, "3")
    assert (kept.call, kept.expected, kept.actual, kept.confidence) == ("", "", "", 6)


def test_a_call_that_gives_what_was_expected_refutes_the_claim(claim):
    assert claim("`m.ratio(8, b=5)`", "returns 5") is None


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("stock({'a': 1}, 'b')", "The previous version gave 0."),
        ("label(2)", "of the annotated types"),
        ("first([])", "None if empty"),
    ],
)
def test_a_fault_that_running_shows_is_proven(claim, call, reason):
    proven = claim(call, "junk")
    assert (proven.proof, proven.confidence) == (Proof.CLAIM_RUN, 8)
    assert reason in proven.evidence


@pytest.mark.parametrize(
    ("call", "actual"),
    [
        pytest.param("ratio(8, 5)", "5", id="a value that only the old version supports"),
        pytest.param("ratio(8, 3)", "raises ZeroDivisionError", id="it crashed before too"),
        pytest.param("nth([1], 7)", "raises IndexError", id="the input's own fault"),
        pytest.param("label(None)", "raises TypeError", id="against the annotation"),
    ],
)
def test_the_rest_is_run_and_stays_unproven(claim, call, actual):
    tried = claim(call, "4")
    assert (tried.proof, tried.confidence) == (None, 6)
    assert tried.actual.startswith(actual)
    assert tried.call == call
