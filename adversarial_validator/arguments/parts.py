"""Changing the parts of a scenario, however deep they lie."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.signature import Signature
from adversarial_validator.sandbox.values import Construct

Change: TypeAlias = Callable[[object, Any], object]
"""It is given the parameter, keyword, key or place that holds a part, and the part."""
Changes: TypeAlias = Callable[[object, Any], Iterable[object]]


def parts_in(scenario: Scenario) -> Iterator[object]:
    return shapes.contents([*scenario.values.values(), *scenario.steps])


def with_all_changed(scenario: Scenario, signature: Signature, change: Change) -> Scenario:
    def changed(key: object, value: object) -> Any:
        return change(key, _rebuilt(value, {k: changed(k, v) for k, v in inside_of(value).items()}))

    values = {name: changed(name, value) for name, value in scenario.values.items()}
    return signature.input(values, [changed(None, step) for step in scenario.steps])


def with_one_changed(
    scenario: Scenario, signature: Signature, changes: Changes
) -> Iterator[Scenario]:
    def below(value: object) -> Iterator[Any]:
        inside = inside_of(value)
        for key, part in inside.items():
            for other in (*changes(key, part), *below(part)):
                yield _rebuilt(value, {**inside, key: other})

    yield from (signature.input(each, scenario.steps) for each in below(dict(scenario.values)))
    for place, step in enumerate(scenario.steps):
        before, after = scenario.steps[:place], scenario.steps[place + 1 :]
        yield from (signature.input(scenario.values, (*before, s, *after)) for s in below(step))


def inside_of(value: object) -> dict[Any, object]:
    if isinstance(value, Construct) and value.name not in shapes.CONSTRUCTED_KINDS:
        return shapes.arguments_of(value)
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def _rebuilt(value: object, inside: dict[Any, object]) -> object:
    if not inside:
        return value
    if isinstance(value, Construct):
        return shapes.construct(value.name, inside)
    return type(value)(inside.values()) if isinstance(value, list | tuple) else inside
