"""Turns a difference into a check that the baseline meets and the other version does not."""

import builtins
from collections.abc import Iterable
from dataclasses import replace

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.changes import BehaviourChange
from adversarial_validator.engine.compare.differences import Aspect, lost_bases
from adversarial_validator.engine.compare.effects import as_value, calls_to, effects_of
from adversarial_validator.engine.compare.follow_ups import (
    Followed,
    FollowUp,
    Inspection,
    ordinary_parameters,
    variable_for,
)
from adversarial_validator.engine.compare.pair import AnyPair, PairedRun
from adversarial_validator.engine.run.checks import check_from
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sandbox.values import Construct, render


def check_of(run: PairedRun, origin: Origin, basis: str) -> Check:
    """Return a check of what the baseline does, in the plainest aspect in which the run differs."""
    check, before = check_from(run.call, run.before, origin, basis), run.before
    match next(iter(run.differences), None):
        case Aspect.ENDING if lost := lost_bases(before, run.after):
            return replace(check, expected=lost[0])
        case Aspect.TYPE if hasattr(builtins, before.type_names[0]):
            return replace(check, expectation=Expectation.HAS_TYPE, expected=before.type_names[0])
        case Aspect.OUTPUT:
            printed = render(before.printed.strip())
            return replace(check, expectation=Expectation.PRINTS, expected=printed)
        case Aspect.CALLS:
            old, new = effects_of(before, [run.after]), effects_of(run.after, [before])
            call = calls_to((each.name for each in (*old, *new)), run.call)
            return replace(check, call=call, expectation=Expectation.EQUALS, expected=as_value(old))
    return check


def _scenario_showing(pair: AnyPair, change: BehaviourChange) -> Scenario:
    """Return the change's scenario. Changed arguments get a follow-up that gives their values."""
    scenario, signature = change.run.scenario, pair.old.subject.domain.signature
    if change.aspect is not Aspect.ARGUMENTS or isinstance(scenario, Followed):
        return scenario
    held = tuple(
        name
        for name in ordinary_parameters(signature)
        if isinstance(scenario.values.get(name), list | dict | set | tuple | Construct)
    )
    shown = ", ".join(variable_for(name, signature) for name in held)
    follow_up = FollowUp(Inspection.OBJECT, (f"({shown})" if held[1:] else shown,), held)
    return pair.followed(scenario, follow_up) if held else scenario


def check_for(pair: AnyPair, change: BehaviourChange, origin: Origin, basis: str) -> Check:
    """Return a check that fails for as long as the change is there."""
    [run] = pair.run([_scenario_showing(pair, change)]) or [change.run]
    return check_of(run, origin, basis)


def followed_alike(
    pair: AnyPair, change: BehaviourChange, scenarios: Iterable[Scenario]
) -> list[Scenario]:
    """Give these scenarios the follow-up that shows the change, if it needs one."""
    shown = _scenario_showing(pair, change)
    return list(filter(None, map(shown.on, scenarios))) if isinstance(shown, Followed) else []
