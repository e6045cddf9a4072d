"""A function that splits, merges or regroups usually keeps some total."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import combinations, product
from math import prod
from typing import NamedTuple, TypeAlias

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.ancestry import known_calls
from adversarial_validator.oracles.properties.guessing import Relation, guessed
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import Construct, parse
from adversarial_validator.source.outline import Outline, last_name, walk_body
from adversarial_validator.spec.properties import RESULT

MAX_NUMBERS = 4
MAX_RELATIONS = 4
MIN_TOTALS = 4
_BASIS = "The parts add up to the same total before and after."
_Path: TypeAlias = tuple[str, ...]
_MAY_DROP = {"filter", "set", "min", "max", "islice", "nlargest", "nsmallest", "most_common"}


class _Total(NamedTuple):
    expression: str
    amount: Decimal


def kept_totals(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Relation]:
    """The totals that are equal before and after a known call which did regroup something."""
    outcomes = runner.judged(subject, known_calls(subject, runner) or subject.plain(scenarios)[:40])
    found: dict[str, str] = {}
    for scenario, outcome in outcomes.items():
        result = parse(outcome.value) if outcome.status is Status.RETURNED else None
        if outcome.is_iterator or outcome.changed_arguments or _size(result) < 2:
            continue
        for name, given in scenario.values.items():
            pairs = product(_totals(result, RESULT), _totals(given, name))
            for after, before in pairs if _size(given) != _size(result) else ():
                if after.amount == before.amount != 0 and after.expression != f"len({RESULT})":
                    is_inexact = float in map(type, shapes.contents([result, given]))
                    form = "round({} - {}, 6) == 0" if is_inexact else "{} == {}"
                    found[form.format(after.expression, before.expression)] = after.expression

    def is_varied(holding: Sequence[Scenario], expression: str) -> bool:
        results = (parse(outcome.value) for outcome in runner.observe(subject, holding).values())
        totals = (total for result in results for total in _totals(result, RESULT))
        return len({total for total in totals if total.expression == expression}) >= MIN_TOTALS

    may_drop = _may_drop_items(subject.code)
    for expression, total in list(found.items())[:MAX_RELATIONS]:
        assertion = guessed(expression, _BASIS, "keeps the total")
        is_shown_by = partial(is_varied, expression=total)
        yield Relation(subject, assertion, is_shown_by, lambda change: not may_drop)


def _size(value: object) -> int:
    return len(value) if isinstance(value, list | tuple | dict) else 0


def _totals(value: object, name: str) -> Iterator[_Total]:
    if not isinstance(value, list | tuple | dict):
        yield from (_Total(_access(name, path), n) for path, n in _numbers(value).items())
        return
    items, each = (
        (list(value.values()), f"{name}.values()")
        if isinstance(value, dict)
        else (list(value), name)
    )
    yield _Total(f"len({name})", Decimal(len(items)))
    if items and all(isinstance(item, list | tuple) for item in items):
        yield _Total(f"sum(map(len, {each}))", Decimal(sum(map(_size, items))))
    numbers = [_numbers(item) for item in items]
    paths = [p for p in numbers[0] if all(p in n for n in numbers)][:MAX_NUMBERS] if items else []
    for factors in [*((path,) for path in paths), *combinations(paths, 2)]:
        term = " * ".join(_access("item", path) for path in factors)
        expression = f"sum({each})" if term == "item" else f"sum({term} for item in {each})"
        yield _Total(expression, Decimal(sum(prod(n[p] for p in factors) for n in numbers)))


def _numbers(value: object, path: _Path = ()) -> dict[_Path, Decimal]:
    """By the way to each: `.name` for an attribute, and `[key]` for an item."""
    match value:
        case int() | float() | Construct("Decimal", (str() | int(),)) if not isinstance(
            value, bool
        ):
            with suppress(ArithmeticError):
                number = Decimal(str(value.args[0] if isinstance(value, Construct) else value))
                return {path: number} if number.is_finite() else {}
        case Construct(kwargs=fields) if len(path) < 3:
            return {
                p: n for key, part in fields for p, n in _numbers(part, (*path, f".{key}")).items()
            }
        case dict() | tuple() if not path:
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            return {p: n for key, part in parts for p, n in _numbers(part, (f"[{key!r}]",)).items()}
    return {}


def _access(name: str, path: _Path) -> str:
    return name + "".join(path)


def _may_drop_items(code: Outline) -> bool:
    """In a way that takes no branch, and that coverage therefore does not show."""
    return any(
        isinstance(node, ast.Slice | ast.SetComp)
        or (isinstance(node, ast.comprehension) and node.ifs)
        or (isinstance(node, ast.Call) and last_name(node) in _MAY_DROP and len(node.args) > 1)
        for node in walk_body(code.function)
    )
