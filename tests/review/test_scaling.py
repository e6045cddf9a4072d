import pytest

from adversarial_validator.commands.review.proof.growth import Timing, grows_faster
from adversarial_validator.records.reviewing import Proof, Specialty
from tests.review.comparing import edited, findings_in, ratings

JOIN = """
def join(orders: list[dict], users: list[dict]):
    ids = {user["id"] for user in users}
    return [order for order in orders if order["user"] in ids]
"""


def test_a_join_of_records_that_became_quadratic_blocks(tmp_path):
    slow = 'any(order["user"] == user["id"] for user in users)'
    [concern] = findings_in(edited(tmp_path, JOIN, 'order["user"] in ids', slow))
    assert ratings([concern]) == ["HIGH 8 grows-faster"]
    assert (concern.topic, concern.proof, concern.line) == (Specialty.PERFORMANCE, Proof.TIMING, 3)


def test_more_work_for_other_results_is_no_slowdown(tmp_path):
    source = "def f(n: int):\n    return n\n"
    slow = "return sum(i * j for i in range(min(n, 999)) for j in range(n % 999)) - 1"
    versions = edited(tmp_path, source, "return n", slow)
    assert ratings(findings_in(versions)) == ["MEDIUM 6 value-changed"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param((0.05, 0.2), (3, 48), True, id="quadratic"),
        pytest.param((0.01, 0.02), (0.04, 80), True, id="exponential"),
        pytest.param((0.05, 0.2), (10, 40), False, id="a constant factor"),
        pytest.param((1, 16), (10, 160), False, id="both quadratic"),
        pytest.param((0.01, 0.04), (0.1, 1.6), False, id="too quick to feel"),
    ],
)
def test_growth_is_told_from_a_constant_factor(old, new, expected):
    timings = (Timing(0, "", a / 1000, b / 1000) for a, b in zip(old, new, strict=True))
    assert grows_faster(*timings) is expected
