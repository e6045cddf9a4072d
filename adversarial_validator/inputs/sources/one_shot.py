"""An argument that is annotated as an iterable may be one that can be read only once."""

from adversarial_validator.inputs.search_pass import Batches, SearchPass
from adversarial_validator.run.outcomes import has_answer
from adversarial_validator.sandbox.values import Construct
from adversarial_validator.source.outline import last_name

MAX_SCENARIOS = 20


def one_shot_scenarios(search: SearchPass) -> Batches:
    signature = search.subject.domain.signature
    for parameter in signature.parameters:
        if parameter.annotation and last_name(parameter.annotation) == "Iterable":
            name = parameter.name
            yield [
                signature.input({**each.values, name: Construct("iter", (each.values[name],))})
                for each, outcome in search.plain_outcomes.items()
                if has_answer(outcome) and isinstance(each.values.get(name), list)
            ][:MAX_SCENARIOS]
