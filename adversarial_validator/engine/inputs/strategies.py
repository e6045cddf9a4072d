"""Draws fresh inputs with Hypothesis, which only builds data here and runs no user code."""

import random
import warnings
from typing import TypeVar
from unittest import mock

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import HypothesisDeprecationWarning
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.library_types import UTC
from adversarial_validator.engine.arguments.moments import in_zone
from adversarial_validator.engine.arguments.parts import with_all_changed
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.inputs.generating import ScenarioGenerator, fields_of

MAX_PARTS = 12
"""Hypothesis takes seconds to draw objects with more parts than this."""
Value = TypeVar("Value")


def draw_inputs(domain: Domain, words: Vocabulary, count: int, seed: int) -> list[Scenario]:
    """Return random scenarios. Hypothesis makes the free choices, starting with the simplest."""
    rng, drawn = random.Random(seed), []
    if any(not key.isdigit() for key, _ in fields_of(domain)):
        ordinary = ScenarioGenerator(domain, words, percent_free=0)
        drawn = [ordinary.scenario(rng) for _ in range(count)]
        count //= 2
    if drawn and len(domain.parts) > MAX_PARTS:
        mixed = ScenarioGenerator(domain, words, percent_free=35)
        drawn += [mixed.scenario(rng) for _ in range(count)]
    else:
        free = ScenarioGenerator(domain, words, percent_free=100)
        drawn += examples_of(st.randoms().map(free.scenario), count, seed)
    if domain.wants_aware:
        return [with_all_changed(each, domain.signature, in_zone(UTC)) for each in drawn]
    return drawn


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
    return drawn
