"""Trying the rules about state on the states that the search has reached."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.ancestry import spread
from adversarial_validator.inputs.instances import Instances, State, has_state
from adversarial_validator.oracles.examples import contradiction
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.oracles.state.rules import (
    Mismatch,
    forgotten_calls,
    half_done_refusals,
    shared_state,
    stale_answers,
)
from adversarial_validator.records import Check, Fault, Grade, Origin
from adversarial_validator.run.checks import check_from
from adversarial_validator.run.outcomes import has_answer
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import agree

MAX_STATES = 8
_RULES = (stale_answers, half_done_refusals, shared_state, forgotten_calls)


def judge_state(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if known.bugs or subject.variability or not has_state(subject):
        return Judgement()
    instances = Instances(subject, runner)
    states = _states(subject, scenarios, instances)
    for rule in _RULES if states else ():
        for mismatch in rule(subject, instances, states):
            # Another method of the class may draw on chance or the clock.
            [again] = runner.run_again(subject.program, [instances.text(mismatch.ends_as)])
            if agree(again, instances.outcome(mismatch.ends_as)):
                return _judgement(subject, runner, instances, states, mismatch)
    return Judgement()


def _states(subject: Subject, scenarios: Sequence[Scenario], instances: Instances) -> list[State]:
    """The shortest first. They grow from the instances that the search built sequences on."""
    reached = [instances.state_of(each) for each in subject.plain(scenarios) if each.steps]
    known = list(map(instances.state_of, subject.domain.examples))
    starts = [State(state.built) for state in (*known, *reached)]
    starts = starts or list(map(instances.state_of, subject.plain(scenarios)[:2]))
    by_length = sorted(dict.fromkeys([*known, *reached]), key=lambda state: len(state.steps))
    chosen = [*list(dict.fromkeys(starts))[:2], *spread(by_length, MAX_STATES - 2)]
    return list(instances.contents(list(dict.fromkeys(chosen))))


def _judgement(
    subject: Subject, runner: Runner, instances: Instances, states: list[State], mismatch: Mismatch
) -> Judgement:
    def check_that(state: State, ends_as: State, origin: Origin) -> Check:
        return check_from(instances.text(state), instances.outcome(ends_as), origin, mismatch.basis)

    check = check_that(mismatch.state, mismatch.ends_as, Origin.GENERAL_RULE)
    [outcome] = runner.run_checks(subject, [check])
    failure = contradiction(subject, check, outcome, mismatch.grade)
    failure = failure._replace(finding=replace(failure.finding, fault=Fault.LEAKED_STATE))
    if mismatch.grade is Grade.QUESTION:
        return Judgement((failure,))
    # A repair may not mend the sequence by changing what single calls do.
    fresh = [state for state in states if not state.steps]
    single = instances.outcomes(s.then(probe) for s in fresh for probe in instances.probes)
    kept = [mismatch.ends_as, *(state for state, seen in single.items() if has_answer(seen))]
    pins = (check_that(state, state, Origin.CURRENT_BEHAVIOUR) for state in kept)
    return Judgement((failure,), (check, *pins), rules=(judge_state,))
