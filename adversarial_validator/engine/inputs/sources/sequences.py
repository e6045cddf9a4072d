"""Calls a method in the states that short sequences of calls on one instance reach."""

from itertools import product

from adversarial_validator.engine.inputs.instances import Instances, has_state
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.sandbox.values import render

DEPTH = 4
MAX_STARTS = 4
TRIES_AT_EACH_DEPTH = 100
SCENARIOS_AT_EACH_DEPTH = 64
CALLS_IN_EACH_STATE = 4


def sequence_scenarios(search: SearchPass) -> Batches:
    subject, rng = search.subject, search.rng
    if not has_state(subject):
        return
    instances, signature = Instances(subject, search.runner), subject.domain.signature
    receiver = str(signature.receiver)
    # The instances of the class's other methods' examples serve as well as its own.
    answered = [each for each, outcome in search.plain_outcomes.items() if has_answer(outcome)]
    starts = {instances.state_of(each): each for each in (*subject.domain.examples, *answered)}
    frontier = [each for each in starts.values() if len(each.steps) < DEPTH][:MAX_STARTS]
    frontier += [signature.input(each.values) for each in frontier if each.steps]
    own = [c for c in instances.calls if c.name == subject.code.function.name]
    arguments = [
        found.values for call in own if (found := signature.input_in(f"it.{render(call)}"))
    ]
    calls_each = min(len(arguments), CALLS_IN_EACH_STATE)
    seen = set(instances.contents(list(map(instances.state_of, frontier))).values())
    for _ in range(DEPTH):
        pairs = list(product(frontier, instances.changing_calls))
        tried = rng.sample(pairs, min(len(pairs), TRIES_AT_EACH_DEPTH))
        longer = (signature.input(each.values, (*each.steps, call)) for each, call in tried)
        states = {instances.state_of(each): each for each in longer}
        contents = instances.contents(list(states))
        new = {text: states[state] for state, text in contents.items() if text not in seen}
        seen |= new.keys()
        frontier = list(new.values())[: SCENARIOS_AT_EACH_DEPTH // max(calls_each, 1)]
        yield frontier + [
            signature.input({**values, receiver: each.values[receiver]}, each.steps)
            for each in frontier
            for values in rng.sample(arguments, calls_each)
        ]
