"""Hypothesis properties for the emitted tests: rules that held on every input that we tried."""

import math
from collections.abc import Iterator, Sequence

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.signature import Passing, in_order
from adversarial_validator.edits.screening import QUICK_CALL_SECONDS
from adversarial_validator.oracles.properties.evaluating import result_of, truth_of
from adversarial_validator.oracles.properties.stated import assertions_of
from adversarial_validator.oracles.return_types import (
    declared_types,
    has_wrong_type,
    isinstance_argument,
)
from adversarial_validator.records import Expectation, Property
from adversarial_validator.run.coverage import total_coverage
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.spec.preconditions import Quantity
from adversarial_validator.spec.properties import OLD, RESULT

MIN_INPUTS = 30
WIDTH = 100


class _NoStrategyError(Exception):
    pass


def properties_of(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Property]:
    outcomes = list(runner.observe(subject, scenarios).values())
    is_total = all(o.status is Status.RETURNED and not o.touched_files for o in outcomes)
    is_quick = sum(o.seconds for o in outcomes) < QUICK_CALL_SECONDS * len(outcomes)
    is_safe = not runner.stalled_calls and len(outcomes) == len(scenarios) >= MIN_INPUTS
    # New inputs run outside the sandbox, so no branch may hold what we have never seen it do.
    is_safe = is_safe and not total_coverage(subject, scenarios, runner).missed
    domain = subject.domain
    wanted = [p for p in domain.signature.parameters if p.passing is not Passing.STARRED]
    if not (is_total and is_quick and is_safe and wanted) or domain.guessed:
        return
    try:
        strategies = {p.name: _strategy(subject, p.name, domain.shapes[p.name]) for p in wanted}
        assumptions = tuple(_assumptions(subject))
    except _NoStrategyError:
        return
    call = domain.signature.call({name: name for name in strategies})
    types = declared_types(subject.code)
    if types and not any(o.is_iterator or has_wrong_type(o, types) for o in outcomes):
        yield Property(
            call, strategies, assumptions, Expectation.HAS_TYPE, isinstance_argument(types)
        )
    else:
        yield Property(call, strategies, assumptions, Expectation.COMPLETES, "")
    if subject.statement.keeps_arguments and not any(o.changed_arguments for o in outcomes):
        yield Property(call, strategies, assumptions, Expectation.KEEPS_ARGUMENTS, "")
    # Here the parameters are the test's own, so nothing can be renamed or built twice.
    is_plain = len(wanted) == len(domain.shapes) and RESULT not in {*strategies, subject.code.name}
    result = result_of(subject, call, is_iterator=any(o.is_iterator for o in outcomes))
    for assertion in assertions_of(subject) if is_plain else ():
        truth = truth_of(subject, assertion, scenarios, runner)
        if sum(truth.values()) == len(scenarios) and f"{OLD}(" not in assertion.expression:
            test = in_order(f"{RESULT} := {result}", f"bool({assertion.expression})")
            yield Property(test, strategies, assumptions, Expectation.EQUALS, "True")


def _assumptions(subject: Subject) -> Iterator[str]:
    """The stated limits that a strategy's own range cannot express."""
    yield from subject.statement.preconditions
    for bound in subject.domain.bounds:
        sides = [side for side in (bound.low, bound.high) if isinstance(side, Quantity)]
        kinds = [subject.domain.shapes[side.parameter] for side in sides]
        numeric = [kind in (shapes.INT, shapes.FLOAT) for kind in kinds]
        if len(sides) == 2:
            if not all(
                is_number != side.is_length for is_number, side in zip(numeric, sides, strict=True)
            ):
                raise _NoStrategyError
            yield str(bound)


def _strategy(subject: Subject, name: str, shape: shapes.Shape) -> str:
    def of(inner: shapes.Shape) -> str:
        return _strategy(subject, name, inner)

    shortest, longest = subject.domain.limits(Quantity(name, is_length=True))
    sizes = f"max_size={int(min(longest, max(shortest, 0) + 8))}"
    sizes = f"min_size={int(shortest)}, {sizes}" if shortest > 0 else sizes
    match shape:
        case shapes.Scalar("int" | "float" as kind):
            low, high = subject.domain.limits(Quantity(name))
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
