"""The Generator: baseline tests, and sources of expected values that never saw the body."""

from dataclasses import replace

from adversarial_validator.agents.conversation import conversation_on
from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.reading import (
    assertions_from,
    graft_from,
    scenarios_from,
)
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.probing import working_seeds
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.oracles.properties.stated import judge_breaches
from adversarial_validator.records import Role
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.checks import holds
from adversarial_validator.run.corpus import Corpus
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.outline import Outline

FIRST_TEMPERATURE = 0.2
LATER_TEMPERATURE = 0.7


class Generator:
    def __init__(self, corpus: Corpus, runner: Runner, asker: Asker) -> None:
        self._corpus, self._runner, self._asker = corpus, runner, asker

    def prepare(self, subject: Subject) -> Subject:
        if not subject.domain.unclear:
            return subject
        seeds = self._written_seeds(subject) or working_seeds(subject, self._runner)
        return subject.told(seeds=seeds) if seeds else subject

    def _written_seeds(self, subject: Subject) -> list[Scenario] | None:
        asker = self._asker
        if not asker.has_model:
            return None
        asker.announce(Role.GENERATOR, "asking what the arguments look like")
        talk = conversation_on(subject)
        request, opening = words("seeds", name=talk.name), subject.domain.signature.opening
        tries = (talk.lines(request, opening, 3, t, asker.seed(0)) for t in (0.2, 0.7))
        return asker.ask(Role.GENERATOR, tries, lambda reply: scenarios_from(reply, subject))

    def update(self, subject: Subject) -> Subject:
        """After a repair, the known scenarios become the new code's regression tests."""
        self._asker.announce(Role.GENERATOR, "running the tests on the repaired code")
        self._corpus.avoid_slow(subject, self._runner.observe(subject, self._corpus.scenarios))
        return subject

    def add_wanted(self, subject: Subject, judgement: Judgement) -> Subject | None:
        """Ask for one thing that the oracles lack. None if there is none, or no model to ask."""
        if call := judgement.wants_opinion_on:
            return self.add_opinion(subject, call)
        return self.add_reference(subject) if judgement.wants_reference else None

    def add_opinion(self, subject: Subject, call: str) -> Subject | None:
        """Ask what one call should return. None if there is no model to ask."""
        asker, known = self._asker, subject.references
        asker.announce(Role.GENERATOR, f"asking what {call} should return")
        prompt = conversation_on(subject.with_code(subject.original)).blind_value(call)
        stated = asker.ask(Role.GENERATOR, [prompt], lambda reply: assertions_from(reply, subject))
        known = replace(known, opinions={**known.opinions, call: stated[0][1] if stated else None})
        return replace(subject, references=known) if asker.has_model else None

    def add_reference(self, subject: Subject) -> Subject | None:
        """Ask for one more reference. None if there is no model to ask."""
        asker, known, original = self._asker, subject.references, subject.original
        if not asker.has_model:
            return None
        number = known.asked
        asker.announce(Role.GENERATOR, f"writing reference {number + 1} {subject.blind_source}")
        temperature = LATER_TEMPERATURE if number else FIRST_TEMPERATURE
        talk = conversation_on(subject.with_code(original))
        prompt = talk.blind_rewrite(temperature, asker.seed(number))
        if written := asker.ask(Role.GENERATOR, [prompt], lambda r: graft_from(r, original)):
            reference = Outline(written.source, original.name)
            if self._meets_the_statement(subject.with_code(reference)):
                known = replace(known, written=(*known.written, reference))
        return replace(subject, references=replace(known, asked=number + 1))

    def _meets_the_statement(self, reference: Subject) -> bool:
        """A model's code gets no patience: it is often an endless loop."""
        checks = reference.stated_checks(self._corpus.scenarios)
        outcomes = self._runner.run(reference.program, [check.call for check in checks])
        scenarios = self._corpus.scenarios
        return all(map(holds, checks, outcomes)) and not (
            judge_breaches(reference, scenarios, self._runner, Judgement()).bugs
        )
