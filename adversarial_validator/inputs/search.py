"""The search for inputs that needs no model."""

import random
from collections.abc import Sequence

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.arguments.vocabulary import code_vocabulary
from adversarial_validator.edits import Edit
from adversarial_validator.edits.mutation import Survivors
from adversarial_validator.inputs.shrinking import size_of
from adversarial_validator.inputs.variations import Varier, boundary_inputs
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.runner import has_answer
from adversarial_validator.sandbox import Status

FRESH_INPUTS = 35
GENERATIONS = 4
CHILDREN = 90
CHILDREN_FOR_MUTANTS = 300
MAX_BOUNDARY_INPUTS = 200


class Search:
    def __init__(self, case: Casefile, seed: int, *, guided: bool) -> None:
        self._case, self._guided = case, guided
        self._rng = random.Random(seed)
        self._varier = Varier(case.domain, case.words, self._rng)
        self._survivors: Survivors | None = None

    def run(self) -> list[Scenario]:
        """Add fresh inputs to the case, and return them in the order in which they were made."""
        # Hypothesis is slow to import, and bad input should not wait for it.
        from adversarial_validator.inputs.strategies import draw_inputs

        case = self._case
        words = sum(map(code_vocabulary, [case.current, *case.references]), case.words)
        drawn = draw_inputs(case.domain, words, FRESH_INPUTS, self._rng.getrandbits(32))
        varier = self._varier = Varier(case.domain, words, self._rng)
        varier.learn([*case.domain.examples, *case.seeds, *drawn])
        new = self._try(drawn)
        boundaries = list(boundary_inputs(self._base(drawn), case.domain, words))
        new += self._try(self._rng.sample(boundaries, min(len(boundaries), MAX_BOUNDARY_INPUTS)))
        for _ in range(GENERATIONS):
            parents = self._parents() or drawn
            new += self._try([varier.vary(self._rng.choice(parents)) for _ in range(CHILDREN)])
        return new

    def _try(self, inputs: Sequence[Scenario]) -> list[Scenario]:
        new = self._case.add(inputs)
        self._case.observe(sorted(new, key=size_of))
        return new

    def _base(self, drawn: list[Scenario]) -> Scenario:
        case = self._case
        answered = [
            i for i, outcome in case.observe(case.plain_inputs).items() if has_answer(outcome)
        ]
        return self._rng.choice(case.domain.examples or answered or drawn)

    def _parents(self) -> list[Scenario]:
        """With guidance, the smallest inputs of each path; without, inputs at random."""
        case = self._case
        if not self._guided:
            pool = case.plain_inputs or case.inputs
            return [*case.domain.examples, *case.seeds, *self._rng.sample(pool, min(len(pool), 20))]
        paths: dict[object, list[Scenario]] = {}
        for candidate, outcome in case.observe().items():
            paths.setdefault((outcome.arcs, outcome.status), []).append(candidate)
        parents = [*case.domain.examples, *case.seeds]
        for inputs in paths.values():
            plain = [candidate for candidate in inputs if case.validity(candidate)]
            parents += [plain[0], *self._rng.choices(plain, k=2)] if plain else inputs[:1]
        return parents

    def aim_at_mutants(self) -> list[Scenario]:
        """A mutant that no input tells from the code marks a condition that is not tested yet."""
        case = self._case
        if self._survivors is None or self._survivors.code is not case.current:
            self._survivors = Survivors(case)
        self._survivors.face(case.observe(case.plain_inputs))
        if not self._survivors.mutants:
            return []
        parents = self._rng.choices(self._reaching(self._survivors.mutants), k=CHILDREN_FOR_MUTANTS)
        children = filter(case.is_new, dict.fromkeys(map(self._varier.vary, parents)))
        plain = sorted(filter(case.validity, children), key=size_of)
        killers = self._survivors.face(case.consult(case.current, plain))
        return self._try([candidate for candidate in plain if candidate.call in killers])

    def _reaching(self, mutants: list[Edit]) -> list[Scenario]:
        outcomes = self._case.observe(self._case.plain_inputs)
        answered = [i for i, outcome in outcomes.items() if outcome.status is Status.RETURNED]
        lines = {mutant.line for mutant in mutants}
        near = [i for i in answered if any(line in lines for line, _ in outcomes[i].arcs)]
        return (near if self._guided and near else answered) or self._case.inputs
