"""Code that takes care to make no empty group in one place means to make none anywhere."""

import ast
from collections.abc import Iterator, Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.oracles.properties.guessing import Relation, guessed
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.outline import walk_body
from adversarial_validator.spec.properties import RESULT

MIN_COUNTS = 3


def filled_groups(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Relation]:
    def are_groups(holding: Sequence[Scenario]) -> bool:
        """The results are lists of lists, and of several lengths."""
        results = [parse(outcome.value) for outcome in runner.observe(subject, holding).values()]
        lists = [each for each in results if isinstance(each, list)]
        is_nested = all(isinstance(group, list | tuple) for each in lists for group in each)
        return is_nested and len(lists) == len(results) and len(set(map(len, lists))) >= MIN_COUNTS

    guard = next(filter(_skips_empty, walk_body(subject.code.function)), None)
    if isinstance(guard, ast.If) and not subject.statement.mentions("empty"):
        basis = f"Line {guard.lineno} takes care to make no empty group."
        assertion = guessed(f"all(map(len, {RESULT}))", basis, "makes no empty group")
        yield Relation(subject, assertion, are_groups, is_law=True)


def _skips_empty(node: ast.AST) -> bool:
    """As `if batch: yield batch` does."""
    match node:
        case ast.If(
            test=test,
            body=[
                ast.Expr(
                    ast.Yield(ast.Name(id=group))
                    | ast.Call(ast.Attribute(attr="append"), [ast.Name(id=group)])
                ),
                *_,
            ],
        ):
            is_joined = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
            return group in map(ast.unparse, getattr(test, "values", ()) if is_joined else [test])
    return False
