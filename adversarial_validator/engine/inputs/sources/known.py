"""Proposes the starting scenarios, and small changes to those that are known to work."""

from adversarial_validator.engine.inputs.ancestry import (
    MAX_NEIGHBOURS,
    MAX_PARENTS,
    derivations,
    neighbours,
)
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.sampling import spread


def starting_scenarios(search: SearchPass) -> Batches:
    yield search.subject.shown
    yield search.drawn


def nearby_scenarios(search: SearchPass) -> Batches:
    yield derivations(search.subject, search.corpus.scenarios, search.runner)
    for seed in spread(search.subject.seeds, MAX_PARENTS):
        yield spread(list(neighbours(search.subject, seed)), MAX_NEIGHBOURS // MAX_PARENTS)
