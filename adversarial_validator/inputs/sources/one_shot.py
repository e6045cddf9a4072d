"""An argument that is declared or named an iterable may be one that can be read only once."""

from collections.abc import Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.signature import Passing
from adversarial_validator.inputs.ancestry import spread
from adversarial_validator.inputs.search_pass import Batches, SearchPass
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import Construct, render
from adversarial_validator.source.outline import last_name

MAX_SCENARIOS = 20


def one_shot_scenarios(search: SearchPass) -> Batches:
    yield one_shot_twins(search.subject, search.corpus.scenarios, search.runner)


def one_shot_twins(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> dict[Scenario, Outcome]:
    """Each with what the code does when the same items come as a list."""
    signature, twins = subject.domain.signature, {}
    for parameter in signature.parameters:
        name = parameter.name
        declared = parameter.annotation or subject.statement.sections.types.get(name)
        is_iterable = (last_name(declared) if declared else name).lower() == "iterable"
        if is_iterable and parameter.passing is not Passing.STARRED:
            lists = [
                each for each in subject.plain(scenarios) if type(each.values.get(name)) is list
            ]
            for each, outcome in runner.judged(subject, spread(lists, MAX_SCENARIOS)).items():
                values = {**each.values, name: Construct("iter", (each.values[name],))}
                # A function that hands its argument back shows which it was given.
                if (
                    outcome.status is Status.RETURNED
                    and render(each.values[name]) not in outcome.value
                ):
                    twins[signature.input(values, each.steps)] = outcome
    return twins
