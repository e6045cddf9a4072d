"""Searches for scenarios without a model, by asking each source in turn."""

import random
from collections.abc import Sequence
from functools import partial

from adversarial_validator.engine.arguments.scenario import Scenario, smallest_first
from adversarial_validator.engine.inputs.search_pass import SearchPass, Source
from adversarial_validator.engine.inputs.sources.boundaries import boundary_scenarios
from adversarial_validator.engine.inputs.sources.calendar import calendar_scenarios
from adversarial_validator.engine.inputs.sources.climbing import Climber
from adversarial_validator.engine.inputs.sources.extremes import fake_answer_scenarios
from adversarial_validator.engine.inputs.sources.failing_fakes import failing_fake_scenarios
from adversarial_validator.engine.inputs.sources.fields import field_scenarios
from adversarial_validator.engine.inputs.sources.formatted_text import formatted_text_scenarios
from adversarial_validator.engine.inputs.sources.keys import key_scenarios
from adversarial_validator.engine.inputs.sources.known import nearby_scenarios, starting_scenarios
from adversarial_validator.engine.inputs.sources.mutants import MutantKillers
from adversarial_validator.engine.inputs.sources.one_shot import one_shot_scenarios
from adversarial_validator.engine.inputs.sources.sequences import sequence_scenarios
from adversarial_validator.engine.inputs.sources.varied import varied_scenarios
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject

SHARE_OF_TESTS = 0.2
"""The share of the time budget after which calls in the project's tests are no longer varied."""
EFFORT_WHEN_THOROUGH = 0.3
"""The effort to spend once the scenarios so far kill every mutant."""


def all_sources(climber: Climber, killers: MutantKillers) -> list[Source]:
    """Return the sources in order. Each can build on what those before it proposed."""
    return [
        starting_scenarios,
        formatted_text_scenarios,
        key_scenarios,
        calendar_scenarios,
        boundary_scenarios,
        varied_scenarios,
        nearby_scenarios,
        sequence_scenarios,
        one_shot_scenarios,
        failing_fake_scenarios,
        fake_answer_scenarios,
        climber,
        field_scenarios,
        killers,
    ]


class Search:
    def __init__(self, corpus: Corpus, runner: Runner, seed: int, *, guided: bool = True) -> None:
        self._corpus, self._runner, self._guided = corpus, runner, guided
        self._rng = random.Random(seed)
        self.climber = Climber()
        self.killers = MutantKillers()
        self._sources = all_sources(self.climber, self.killers)

    def run(self, subject: Subject) -> list[Scenario]:
        """Add fresh scenarios to the corpus, and return them in the order of their making."""
        return self.draw_on(self._sources, subject)

    def refine(self, subject: Subject, proposed: Sequence[Scenario]) -> list[Scenario]:
        """Like `run`, but only climb from these scenarios towards the missed branches."""
        return self.draw_on([partial(self.climber.starting_from, proposed)], subject)

    def draw_on(self, sources: Sequence[Source], subject: Subject) -> list[Scenario]:
        corpus, runner = self._corpus, self._runner
        effort = EFFORT_WHEN_THOROUGH if self.killers.has_killed_all(subject.code) else 1.0
        search = SearchPass(subject, corpus, runner, self._rng, self._guided, effort)
        tried = []
        for source in sources:
            for batch in source(search):
                new = corpus.add(subject, batch)
                corpus.avoid_slow(subject, runner.observe(subject, smallest_first(new)))
                if runner.seconds_in_tests > runner.budget.seconds * SHARE_OF_TESTS:
                    corpus.stop_pausing()
                tried += new
        return tried
