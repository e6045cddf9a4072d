"""The calls on which a function is timed: either the user's own or generated ones."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.inputs.growing import Flavour, grown_call, is_call, is_sized
from adversarial_validator.engine.run.harness import Harness, MeasurementError
from adversarial_validator.engine.run.outcomes import Outcomes, in_words
from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.examples import mentions
from adversarial_validator.sandbox import Status
from adversarial_validator.source.files import expression_in

ENOUGH_SECONDS = 0.01
TIMEABLE_SECONDS = 0.0005
GROWTH_LIMIT_SECONDS = 1.0
OWN_LIMIT_SECONDS = 30.0
MAX_CALL_CHARS = 80_000
MAX_NUMBER = 10**13
MAX_BATCH = 500
_REMEDY = "Give a typical large call with --workload."


@dataclass
class Workloads:
    timed: list[list[str]] = field(default_factory=list)
    """The calls to time, in batches."""
    compared: list[str] = field(default_factory=list)
    """The calls whose results must not change: the timed ones and the smaller ones before them."""
    labels: list[str] = field(default_factory=list)


def given_workloads(harness: Harness, texts: Sequence[str]) -> Workloads:
    name, calls = harness.original.name, []
    for text in texts:
        node = expression_in(text)
        if not isinstance(node, ast.Call) or not mentions(node.func, name):
            raise InputError(
                f"The workload {text!r} is not a call of {name}. "
                f"Write it as in --workload '{name}(list(range(5000)))'."
            )
        calls.append(ast.unparse(node))
        [outcome] = harness.run(harness.original.source, calls[-1:], OWN_LIMIT_SECONDS)
        if outcome.status is not Status.RETURNED:
            raise InputError(
                f"The workload {text!r} does not return: {in_words(outcome)}. "
                "Give a call that the function completes."
            )
    return Workloads([[call] for call in calls], calls, calls)


def grown_workloads(harness: Harness, domain: Domain, small: Outcomes, seed: int) -> Workloads:
    """Generate large calls. If none is slow enough to time, add the search's `small` calls."""
    found = Workloads()
    for flavour in Flavour:
        ladder = list(_ladder(harness, domain, flavour, seed))
        found.compared += [call for call, _, _ in ladder]
        # The slowest is not always the last, as the cost may depend on more than the size.
        call, size, seconds = max(ladder, key=lambda rung: rung[2], default=("", 0, 0.0))
        if seconds >= TIMEABLE_SECONDS and [call] not in found.timed:
            found.timed.append([call])
            found.labels.append(f"size {size:,}, {flavour}" if len(call) > 60 else call)
    found.compared = sorted(dict.fromkeys(found.compared), key=len)
    if not found.timed:
        # No input is repeated, so that remembering answers gains nothing.
        working = [s.call for s, outcome in small.items() if outcome.status is Status.RETURNED]
        calls = [c for c in dict.fromkeys(found.compared + working) if is_call(c)][:MAX_BATCH]
        if not calls:
            raise InputError(f"No input of ours made {harness.original.name} return. {_REMEDY}")
        found.timed.append(calls)
        found.labels.append(f"{len(calls)} different inputs, as no large one took long")
    return found


def _ladder(
    harness: Harness, domain: Domain, flavour: Flavour, seed: int
) -> Iterator[tuple[str, int, float]]:
    """Yield ever larger calls that return, each with its size and its time in seconds."""
    has_collection = any(map(is_sized, domain.shapes.values()))
    size, failures = 4, 0
    while size < MAX_NUMBER and failures < 3:
        call = grown_call(domain, flavour, size, seed)
        if call and len(call) > MAX_CALL_CHARS:
            return
        try:
            if not call:
                raise MeasurementError("No valid call of this size can be written.")
            seconds = harness.seconds(harness.original.source, [[call]], GROWTH_LIMIT_SECONDS)
        except MeasurementError:
            failures += 1
        else:
            yield call, size, seconds
            if seconds >= ENOUGH_SECONDS and size > 4:  # The first may have paid for an import.
                return
        if size < 32:  # Grow slowly at first, as the cost may be exponential.
            size += size // 4
        else:
            size += size if has_collection else size // 2
