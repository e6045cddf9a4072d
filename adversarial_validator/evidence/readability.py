"""Judging an edit by whether it leaves code that an author would have written."""

import ast
import re
from collections.abc import Sequence

from adversarial_validator.evidence.casefile import Casefile
from adversarial_validator.evidence.runner import lines_run
from adversarial_validator.evidence.signature import Input
from adversarial_validator.source.outline import Outline, local_names, walk_body


def readability(case: Casefile, code: Outline) -> float:
    """Above 1 if `code` reads more like finished code than the current version, below 1 if less.

    Authors use the variables that they make, and the constants that they document.
    """
    factor = 0.15 ** (_unused_names(code) - _unused_names(case.current))
    documented = {*case.stated_words.numbers, *case.stated_words.strings} - {0, 1}
    factor *= 3.0 ** (
        len(documented & _constants(code)) - len(documented & _constants(case.current))
    )
    return factor * 0.1 ** (_idle_operations(code) - _idle_operations(case.current))


def newly_dead_statements(case: Casefile, code: Outline, inputs: Sequence[Input]) -> int:
    """How many more statements these inputs leave unrun in `code` than in the current version."""

    def dead(version: Outline) -> int:
        stated = case.claim_outcomes(case.example_claims, version)
        run = lines_run([*case.observe(inputs, version).values(), *stated])
        statements = (node for node in walk_body(version.function) if isinstance(node, ast.stmt))
        return sum(statement.lineno not in run for statement in statements)

    return dead(code) - dead(case.current)


def _unused_names(code: Outline) -> int:
    unused = 0
    for function in (code.function, *code.helpers):
        names = [node for node in walk_body(function) if isinstance(node, ast.Name)]
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        unused += sum(name not in read and name != "_" for name in local_names(function))
    return unused


def _constants(code: Outline) -> set[object]:
    return {node.value for node in walk_body(code.function) if isinstance(node, ast.Constant)}


def _idle_operations(code: Outline) -> int:
    """Such as `x + 0`, `x == x`, `a > x < b` and an item listed twice."""
    idle = 0
    for node in walk_body(code.function):
        match node:
            case ast.BinOp(op=operator, right=operand) | ast.AugAssign(op=operator, value=operand):
                neutral = "[01]" if isinstance(operator, ast.Mult | ast.FloorDiv | ast.Pow) else "0"
                idle += bool(re.fullmatch(rf"{neutral}(\.0)?", ast.unparse(operand)))
            case ast.Compare(left=left, comparators=[right]):
                idle += ast.dump(left) == ast.dump(right)
            case ast.Compare(ops=[first, second]):
                idle += isinstance(first, ast.Lt | ast.LtE) != isinstance(second, ast.Lt | ast.LtE)
            case ast.Tuple(elts=items) | ast.Set(elts=items):
                idle += len({ast.dump(item) for item in items}) < len(items) > 2
    return idle
