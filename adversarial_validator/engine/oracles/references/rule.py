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
    described: float
    """1 if it was written from the user's description, and 0 if from the name alone."""


WEIGHTS = Signals(0.85, -1.61, 0.96, -0.94, -1.95, 0.72)
BIAS = -0.95
LIKELY = 1.28
"""The least score of a `likely` bug."""
QUESTION = -1.19
"""The least score that is worth a question."""


def score(signals: Signals) -> float:
    """Return the log-odds that the reference is right, and the code wrong."""
    return BIAS + sum(weight * signal for weight, signal in zip(WEIGHTS, signals, strict=True))
