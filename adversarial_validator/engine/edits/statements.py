"""Makes the edits that fix a needless, missing or misplaced statement."""

import ast
from collections.abc import Iterator, Sequence
from itertools import pairwise

from adversarial_validator.engine.edits.scope import Edit, EditScope, Rank
from adversarial_validator.project.spec.edge_rules import Edge, EdgeRule
from adversarial_validator.records import Expectation
from adversarial_validator.source.files import split_lines
from adversarial_validator.source.outline import body_of, mutable_defaults, parameters_of

_EDGE_TESTS = {Edge.EMPTY: "not {}", Edge.ZERO: "{} == 0", Edge.NEGATIVE: "{} < 0"}


def statement_edits(scope: EditScope) -> Iterator[Edit]:
    for block in _blocks(scope):
        for statement in block:
            yield from _removals(scope, statement, is_alone=len(block) == 1)
            yield from _moves(scope, statement)
        for first, second in pairwise(block):
            start, first_stop = scope.outline.line_span(first)
            second_start, stop = scope.outline.line_span(second)
            between = scope.outline.source[first_stop:second_start]
            swapped = _lines(scope, second) + between + _lines(scope, first)
            yield Edit(start, stop, swapped, first.lineno, Rank.RARE)


def _blocks(scope: EditScope) -> Iterator[list[ast.stmt]]:
    blocks = [body_of(scope.function)]
    for node in scope.nodes:
        if isinstance(node, ast.stmt):
            blocks += [getattr(node, part, []) for part in ("body", "orelse")]
    for block in blocks:
        starts = all(scope.outline.starts_line(statement) for statement in block)
        if block and starts and not scope.text(block[0]).startswith("elif"):
            yield block


def _lines(scope: EditScope, statement: ast.stmt, indent: str | None = None) -> str:
    """Return the statement's lines, moved to `indent` if one is given."""
    own = scope.outline.indent(statement)
    lines = split_lines(scope.outline.whole_lines(statement).rstrip("\n") + "\n")
    new = own if indent is None else indent
    return "".join(new + line.removeprefix(own) if line.strip() else line for line in lines)


def _replace(
    scope: EditScope, statement: ast.stmt, text: str, rank: Rank, is_mutant: bool = False
) -> Edit:
    return Edit(*scope.outline.line_span(statement), text, statement.lineno, rank, is_mutant)


def _removals(scope: EditScope, statement: ast.stmt, *, is_alone: bool) -> Iterator[Edit]:
    indent = scope.outline.indent(statement)
    if not is_alone and not isinstance(statement, ast.Pass):
        is_simple = isinstance(statement, ast.AugAssign | ast.Expr | ast.Break | ast.Continue)
        rank = Rank.RARE if isinstance(statement, ast.For | ast.While) else Rank.COMMON
        yield _replace(scope, statement, "", rank, is_mutant=is_simple)
    match statement:
        case ast.Break():
            yield _replace(scope, statement, f"{indent}continue\n", Rank.OCCASIONAL, is_mutant=True)
        case ast.Continue():
            yield _replace(scope, statement, f"{indent}break\n", Rank.OCCASIONAL, is_mutant=True)
        case ast.If(body=body, orelse=orelse) if scope.outline.starts_line(body[0]):
            unconditional = "".join(_lines(scope, each, indent) for each in body)
            yield _replace(scope, statement, unconditional, Rank.OCCASIONAL)
            start = scope.outline.line_span(body[-1])[1]
            stop = scope.outline.line_span(statement)[1]
            if orelse:
                yield from _swapped_arms(scope, body, orelse)
                yield Edit(start, stop, "", statement.lineno, Rank.OCCASIONAL)
            elif isinstance(scope.parents[statement], ast.FunctionDef | ast.For | ast.While):
                at = scope.span(statement)[0]
                yield Edit(at, at + len("if"), "while", statement.lineno, Rank.RARE)
                yield Edit(at, at + len("if"), "elif", statement.lineno, Rank.RARE)


def _swapped_arms(scope: EditScope, body: list[ast.stmt], orelse: list[ast.stmt]) -> Iterator[Edit]:
    if scope.outline.indent(orelse[0]) == scope.outline.indent(body[0]):
        first, second = ((scope.span(arm[0])[0], scope.span(arm[-1])[1]) for arm in (body, orelse))
        yield scope.swap(first, second, body[0].lineno, Rank.COMMON)


def _moves(scope: EditScope, statement: ast.stmt) -> Iterator[Edit]:
    """Yield the edit that moves the last statement of a block out of that block."""
    if not isinstance(statement, ast.If | ast.For | ast.While):
        return
    indent = scope.outline.indent(statement)
    block = statement.orelse or statement.body
    if len(block) > 1 and scope.outline.starts_line(block[-1]):
        yield _replace(scope, block[-1], _lines(scope, block[-1], indent), Rank.OCCASIONAL)


def guard_edits(scope: EditScope, rules: Sequence[EdgeRule]) -> Iterator[Edit]:
    """Add a check for each edge case that the docstring describes and the code does not handle."""
    statements = body_of(scope.function)
    if not statements or not scope.outline.starts_line(statements[0]):
        return
    top, indent = scope.outline.line_span(statements[0])[0], scope.outline.indent(statements[0])
    unit = indent.removeprefix(scope.outline.indent(scope.function))
    exits = [ast.unparse(node) for node in scope.nodes if isinstance(node, ast.Return | ast.Raise)]
    for rule in rules:
        test = _EDGE_TESTS[rule.edge].format(rule.parameter)
        is_error = rule.expectation is Expectation.RAISES
        action = f"{'raise' if is_error else 'return'} {rule.expected}"
        if not any(known.partition("(")[0] == action for known in exits):
            if is_error:
                action += f'("{rule.parameter} is {rule.edge}")'
            text = f"{indent}if {test}:\n{indent}{unit}{action}\n"
            yield Edit(top, top, text, statements[0].lineno, Rank.COMMON)


def aliasing_edits(scope: EditScope) -> Iterator[Edit]:
    """Copy an argument before it is changed, and make a mutable default afresh for each call."""
    statements = body_of(scope.function)
    if not statements or not scope.outline.starts_line(statements[0]):
        return
    top, indent = scope.outline.line_span(statements[0])[0], scope.outline.indent(statements[0])
    names = [parameter.arg for parameter in parameters_of(scope.function)]
    for node in scope.nodes:
        match node:
            case ast.Assign(value=ast.Name() | ast.Attribute() as value) if (
                scope.text(value).partition(".")[0] in names
            ):
                yield scope.replace(value, f"{scope.text(value)}.copy()", Rank.OCCASIONAL)
            case ast.Expr(value=ast.Call(func=ast.Attribute(ast.Name(id=name), "sort")) as call):
                arguments = ", ".join([name, *map(scope.text, call.keywords)])
                text = f"{name} = sorted({arguments})"
                yield Edit(*scope.span(node), text, node.lineno, Rank.OCCASIONAL)
    for name in names:
        yield Edit(top, top, f"{indent}{name} = {name}.copy()\n", statements[0].lineno, Rank.RARE)
    unit = indent.removeprefix(scope.outline.indent(scope.function))
    for name, default in mutable_defaults(scope.function).items():
        start, stop = scope.span(default)
        guard = f"{indent}if {name} is None:\n{indent}{unit}{name} = {scope.text(default)}\n"
        text = f"None{scope.outline.source[stop:top]}{guard}"
        yield Edit(start, top, text, statements[0].lineno, Rank.OCCASIONAL)
