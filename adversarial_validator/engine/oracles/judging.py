"""Runs every oracle on the code, and merges what they find into one judgement."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.oracles.asserts import judge_asserts
from adversarial_validator.engine.oracles.changed_arguments import judge_arguments
from adversarial_validator.engine.oracles.crashes import judge_crashes
from adversarial_validator.engine.oracles.examples import judge_examples
from adversarial_validator.engine.oracles.iterables import judge_iterables
from adversarial_validator.engine.oracles.judgement import ANSWER, Failure, Judgement, Oracle
from adversarial_validator.engine.oracles.leaked_state import judge_leaks
from adversarial_validator.engine.oracles.properties.protocols import judge_protocols
from adversarial_validator.engine.oracles.properties.round_trips import judge_round_trips
from adversarial_validator.engine.oracles.properties.stated import (
    judge_properties,
    question_properties,
)
from adversarial_validator.engine.oracles.recovery import judge_recovery
from adversarial_validator.engine.oracles.references.oracle import judge_by_references
from adversarial_validator.engine.oracles.return_types import judge_return_type
from adversarial_validator.engine.oracles.trusted import judge_by_trusted
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check, Grade


def all_oracles() -> list[Oracle]:
    """Return the oracles, surest first. A later one may skip what an earlier one has shown."""
    return [
        judge_examples,
        judge_by_trusted,
        judge_properties,
        judge_iterables,
        judge_recovery,
        judge_crashes,
        judge_asserts,
        judge_return_type,
        judge_arguments,
        judge_leaks,
        judge_protocols,
        judge_round_trips,
        question_properties,
        judge_by_references,
    ]


def judge(oracles: Sequence[Oracle], subject: Subject, corpus: Corpus, runner: Runner) -> Judgement:
    """Ask each oracle in turn. The result has the surest failure first, and one check per call."""
    corpus.add(subject, subject.shown)
    known = Judgement()
    for oracle in oracles:
        known += oracle(subject, corpus.scenarios, runner, known)
        corpus.add(subject, known.scenarios)  # Shrinking may have made new ones.
    checks: dict[str, Check] = {}
    for check in known.checks:
        checks.setdefault(check.call, check)
    asked = {question.finding.call for question in known.questions}
    if asked and any(scenario.call in asked for scenario in subject.plain(corpus.scenarios)):
        # An open question about an ordinary input keeps the function from passing.
        known = replace(known, doubt=ANSWER)
    failures = _ranked(subject, known)
    return replace(known, failures=tuple(failures), checks=tuple(checks.values()))


def _ranked(subject: Subject, known: Judgement) -> list[Failure]:
    """Put the bugs first, by grade, and then one question for each call, likeliest first.

    A question that the fitted rule has not scored ranks by its input's validity.
    """
    questions = []
    for each in known.questions:
        validity = subject.validity(each.scenario) if each.scenario else Validity.PLAIN
        suspicion = each.finding.suspicion or int(validity)
        questions.append(each._replace(finding=replace(each.finding, suspicion=suspicion)))
    questions.sort(key=lambda each: (-each.finding.suspicion, len(each.finding.call)))
    bugs = sorted(known.bugs, key=lambda bug: bug.finding.grade is not Grade.CONFIRMED)
    ranked = [*bugs, *questions]
    first = {each.finding.call: each for each in reversed(ranked)}
    return [each for each in ranked if each.finding.is_bug or first[each.finding.call] is each]
