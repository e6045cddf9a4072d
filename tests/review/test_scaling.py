import pytest

from adversarial_validator.commands.review.proof.growth import Growth, Rung
from adversarial_validator.records.reviewing import Proof, Seat
from tests.review.comparing import concerns_in, edited, ratings

JOIN = """
def join(orders: list[dict], users: list[dict]):
    ids = {user["id"] for user in users}
    return [order for order in orders if order["user"] in ids]
"""


def test_a_join_of_records_that_became_quadratic_blocks(tmp_path):
    slow = 'any(order["user"] == user["id"] for user in users)'
    [concern] = concerns_in(edited(tmp_path, JOIN, 'order["user"] in ids', slow))
    assert ratings([concern]) == ["HIGH 8 grows-faster"]
    assert (concern.topic, concern.proof, concern.line) == (Seat.PERFORMANCE, Proof.TIMING, 3)


def test_more_work_for_other_results_is_no_slowdown(tmp_path):
    source = "def f(n: int):\n    return n\n"
    slow = "return sum(i * j for i in range(min(n, 999)) for j in range(n % 999)) - 1"
    versions = edited(tmp_path, source, "return n", slow)
    assert ratings(concerns_in(versions)) == ["MEDIUM 6 value-changed"]


def test_recursion_that_overflows_on_a_long_list_blocks(tmp_path):
    source = "def f(xs: list[int]):\n    return sum(xs)\n"
    versions = edited(tmp_path, source, "sum(xs)", "xs[0] + f(xs[1:]) if xs else 0")
    assert ratings(concerns_in(versions)) == ["HIGH 8 recursion-overflow"]


@pytest.mark.parametrize(
    ("sizes", "data", "old", "new", "by_number", "is_steeper"),
    [
        pytest.param((512, 2048), 4, (0.05, 0.2), (3, 48), False, True, id="quadratic"),
        pytest.param((512, 2048), 4, (0.05, 0.2), (10, 40), False, False, id="a constant factor"),
        pytest.param((512, 2048), 4, (1, 16), (10, 160), False, False, id="both quadratic"),
        pytest.param(
            (512, 2048), 4, (0.01, 0.04), (0.1, 1.6), False, False, id="too quick to feel"
        ),
        pytest.param((32, 128), 16, (0.003, 0.004), (0.6, 9), False, False, id="a matrix copied"),
        pytest.param((2**12, 2**18), 64, (0.006, 0.007), (0.1, 7), False, True, id="no early exit"),
        pytest.param((12, 24), 1, (0.01, 0.02), (0.04, 80), True, True, id="exponential"),
        pytest.param((2**18, 2**20), 1, (0.03, 0.06), (15, 60), True, True, id="no square root"),
    ],
)
def test_growth_is_told_from_a_constant_factor(sizes, data, old, new, by_number, is_steeper):
    rungs = zip(sizes, ("x", "x" * data), old, new, strict=True)
    growth = Growth(*(Rung(size, call, a / 1000, b / 1000) for size, call, a, b in rungs))
    assert growth.is_steeper(by_number=by_number) is is_steeper
