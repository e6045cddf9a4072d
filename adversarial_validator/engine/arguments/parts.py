"""Changes the parts of a scenario's values, however deeply they are nested."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Signature
from adversarial_validator.sandbox.values import Construct

PartChange: TypeAlias = Callable[[object, Any], object]
"""Takes a part's key (a parameter, keyword, dict key or index) and the part. Returns a new part."""
PartAlternatives: TypeAlias = Callable[[object, Any], Iterable[object]]


def parts_in(scenario: Scenario) -> Iterator[object]:
    return shapes.contents([*scenario.values.values(), *scenario.steps])


def with_all_changed(scenario: Scenario, signature: Signature, change: PartChange) -> Scenario:
    """Return the scenario with `change` applied to every part, innermost first."""

    def changed(key: object, value: object) -> Any:
        return change(key, rebuilt(value, {k: changed(k, v) for k, v in inside_of(value).items()}))

    values = {name: changed(name, value) for name, value in scenario.values.items()}
    return signature.input(values, [changed(None, step) for step in scenario.steps])


def with_one_changed(
    scenario: Scenario, signature: Signature, changes: PartAlternatives
) -> Iterator[Scenario]:
    """Yield each scenario that results from replacing one part by one of its `changes`."""
    for values in variants_of(dict(scenario.values), changes):
        yield signature.input(values, scenario.steps)
    for place, step in enumerate(scenario.steps):
        before, after = scenario.steps[:place], scenario.steps[place + 1 :]
        for other in variants_of(step, changes):
            yield signature.input(scenario.values, (*before, other, *after))


def variants_of(value: object, changes: PartAlternatives) -> Iterator[Any]:
    """Yield the value with one part changed, for each part inside it."""
    inside = inside_of(value)
    for key, part in inside.items():
        for other in chain(changes(key, part), variants_of(part, changes)):
            yield rebuilt(value, {**inside, key: other})


def keyed_parts(value: object) -> Iterator[tuple[object, object]]:
    """Yield a (key, part) pair for everything inside the value, at any depth."""
    for key, part in inside_of(value).items():
        yield key, part
        yield from keyed_parts(part)


def inside_of(value: object) -> dict[Any, object]:
    """Return a value's direct parts by key. Dates and decimals count as having none."""
    if isinstance(value, Construct) and value.name not in shapes.CONSTRUCTED_KINDS:
        return shapes.arguments_of(value)
    if isinstance(value, list | tuple | set | frozenset):
        return dict(enumerate(shapes.members(value)))
    return value if isinstance(value, dict) else {}


def rebuilt(value: Any, inside: dict[Any, object]) -> object:
    """Return a value of the same kind with these parts. This is the inverse of `inside_of`."""
    if not inside and not inside_of(value):
        return value
    if isinstance(value, Construct):
        return shapes.construct(value.name, inside)
    return inside if isinstance(value, dict) else type(value)(inside.values())
