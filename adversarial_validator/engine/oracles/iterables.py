"""Checks that a parameter which takes any iterable treats an iterator as it treats a list."""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.sources.one_shot import one_shot_variants
from adversarial_validator.engine.oracles.examples import broken_checks, contradiction
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.run.checks import check_from
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Grade, Origin


def judge_iterables(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if known.failures or subject.variability:
        return Judgement()
    basis = "It gives this for a list of the same items, and the parameter is any `Iterable`."
    for parameter in subject.domain.signature.parameters:
        checks = {
            check_from(variant.call, outcome, Origin.GENERAL_RULE, basis): variant
            for variant, outcome in one_shot_variants(subject, parameter, scenarios, runner).items()
        }
        for check, outcome in broken_checks(subject, list(checks), runner):
            # In a name or in prose, "iterable" often means no more than a list or a tuple.
            grade = Grade.LIKELY if parameter.annotation else Grade.QUESTION
            failure = contradiction(subject, check, outcome, grade, checks[check])
            return Judgement((failure,), tuple(checks) if parameter.annotation else ())
    return Judgement()
