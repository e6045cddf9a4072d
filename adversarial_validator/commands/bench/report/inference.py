"""Intervals and tests that treat the function, not the run, as the independent unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from adversarial_validator.extras import require

CONFIDENCE = 0.95
RESAMPLES = 9_999


@dataclass(frozen=True)
class Rate:
    """A share of successes, with its confidence interval."""

    successes: int
    trials: int
    low: float
    high: float


@dataclass(frozen=True)
class PairedDifference:
    """A mean difference over functions, with its confidence interval."""

    functions: int
    mean: float
    low: float
    high: float
    p_value: float


def clustered_rate(groups: Sequence[Sequence[bool]]) -> Rate:
    """Put a Clopper-Pearson interval on the effective sample size, as Korn and Graubard do.

    Seeds that always agree count as one run. When nothing varies at all we cannot tell how
    alike they are, and assume the worst.
    """
    stats = require("scipy.stats")
    successes, trials, count = sum(map(sum, groups)), sum(map(len, groups)), len(groups)
    rate = successes / trials
    residuals = sum((sum(group) - rate * len(group)) ** 2 for group in groups)
    effective = float(count)
    if residuals and count > 1:
        variance = residuals / trials**2 * count / (count - 1)
        quantiles = stats.t.ppf((1 + CONFIDENCE) / 2, [trials - 1, count - 1])
        size = rate * (1 - rate) / variance * (quantiles[0] / quantiles[1]) ** 2
        effective = min(max(size, count), trials)
    hits, misses, tail = rate * effective, (1 - rate) * effective, (1 - CONFIDENCE) / 2
    low = stats.beta.ppf(tail, hits, misses + 1) if successes else 0
    high = stats.beta.ppf(1 - tail, hits + 1, misses) if successes < trials else 1
    return Rate(successes, trials, float(low), float(high))


def paired_difference(differences: Sequence[float]) -> PairedDifference:
    """Run a bootstrap and a sign-flip test on one mean difference for each function."""
    mean = fmean(differences)
    if len(differences) < 2 or not any(differences):
        return PairedDifference(len(differences), mean, mean, mean, 1.0)
    stats, numpy = require("scipy.stats"), require("numpy")
    data, shared = (differences,), {"n_resamples": RESAMPLES, "random_state": 0, "batch": 500}
    test = stats.permutation_test(data, numpy.mean, permutation_type="samples", **shared)
    interval = stats.bootstrap(
        data, numpy.mean, method="percentile", confidence_level=CONFIDENCE, **shared
    ).confidence_interval
    return PairedDifference(
        len(differences), mean, float(interval.low), float(interval.high), float(test.pvalue)
    )
