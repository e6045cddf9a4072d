"""The rule for how far to believe a reference that disagrees with the code.

The weights and cut-offs are fitted by `benchmark/fit.py`. Fit them again; do not adjust them.
"""

from typing import NamedTuple

ORDERS = 2
"""The model's preference is the mean over both orders of the two versions."""


class Signals(NamedTuple):
    """The evidence about one reference, on one call that it disputes."""

    consensus: float
    """How many other references side with it, less those that side with the code.

    This is the mean over all the ordinary calls that it disputes. Among hundreds of calls, wrong
    references agree on some by chance.
    """
    tests_failed: float
    """The share of the model's tests that the reference itself fails."""
    preference: float
    """How far the model prefers the reference to the code when it sees both, from -1 to 1."""
    omits_case: float
    """1 if the code has a branch just for such calls, and the reference has fewer branches."""
    is_side_effect: float
    """1 if both compute the same value, and differ only in the state that they leave behind."""


WEIGHTS = Signals(0.78, -1.78, 1.08, -1.0, -1.85)
BIAS = -0.31
LIKELY = 1.11
"""The least score of a `likely` bug."""
QUESTION = -1.35
"""The least score that is worth a question."""


def score(signals: Signals) -> float:
    """Return the log-odds that the reference is right, and the code wrong."""
    return BIAS + sum(weight * signal for weight, signal in zip(WEIGHTS, signals, strict=True))
