"""Relations that nobody stated, and that hold on the known calls and on most calls near them.

One that fails on most was a bad guess. One that fails on a few is a lead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario, smallest_first
from adversarial_validator.arguments.small_changes import Licence
from adversarial_validator.inputs.ancestry import descents, known_calls, spread
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.oracles.properties.evaluating import (
    Assertion,
    breach_of,
    checks_of,
    truth_of,
)
from adversarial_validator.oracles.properties.groups import filled_groups
from adversarial_validator.oracles.properties.guessing import Relation, settled_results
from adversarial_validator.oracles.properties.intervals import covered_intervals
from adversarial_validator.oracles.properties.protocols import protocol_laws
from adversarial_validator.oracles.properties.round_trips import round_trips
from adversarial_validator.oracles.properties.totals import kept_totals
from adversarial_validator.records import Grade
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.run.variability import SET_ORDER

MIN_HOLDING = 0.5
MAX_ORDINARY = 150
_GUESSERS = (
    round_trips,
    kept_totals,
    settled_results,
    protocol_laws,
    filled_groups,
    covered_intervals,
)


def judge_relations(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if known.bugs or subject.trusted or subject.variability not in (None, SET_ORDER):
        return Judgement()
    questions = Judgement()
    # Hashes differ from one process to the next, and the laws hold within each.
    for guesser in (protocol_laws,) if subject.variability else _GUESSERS:
        for relation in guesser(subject, scenarios, runner):
            found = _judgement(relation, scenarios if relation.about is subject else (), runner)
            if found.bugs:
                return found
            questions = questions if questions.failures else found
    return questions


def holding_relations(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Assertion]:
    """Those of the function itself that hold on every ordinary call tried, and not by chance."""
    ordinary = spread(subject.plain(scenarios), MAX_ORDINARY)
    for guesser in () if subject.variability else _GUESSERS:
        for relation in guesser(subject, scenarios, runner):
            if relation.about is subject:
                truth = truth_of(subject, relation.assertion, ordinary, runner)
                if all(truth.values()) and relation.is_shown_by(list(truth)):
                    yield relation.assertion


def _judgement(relation: Relation, scenarios: Sequence[Scenario], runner: Runner) -> Judgement:
    subject, assertion = relation.about, relation.assertion
    known = known_calls(subject, runner)
    if not all(truth_of(subject, assertion, known, runner).values()):
        return Judgement()
    near = descents(subject, scenarios, runner) if known else {}
    tried = [each for each, descent in near.items() if descent.change.licence is not Licence.EDGE]
    ordinary = spread(subject.plain(scenarios), MAX_ORDINARY)
    tried = [*near, *subject.plain(scenarios)] if relation.is_law else subject.plain(tried)
    truth = truth_of(subject, assertion, [*known, *(tried or ordinary), *relation.cases], runner)
    holding = [each for each, is_true in truth.items() if is_true]
    failing = [each for each, is_true in truth.items() if not is_true]
    if not failing or len(holding) < MIN_HOLDING * len(truth):
        return Judgement()
    elsewhere = truth_of(subject, assertion, ordinary, runner)
    if not relation.is_shown_by([*holding, *(each for each in elsewhere if elsewhere[each])]):
        return Judgement()
    outcomes = runner.observe(subject, list(truth))
    usual = frozenset().union(*(outcomes[each].arcs for each in holding))
    # Where the author wrote a branch for just these inputs, the exception is meant.
    failing = [each for each in failing if relation.is_law or outcomes[each].arcs <= usual]
    sure = [each for each in failing if each in near and relation.is_owed(near[each].change)]
    made = [each for each in failing if each in relation.cases]
    is_sure = bool(sure or made) or relation.is_law
    if not failing:
        return Judgement()
    basis = f"{assertion.basis} It holds on {len(holding)} of {len(truth)} calls."
    if sure:
        # Left as it is, since the one change from a known call shows the cause.
        failing = smallest_first(sure)[:1]
        basis += f" This one differs from a known call in that {near[failing[0]].change.words}."
    else:
        failing = made or failing
    assertion, grade = replace(assertion, basis=basis), Grade.LIKELY if is_sure else Grade.QUESTION
    failure = breach_of(subject, assertion, failing, runner, grade, shrinks=not (sure or made))
    checks = checks_of(subject, assertion, [*spread(holding, MAX_ORDINARY), *sure], runner)
    failure = failure if scenarios else failure._replace(scenario=None)
    return Judgement((failure,), (failure.check, *checks.values()) if is_sure else ())
