import pytest

from adversarial_validator.engine.arguments.regularities import Regularities
from adversarial_validator.engine.arguments.scenario import Scenario


def call(spans, low=1, high=2):
    return Scenario("f(...)", {"spans": spans, "low": low, "high": high})


@pytest.mark.parametrize(
    ("scenario", "broken"),
    [
        (call([[7, 9], [1, 1], [0, 5]]), 0),
        (call([[1, 0]]), 1),
        (call([[1, 2, 3]]), 1),
        (call([[1, 2]], low=3), 1),
        (call([[3, 2, 1]], low=3), 3),
    ],
)
def test_only_what_all_written_calls_share_counts(scenario, broken):
    written = [call([[1, 3], [2, 6]]), call([[4, 5]], 0, 9)]
    assert Regularities(written).broken_by(scenario) == broken
