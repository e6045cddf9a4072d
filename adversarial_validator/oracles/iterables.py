"""A parameter that is annotated as an iterable must not need a list."""

from collections.abc import Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.sources.one_shot import one_shot_twins
from adversarial_validator.oracles.examples import broken_checks, contradiction
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.records import Grade, Origin
from adversarial_validator.run.checks import check_from
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject


def judge_iterables(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    twins = (
        {} if known.failures or subject.variability else one_shot_twins(subject, scenarios, runner)
    )
    basis = "It gives this for a list of the same items, and the parameter is any `Iterable`."
    checks = {
        check_from(twin.call, outcome, Origin.GENERAL_RULE, basis): twin
        for twin, outcome in twins.items()
    }
    for check, outcome in broken_checks(subject, list(checks), runner):
        failure = contradiction(subject, check, outcome, Grade.LIKELY, checks[check])
        return Judgement((failure,), tuple(checks))
    return Judgement()
