"""Judging an edit by whether it leaves code that an author would have written."""

import ast
import re
from collections.abc import Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.edits import Edit
from adversarial_validator.run.outcomes import lines_run
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.loops import stuck_loops
from adversarial_validator.source.outline import Outline, local_names, walk_body

_COMPARISON_PHRASES: dict[type, str] = {
    ast.GtE: "(?:from|at least) {0}(?! to)|{0} (?:or|and) (?:more|above|over|higher|older|up)",
    ast.Gt: "(?:above|over|(?:more|greater|older|longer) than|exceeds) {0}",
    ast.Lt: "(?:below|under|(?:less|fewer|younger|shorter) than) {0}",
    ast.LtE: "(?:up to|at most) {0}|{0} (?:or|and) (?:less|fewer|below|under|lower|younger)",
}


def readability(subject: Subject, code: Outline) -> float:
    """Above 1 if `code` reads more like finished code than the current version, below 1 if less.

    Authors use the variables that they make, and the constants and tests that they document.
    """
    factor = 0.15 ** (_unused_names(code) - _unused_names(subject.code))
    documented = {*subject.stated_words.numbers, *subject.stated_words.strings} - {0, 1}
    factor *= 3.0 ** (
        len(documented & _constants(code)) - len(documented & _constants(subject.code))
    )
    factor *= 3.0 ** (_documented_tests(subject, code) - _documented_tests(subject, subject.code))
    return factor * 0.1 ** (_idle_operations(code) - _idle_operations(subject.code))


def newly_dead_statements(
    subject: Subject, code: Outline, scenarios: Sequence[Scenario], runner: Runner
) -> int:
    """How many more statements the scenarios leave unrun in `code` than in the subject."""

    def dead(version: Subject) -> int:
        stated = runner.run_checks(version, version.examples)
        run = lines_run([*runner.observe(version, scenarios).values(), *stated])
        nodes = walk_body(version.code.function)
        return sum(isinstance(node, ast.stmt) and node.lineno not in run for node in nodes)

    return dead(subject.with_code(code)) - dead(subject)


def _unused_names(code: Outline) -> int:
    unused = 0
    for function in (code.function, *code.helpers):
        names = [node for node in walk_body(function) if isinstance(node, ast.Name)]
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        unused += sum(name not in read and name != "_" for name in local_names(function))
    return unused


def _documented_tests(subject: Subject, code: Outline) -> int:
    """Comparisons that the docstring spells out, as "under 18" does `age < 18`."""
    count = 0
    for node in walk_body(code.function):
        match node:
            case ast.Compare(
                ops=[operator], comparators=[ast.Constant(value=int(n) | float(n))]
            ) if abs(n) < 1e6:
                if isinstance(node.left, ast.BinOp):
                    continue
                phrase = _COMPARISON_PHRASES.get(type(operator), "$^")
                count += subject.statement.mentions(phrase.format(rf"{n:g}(?![.,]?\d)"))
    return count


def _constants(code: Outline) -> set[object]:
    return {node.value for node in walk_body(code.function) if isinstance(node, ast.Constant)}


def _idle_operations(code: Outline) -> int:
    """Such as `x + 0`, `x == x`, `a > x < b`, an item listed twice and a stuck loop."""
    idle = len(stuck_loops(code))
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


def removes_logic(code: Outline, edit: Edit) -> bool:
    """It drops two words, or a call. Leaving something out is the mistake models share most."""
    old, new = code.source[edit.start : edit.stop], edit.text
    before, after = (len(re.findall(r"\w+|(?<=\w)\(", text)) for text in (old, new))
    return before - after >= 2
