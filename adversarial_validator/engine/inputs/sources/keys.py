"""Gives each dictionary in turn each key that any version of the code reads."""

from collections.abc import Iterator, Mapping

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.parts import contents
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import Shape
from adversarial_validator.engine.arguments.usage import keys_read
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.sampling import spread
from adversarial_validator.source.outline import Outline

MAX_PARENTS = 3
MAX_SCENARIOS = 40


def key_scenarios(search: SearchPass) -> Batches:
    subject, domain = search.subject, search.subject.domain
    if not any(map(_is_dict, domain.parts)):
        return
    versions = [subject.code, *subject.references.written]
    if subject.trusted:
        versions.append(Outline(subject.trusted.source, subject.trusted.name))
    functions = [each for version in versions for each in (version.function, *version.helpers)]
    keys = {key: shape for function in functions for key, shape in keys_read(function).items()}
    parents = search.of_each_path(_holds_a_dict)[:MAX_PARENTS]
    for _ in range(2):  # A new key's value may be a dictionary too.
        found = [child for parent in parents for child in _with_a_key(parent, domain, keys)]
        outcomes = search.runner.observe(subject, spread(found, MAX_SCENARIOS))
        # The key may be another dictionary's, and its value is a guess.
        parents = [each for each, outcome in outcomes.items() if has_answer(outcome)]
        yield parents


def _is_dict(shape: Shape) -> bool:
    return isinstance(shape, shapes.DictOf) or getattr(shape, "class_name", "") is None


def _holds_a_dict(scenario: Scenario) -> bool:
    return any(isinstance(part, dict) for part in contents([*scenario.values.values()]))


def _with_a_key(parent: Scenario, domain: Domain, keys: Mapping[str, Shape]) -> Iterator[Scenario]:
    declared = {
        id(part): shape
        for name, value in parent.values.items()
        if name not in domain.guessed
        for part, shape in shapes.shaped_parts(value, domain.shapes[name])
    }

    def larger(_key: object, part: object) -> Iterator[object]:
        if isinstance(part, dict) and all(isinstance(key, str) for key in part):
            shape = declared.get(id(part), shapes.DictOf(shapes.STR, shapes.UNKNOWN))
            if isinstance(shape, shapes.DictOf) and shape.key == shapes.STR:
                for key in (key for key in keys if key not in part):
                    values = [*_values(keys[key]), *_values(shape.value)]
                    fitting = [each for each in values if shapes.fits(each, shape.value)]
                    yield from ({**part, key: each} for each in fitting[:2])

    return domain.signature.with_one_changed(parent, larger)


def _values(shape: Shape) -> tuple[object, ...]:
    """Return sample values, two where possible, since one may equal the default."""
    if isinstance(shape, shapes.Enumerated):
        return shape.options
    return (2, 7) if shape in (shapes.INT, shapes.UNKNOWN) else (shapes.simplest(shape),)
