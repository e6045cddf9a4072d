"""Defines a source of scenarios, and what it is given to work with."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import TypeAlias

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.vocabulary import Vocabulary, code_vocabulary
from adversarial_validator.engine.inputs.ancestry import by_path
from adversarial_validator.engine.inputs.generating import draw_inputs
from adversarial_validator.engine.inputs.variations import Varier
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.outcomes import Outcomes
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject

FRESH_INPUTS = 35
USUAL_CALL_CHARS = 80
LEAST_EFFORT = 0.2


@dataclass(frozen=True)
class SearchPass:
    """What the sources share during one pass of the search."""

    subject: Subject
    corpus: Corpus
    runner: Runner
    rng: random.Random
    guided: bool
    """Whether a source may look at coverage."""
    effort: float = 1.0

    @cached_property
    def words(self) -> Vocabulary:
        versions = [self.subject.code, *self.subject.references.written]
        return sum(map(code_vocabulary, versions), self.subject.words)

    @cached_property
    def drawn(self) -> list[Scenario]:
        """The random scenarios that this pass draws from the parameters' shapes."""
        count = round(FRESH_INPUTS * self.effort)
        return draw_inputs(self.subject.domain, self.words, count, self.rng.getrandbits(32))

    @cached_property
    def varier(self) -> Varier:
        subject = self.subject
        known = [*subject.domain.examples, *subject.seeds, *self.drawn]
        return Varier(subject.domain, self.words, self.rng, known)

    def affordable(self, count: int) -> int:
        """Scale `count` by the effort, and lower it where calls are long and so costly to make."""
        usual = median([len(scenario.call) for scenario in self.drawn] or [1])
        return round(count * self.effort * max(LEAST_EFFORT, min(1, USUAL_CALL_CHARS / usual)))

    @property
    def plain_outcomes(self) -> Outcomes:
        """The outcomes of the plain scenarios so far, smallest first."""
        return self.runner.observe(self.subject, self.subject.plain(self.corpus.scenarios))

    def of_each_path(self, is_wanted: Callable[[Scenario], bool]) -> list[Scenario]:
        """Return an example, or else the smallest plain scenario, of each path, longest first."""
        examples = self.runner.observe(self.subject, self.subject.domain.examples)
        outcomes = {**examples, **self.plain_outcomes}
        wanted = {s: outcome for s, outcome in outcomes.items() if outcome.arcs and is_wanted(s)}
        firsts = [path[0] for path in by_path(wanted).values()]
        return sorted(firsts, key=lambda each: -len(outcomes[each].arcs))


Batches: TypeAlias = Iterable[Iterable[Scenario]]
Source: TypeAlias = Callable[[SearchPass], Batches]
"""A source yields batches. Each is added to the corpus and run before the next is asked for."""
