"""What a call now leaves behind: changed arguments, and state that the next call sees."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.commands.review.proof.blame import Ruling, concern_about, high, medium
from adversarial_validator.commands.review.proof.changed_pair import ChangedPair
from adversarial_validator.commands.review.proof.promises import promise_to_keep_arguments
from adversarial_validator.commands.review.proof.tree_version import TreeVersion
from adversarial_validator.oracles.versions.differences import Aspect
from adversarial_validator.oracles.versions.pair import Run
from adversarial_validator.records.reviewing import Concern, Seat
from adversarial_validator.run.outcomes import has_answer
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import parse, render
from adversarial_validator.source.outline import Outline, decorators, last_name, mutable_defaults

SAMPLE_SIZE = 150
MOST_MEDDLINGS = 8
_MEANS_TO_MUTATE = r"in[ -]place|mutates|modifies|updates"
_KEEPS_STATE = r"remembers?|accumulates?|(?:previous|earlier|across) calls?|each call|running total"


def mutation_concern(pair: ChangedPair) -> Concern | None:
    subject = pair.new.subject
    if any(run.before.changed_arguments for run in pair.plain_runs):
        return None
    run = pair.smallest(lambda r: Aspect.ARGUMENTS in r.differences)
    if run is None or subject.statement.mentions(_MEANS_TO_MUTATE):
        return None
    after = run.after.changed_arguments or ""
    changed = [name for name, value in run.scenario.values.items() if render(value) not in after]
    # A fix may make a function act on its argument, but then its result was beside the point.
    promise = promise_to_keep_arguments(subject, changed) if run.before.value != "None" else ""
    return concern_about(
        pair,
        run,
        high(8, promise, Seat.API_CONTRACT) if promise else medium("", Seat.API_CONTRACT),
        rule="argument-mutated",
        problem="now changes an argument that it used to leave alone.",
        fix="Work on a copy.",
        expected="the arguments as they were",
        actual=f"the arguments become {after}",
    )


def leak_concern(pair: ChangedPair) -> Concern | None:
    """A call gives its old result when made alone, and another after an earlier call."""
    if pair.new.subject.statement.mentions(_KEEPS_STATE):
        return None
    alike = [run for run in pair.plain_runs if run.both_return and agree(run.before, run.after)]
    sample = [*alike[: SAMPLE_SIZE // 2], *alike[SAMPLE_SIZE // 2 :: len(alike) // 50 + 1]]
    sample = [run for run in sample if not run.after.touched_files] * 2
    outcomes = pair.new.again([run.call for run in sample], keep_state=True)
    swayed = (place for place, o in enumerate(outcomes) if _differs(sample[place].after, o))
    if (place := next(swayed, None)) is None:
        return _shared_result(pair, alike)
    run = sample[place]
    for earlier in [run, *sample[:place]]:
        calls = [earlier.call, run.call]
        after = _last(pair.new, calls)
        if _differs(run.after, after) and agree(_last(pair.old, calls), run.before):
            call = f"({earlier.call}, {run.call})[-1]"
            return concern_about(
                pair,
                Run(Scenario(call, {}), run.before, replace(after, arcs=run.after.arcs)),
                _ruling_on_leak(pair, earlier, run, after),
                rule="state-leaks",
                problem="now gives a result that depends on the calls before it.",
                fix="Make the shared value anew for each call, or key it by every argument.",
            )
    return None


def _last(side: TreeVersion, calls: list[str]) -> Outcome:
    return side.again(calls, keep_state=True)[-1]


def _differs(alone: Outcome, later: Outcome) -> bool:
    return (has_answer(later) or later.status is Status.RAISED) and not agree(alone, later)


def _ruling_on_leak(pair: ChangedPair, earlier: Run, run: Run, after: Outcome) -> Ruling:
    old, new = pair.old.subject.original, pair.new.subject.original
    added = mutable_defaults(new.function).keys() - mutable_defaults(old.function).keys()
    if added and earlier is run:
        return high(8, f"The default of `{min(added)}` is shared by all calls.")
    if earlier is not run and agree(earlier.after, after) and not _is_flag(after):
        return high(8, "The second call gets the answer to the first, whose arguments differ.")
    if shared := _class_attributes(new) & _instance_attributes(old) - _instance_attributes(new):
        return high(8, f"Each instance had its own `{min(shared)}`, and now they share one.")
    if run.scenario in pair.new.subject.domain.examples and new.docstring:
        return high(7, "An example of yours holds only if it is the first call.")
    return medium()


def _is_flag(outcome: Outcome) -> bool:
    """Two calls give the same one by chance."""
    return outcome.value in ("True", "False", "None", "0", "1")


def _class_attributes(code: Outline) -> set[str]:
    members = code.holder.body if isinstance(code.holder, ast.ClassDef) else []
    targets: list[ast.expr] = [
        m.target for m in members if isinstance(m, ast.AnnAssign) and m.value
    ]
    targets += [t for m in members if isinstance(m, ast.Assign) for t in m.targets]
    return {*map(last_name, targets)}


def _instance_attributes(code: Outline) -> set[str]:
    nodes = (node for node in ast.walk(code.holder) if isinstance(node, ast.Attribute))
    return {n.attr for n in nodes if isinstance(n.ctx, ast.Store) and last_name(n.value) == "self"}


def _shared_result(pair: ChangedPair, alike: list[Run]) -> Concern | None:
    """Every caller gets the same list, or a result that holds it."""
    alike = [run for run in alike if not run.after.is_iterator]
    filled = sorted(alike[:SAMPLE_SIZE], key=lambda run: not parse(run.after.value))
    for run in filled[:1]:
        for meddling in islice(_meddlings(parse(run.after.value), run.call), MOST_MEDDLINGS):
            call = f"({meddling}, {run.call})[-1]"
            [before], [after] = pair.old.again([call]), pair.new.again([call])
            is_swayed = after.status is Status.RETURNED and not agree(run.after, after)
            if agree(before, run.before) and is_swayed:
                return concern_about(
                    pair,
                    Run(Scenario(call, {}), before, after),
                    _ruling_on_sharing(pair),
                    rule="result-shared",
                    problem="now gives every caller the same mutable object.",
                    fix="Return a deep copy, or something that cannot be changed.",
                )
    return None


def _meddlings(value: object, path: str) -> Iterator[str]:
    """Expressions that each change one container in the value."""
    if isinstance(value, list | set):
        yield f"{path}.{'append' if isinstance(value, list) else 'add'}(0)"
    elif isinstance(value, dict):
        yield f"{path}.update({{0: 0}})"
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from _meddlings(item, f"{path}[{render(key)}]")


def _ruling_on_sharing(pair: ChangedPair) -> Ruling:
    old, new = pair.old.subject.original, pair.new.subject.original
    reason = "What one caller does to its result shows in the next caller's."
    if re.search(r"cache|memo", new.text(new.function) + " ".join(decorators(new.function)), re.I):
        return medium(reason)
    was_copied = {*map(last_name, ast.walk(old.function))} & {"copy", "deepcopy"}
    is_promised = re.search(r"\b(?:new|fresh|empty|copy)\b", new.docstring, re.I)
    return high(8, reason) if was_copied or is_promised else medium(reason)
