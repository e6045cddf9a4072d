"""Probes what a call leaves behind, where the call itself ends alike in both versions."""

import ast
import math
import random
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.parts import CONSTRUCTED_KINDS
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import PAUSE, Passing
from adversarial_validator.engine.compare.alignment import texts_differ
from adversarial_validator.engine.compare.follow_ups import (
    AGAIN,
    RESULT,
    Followed,
    FollowUp,
    Inspection,
    variable_for,
)
from adversarial_validator.engine.compare.pair import AnyPair, PairedRun, by_path
from adversarial_validator.engine.inputs.instances import Instances
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.sampling import interleaved, spread
from adversarial_validator.sandbox import Status, agree
from adversarial_validator.sandbox.model import MAX_ITEMS
from adversarial_validator.sandbox.values import ATTEMPT, FAKE, SUMMARY, Construct, parse, render
from adversarial_validator.source.outline import is_generator

MAX_SAMPLED = 150
MAX_PROBED = 10
MAX_WALKED = 40
WALKS = 120
STEPS_OF_A_WALK = 10
MAX_FOLLOW_UPS = 600
MAX_ALTERATIONS = 6
MAX_HISTORY = 100
DEPTH_OF_FUNCTIONS = 3
MIN_DRAWN = 200
MAX_DRAWN = 50_000
_DRAW = {
    False: "[item for _, item in zip(range({}), result)]",
    True: "asyncio.run(anext([item async for item in it] for it in [result]))[:{}]",
}
"""An expression that draws items from `result`, by whether the iterator is asynchronous."""
_ARGUMENTS = ("1", "0", "-2.5", "'a b'", "None", "[2, 1]", "float('nan')", "lambda *given: given")
"""Arguments to try on a returned function, of which nothing is known."""
_FILLS: dict[type, str] = {list: "append(0)", set: "add(0)", dict: "update({0: 0})"}
_SPECIAL = {"__len__": "len({})", "__str__": "str({})", "__iter__": "list(zip(range(20), {}))"}
# This only chooses which objects to probe, so private parts count. The hash covers nested parts,
# but not the module's name, since a reference lives in another module.
_FINGERPRINT = (
    "(attempt(lambda: {0}.__reduce_ex__(2)[2]), "
    "attempt(lambda: hash(__import__('pickle').dumps({0}, 3).replace(__name__.encode(), b''))), "
    "callable({0}))"
)
_MEMBERS = (
    "{{name: callable(attempt(lambda: getattr({0}, name))) for name in dir({0}) "
    "if name not in dir(object) or getattr(type({0}), name) is not getattr(object, name)}}"
)


def follow_up_runs(pair: AnyPair) -> Iterator[list[PairedRun]]:
    """Yield a batch of runs for each kind of probe. A batch is run only when it is asked for."""
    if pair.old.subject.original.is_context_manager:
        return
    alike = [
        run
        for run in dict.fromkeys([*pair.plain_runs, *pair.runs])
        if has_answer(run.before) and not run.differences and not run.after.outside_use
        if run.scenario not in pair.old.subject.domain.inner_calls
    ]
    returning = [run for run in alike if run.both_return]
    writing = [run for run in alike if run.before.wrote or run.after.wrote]
    yield pair.follow(_varied(writing, MAX_SAMPLED), FollowUp(Inspection.WRITES))
    yield _by_keyword(pair, returning)
    yield _awaited(pair, returning)
    yield _live_objects(pair, returning)
    # The probes below take hundreds of calls. In a paused test, each would cost a run of the test.
    alike = [run for run in alike if PAUSE not in run.scenario.values]
    returning = [run for run in alike if run.both_return]
    yield _drawn_further(pair, returning)
    yield _after_others(pair, returning)
    yield _with_results_changed(pair, [run for run in returning if pair.validity(run.scenario)])
    for parameter in pair.old.subject.domain.signature.parameters:
        if parameter.passing not in (Passing.STARRED, Passing.KEYWORDS):
            name = parameter.name
            holders = [run for run in alike if _is_object(run.scenario.values.get(name))]
            yield from _probed(pair, name, holders)
    objects = [run for run in returning if not run.before.is_iterator]
    yield from _probed(pair, RESULT, [run for run in objects if _shows_object(run.before.value)])


def _live_objects(pair: AnyPair, runs: Sequence[PairedRun]) -> list[PairedRun]:
    """Compare the public state of the result, and of each object that a test passed in."""
    followed = []
    for run in _varied((r for r in runs if PAUSE in r.scenario.values), MAX_PROBED):
        live = [render(each) for each in run.scenario.values.values() if shapes.is_live(each)]
        summary = f"{SUMMARY}([{', '.join([RESULT, *live])}], 4)"
        followed.append(pair.followed(run.scenario, _on_the_result(summary)))
    return pair.run(followed)


def _on_the_result(step: str, inspection: Inspection = Inspection.OBJECT) -> FollowUp:
    return FollowUp(inspection, (step,), (RESULT,))


def _is_object(value: object) -> bool:
    return isinstance(value, Construct) and value.name not in (*CONSTRUCTED_KINDS, FAKE)


def _shows_object(text: str) -> bool:
    return text.startswith("<") or _is_object(parse(text))


def _varied(runs: Iterable[PairedRun], most: int) -> list[PairedRun]:
    """Return a sample that has small and large runs from each path through the code."""
    paths = by_path(runs)
    return interleaved(spread(path, math.ceil(most / len(paths))) for path in paths)[:most]


def _by_keyword(pair: AnyPair, alike: Sequence[PairedRun]) -> list[PairedRun]:
    """Pass the arguments by name, since renaming a parameter breaks the callers who do."""
    passings = {each.passing for each in pair.old.subject.domain.signature.parameters}
    if not pair.compares_names or passings & {Passing.POSITION, Passing.STARRED}:
        return []
    fullest = sorted(alike, key=lambda run: -len(run.scenario.values))[:1]
    return pair.follow(fullest, FollowUp(Inspection.KEYWORDS))


def _awaited(pair: AnyPair, alike: Sequence[PairedRun]) -> list[PairedRun]:
    """Compare whether the result must be awaited, which the sandbox hides by awaiting it."""
    old, new = (side.subject.original.function for side in (pair.old, pair.new))
    differing = alike[:1] if type(old) is not type(new) else ()
    return pair.follow(differing, _on_the_result(f"hasattr({RESULT}, '__await__')"))


def _drawn_further(pair: AnyPair, alike: Sequence[PairedRun]) -> list[PairedRun]:
    """Draw more of the iterators that had not ended, past every constant in either version."""
    iterators = [(run, parse(run.before.value)) for run in alike if run.before.is_iterator]
    long = [
        run for run, items in iterators if not isinstance(items, list) or items[MAX_ITEMS - 1 :]
    ]
    numbers = [*pair.old.subject.words.numbers, *pair.new.subject.words.numbers]
    largest = max((int(abs(n)) for n in numbers if abs(n) < MAX_DRAWN), default=0)
    function = pair.old.subject.original.function
    is_async = isinstance(function, ast.AsyncFunctionDef) and is_generator(function)
    # An endless iterator may be too slow for the longer draw, and still differ in the shorter.
    return pair.run(
        pair.followed(run.scenario, _on_the_result(_DRAW[is_async].format(count), Inspection.ITEMS))
        for count in sorted({MIN_DRAWN, max(MIN_DRAWN, 2 * largest)})
        for run in _varied(long, MAX_SAMPLED)
    )


def _after_others(pair: AnyPair, alike: Sequence[PairedRun]) -> list[PairedRun]:
    """Make calls in sequence, to expose a cache, a default or a global that they share."""
    sample = list(dict.fromkeys([*alike[: MAX_HISTORY // 2], *_varied(alike, MAX_HISTORY // 2)]))
    calls = [run.call for run in sample] * 2
    before, after = (side.again(calls, keep_state=True) for side in (pair.old, pair.new))
    affected = [
        place
        for place, (old, new) in enumerate(zip(before, after, strict=True))
        if has_answer(old) and not agree(old, new) and texts_differ([old.value], [new.value])
    ]
    return pair.run(
        pair.followed(
            sample[place % len(sample)].scenario, FollowUp(Inspection.HISTORY, earlier=earlier)
        )
        for place in affected[:2]
        for earlier in dict.fromkeys([calls[place], *calls[:place]])
    )


def _with_results_changed(pair: AnyPair, alike: Sequence[PairedRun]) -> list[PairedRun]:
    """Alter each result, to see whether it shares data with an argument or with later calls."""
    parameters = pair.old.subject.domain.signature.parameters
    single = [p.name for p in parameters if p.passing not in (Passing.STARRED, Passing.KEYWORDS)]
    followed = []
    for run in _varied((run for run in alike if not run.before.is_iterator), MAX_PROBED):
        values = run.scenario.values
        held = [name for name in single if isinstance(values.get(name), list | dict | set)]
        for alteration in islice(_alterations(parse(run.before.value), RESULT), MAX_ALTERATIONS):
            follow_up = FollowUp(Inspection.SHARING, (alteration, AGAIN), (*held, RESULT))
            followed.append(pair.followed(run.scenario, follow_up))
    return pair.run(followed)


def _alterations(value: object, path: str) -> Iterator[str]:
    """Yield expressions that each change one container in the value, such as `result.clear()`."""
    if isinstance(value, list | set | dict):
        yield f"{path}.clear()" if value else f"{path}.{_FILLS[type(value)]}"
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from _alterations(item, f"{path}[{render(key)}]")


def _probed(pair: AnyPair, name: str, runs: Sequence[PairedRun]) -> Iterator[list[PairedRun]]:
    """Yield runs that use the argument `name`, or the result, as a caller could after the call."""
    signature = pair.old.subject.domain.signature
    it = RESULT if name == RESULT else variable_for(name, signature)
    # A call may set what it should add to, which shows only when it is made twice.
    again = [] if name == RESULT else [AGAIN]
    starts = {
        run: pair.followed(
            run.scenario, FollowUp(Inspection.OBJECT, held=(name,), may_fail=not run.both_return)
        )
        for run in _varied(runs, MAX_SAMPLED)
    }
    unlike = _worth_probing(pair, starts, it, again)
    frontier = [starts[run] for run in _varied(unlike, MAX_PROBED)]
    if not frontier:
        return
    is_receiver = name == signature.receiver
    calls = Instances(pair.old.subject, pair.old.runner).probes if is_receiver else []
    followed = []
    for start, probes in _probes(pair, frontier, it):
        own = [f"{it}.{render(step)}" for step in start.parent.steps] if calls else []
        acts = list(dict.fromkeys([*again, *own, *calls]))
        tails: list[tuple[str, ...]] = [(probe,) for probe in dict.fromkeys([*probes, *acts])]
        share = MAX_FOLLOW_UPS // len(frontier)
        tails += spread(list(product(acts, [*again, *probes])), max(share - len(tails), share // 2))
        followed += [start.then(*tail) for tail in tails]
    for _ in range(DEPTH_OF_FUNCTIONS):
        found = pair.run(followed)
        yield _caused_by_the_call(pair, found) if name != RESULT else found
        # A decorator's work shows only in what its result returns.
        functions = [run.scenario for run in found if run.before.value.startswith("<function ")]
        nested = [_holding_last(each) for each in spread(functions, MAX_PROBED)]
        followed = [each.then(p) for each, probes in _probes(pair, nested, "then") for p in probes]
    origins = [starts[run] for run in _varied(unlike, MAX_WALKED)]
    yield _caused_by_the_call(pair, _walked(pair, origins, calls))


def _worth_probing(
    pair: AnyPair, starts: Mapping[PairedRun, Followed], it: str, again: Sequence[str]
) -> Collection[PairedRun]:
    """Return the runs after which `it` is callable, or differs inside between the versions."""
    sampled = [(run, steps) for steps in dict.fromkeys([(), (*again,)]) for run in starts]
    calls = [starts[run].then(*steps, _FINGERPRINT.format(it)).call for run, steps in sampled]
    olds, news = (side.runner.run(side.subject.program, calls) for side in (pair.old, pair.new))
    return dict.fromkeys(
        run
        for (run, _), old, new in zip(sampled, olds, news, strict=True)
        if old.value != new.value or old.value.endswith("True)")
    )


def _holding_last(scenario: object) -> Followed:
    """Return the scenario with the value of its last step bound to the name `then`."""
    assert isinstance(scenario, Followed)
    *steps, last = scenario.follow_up.steps
    return scenario.with_follow_up(steps=(*steps, f"then := {last}"))


def _probes(
    pair: AnyPair, starts: Sequence[Followed], it: str
) -> Iterator[tuple[Followed, list[str]]]:
    """Yield each start, with expressions that read `it` or call its public methods."""
    asked = [start.then(_MEMBERS.format(it)).call for start in starts]
    outcomes = pair.old.runner.run(pair.old.subject.program, asked)
    for start, outcome in zip(starts, outcomes, strict=True):
        members = parse(outcome.value) if outcome.status is Status.RETURNED else None
        members = members if isinstance(members, dict) else {}
        given = _ARGUMENTS if "__call__" in members else ()
        probes = [form.format(it) for name, form in _SPECIAL.items() if name in members]
        for name, is_callable in members.items():
            if name == "__call__" or not name.startswith("_"):
                part = it if name == "__call__" else f"{it}.{name}"
                probes += [f"{part}({each})" for each in ("", *given)] if is_callable else [part]
        yield start, probes


def _caused_by_the_call(pair: AnyPair, runs: Sequence[PairedRun]) -> list[PairedRun]:
    """Return the runs that differ only if the call is made, and not because of another method."""
    without = {
        run: each.with_follow_up(makes_call=False)
        for run in runs
        if run.differences and isinstance(each := run.scenario, Followed)
    }
    others = {run.call for run in pair.run(without.values()) if run.differences}
    is_constructor = pair.old.subject.code.function.name.endswith("init__")
    return [run for run, each in without.items() if is_constructor or each.call not in others]


def _walked(pair: AnyPair, starts: Sequence[Followed], calls: Sequence[str]) -> list[PairedRun]:
    """Make long random sequences of calls, and return the shortest part that shows a difference.

    A hidden difference, such as the order of a cache, may take several more calls to come out.
    """
    rng = random.Random(0)
    walks: dict[Scenario, tuple[Followed, list[str]]] = {}
    for number in range(WALKS if starts and calls else 0):
        start, steps = starts[number % len(starts)], rng.choices(calls, k=STEPS_OF_A_WALK)
        walks[start.then(f"[{', '.join(map(_attempted, steps))}]")] = start, steps
    for run in pair.run(walks):
        if run.differs:
            return _shortened(pair, *walks[run.scenario]) or [run]
    return []


def _shortened(pair: AnyPair, start: Followed, steps: Sequence[str]) -> list[PairedRun]:
    """Return runs of as few of the steps as still show a difference."""

    def shown_by(some: Sequence[str]) -> list[PairedRun]:
        # The plain steps come first, so errors are caught only if the walk needs that.
        tails = (some, [*map(_attempted, some[:-1]), some[-1]])
        return [run for run in pair.run(start.then(*tail) for tail in tails) if run.differs]

    prefixes = (steps[:length] for length in range(1, len(steps) + 1))
    kept = next((list(each) for each in prefixes if shown_by(each)), [])
    for place in reversed(range(len(kept) - 1)):
        if shown_by(shorter := kept[:place] + kept[place + 1 :]):
            kept = shorter
    return shown_by(kept) if kept else []


def _attempted(call: str) -> str:
    return f"{ATTEMPT}(lambda: {call})"
