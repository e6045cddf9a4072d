"""Sets one argument at a time to a constant, its neighbour, an empty value or another argument."""

import math
import string
from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import Shape
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.sandbox.values import Construct

MAX_SCENARIOS = 200


def boundary_scenarios(search: SearchPass) -> Batches:
    domain = search.subject.domain
    answered = [each for each, outcome in search.plain_outcomes.items() if has_answer(outcome)]
    base = search.rng.choice(domain.examples or answered or search.drawn)
    found = list(_around(base, domain, search.words))
    yield search.rng.sample(found, min(len(found), MAX_SCENARIOS))


def _around(base: Scenario, domain: Domain, words: Vocabulary) -> Iterator[Scenario]:
    for name, shape in domain.shapes.items():
        for value in _boundaries(shape, words):
            yield domain.signature.input({**base.values, name: value})
    for source, name in permutations(base.values, 2):
        if shapes.fits(base.values[source], domain.shapes[name]):
            yield domain.signature.input({**base.values, name: base.values[source]})


def _boundaries(shape: Shape, words: Vocabulary) -> Iterator[object]:
    for option in shapes.options_of(shape):
        if option in (shapes.INT, shapes.FLOAT):
            ends = filter(math.isfinite, shapes.range_of(option))
            yield from map(int if option == shapes.INT else float, ends)
        match option:
            case shapes.Enumerated():
                yield from option.options
            case shapes.Scalar("int"):
                yield from map(int, words.boundaries())
            case shapes.Scalar("float"):
                yield from map(float, words.boundaries())
            case shapes.Scalar("Decimal"):
                yield from (Construct("Decimal", (str(number),)) for number in words.boundaries())
            case shapes.Scalar("str"):
                yield from ("", "a", *words.strings, string.ascii_lowercase, string.ascii_uppercase)
            case shapes.DictOf():
                yield {}
            case shapes.Many(container=container):
                yield container()
                for item in list(_boundaries(option.item, words))[:12]:
                    with suppress(TypeError):
                        yield from (container([item]), container([item, item]))
