"""Calls that now give another value. Most changes mean that, so it is only worth a look."""

import ast
import re
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.signature import Passing
from adversarial_validator.commands.review.proof.blame import Ruling, concern_about, medium
from adversarial_validator.commands.review.proof.changed_pair import ChangedPair
from adversarial_validator.oracles.versions.differences import Aspect, Difference
from adversarial_validator.oracles.versions.pair import Run
from adversarial_validator.records.reviewing import Concern, Level
from adversarial_validator.run.checks import holds
from adversarial_validator.run.outcomes import in_words
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import render
from adversarial_validator.source.files import expression_in

RULE = "value-changed"
MAY_BE_MEANT = "It may be meant."
MAX_INSTANCES = 60
_FIX = "If that is meant, pin it with a test. If not, restore the old result."
_FIELD = re.compile(r"[<( ](\w+)=")


def has_other_value(run: Run) -> bool:
    """Objects are compared as text, which means nothing once their fields are others."""
    if Aspect.VALUE not in run.differences:
        return False
    old, new = ({*_FIELD.findall(outcome.value)} for outcome in (run.before, run.after))
    return old == new or Aspect.TYPE in run.differences or _is_empty(run.before, run.after)


def _is_empty(*outcomes: Outcome) -> bool:
    return any(outcome.value in ("[]", "()", "{}", "set()") for outcome in outcomes)


def value_concern(pair: ChangedPair) -> Concern | None:
    if run := pair.smallest(has_other_value):
        problem = f"now gives another result for {run.call}."
        return concern_about(pair, run, _ruling(pair), rule=RULE, problem=problem, fix=_FIX)
    return _other_effect(pair) or _other_instance(pair) or _new_refusal(pair)


def is_vouched_for(pair: ChangedPair) -> bool:
    """An example or a test holds now, and did not before."""
    checks = pair.new.stated.stated_checks(pair.new.corpus.scenarios)
    calls = [check.call for check in checks]
    before, after = (s.runner.run(s.subject.program, calls) for s in (pair.old, pair.new))
    return any(
        holds(check, now) and then.status is not Status.INVALID and not holds(check, then)
        for check, then, now in zip(checks, before, after, strict=True)
    )


def _ruling(pair: ChangedPair) -> Ruling:
    if is_vouched_for(pair):
        return Ruling(Level.LOW, 4, "An example or a test of yours holds only now.")
    if not pair.keeps_contract:
        return Ruling(Level.LOW, 4, "Its docstring or annotations changed with it.")
    return medium(MAY_BE_MEANT)


def _effect(run: Run) -> Difference | None:
    """For a function whose work is to call a collaborator, print, or change its argument."""
    if Aspect.CALLS in run.differences:
        return run.differences[Aspect.CALLS]
    if run.before.value != "None" or not (run.before.changed_arguments or run.before.printed):
        return None
    return run.differences.get(Aspect.ARGUMENTS if run.before.changed_arguments else Aspect.OUTPUT)


def _other_effect(pair: ChangedPair) -> Concern | None:
    if not (run := pair.smallest(_effect)) or not (effect := _effect(run)):
        return None
    return concern_about(
        pair,
        run,
        _ruling(pair),
        rule=RULE,
        problem=f"now has another effect for {run.call}.",
        fix=_FIX,
        expected=effect.before,
        actual=effect.after,
    )


def _other_instance(pair: ChangedPair) -> Concern | None:
    """For a method whose work is to change its instance."""
    parameters = pair.old.subject.domain.signature.parameters
    if not parameters or parameters[0].passing is not Passing.RECEIVER:
        return None
    runs = [
        r for r in pair.plain_runs if r.both_return and isinstance(expression_in(r.call), ast.Call)
    ]
    runs = runs[:: len(runs) // MAX_INSTANCES + 1]
    instances = [render(run.scenario.values[parameters[0].name]) for run in runs]
    calls = [
        f"(it := {instance}, it{run.call.removeprefix(instance)}, it)[-1]"
        for instance, run in zip(instances, runs, strict=True)
    ]
    first, second, after = pair.old.again(calls), pair.old.again(calls), pair.new.again(calls)
    for run, instance, call, *outcomes in zip(
        runs, instances, calls, first, second, after, strict=True
    ):
        state = Run(Scenario(call, {}), outcomes[0], replace(outcomes[2], arcs=run.after.arcs))
        if has_other_value(state) and agree(*outcomes[:2]) and _looks_alike(pair, instance):
            problem = f"now leaves its instance in another state after {run.call}."
            return concern_about(pair, state, _ruling(pair), rule=RULE, problem=problem, fix=_FIX)
    return None


def _looks_alike(pair: ChangedPair, instance: str) -> bool:
    """Before the call, in both versions, so that a difference after it is the method's."""
    return agree(pair.old.again([instance])[0], pair.new.again([instance])[0])


def _new_refusal(pair: ChangedPair) -> Concern | None:
    if not pair.keeps_contract or is_vouched_for(pair):
        return None
    run = pair.smallest(lambda r: r.before.status is Status.RETURNED and r.after.deliberate)
    if run is None or pair.new.subject.statement.mentions(run.after.exception):
        return None
    return concern_about(
        pair,
        run,
        medium("The refusal is deliberate, and the docstring is silent on it.", confidence=5),
        rule="now-refuses",
        problem=f"now {in_words(run.after)}, on an ordinary input that it took.",
        fix="If that is meant, say so in the docstring, and check the callers.",
    )
