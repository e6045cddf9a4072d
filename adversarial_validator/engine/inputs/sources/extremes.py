"""Tries extreme values, on which two versions that look alike often differ.

They say little about one version alone, as its author may never have meant it to take them.
"""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments.parts import is_call_of
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.instances import has_state
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox.values import (
    GIVES,
    KNOWN_CONSTRUCTORS,
    Construct,
    names_in,
    parse,
)
from adversarial_validator.sandbox.worker.climbing.parts import children_of, replaced
from adversarial_validator.source.outline import last_name

MAX_PARENTS = 12
MAX_IN_A_BATCH = 240
LONG = 30
_LARGE = [10**power - less for power in (3, 6, 9, 12, 15, 18) for less in (1, 0)] + [2**53 + 1]
_FLOATS = (-0.0, 1e-7, 0.1 + 0.2, 2.5, 1e16, math.nan, math.inf, -math.inf)
_TEXTS = ("007", "caf\u00e9 \u00df\u0130", "\uff21\ufb01\U0001d41a\u00b2", "a\u00a0b\r\n")
_FAR_ZONES = [parse(f"timezone(timedelta(hours={hours}))") for hours in (14, -12)]
_RELATIVES = {dict: "UserDict", list: "tuple", tuple: "list", int: "float", float: "str"}


def extreme_scenarios(search: SearchPass, parents: Sequence[Scenario]) -> Batches:
    """Change each parent in one place. Small numbers go first, as large ones may prove slow."""
    domain, code = search.subject.domain, search.subject.code
    nodes = (node for part in (code.function, *code.helpers) for node in ast.walk(part))
    tests_types = not {"isinstance", "type"}.isdisjoint(map(last_name, nodes))
    bare = {each.name for each in domain.signature.parameters if not each.annotation}
    children = []
    for parent in spread(parents, MAX_PARENTS):
        histories = _histories(search.subject, parent)
        children.append(domain.signature.input(parent.values, histories[-1]))
        children += [domain.signature.input(parent.values, s) for s in _varied_steps(parent.steps)]
        for name, value in parent.values.items():
            changed = [e for e in _extremes(value) if domain.takes_values({name: e})]
            # A function that tests types takes several, and no annotation says which.
            if tests_types and name in bare:
                changed += _of_related_types(value)
            children += [
                domain.signature.input({**parent.values, name: each}, steps)
                for each in changed
                for steps in histories
            ]
    for low, high in ((-1, 10**4), (10**4, 10**7), (10**7, math.inf)):
        batch = [each for each in dict.fromkeys(children) if low < each.magnitude <= high]
        yield search.rng.sample(batch, min(len(batch), MAX_IN_A_BATCH))


def fake_answer_scenarios(search: SearchPass) -> Batches:
    """Have each fake answer with an empty value, or with numbers that rise as a clock's do.

    Only a reference can say what such a call should give, so this waits until there is one.
    """

    def others(_key: object, part: object) -> Iterator[Construct]:
        if is_call_of(part, GIVES):
            yield from (replace(part, args=answers) for answers in _extreme_answers(part.args))

    subject, signature = search.subject, search.subject.domain.signature
    if subject.references.written or subject.trusted:
        parents = search.of_each_path(lambda each: GIVES in names_in(each.arguments))
        children = [
            child
            for parent in spread(parents, MAX_PARENTS)
            for changed in signature.with_one_changed(parent, others)
            for child in (signature.input(changed.values, s) for s in _histories(subject, changed))
        ]
        yield spread(children, MAX_IN_A_BATCH)


def _histories(subject: Subject, scenario: Scenario) -> list[tuple[Construct, ...]]:
    """Return the steps to try before the call: its own, and those plus the call three times."""
    own = subject.domain.signature.step_of(scenario) if has_state(subject) else None
    return [scenario.steps, (*scenario.steps, own) * 3] if own else [scenario.steps]


def _varied_steps(steps: tuple[Construct, ...]) -> Iterator[list[Construct]]:
    """Yield the steps with one argument zero or empty, which code may mistake for None."""
    for place, step in enumerate(steps):
        for key, _, argument in children_of(step):
            if type(argument) in (int, float, str, list, dict):
                yield replaced(list(steps), (place, key), type(argument)())


def _extremes(value: object, *, is_cell: bool = False) -> Iterator[object]:
    """Yield copies of the value, each with one part at an extreme."""
    match value:
        case bool():
            pass
        case int() | float() if is_cell:
            yield None  # This is how a table marks a missing value.
        case int():
            yield from (*_LARGE, -_LARGE[-1])
        case float():
            yield from (*_FLOATS, *map(float, _LARGE[:10]))
        case str():
            yield from (re.sub(r"\d+", r"0\g<0>", value), f" {value} ", f"{value}\n")
            yield from (value.swapcase(), value * LONG, *_TEXTS)
        case Construct("Decimal"):
            yield from (Construct("Decimal", (text,)) for text in ("0.005", "2.50", "1E+15"))
        case Construct("datetime", args, fields):
            others = tuple(pair for pair in fields if pair[0] != "tzinfo")
            yield from (Construct("datetime", args, (*others, ("tzinfo", z))) for z in _FAR_ZONES)
        case Construct("Gives", answers):
            yield from (Construct("Gives", each) for each in _extreme_answers(answers))
        case Construct(name) if name in KNOWN_CONSTRUCTORS:
            pass
        case _:
            if isinstance(value, list) and value:
                yield value * math.ceil(LONG / len(value))
            elif isinstance(value, dict):
                yield dict(reversed(value.items()))
            is_cell |= isinstance(value, Construct) and value.name.startswith("pd.")
            for step, _, part in spread(children_of(value), 4):
                for new in _extremes(part, is_cell=is_cell):
                    yield replaced(value, (step,), new)


def _extreme_answers(answers: tuple[object, ...]) -> Iterator[tuple[object, ...]]:
    """Yield other answers for a fake: an empty one, or numbers that rise as a clock's do."""
    match answers[:1]:
        case [int() | float() as first] if type(first) is not bool:
            for step in (1, 60) if isinstance(first, int) else (1 / 32, 0.25, 60.0):
                yield tuple(first + step * n for n in range(6))
        case [str() | list() | dict() as first]:
            yield (type(first)(),)


def _of_related_types(value: object) -> Iterator[object]:
    """Yield the same data in other types, for the value and then for its items."""
    if isinstance(value, str):
        yield value.encode(errors="replace")
    elif relative := _RELATIVES.get(type(value)):
        yield Construct(relative, (value,))
    if isinstance(value, list | tuple) and value:
        items = [next(_of_related_types(item), item) for item in value]
        yield from (type(value)(items), type(value)([b"ab"] * len(value)))
