"""The rule for how far to believe a reference that disagrees with the code.

The weights and cut-offs are fitted by `benchmark/fit.py`. Fit them again; do not adjust them.
"""

from typing import NamedTuple


class Signals(NamedTuple):
    """The evidence about one reference, on one call that it disputes."""

    agreeing: float
    """How many other references give its outcome."""
    opposing: float
    """How many other references give the code's outcome."""
    test_for: float
    """1 if one of the model's tests fails on the code and passes on the reference."""
    tests_failed: float
    """The share of the model's tests that the reference itself fails."""
    suspicion: float
    """How much likelier the model finds a bug in the code than in the reference, from -1 to 1."""
    realism: float
    """1 for a call that somebody wrote, 0 for another ordinary one, and -1 for an edge."""
    closeness: float
    """The share of ordinary calls on which the reference agrees with the code."""
    described: float
    """1 if it was written from the user's description, and 0 if from the name alone."""

    @property
    def can_convict(self) -> bool:
        """Whether the input is ordinary, and a test or a second reference backs this one up."""
        return self.realism >= 0 and bool(self.agreeing or self.test_for)


WEIGHTS = Signals(0.37, -1.27, 0.0, -1.92, 2.14, 0.0, 2.46, 1.79)
BIAS = -2.08
LIKELY = 1.18
"""The least score of a `likely` bug."""
QUESTION = -1.32
"""The least score that is worth a question."""


def score(signals: Signals) -> float:
    """Return the log-odds that the reference is right, and the code wrong."""
    return BIAS + sum(weight * signal for weight, signal in zip(WEIGHTS, signals, strict=True))
