"""Makes a failing input as small as it can be while it still fails."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.parts import members, texts_in, variants_of
from adversarial_validator.engine.arguments.scenario import Scenario, smallest_first
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.run.subject import Subject

MAX_STEPS = 25
MAX_CANDIDATES = 60


StillFailing: TypeAlias = Callable[[Sequence[Scenario]], Iterable[Scenario]]
"""Takes a batch of scenarios, smallest first, and returns those that still fail."""


def smallest(
    subject: Subject, failing: Sequence[Scenario], still_failing: StillFailing
) -> Scenario:
    """Pick the failing scenario that is most likely to be valid, and shrink it."""
    start = min(failing, key=lambda scenario: (-subject.validity(scenario), scenario.size))
    return shrink(start, subject.domain, subject.validity, still_failing)


def shrink(
    failing: Scenario,
    domain: Domain,
    validity: Callable[[Scenario], Validity],
    still_failing: StillFailing,
) -> Scenario:
    """Shrink a failing scenario without lowering its validity."""
    level = validity(failing.origin)
    for _ in range(MAX_STEPS):
        candidates = {
            followed
            for candidate in _neighbours(failing.origin, domain)
            if candidate.size < failing.origin.size
            and domain.admits(candidate)
            and domain.fits(candidate)
            and validity(candidate) >= level
            and (followed := failing.on(candidate))
        }
        smaller = next(iter(still_failing(smallest_first(candidates))), None)
        if smaller is None:
            break
        failing = smaller
    return failing


def _neighbours(failing: Scenario, domain: Domain) -> Iterator[Scenario]:
    # A string that must stay equal to another can only shrink together with it.
    texts = Counter(texts_in([*failing.values.values()]))
    for text in (text for text, count in texts.items() if count > 1):
        for shorter in ("a", "b", text[: len(text) // 2]):
            renamed = failing.call.replace(repr(text), repr(shorter))
            yield from filter(None, [domain.signature.input_in(renamed)])
    steps = failing.steps
    for place in range(len(steps)):
        yield domain.signature.input(failing.values, steps[:place] + steps[place + 1 :])
    optional = {each.name for each in domain.signature.parameters if each.is_optional}
    for name, value in failing.values.items():
        others = {k: v for k, v in failing.values.items() if k != name}
        if name in optional:
            yield domain.signature.input(others, steps)
        for simpler in islice(variants_of({name: value}, _simpler), MAX_CANDIDATES):
            yield domain.signature.input({**failing.values, **simpler}, steps)


def _simpler(_key: object, value: object) -> Iterator[object]:
    match value:
        case int() if not isinstance(value, bool):
            nearer_zero = value - (1 if value > 0 else -1)
            yield from (0, 1, 2, -1, abs(value), value // 10, value // 2, nearer_zero)
        case float() if abs(value) < 1e300:
            yield from (0.0, 1.0, -1.0, abs(value), float(int(value)), value // 2, round(value, 1))
        case str():
            yield from _shorter(value)
            yield from (value.replace(c, "a") for c in dict.fromkeys(value) if c.islower())
        case list() | tuple() | set() | frozenset():
            yield from map(type(value), _shorter(members(value)))
        case dict() if len(value) > 1:
            yield from ({k: v for k, v in value.items() if k != dropped} for dropped in value)


def _shorter(items: Sequence[object]) -> Iterator[Sequence[object]]:
    half = len(items) // 2
    yield from (items[:0], items[:half], items[half:])
    for index in range(len(items)):
        yield items[:index] + items[index + 1 :]  # type: ignore[operator]
