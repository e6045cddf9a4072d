"""Small changes to the calls that are known to work."""

from adversarial_validator.inputs.ancestry import descents
from adversarial_validator.inputs.search_pass import Batches, SearchPass


def nearby_scenarios(search: SearchPass) -> Batches:
    yield descents(search.subject, search.corpus.scenarios, search.runner)
