"""The rules. Each involves the subject, as one of the calls in the sequence."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple, TypeAlias

from adversarial_validator.arguments import shapes
from adversarial_validator.inputs.instances import Instances, State
from adversarial_validator.records import Grade
from adversarial_validator.run.outcomes import has_answer
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import Construct, parse, render
from adversarial_validator.source.outline import Function, last_name, walk_body

Rule: TypeAlias = Iterator["Mismatch"]


class Mismatch(NamedTuple):
    state: State
    ends_as: State
    """The sequence whose last call it should agree with."""
    grade: Grade
    basis: str


def stale_answers(subject: Subject, instances: Instances, states: Sequence[State]) -> Rule:
    """Asking changes nothing, so an answer does not depend on whether it was asked for before."""
    own = _own_steps(subject, instances)
    for state in states:
        before = instances.outcomes(state.then(probe) for probe in instances.probes)
        queries = [s.steps[-1] for s, seen in before.items() if seen.value not in ("", "None")]
        pairs = [
            (query, change)
            for query, change in product(queries, _changing(instances, state))
            if {query, change} & own and _name(query) != _name(change)
        ]
        seen = instances.outcomes(
            each for q, c in pairs for each in (state.then(q, c, q), state.then(c, q))
        )
        for query, change in pairs:
            asked, unasked = state.then(query, change, query), state.then(change, query)
            is_stale = agree(seen[asked], before[state.then(query)]) and _differ(
                seen[asked], seen[unasked]
            )
            if is_stale and not _seen_by(instances, state, state.then(query)):
                # To be asked for can rightly save an entry from making way for another.
                was_evicted = agree(seen[unasked], instances.outcome(State(state.built, (query,))))
                if (
                    not was_evicted
                    or not _arguments(change)
                    or _arguments(change) & _arguments(query)
                ):
                    basis = f"It gives this if `{query}` was not called before `{change}`."
                    yield Mismatch(asked, unasked, Grade.LIKELY, f"{basis} The old answer is kept.")


def half_done_refusals(subject: Subject, instances: Instances, states: Sequence[State]) -> Rule:
    """A call that is refused changes nothing."""
    calls = list(product(states, sorted(_own_steps(subject, instances))))
    seen = instances.outcomes(state.then(call) for state, call in calls)
    worked = [
        (s, s.then(call)) for s, call in calls if seen[s.then(call)].status is Status.RETURNED
    ]
    for state, call in calls:
        outcome, refused = seen[state.then(call)], state.then(f"attempt(lambda: {call})")
        # Of a batch, the items before the bad one may rightly have gone in.
        if not outcome.deliberate or re.search(r"[\[{]", call) or _is_prepared(subject, outcome):
            continue
        changed = _changes(instances, state, refused)
        if changed and any(changed.keys() <= _changes(instances, *each).keys() for each in worked):
            is_count = all(
                was.isdigit() and now == str(int(was) + 1) for was, now in changed.values()
            )
            grade = Grade.QUESTION if is_count else Grade.LIKELY
            basis = f"`{call}` raises {outcome.exception}, and yet has done part of its work."
            for probe in _seen_by(instances, state, refused)[:1]:
                yield Mismatch(refused.then(probe), state.then(probe), grade, basis)


def _is_prepared(subject: Subject, refusal: Outcome) -> bool:
    """The branch that refuses does something else first, such as counting the failure."""
    return any(
        isinstance(block, list) and block[1:] and getattr(block[-1], "lineno", 0) == refusal.line
        for node in walk_body(subject.code.function)
        for block in (getattr(node, "body", None), getattr(node, "orelse", None))
    )


def shared_state(subject: Subject, instances: Instances, states: Sequence[State]) -> Rule:
    """What is done to one instance does not show in another."""
    if _means_to_share(subject):
        return
    own = _own_steps(subject, instances)
    for state in [state for state in states if not state.steps]:
        anew = f"{instances.variable} := {state.built}"
        for change in _changing(instances, state, in_class=True):
            untouched, touched = state.then(anew), state.then(change, anew)
            for probe in _seen_by(instances, untouched, touched):
                if {change, probe} & own:
                    basis = f"A new instance gives this, unless another had `{change}` called."
                    yield Mismatch(touched.then(probe), untouched.then(probe), Grade.LIKELY, basis)


def forgotten_calls(subject: Subject, instances: Instances, states: Sequence[State]) -> Rule:
    """A collection is not meant to hold only the latest call's entry."""
    own = sorted(_own_steps(subject, instances))
    for state in [state for state in states if not state.steps]:
        pairs = list(permutations(own, 2))
        held = instances.contents(
            [*states, *map(state.then, own), *(state.then(*p) for p in pairs)]
        )
        collections = {each: _collections_in(parse(text)) for each, text in held.items()}
        grown = {path for found in collections.values() for path, items in found if items[1:]}
        for first, second in pairs:
            was, now = (
                collections.get(s, []) for s in (state.then(first), state.then(first, second))
            )
            lost = {path for path, items in was if items and (path, items) not in now}
            if not now or not lost - grown:
                continue
            again, between = state.then(first, first), state.then(first, second, first)
            seen = instances.outcomes([state.then(first), again, between])
            if agree(seen[between], seen[state.then(first)]) and _differ(
                seen[between], seen[again]
            ):
                name = min(lost - grown)[0]
                basis = f"It gives this without `{second}`, which replaces what `{name}` held."
                yield Mismatch(
                    between, again, Grade.LIKELY, f"{basis} That never holds two entries."
                )


def _own_steps(subject: Subject, instances: Instances) -> set[str]:
    return {probe for probe in instances.probes if _name(probe) == subject.code.function.name}


def _name(step: str) -> str:
    return step.partition("(")[0].partition(".")[2]


def _arguments(step: str) -> set[str]:
    call = parse(step)
    parts = shapes.arguments_of(call).values() if isinstance(call, Construct) else ()
    return {render(inner) for part in parts for inner in shapes.contents(part)}


def _differ(one: Outcome, other: Outcome) -> bool:
    is_evidence = all(has_answer(each) and not each.touched_files for each in (one, other))
    return is_evidence and not agree(one, other)


def _changing(instances: Instances, state: State, *, in_class: bool = False) -> list[str]:
    """The calls that return in this state and change it. With `in_class`, all that return."""
    steps = list(map(instances.step, instances.calls))
    held = instances.contents([state, *map(state.then, steps)])
    returning = [step for step in steps if state.then(step) in held]
    return [step for step in returning if in_class or held[state.then(step)] != held.get(state)]


def _seen_by(instances: Instances, one: State, other: State) -> list[str]:
    """The probes that tell two states apart."""
    probes = instances.probes
    seen = instances.outcomes(state.then(probe) for probe in probes for state in (one, other))
    return [probe for probe in probes if _differ(seen[one.then(probe)], seen[other.then(probe)])]


def _changes(instances: Instances, before: State, after: State) -> dict[str, tuple[str, str]]:
    """Each attribute that differs, with its two values."""
    held = instances.contents([before, after])
    old, new = (_attributes(held.get(state, "None")) for state in (before, after))
    return {name: (old[name], new[name]) for name in old if old[name] != new.get(name, old[name])}


def _attributes(contents: str) -> dict[str, str]:
    """One that has no literal makes the whole text unreadable, and it then counts as one."""
    value = parse(contents)
    value = value[-1] if isinstance(value, tuple) else value
    return {k: render(v) for k, v in value.items()} if isinstance(value, dict) else {"": contents}


def _collections_in(
    value: object, path: tuple[str, ...] = ()
) -> list[tuple[tuple[str, ...], list[str]]]:
    """The members or keys of each collection under an attribute. A path leaves out the keys."""
    if not isinstance(value, dict | list | set):
        return []
    found = [(path, sorted(map(render, value)))] if path else []
    for key, part in value.items() if isinstance(value, dict) else ():
        found += _collections_in(part, (*path, "" if path else str(key)))
    return found


def _means_to_share(subject: Subject) -> bool:
    """The class names its own state through the class or the module, as a registry does."""
    code = subject.original
    assert isinstance(code.holder, ast.ClassDef)
    variables = {
        n for n, d in code.definitions.items() if isinstance(d, ast.Assign | ast.AnnAssign)
    }
    for node in ast.walk(code.holder):
        match node:
            case (
                ast.Global()
                | ast.Name(id="ClassVar")
                | ast.Attribute(attr="__class__" | "__dict__")
            ):
                return True
            case ast.Attribute(value=owner) if last_name(owner) in (
                "cls",
                "type",
                code.holder.name,
            ):
                return True
            case (
                ast.Attribute(value=ast.Name(id=name))
                | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Call(func=ast.Name(id="next"), args=[ast.Name(id=name)])
            ) if name in variables:
                return True
    return any(
        isinstance(node, ast.Call) and last_name(node) == "count"
        for member in code.holder.body
        if not isinstance(member, Function)
        for node in ast.walk(member)
    )
