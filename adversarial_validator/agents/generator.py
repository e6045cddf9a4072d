"""The Generator, which gets tests, reference implementations and expected values from the model."""

from dataclasses import replace
from functools import partial

from adversarial_validator.agents.conversation import conversation_on
from adversarial_validator.agents.model_tests import ModelTests, checks_in, read_model_tests
from adversarial_validator.agents.proposals import proposal_from
from adversarial_validator.agents.reading import lead_of_a
from adversarial_validator.agents.retrying import FlawedReplyError, ask_with_retry
from adversarial_validator.engine.inputs.ancestry import returning, sample_calls
from adversarial_validator.engine.inputs.seeds import file_seeds, working_seeds
from adversarial_validator.engine.oracles.examples import contradiction
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.oracles.properties.stated import judge_violations
from adversarial_validator.engine.oracles.references.oracle import judge_by_references
from adversarial_validator.engine.repair.kept_tests import KeptTests
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.outcomes import has_failed, in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Finding, Grade, Reply, Role
from adversarial_validator.reports.text import shortened
from adversarial_validator.source.outline import Outline

FIRST_TEMPERATURE = 0.2
LATER_TEMPERATURE = 0.7
MAX_VALUE_CHARS = 200


class Generator:
    """Gathers what the model thinks the function should do, mostly without showing it the body.

    Each `add_` method returns the subject with one more piece of evidence. Most return None if
    there is no model to ask.
    """

    def __init__(
        self, corpus: Corpus, runner: Runner, asker: Asker, tests: KeptTests | None = None
    ) -> None:
        self._corpus, self._runner, self._asker, self._tests = corpus, runner, asker, tests
        self.has_deferred_tests = False

    def prepare(self, subject: Subject) -> Subject:
        """Return the subject ready for the search.

        Tests are the model's longest reply, and a function that matches its first reference does
        not need them. So they are deferred, unless only they can show how to call the function.
        """
        is_callable = not (subject.domain.unclear or subject.unchecked)
        self.has_deferred_tests = (
            self._asker.has_model
            and not subject.trusted
            and is_callable
            and not file_seeds(subject, self._runner)
        )
        return subject if self.has_deferred_tests else self.add_tests(subject)

    def add_tests(self, subject: Subject) -> Subject:
        """Return the subject with the model's tests, and with seed calls for the search."""
        self.has_deferred_tests = False
        written = self._ask_for_tests(subject)
        seeds = written.scenarios or working_seeds(subject, self._runner)
        tests = (*written.checks, *subject.references.tests)
        subject = replace(subject, references=replace(subject.references, tests=tests))
        subject = subject.told(seeds=seeds) if seeds else subject
        files = file_seeds(subject, self._runner)
        return subject.told(seeds=files) if files else subject

    def _ask_for_tests(self, subject: Subject) -> ModelTests:
        """Ask for tests, unless the user gave a reference and the argument types are clear."""
        asker = self._asker
        if not asker.has_model or (subject.trusted and not subject.domain.unclear):
            return ModelTests()
        asker.announce(Role.GENERATOR, f"writing tests {subject.blind_source}")
        prompt = conversation_on(subject.with_code(subject.original)).blind_tests(asker.seed(0))
        read = partial(read_model_tests, subject=subject)
        return ask_with_retry(asker, Role.GENERATOR, prompt, read) or ModelTests()

    def update(self, subject: Subject) -> Subject:
        """Run the known scenarios on the repaired code, as its regression tests."""
        self._asker.announce(Role.GENERATOR, "running the tests on the repaired code")
        self._corpus.avoid_slow(subject, self._runner.observe(subject, self._corpus.scenarios))
        return subject

    def weigh_references(self, subject: Subject) -> tuple[Subject, Judgement]:
        """Judge by the references alone, after asking for all that could change the judgement."""
        if self.has_deferred_tests:
            subject = self.add_tests(subject)
            self._corpus.add(subject, subject.shown)
        while True:
            scenarios = self._corpus.scenarios
            judgement = judge_by_references(subject, scenarios, self._runner, Judgement())
            if (extended := self.add_wanted(subject, judgement)) is None:
                return subject, judgement
            subject = extended

    def add_wanted(self, subject: Subject, judgement: Judgement) -> Subject | None:
        """Ask for one thing that the oracles want. Return None if they want nothing."""
        if rival := judgement.wants_preference_for:
            activity = f"asking who is right, as a reference disagrees on {rival.disputed_call}"
            self._asker.announce(Role.GENERATOR, activity)
            return self.add_preference(subject, rival.reference)
        return self.add_reference(subject) if judgement.wants_reference else None

    def add_preference(self, subject: Subject, reference: Outline) -> Subject | None:
        """Show the model the reference beside the code, and record which it prefers.

        A model favours one of the two places, so a second call exchanges them.
        """
        asker, known, code = self._asker, subject.references, subject.code
        earlier = known.preferences.get(code.source, ())
        first, second = (code, reference) if earlier else (reference, code)
        prompt = conversation_on(subject).preference(first, second)
        reply = asker.ask(Role.GENERATOR, [prompt], lambda reply: reply)
        lead = lead_of_a(reply) if reply else 0.0
        given = (*earlier, lead if first is reference else -lead)
        known = replace(known, preferences={**known.preferences, code.source: given})
        return replace(subject, references=known) if asker.has_model else None

    def add_opinion(self, subject: Subject, call: str) -> Subject | None:
        """Ask what one call should return."""
        asker, known = self._asker, subject.references
        asker.announce(Role.GENERATOR, f"asking what {call} should return")
        prompt = conversation_on(subject.with_code(subject.original)).blind_value(call)
        stated = asker.ask(Role.GENERATOR, [prompt], lambda reply: checks_in(reply, subject)) or ()
        values = (each.expected for each in stated if subject.domain.signature.input_in(each.call))
        known = replace(known, opinions={**known.opinions, call: next(values, None)})
        return replace(subject, references=known) if asker.has_model else None

    def add_reference(self, subject: Subject) -> Subject | None:
        """Ask for one more reference implementation."""
        asker, known, original = self._asker, subject.references, subject.original
        if not asker.has_model:
            return None
        number = known.asked
        asker.announce(Role.GENERATOR, f"writing reference {number + 1} {subject.blind_source}")
        temperature = LATER_TEMPERATURE if number else FIRST_TEMPERATURE
        conversation = conversation_on(subject.with_code(original))
        prompt = conversation.blind_rewrite(temperature, asker.seed(number))
        read = partial(self._reference_in, subject=subject)
        opening = conversation.rewrite_opening
        # A model that could not correct one reference seldom corrects the next.
        retry = len(known.written) == number
        if reference := ask_with_retry(asker, Role.GENERATOR, prompt, read, opening, retry=retry):
            known = replace(known, written=(*known.written, reference))
        return replace(subject, references=replace(known, asked=number + 1))

    def _reference_in(self, reply: Reply, subject: Subject) -> Outline:
        """Return the reply's implementation, or raise if it is plainly wrong."""
        if not (written := proposal_from(reply, subject.original)):
            raise FlawedReplyError("it is not one short, complete function with that signature")
        reference = subject.with_code(written)
        checks = reference.stated_checks(self._corpus.scenarios)
        # A model's code often loops forever, so a timeout is not retried with a longer limit.
        outcomes = self._runner.run(reference.program, [check.call for check in checks])
        for check, outcome in zip(checks, outcomes, strict=True):
            if not holds(check, outcome):
                wrong = contradiction(reference, check, outcome, Grade.CONFIRMED).finding
                raise FlawedReplyError(_in_words(wrong))
        self._refuse_if_it_never_works(subject, reference)
        breaches = judge_violations(
            reference, self._corpus.scenarios, self._runner, Judgement()
        ).bugs
        if breaches:
            raise FlawedReplyError(_in_words(breaches[0].finding))
        # Many of a project's assertions cannot be read as examples, so its tests are run too.
        if self._tests and (broken := self._tests.broken_by(written.source)):
            test, message = next(iter(broken.items()))
            raise FlawedReplyError(f"it fails {test}: {shortened(message, MAX_VALUE_CHARS)}")
        return reference.code

    def _refuse_if_it_never_works(self, subject: Subject, reference: Subject) -> None:
        samples = sample_calls(subject, self._corpus.scenarios, self._runner)
        calls = [each.call for each in returning(subject, samples, self._runner)]
        outcomes = self._runner.run(reference.program, calls)
        if calls and all(map(has_failed, outcomes)):
            failure = shortened(in_words(outcomes[0]), MAX_VALUE_CHARS)
            raise FlawedReplyError(f"on the valid call `{calls[0]}` it {failure}")


def _in_words(finding: Finding) -> str:
    expected = shortened(finding.expected, MAX_VALUE_CHARS)
    actual = shortened(finding.actual, MAX_VALUE_CHARS)
    return f"for `{finding.call}` the right outcome is {expected}, and yours is {actual}"
