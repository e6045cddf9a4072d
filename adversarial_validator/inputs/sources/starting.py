"""The scenarios from which the others grow."""

from adversarial_validator.inputs.search_pass import Batches, SearchPass


def starting_scenarios(search: SearchPass) -> Batches:
    yield search.subject.shown
    yield search.drawn
