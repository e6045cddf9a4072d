"""The code lets several types into one block, and crashes there on one of them."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import Any

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.parts import with_all_changed
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.oracles.judgement import Failure, Judgement, broken_rule
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.run.outcomes import has_failed, in_words, lines_run
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.source.outline import (
    Function,
    last_line,
    last_name,
    names_used,
    walk_body,
)

MAX_TWINS = 10
_CONVERSIONS: dict[tuple[str, str], Callable[[Any], object]] = {
    ("str", "bytes"): lambda text: text.encode(errors="replace"),
    ("list", "tuple"): tuple,
    ("tuple", "list"): list,
    ("int", "float"): float,
}


def judge_tested_types(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    for test, lines in () if known.bugs else _guarded_blocks(subject.code.function):
        names, tested = _types_in(test), names_used(test) & subject.domain.shapes.keys()
        working = [
            scenario
            for scenario, outcome in runner.judged(subject, subject.plain(scenarios)).items()
            if outcome.status is Status.RETURNED and lines_run([outcome]) & {*lines}
        ]
        for old, new in sorted(_CONVERSIONS.keys() & permutations(names, 2)):
            twins = filter(None, (_converted(subject, each, tested, old, new) for each in working))
            outcomes = runner.judged(subject, list(twins)[:MAX_TWINS])
            if outcomes and all(
                has_failed(each) and each.line in lines and new in each.message
                for each in outcomes.values()
            ):
                scenario, outcome = next(iter(outcomes.items()))
                basis = f"The code tests for `{new}` beside `{old}`, and works only for `{old}`."
                words = scenario.call, "a result", in_words(outcome), basis
                finding = Finding(Grade.LIKELY, Fault.CRASH, *words, outcome.line)
                failure = broken_rule(subject, scenario, finding, Expectation.COMPLETES)
                return Judgement((failure,), rules=(partial(_judge_repair, failure),))
    return Judgement()


def _judge_repair(
    failure: Failure, subject: Subject, _all: Sequence[Scenario], runner: Runner, _known: Judgement
) -> Judgement:
    """To remove the test for the type is no repair."""
    [outcome] = runner.run_checks(subject, [failure.check])
    return Judgement(() if outcome.status is Status.RETURNED else (failure,))


def _guarded_blocks(function: Function) -> Iterator[tuple[ast.expr, range]]:
    """Each `isinstance` that lets several types through, and the lines that they then reach."""
    for node in walk_body(function):
        match node:
            case ast.If(test=test, body=body) if _types_in(test):
                yield test, range(body[0].lineno, last_line(body[-1]) + 1)
            case ast.If(test=ast.UnaryOp(ast.Not(), test), body=[ast.Raise()]) if (
                node in function.body and _types_in(test)
            ):
                yield test, range(last_line(node) + 1, last_line(function) + 1)


def _types_in(test: ast.expr) -> list[str]:
    match test:
        case ast.Call(ast.Name("isinstance"), [_, ast.Tuple() | ast.BinOp() as types]):
            return [last_name(each) for each in ast.walk(types) if isinstance(each, ast.Name)]
    return []


def _converted(
    subject: Subject, scenario: Scenario, tested: set[str], old: str, new: str
) -> Scenario | None:
    """None unless the values of that type are in one argument: a `tested` one, if any is named."""

    def of_type(value: object) -> list[object]:
        return [part for part in shapes.contents(value) if type(part).__name__ == old]

    def convert(_key: object, part: object) -> object:
        return _CONVERSIONS[old, new](part) if type(part).__name__ == old else part

    arguments = {**subject.domain.defaults, **scenario.values}
    holders = [name for name, value in arguments.items() if of_type(value)]
    if len(holders) != 1 or holders[0] not in scenario.values or scenario.steps:
        return None
    if tested and holders[0] not in tested:
        return None
    is_nested = any(of_type(part)[1:] for part in of_type(arguments[holders[0]]))
    return None if is_nested else with_all_changed(scenario, subject.domain.signature, convert)
