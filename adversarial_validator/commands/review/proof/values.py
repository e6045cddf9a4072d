"""Calls that now give another value. Most changes mean that, so it is only worth a look."""

import ast
import re
from dataclasses import replace

from adversarial_validator.arguments.signature import Passing, Scenario
from adversarial_validator.commands.review.proof.blame import Ruling, concern_about, medium
from adversarial_validator.commands.review.proof.pair import Pair, Run
from adversarial_validator.records.reviewing import Concern, Level
from adversarial_validator.run.runner import in_words
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import render
from adversarial_validator.source.files import expression_in

RULE = "value-changed"
MAY_BE_MEANT = "It may be meant."
MAX_INSTANCES = 60
_FIX = "If that is meant, pin it with a test. If not, restore the old result."
_FIELD = re.compile(r"[<( ](\w+)=")


def has_other_value(run: Run) -> bool:
    return run.both_return and _differs(run.before, run.after)


def _differs(before: Outcome, after: Outcome) -> bool:
    """Objects are compared as text, which means nothing once their fields are others."""
    old, new = ({*_FIELD.findall(outcome.value)} for outcome in (before, after))
    return not agree(before, after) and (
        old == new or before.type_names != after.type_names or _is_empty(before, after)
    )


def _is_empty(*outcomes: Outcome) -> bool:
    return any(outcome.value in ("[]", "()", "{}", "set()") for outcome in outcomes)


def value_concern(pair: Pair) -> Concern | None:
    if run := pair.smallest(has_other_value):
        problem = f"now gives another result for {run.call}."
        return concern_about(pair, run, _ruling(pair), rule=RULE, problem=problem, fix=_FIX)
    return _other_effect(pair) or _other_instance(pair) or _new_refusal(pair)


def is_vouched_for(pair: Pair) -> bool:
    """An example or a test holds now, and did not before."""
    claims = [*dict.fromkeys([*pair.new.stated, *pair.new.case.claims()])]
    calls = [claim.call for claim in claims]
    before, after = (s.case.runner.run(s.case.program, calls) for s in (pair.old, pair.new))
    return any(
        claim.is_met_by(now) and then.status is not Status.INVALID and not claim.is_met_by(then)
        for claim, then, now in zip(claims, before, after, strict=True)
    )


def _ruling(pair: Pair) -> Ruling:
    if is_vouched_for(pair):
        return Ruling(Level.LOW, 4, "An example or a test of yours holds only now.")
    if not pair.keeps_contract:
        return Ruling(Level.LOW, 4, "Its docstring or annotations changed with it.")
    return medium(MAY_BE_MEANT)


def _effect(outcome: Outcome) -> str:
    if outcome.changed_arguments:
        return f"the arguments become {outcome.changed_arguments}"
    is_output = outcome.printed and outcome.value == "None"
    return f"prints {outcome.printed!r}" if is_output else ""


def _other_effect(pair: Pair) -> Concern | None:
    """For a function whose work is to print, or to change its argument."""
    run = pair.smallest(lambda r: r.both_return and _effect(r.before) not in ("", _effect(r.after)))
    if run is None or run.before.value != "None":
        return None
    return concern_about(
        pair,
        run,
        _ruling(pair),
        rule=RULE,
        problem=f"now has another effect for {run.call}.",
        fix=_FIX,
        expected=_effect(run.before),
        actual=_effect(run.after) or "no effect",
    )


def _other_instance(pair: Pair) -> Concern | None:
    """For a method whose work is to change its instance."""
    parameters = pair.old.case.domain.signature.parameters
    if not parameters or parameters[0].passing is not Passing.RECEIVER:
        return None
    runs = [
        r for r in pair.plain_runs if r.both_return and isinstance(expression_in(r.call), ast.Call)
    ]
    runs = runs[:: len(runs) // MAX_INSTANCES + 1]
    instances = [render(run.input.values[parameters[0].name]) for run in runs]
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


def _looks_alike(pair: Pair, instance: str) -> bool:
    """Before the call, in both versions, so that a difference after it is the method's."""
    return agree(pair.old.again([instance])[0], pair.new.again([instance])[0])


def _new_refusal(pair: Pair) -> Concern | None:
    if not pair.keeps_contract or is_vouched_for(pair):
        return None
    run = pair.smallest(lambda r: r.before.status is Status.RETURNED and r.after.deliberate)
    if run is None or pair.new.case.statement.mentions(run.after.exception):
        return None
    return concern_about(
        pair,
        run,
        medium("The refusal is deliberate, and the docstring is silent on it.", confidence=5),
        rule="now-refuses",
        problem=f"now {in_words(run.after)}, on an ordinary input that it took.",
        fix="If that is meant, say so in the docstring, and check the callers.",
    )
