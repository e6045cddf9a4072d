"""Finds where the code changes an argument that its docstring promises to leave alone."""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.shrinking import smallest
from adversarial_validator.engine.oracles.judgement import Judgement, broken_rule
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Expectation, Fault, Finding, Grade


def judge_arguments(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    def changing(tried: Sequence[Scenario]) -> list[Scenario]:
        outcomes = runner.observe(subject, tried).items()
        return [each for each, o in outcomes if o.changed_arguments and has_answer(o)]

    if not (promise := subject.statement.keeps_arguments):
        return Judgement()
    if not (failing := changing(subject.plain(scenarios))):
        return Judgement(rules=(judge_arguments,))
    scenario = smallest(subject, failing, changing)
    finding = Finding(
        Grade.CONFIRMED,
        Fault.CHANGED_ARGUMENT,
        scenario.call,
        "the arguments as they were",
        f"the arguments become {runner.outcome(subject, scenario).changed_arguments}",
        f'You wrote "{promise}".',
    )
    failure = broken_rule(subject, scenario, finding, Expectation.KEEPS_ARGUMENTS)
    return Judgement((failure,), rules=(judge_arguments,))
