"""Judging a workflow's scenarios against the reference implementations that a model writes."""

from adversarial_validator.agents.generator import Generator
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.oracles.references.oracle import judge_by_references
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject


def weigh_references(
    subject: Subject, corpus: Corpus, runner: Runner, asker: Asker
) -> tuple[Subject, Judgement]:
    """Return the subject with the model's tests and references, and the oracle's judgement.

    The prompts are the validator's own. A workflow reuses the replies that it already has, so the
    model is asked only for what the validator did not need.
    """
    generator = Generator(corpus, runner, asker)
    subject = generator.prepare(subject)
    corpus.add(subject, subject.shown)
    while True:
        judgement = judge_by_references(subject, corpus.scenarios, runner, Judgement())
        if (extended := generator.add_wanted(subject, judgement)) is None:
            return subject, judgement
        subject = extended
