"""Makes new inputs by changing known ones a little, with the mutator of the sandbox's search."""

import random
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.parts import contents
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.inputs.forms import form_of
from adversarial_validator.sandbox.values import parse, render
from adversarial_validator.sandbox.worker.climbing.mutating import Mutator
from adversarial_validator.sandbox.worker.climbing.parts import (
    InputPart,
    InputSlot,
    parts_of,
    remember_samples,
    with_real_values,
)

MAX_CALL_CHARS = 300
MAX_ATTEMPTS = 4
_LITERALS = {type(None), bool, int, float, str, bytes, list, tuple, dict}


class Varier:
    def __init__(
        self, domain: Domain, words: Vocabulary, rng: random.Random, known: Iterable[Scenario]
    ) -> None:
        """The parts of the `known` inputs are used where a whole new value is needed."""
        self._domain, self._rng = domain, rng
        self._mutator = Mutator(rng, words.strings, words.boundaries())
        self._root = InputSlot(asdict(form_of(domain)))
        self._read = cache(self._live)
        for scenario in known:
            remember_samples(with_real_values(dict(scenario.values)), self._root)

    def vary(self, parent: Scenario) -> Scenario:
        """Return a variant of the parent, or the parent itself if no change suits it."""
        domain, (old, parts) = self._domain, self._read(parent)
        for _ in range(MAX_ATTEMPTS if domain.shapes else 0):
            new = self._changed(old, parts)
            changed = {n: _described(v) for n, v in new.items() if v is not old.get(n, ...)}
            if not changed:
                continue
            child = domain.signature.input({**parent.values, **changed}, parent.steps)
            is_short = len(child.call) <= max(MAX_CALL_CHARS, len(parent.call))
            if child != parent and is_short and domain.takes_values(changed):
                return child
        return parent

    def _live(self, scenario: Scenario) -> tuple[dict[str, object], list[InputPart]]:
        values = with_real_values(dict(scenario.values))
        return values, list(parts_of(values, self._root))

    def _changed(self, values: dict[str, object], parts: list[InputPart]) -> dict[str, object]:
        """Change up to three parameters, each in one place."""
        rng, new = self._rng, values
        for _ in range(rng.choice((1, 1, 2, 3))):
            name = rng.choice(list(self._domain.shapes))
            if name not in values:
                new = {**new, name: self._root.below(f".{name}").sample(rng)}
            elif edit := self._mutator.edit(parts):
                name = edit.part.path[0]
                new = {**new, name: (edit.applied_to(values, rng) or new)[name]}
        return new


def _described(value: object) -> object:
    """Return the value with its real dates and decimals turned back into calls."""
    is_literal = _LITERALS.issuperset(map(type, contents(value, whole=())))
    return value if is_literal else parse(render(value))
