"""Hypothesis properties for the emitted tests: rules that held on every input that we tried."""

import math
from collections.abc import Iterator

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.signature import Passing
from adversarial_validator.edits.mutation import QUICK_CALL_SECONDS
from adversarial_validator.oracles.conduct import (
    declared_types,
    has_wrong_type,
    isinstance_argument,
)
from adversarial_validator.records import Expectation, Property
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.sandbox import Status
from adversarial_validator.spec.preconditions import Quantity

MIN_INPUTS = 30
WIDTH = 100


class _NoStrategyError(Exception):
    pass


def properties_of(case: Casefile) -> Iterator[Property]:
    outcomes = list(case.observe().values())
    is_total = all(o.status is Status.RETURNED and not o.touched_files for o in outcomes)
    is_quick = sum(o.seconds for o in outcomes) < QUICK_CALL_SECONDS * len(outcomes)
    is_safe = not case.runner.stalled_calls and len(outcomes) == len(case.inputs) >= MIN_INPUTS
    # New inputs run outside the sandbox, so no branch may hold what we have never seen it do.
    is_safe = is_safe and not case.total_coverage().missed
    domain = case.domain
    wanted = [p for p in domain.signature.parameters if p.passing is not Passing.STARRED]
    if not (is_total and is_quick and is_safe and wanted) or domain.guessed:
        return
    try:
        strategies = {p.name: _strategy(case, p.name, domain.shapes[p.name]) for p in wanted}
        assumptions = tuple(_assumptions(case))
    except _NoStrategyError:
        return
    call = domain.signature.call({name: name for name in strategies})
    types = declared_types(case.current)
    if types and not any(o.is_iterator or has_wrong_type(o, types) for o in outcomes):
        yield Property(
            call, strategies, assumptions, Expectation.HAS_TYPE, isinstance_argument(types)
        )
    else:
        yield Property(call, strategies, assumptions, Expectation.COMPLETES, "")
    if case.statement.keeps_arguments and not any(o.changed_arguments for o in outcomes):
        yield Property(call, strategies, assumptions, Expectation.KEEPS_ARGUMENTS, "")


def _assumptions(case: Casefile) -> Iterator[str]:
    """The stated limits that a strategy's own range cannot express."""
    for bound in case.domain.bounds:
        sides = [side for side in (bound.low, bound.high) if isinstance(side, Quantity)]
        kinds = [case.domain.shapes[side.parameter] for side in sides]
        numeric = [kind in (shapes.INT, shapes.FLOAT) for kind in kinds]
        if len(sides) == 2:
            if not all(
                is_number != side.is_length for is_number, side in zip(numeric, sides, strict=True)
            ):
                raise _NoStrategyError
            yield str(bound)


def _strategy(case: Casefile, name: str, shape: shapes.Shape) -> str:
    def of(inner: shapes.Shape) -> str:
        return _strategy(case, name, inner)

    shortest, longest = case.domain.limits(Quantity(name, is_length=True))
    sizes = f"max_size={int(min(longest, max(shortest, 0) + 8))}"
    sizes = f"min_size={int(shortest)}, {sizes}" if shortest > 0 else sizes
    match shape:
        case shapes.Scalar("int" | "float" as kind):
            low, high = case.domain.limits(Quantity(name))
            low = math.ceil(max(low, min(-WIDTH, high - WIDTH)))
            integers = f"st.integers({low}, {math.floor(min(high, max(WIDTH, low + WIDTH)))})"
            return integers if kind == "int" else f"{integers}.map(float)"
        case shapes.Scalar("str"):
            return f'st.text("abcABC ", {sizes})'
        case shapes.BOOL:
            return "st.booleans()"
        case shapes.NONE:
            return "st.none()"
        case shapes.OneOf(options):
            return " | ".join(map(of, options))
        case shapes.Row(items):
            return f"st.tuples({', '.join(map(of, items))})"
        case shapes.Many(container, item) if container is list or isinstance(item, shapes.Scalar):
            maker = "lists" if container is tuple else f"{container.__name__}s"
            return f"st.{maker}({of(item)}, {sizes})" + (
                ".map(tuple)" if container is tuple else ""
            )
        case shapes.Table(shapes.Scalar() as key, value):
            return f"st.dictionaries({of(key)}, {of(value)}, {sizes})"
    raise _NoStrategyError
