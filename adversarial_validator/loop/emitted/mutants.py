"""Mutants that imitate the mistakes of a later change, which the emitted tests should catch."""

import ast
from collections.abc import Iterator, Sequence
from itertools import product

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.edits import Edit, small_edits
from adversarial_validator.engine.edits.scope import EditScope, Rank
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sandbox.values import NamedValue
from adversarial_validator.source.outline import Function, dotted_name, first_line, last_line

MAX_EDITS = 200
MAX_MEMBERS = 6
_GROWS = ("add", "append", "appendleft", "extend", "insert", "setdefault", "update")


def own_functions(subject: Subject) -> list[Function]:
    """Return the function and its private helpers. A public helper has tests of its own."""
    code = subject.code
    return [code.function, *(each for each in code.helpers if each.name.startswith("_"))]


def likely_mutants(subject: Subject) -> list[Edit]:
    functions, source = own_functions(subject), subject.code.source
    nodes = [n for each in functions for n in EditScope(subject.code, each, Vocabulary()).nodes]
    lines = {n for each in functions for n in range(first_line(each), last_line(each) + 1)}
    edits = (edit for edit in small_edits(subject.code, Vocabulary()) if edit.line in lines)
    # To notice an added `.strip()`, a test would have to pin what odd input happens to give.
    changes = [edit for edit in edits if source[edit.start : edit.stop] not in edit.text]
    families = (_other_members, _falsy_as_absent, _forgetting, _other_attributes)
    return [*(edit for family in families for edit in family(subject, nodes)), *changes[:MAX_EDITS]]


def _falsy_as_absent(subject: Subject, nodes: Sequence[ast.AST]) -> Iterator[Edit]:
    """Yield mutants that treat any falsy value as None, as `not x` does in place of `x is None`."""
    for node in nodes:
        match node:
            case ast.Compare(ast.Name() | ast.Attribute() as left, [ast.Is() | ast.IsNot() as how]):
                joint = "or not" if isinstance(how, ast.Is) else "and"
                text = f"({subject.code.text(node)} {joint} {subject.code.text(left)})"
                yield Edit(*subject.code.span(node), text, node.lineno, Rank.COMMON)


def _other_attributes(subject: Subject, nodes: Sequence[ast.AST]) -> Iterator[Edit]:
    """Yield mutants that swap a compared attribute for another that the function compares."""
    compared = [
        side
        for node in nodes
        if isinstance(node, ast.Compare)
        for side in (node.left, *node.comparators)
        if isinstance(side, ast.Attribute)
    ]
    for node in compared[:MAX_MEMBERS]:
        stop = subject.code.span(node)[1]
        for name in sorted({other.attr for other in compared} - {node.attr})[:MAX_MEMBERS]:
            yield Edit(stop - len(node.attr), stop, name, node.lineno, Rank.COMMON)


def _other_members(subject: Subject, nodes: Sequence[ast.AST]) -> Iterator[Edit]:
    """Yield mutants that compare with another member of the same enum."""
    choices = [part.options for part in subject.domain.parts if isinstance(part, shapes.Enumerated)]
    for node in nodes:
        match node:
            case ast.Compare(left, [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()], [right]):
                members = next((c for c in choices if NamedValue(dotted_name(right)) in c), ())
                names = [m.dotted for m in members[:MAX_MEMBERS] if isinstance(m, NamedValue)]
                for name, operator in product(names, ("==", "!=")):
                    text = f"({subject.code.text(left)}) {operator} {name}"
                    yield Edit(*subject.code.span(node), text, node.lineno, Rank.COMMON)


def _forgetting(subject: Subject, nodes: Sequence[ast.AST]) -> Iterator[Edit]:
    """Yield mutants that clear a container before adding to it."""
    code = subject.code
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Subscript(value=container)]):
                pass
            case ast.Expr(ast.Call(ast.Attribute(container, method))) if method in _GROWS:
                pass
            case _:
                continue
        while isinstance(container, ast.Call | ast.Subscript):
            inner = container.func if isinstance(container, ast.Call) else container
            container = getattr(inner, "value", inner)
        if name := dotted_name(container):
            start = code.span(node)[0]
            yield Edit(start, start, f"{name}.clear(); ", node.lineno, Rank.COMMON)
