"""Varies the scenarios so far at random, over several generations."""

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.sampling import grouped

GENERATIONS = 4
CHILDREN = 90
RANDOM_PARENTS = 20
LEAST_NEW_SHARE = 0.25
"""A generation with fewer new scenarios shows that the inputs nearby have all been tried."""


def varied_scenarios(search: SearchPass) -> Batches:
    subject, children = search.subject, search.affordable(CHILDREN)
    for _ in range(GENERATIONS):
        found = _of_each_path(search) if search.guided else _at_random(search)
        parents = [*subject.domain.examples, *subject.seeds, *found] or search.drawn
        before = len(search.corpus.scenarios)
        yield [search.varier.vary(search.rng.choice(parents)) for _ in range(children)]
        if len(search.corpus.scenarios) - before < LEAST_NEW_SHARE * children:
            return


def _at_random(search: SearchPass) -> list[Scenario]:
    pool = search.subject.plain(search.corpus.scenarios) or search.corpus.scenarios
    return search.rng.sample(pool, min(len(pool), RANDOM_PARENTS))


def _of_each_path(search: SearchPass) -> list[Scenario]:
    outcomes = search.runner.observe(search.subject, search.corpus.scenarios)
    paths = grouped(outcomes, lambda each: (outcomes[each].arcs, outcomes[each].status))
    parents = []
    for scenarios in paths.values():
        plain = search.subject.plain(scenarios)
        parents += [plain[0], *search.rng.choices(plain, k=2)] if plain else scenarios[:1]
    return parents
