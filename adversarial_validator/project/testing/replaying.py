"""Replays the recorded calls, and keeps as examples a few that end as they did in the tests."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Any, TypeVar

from adversarial_validator.project.spec.examples import Example
from adversarial_validator.records import Expectation
from adversarial_validator.sampling import grouped, interleaved
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from adversarial_validator.sandbox.values import is_opaque, parse, pauses_in, same

MAX_CALLS = 20
MAX_PAUSED = 8
_ENOUGH_CALLS = 3
"""Once a function has this many calls, a test is paused only for a line that they miss."""
_MAX_REPLAYED = 30
_SECONDS_PER_CALL = 0.03
"""A slower call would hold up the search, or be taken for a hang."""
_SECONDS_IF_BROKEN = 1.0
_ENDING_LENGTHS = {"lazy": 1, "returned": 2, "crashed": 2, "raised": 3}
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class SeenCall:
    """One call that a test made, as the recorder in the sandbox reported it."""

    file: str
    function: str
    call: str
    place: str
    imports: dict[str, str]
    ending: list[str]
    """One of `["returned", result]`, `["lazy"]`, `["raised", class, expected class]`, or
    `["crashed", class]` for an exception that failed the test.
    """
    claims: list[tuple[str, str | None, str]]
    """Each expression that the test compared, its expected value if known, and the `file:line`."""
    kinds: list[str]
    """Each parameter, with the type of its argument."""
    lines: list[int]
    is_broken: bool
    """Whether the test failed on this call's one claim."""
    has_passed: bool = True
    """Whether its test passed. This is known only for a paused call."""
    steps: int = 0
    """How many calls were made on its instance first."""
    must_raise: bool = False
    """Whether its claim names an exception, and not a value."""
    follows_others: bool = False
    """Whether the test also called other functions, with which it shared no object."""

    @property
    def is_paused(self) -> bool:
        """Whether it can be made only by running its test again."""
        return bool(pauses_in(self.call))

    @property
    def path(self) -> tuple[object, ...]:
        return *self.lines, self.has_raised

    @property
    def texts(self) -> list[str]:
        return [self.call, *(claim[0] for claim in self.claims)]

    @property
    def has_raised(self) -> bool:
        return self.ending[0] in ("raised", "crashed")


def seen_calls(rows: list[Any]) -> Iterator[SeenCall]:
    """Yield the well-formed rows as calls. They come from the sandbox, so each part is checked."""
    for row in rows:
        try:
            seen = SeenCall(**row)
            texts = [seen.file, seen.function, seen.call, seen.place, *seen.kinds]
            hash((*seen.lines, seen.steps))
            texts += [*chain(*seen.imports.items()), *seen.ending]
            texts += [text for a, b, c in seen.claims for text in (a, b or "", c)]
            "".join(texts).encode()
            if len(seen.ending) == _ENDING_LENGTHS[seen.ending[0]]:
                yield seen
        except (TypeError, ValueError, AttributeError, LookupError):
            continue


def replayed(
    sandbox: Sandbox, program: Program, seen: Sequence[SeenCall], deadline: float
) -> dict[str, list[Example]] | None:
    """Return the examples by function, or None if the time ran out.

    Running a call's text is far quicker than running its test, so a test is paused only for paths
    that no text takes. Raise `LoadError` if the module does not import.
    """
    by_function = grouped((each for each in seen if not each.is_paused), lambda e: e.function)
    chosen = [each for calls in by_function.values() for each in _worth_replaying(calls)]
    statements = {statement for each in chosen for statement in each.imports.values()}
    program = replace(program, imports=tuple(sorted(statements)))

    def run(calls: Iterable[str], limit: float = _SECONDS_PER_CALL) -> dict[str, Outcome]:
        # The other worker has run no test, and exposes a result that depends on set order.
        unique = list(dict.fromkeys(calls))
        outcomes = sandbox.run(
            program, unique, limit=limit, max_stalls=20, other_hash_seed=True, deadline=deadline
        )
        return dict(zip(unique, outcomes, strict=True))

    outcomes = run(text for each in chosen if not each.is_broken for text in each.texts)
    outcomes |= run((text for e in chosen if e.is_broken for text in e.texts), _SECONDS_IF_BROKEN)
    differing = [each.call for each in chosen if not _ends_alike(each, outcomes[each.call])]
    again = run(call for call in differing if outcomes[call].status is Status.RETURNED)
    if time.monotonic() >= deadline:
        return None
    found: dict[str, list[Example]] = defaultdict(list)
    taken: dict[str, list[SeenCall]] = defaultdict(list)
    for each in chosen:
        outcome = outcomes[each.call]
        if _ends_alike(each, outcome):
            found[each.function] += _examples(each, outcomes)
        elif not each.has_raised and _varies(outcome, again.get(each.call)):
            found[each.function].append(_example(each, each.call))
        else:
            continue
        if not outcome.outside_use:
            taken[each.function].append(each)
    for name in {each.function for each in seen}:
        paused = [each for each in seen if each.function == name and each.is_paused]
        found[name] += map(_paused_example, _on_other_paths(paused, taken[name]))
    return {name: examples for name, examples in found.items() if examples}


def _on_other_paths(paused: list[SeenCall], taken: list[SeenCall]) -> list[SeenCall]:
    """Choose a few paused calls that add to `taken`, preferring those that run most new lines."""
    lines = {line for each in taken for line in each.lines}
    paths = {each.path for each in taken}
    waiting = [each for each in paused if each.has_passed and each.path not in paths]
    written = {tuple(each.lines) for each in taken}
    failing = [e for e in paused if not e.has_passed and tuple(e.lines) not in written]
    chosen = _varied(failing, lambda each: each.path)[:_ENOUGH_CALLS]
    while waiting and len(chosen) < MAX_PAUSED:
        best = max(
            waiting, key=lambda e: (len({*e.lines} - lines), e.path not in paths, bool(e.claims))
        )
        is_enough = taken and len(taken) + len(chosen) >= _ENOUGH_CALLS
        is_inner = any(pause.inner for pause in pauses_in(best.call))  # These are never varied.
        waiting.remove(best)
        if is_enough and lines.issuperset(best.lines) and not is_inner:
            continue
        chosen.append(best)
        lines.update(best.lines)
        paths.add(best.path)
    return chosen


def _paused_example(seen: SeenCall) -> Example:
    """Make an example without a replay. The check of its function will run it again."""
    if seen.has_raised and seen.ending[1] != "SystemExit":
        return _example(seen, seen.call, seen.ending[2], Expectation.RAISES)
    for call, expected, place in seen.claims:
        if expected and not is_opaque(parse(expected)):
            return replace(_example(seen, call, expected, Expectation.EQUALS), place=place)
    return _example(seen, seen.call)


def _worth_replaying(calls: list[SeenCall]) -> list[SeenCall]:
    # A type that always raises was passed to test the refusal, and is not a type of the parameter.
    usual = {kind for each in calls if each.ending[0] != "raised" for kind in each.kinds}
    shown = {kind.partition(":")[0] for kind in usual}
    calls = [
        e for e in calls if all(k in usual or k.partition(":")[0] not in shown for k in e.kinds)
    ]
    # If the tests expect two results of one call, it depends on something that we cannot see.
    met = {(c[0], c[1]) for e in calls for c in e.claims if e.ending == ["returned", c[1]]}
    calls = [e for e in calls if not (e.is_broken and (e.call, e.ending[-1]) in met)]
    calls.sort(key=lambda e: (not e.is_broken, not e.claims, len(e.call) // 40, e.place, e.call))
    first_of_each = {each.call: each for each in reversed(calls)}
    calls = [each for each in calls if first_of_each[each.call] is each]
    return _varied(calls, lambda each: (each.path, each.steps, *each.kinds))[:_MAX_REPLAYED]


def _varied(items: Iterable[_Item], kind: Callable[[_Item], object]) -> list[_Item]:
    """Reorder the items: one of each kind, then a second of each, and so on."""
    return interleaved(grouped(items, kind).values())


def merged(earlier: Sequence[Example], later: Sequence[Example]) -> tuple[Example, ...]:
    """Interleave two lists of examples, each sorted best first, and keep the best."""
    examples: dict[str, Example] = {}
    for example in filter(None, chain(*zip_longest(earlier, later))):
        if example.call not in examples or not examples[example.call].expectation:
            examples[example.call] = example
    paused = [each for each in examples.values() if pauses_in(each.call)]
    written = [each for each in examples.values() if each not in paused]
    return *written[:MAX_CALLS], *paused[:MAX_PAUSED]


def _ends_alike(seen: SeenCall, outcome: Outcome) -> bool:
    if seen.has_raised:
        return outcome.status is Status.RAISED and outcome.exception == seen.ending[1]
    if outcome.status is not Status.RETURNED:
        return False
    return seen.ending == ["lazy"] or same(outcome.value, seen.ending[1])


def _varies(first: Outcome, second: Outcome | None) -> bool:
    """Tell whether two replays gave different results, so that no value can be expected."""
    return bool(second and second.status is Status.RETURNED and second.value != first.value)


def _examples(seen: SeenCall, outcomes: dict[str, Outcome]) -> list[Example]:
    for call, other, place in seen.claims if seen.is_broken else ():
        # A result that depends on the test's variables or files says nothing of the call alone.
        outcome = outcomes[call]
        is_plain = outcome.status in (Status.RETURNED, Status.RAISED) and not outcome.outside_use
        if is_plain and other and (seen.must_raise or not is_opaque(parse(other))):
            expectation = Expectation.RAISES if seen.must_raise else Expectation.EQUALS
            example = _example(seen, call, other, expectation)
            return [replace(example, place=place, is_recorded=False)]
    if seen.ending[0] == "crashed":
        is_meant = outcomes[seen.call].deliberate or seen.must_raise
        return [] if is_meant else [_example(seen, seen.call, seen.ending[1])]
    if seen.has_raised:
        return [_example(seen, seen.call, seen.ending[2], Expectation.RAISES)]
    stated = []
    for call, other, place in seen.claims:
        outcome = outcomes[call]
        # The items of a lazy result were not seen, so only the test's own value can vouch for it.
        is_vouched = same(outcome.value, other) if other else seen.ending != ["lazy"]
        if outcome.status is Status.RETURNED and is_vouched and not is_opaque(parse(outcome.value)):
            example = _example(seen, call, outcome.value, Expectation.EQUALS)
            stated.append(replace(example, place=place))
    return stated or [_example(seen, seen.call)]


def _example(
    seen: SeenCall, call: str, expected: str = "", expectation: Expectation | None = None
) -> Example:
    imports = tuple((name, line) for name, line in seen.imports.items() if name in call + expected)
    return Example(call, expected, expectation, place=seen.place, imports=imports, is_recorded=True)
