"""Makes the edits that fix a wrong constant, variable, slice or item."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from adversarial_validator.engine.arguments.parts import is_number
from adversarial_validator.engine.edits.scope import Edit, EditScope, Rank
from adversarial_validator.source.outline import Outline, names_used, parameters_of, walk_body

MAX_ITEMS = 14
MAX_CONSTANT_EDITS = 3_000


def operand_edits(scope: EditScope) -> Iterator[Edit]:
    yield from islice(_constant_edits(scope), MAX_CONSTANT_EDITS)
    for node in scope.nodes:
        match node:
            case ast.Name(id=name) if name in scope.variables:
                yield from _variable_edits(scope, node)
            case ast.Subscript(value=whole, slice=ast.Slice(), ctx=ast.Load()):
                yield scope.replace(node, scope.text(whole), Rank.OCCASIONAL)
            case ast.List() | ast.Tuple() | ast.Set() if len(node.elts) <= MAX_ITEMS:
                yield from _item_edits(scope, node)
            case ast.Slice():
                yield from _slice_edits(scope, node)
            case ast.comprehension(iter=source, ifs=[condition]):
                start, stop = scope.span(source)[1], scope.span(condition)[1]
                yield Edit(start, stop, "", condition.lineno, Rank.OCCASIONAL, is_mutant=True)


def _constant_edits(scope: EditScope) -> Iterator[Edit]:
    for node in scope.nodes:
        match node:
            case ast.Constant(value=bool(value)):
                yield scope.replace(node, str(not value), Rank.COMMON, is_mutant=True)
            case ast.Constant(value=int(value) | float(value)):
                yield from _number_edits(scope, node, value)
            case ast.Constant(value=str(value)):
                yield from _string_edits(scope, node, value)


def _variable_edits(scope: EditScope, node: ast.Name) -> Iterator[Edit]:
    yield from (scope.replace(node, other, Rank.OCCASIONAL) for other in scope.variables)
    if isinstance(node.ctx, ast.Load):
        for parameter in parameters_of(scope.function):
            yield scope.replace(node, f"len({parameter.arg})", Rank.RARE)


def _number_edits(scope: EditScope, node: ast.Constant, value: float) -> Iterator[Edit]:
    def becomes(number: float, rank: Rank, is_mutant: bool = False) -> Edit:
        text = repr(float(number) if isinstance(value, float) else number)
        return scope.replace(node, text, rank, is_mutant=is_mutant)

    yield from (becomes(value + step, Rank.COMMON, is_mutant=True) for step in (1, -1))
    yield from (becomes(number, Rank.OCCASIONAL) for number in scope.words.numbers)
    yield from (becomes(number, Rank.OCCASIONAL) for number in (0, 1, -1, 2, 10, -value))
    yield from (scope.replace(node, name, Rank.RARE) for name in scope.variables)
    if abs(value) > 1:
        sizes = (f"len({parameter.arg})" for parameter in parameters_of(scope.function))
        yield from (scope.replace(node, size, Rank.RARE) for size in sizes)


def _string_edits(scope: EditScope, node: ast.Constant, value: str) -> Iterator[Edit]:
    def becomes(new: str, rank: Rank, is_mutant: bool = False) -> Edit:
        text = repr(new)
        if scope.text(node).endswith('"') and '"' not in new:
            text = f'"{text[1:-1]}"'
        return scope.replace(node, text, rank, is_mutant=is_mutant)

    yield becomes(value[:-1] or " ", Rank.RARE, is_mutant=True)
    yield from (becomes(word, Rank.OCCASIONAL) for word in scope.words.strings)
    for new in ("", " ", value.lower(), value.upper(), value.strip()):
        yield becomes(new, Rank.OCCASIONAL)


def _slice_edits(scope: EditScope, node: ast.Slice) -> Iterator[Edit]:
    for bound in filter(None, (node.lower, node.upper, node.step)):
        yield Edit(*scope.span(bound), "", bound.lineno, Rank.OCCASIONAL)
    if not node.step and (only := node.lower or node.upper) and not (node.lower and node.upper):
        moved = f":{scope.text(only)}" if node.lower else f"{scope.text(only)}:"
        yield Edit(*scope.span(node), moved, node.lineno, Rank.OCCASIONAL)


def _item_edits(scope: EditScope, node: ast.List | ast.Tuple | ast.Set) -> Iterator[Edit]:
    for index, (left, right) in enumerate(pairwise(map(scope.span, node.elts))):
        yield Edit(left[1], right[1], "", node.lineno, Rank.RARE)
        if index == 0:
            yield Edit(left[0], right[0], "", node.lineno, Rank.RARE)
        yield scope.swap(left, right, node.lineno, Rank.OCCASIONAL)
    if node.elts and isinstance(last := node.elts[-1], ast.Constant):
        words = scope.words.numbers if is_number(last.value) else scope.words.strings
        end = scope.span(last)[1]
        yield from (Edit(end, end, f", {word!r}", node.lineno, Rank.RARE) for word in words)


def borrowed_edits(scope: EditScope, donors: Sequence[Outline]) -> Iterator[Edit]:
    """Put a condition or a returned expression from another implementation in place of ours."""
    foreign = {name for donor in donors for name in names_used(donor.function)}
    unknown = foreign - {*scope.variables, *scope.outline.definitions, *dir(builtins)}
    for role in ("test", "value"):
        offers = {
            donor.text(offer)
            for donor in donors
            for offer in _expressions(walk_body(donor.function), role)
            if not names_used(offer) & unknown and "\n" not in donor.text(offer)
        }
        for node in _expressions(scope.nodes, role):
            own = set(re.findall(r"\w+", scope.text(node)))
            for offer in sorted(offers):
                if own & set(re.findall(r"\w+", offer)):
                    yield scope.replace(node, offer, Rank.RARE)


def _expressions(nodes: Iterable[ast.AST], role: str) -> Iterator[ast.expr]:
    for node in nodes:
        part = getattr(node, role, None)
        if part and isinstance(node, ast.If | ast.While | ast.Return | ast.Assign):
            yield part
