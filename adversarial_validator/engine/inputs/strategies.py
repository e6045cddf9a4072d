"""Draws values with Hypothesis, which only builds data here and runs no user code."""

import random
import warnings
from collections.abc import Callable
from typing import TypeVar
from unittest import mock

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import HypothesisDeprecationWarning
from hypothesis.internal.conjecture import data, providers
from hypothesis.internal.constants_ast import Constants

Value = TypeVar("Value")


def built_at_random(build: Callable[[random.Random], Value], count: int, seed: int) -> list[Value]:
    """Call `build` with Hypothesis making its random choices, starting with the simplest."""
    return examples_of(st.randoms().map(build), count, seed)


def examples_of(strategy: st.SearchStrategy[Value], count: int, seed: int) -> list[Value]:
    drawn: list[Value] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def collect(value: Value) -> None:
        drawn.append(value)

    # Another thread, such as a Dask worker's, may use `random`, and Hypothesis would blame us.
    unfounded = warnings.catch_warnings(action="ignore", category=HypothesisDeprecationWarning)
    # Hypothesis mixes in literals from every local module that is imported, and no setting stops
    # it. The inputs would depend on how we were installed, and a `.hypothesis` folder would appear.
    no_constants = mock.patch.object(providers, "_get_local_constants", Constants)
    with no_constants, unfounded:
        collect()
    # The values of this weak dictionary refer to their keys, so it never frees an entry.
    getattr(data, "_DRAW_CHOICE_DATA", {}).clear()
    return drawn
