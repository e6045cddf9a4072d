"""Passes an iterator, which can be read only once, where a parameter takes any iterable."""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Parameter, Passing
from adversarial_validator.engine.inputs.ancestry import returning
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox import Outcome
from adversarial_validator.sandbox.values import Construct, render
from adversarial_validator.source.outline import last_name

MAX_SCENARIOS = 20


def one_shot_scenarios(search: SearchPass) -> Batches:
    for parameter in search.subject.domain.signature.parameters:
        yield one_shot_variants(search.subject, parameter, search.corpus.scenarios, search.runner)


def one_shot_variants(
    subject: Subject, parameter: Parameter, scenarios: Sequence[Scenario], runner: Runner
) -> dict[Scenario, Outcome]:
    """Return calls that pass an iterator, each with the outcome for a list of the same items."""
    name, variants = parameter.name, dict[Scenario, Outcome]()
    declared = parameter.annotation or subject.statement.sections.types.get(name)
    is_iterable = (last_name(declared) if declared else name).lower() == "iterable"
    if not is_iterable or parameter.passing is Passing.STARRED:
        return variants
    lists = [each for each in subject.plain(scenarios) if type(each.values.get(name)) is list]
    for each, outcome in returning(subject, spread(lists, MAX_SCENARIOS), runner).items():
        # A result that contains the argument would differ merely because of its type.
        if render(each.values[name]) not in outcome.value:
            values = {**each.values, name: Construct("iter", (each.values[name],))}
            variants[subject.domain.signature.input(values, each.steps)] = outcome
    return variants
