"""Finds where another function of the module undoes this one on most inputs, but not on all.

Nobody said that it must: a formatter may round, for example. So this is only ever a question.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Signature
from adversarial_validator.engine.inputs.ancestry import known_calls
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.oracles.properties.evaluating import (
    Assertion,
    counterexample,
    truth_of,
)
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.project.spec.properties import RESULT
from adversarial_validator.records import Grade, Origin
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox.values import render
from adversarial_validator.source.outline import Outline, functions_in

MAX_SIBLINGS = 8
MAX_CALLS = 150
MIN_HOLDING = 5
FIRST_TRIED = 3
"""A function that undoes none of this many calls is not tried on the rest."""


def judge_round_trips(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if known.bugs or subject.trusted:
        return Judgement()
    for assertion, truth in round_trips(subject, scenarios, runner):
        if failing := [each for each in truth if not truth[each]]:
            basis = f"{assertion.basis} on {len(truth) - len(failing)} of {len(truth)} calls."
            assertion = replace(assertion, basis=basis)
            return Judgement((counterexample(subject, assertion, failing, runner, Grade.QUESTION),))
    return Judgement()


def round_trips(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[tuple[Assertion, dict[Scenario, bool]]]:
    """Yield each round trip that mostly holds, with its truth on the ordinary calls."""
    ordinary = [*known_calls(subject, runner), *spread(subject.plain(scenarios), MAX_CALLS)]
    # A call that changes nothing is undone by any function that changes nothing.
    changing = [
        scenario
        for scenario, outcome in runner.judged(subject, ordinary).items()
        if outcome.value
        not in ("", "None", "True", "False", *map(render, scenario.values.values()))
    ]
    if subject.variability or len(changing) < MIN_HOLDING:
        return
    for assertion in _candidates(subject.domain.signature, subject.code):
        if any(truth_of(subject, assertion, changing[:FIRST_TRIED], runner).values()):
            truth = truth_of(subject, assertion, changing, runner)
            if sum(truth.values()) >= max(MIN_HOLDING, len(truth) / 2):
                yield assertion, truth


@lru_cache(maxsize=4)
def _candidates(signature: Signature, code: Outline) -> list[Assertion]:
    """Return a round trip through each of the nearest public functions of one argument."""
    needed = [each.name for each in signature.parameters if not each.is_optional]
    functions, line, found = functions_in(code.tree), code.function.lineno, list[Assertion]()
    for name in sorted(functions, key=lambda name: abs(functions[name].lineno - line)):
        if len(needed) != 1 or len(found) == MAX_SIBLINGS:
            break
        if name != code.name and not functions[name].name.startswith("_"):
            sibling = Signature(Outline(code.source, name))
            takes = [each.name for each in sibling.parameters if not each.is_optional]
            if len(takes) == 1:
                expression = f"{sibling.call({takes[0]: RESULT})} == {needed[0]}"
                basis = f"`{name}` undoes `{code.name}`"
                behaviour = f"is undone by {name}"
                found.append(Assertion(expression, Origin.GENERAL_RULE, basis, behaviour))
    return found
