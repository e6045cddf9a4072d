"""Applying the validator's rule for references to scenarios that a workflow has gathered."""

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
    """Return the subject with the model's tests and references, and what the rule makes of them.

    The prompts are the validator's own. A workflow recalls the replies that it already has, so
    the model is asked only for what the validator did not need.
    """
    generator = Generator(corpus, runner, asker)
    subject = generator.prepare(subject)
    corpus.add(subject, subject.shown)
    while True:
        judgement = judge_by_references(subject, corpus.scenarios, runner, Judgement())
        if (told := generator.add_wanted(subject, judgement)) is None:
            return subject, judgement
        subject = told
