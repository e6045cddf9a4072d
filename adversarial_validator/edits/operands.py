"""Edits for a wrong constant, variable, slice or item."""

import ast
import builtins
import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from string import ascii_lowercase

from adversarial_validator.arguments.shapes import is_number
from adversarial_validator.edits.scope import Edit, Scope
from adversarial_validator.source.outline import Outline, names_used, parameters_of, walk_body

MAX_ITEMS = 14
MAX_CONSTANT_EDITS = 3_000
BORROWED_WEIGHT = 0.02


def operand_edits(scope: Scope) -> Iterator[Edit]:
    constants = list(islice(_constant_edits(scope), MAX_CONSTANT_EDITS))
    yield from constants
    yield from _repeated_constant_edits(scope, constants)
    for node in scope.nodes:
        match node:
            case ast.Name(id=name) if name in scope.variables:
                yield from _variable_edits(scope, node)
            case ast.Subscript(value=whole, slice=ast.Slice(), ctx=ast.Load()):
                yield scope.replace(node, scope.text(whole), 0.4)
            case ast.List() | ast.Tuple() | ast.Set() if len(node.elts) <= MAX_ITEMS:
                yield from _item_edits(scope, node)
            case ast.comprehension(iter=source, ifs=[condition]):
                start, stop = scope.outline.span(source)[1], scope.outline.span(condition)[1]
                yield Edit(start, stop, "", condition.lineno, 0.4, is_mutant=True)
        if isinstance(node, ast.Slice):
            yield from _slice_edits(scope, node)


def _constant_edits(scope: Scope) -> Iterator[Edit]:
    for node in scope.nodes:
        match node:
            case ast.Constant(value=bool(value)):
                yield scope.replace(node, str(not value), 0.8, is_mutant=True)
            case ast.Constant(value=int(value) | float(value)):
                yield from _number_edits(scope, node, value)
            case ast.Constant(value=str(value)):
                yield from _string_edits(scope, node, value)


def _variable_edits(scope: Scope, node: ast.Name) -> Iterator[Edit]:
    weight = 1 / len(scope.variables)
    yield from (scope.replace(node, other, weight) for other in scope.variables)
    if isinstance(node.ctx, ast.Store):
        return
    for parameter in parameters_of(scope.function):
        yield scope.replace(node, f"len({parameter.arg})", weight / 2)
    if isinstance(scope.parents[node], ast.Call | ast.For | ast.comprehension):
        for other in scope.variables[:MAX_ITEMS]:
            yield scope.replace(node, f"{node.id}[:{other}]", weight / 4)
            yield scope.replace(node, f"{node.id}[{other}:]", weight / 4)


def _repeated_constant_edits(scope: Scope, edits: Sequence[Edit]) -> Iterator[Edit]:
    """The same slip made wherever a constant is written, and every True swapped with False."""
    source = scope.outline.source
    changes: dict[object, list[Edit]] = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: edit.start):
        old = source[edit.start : edit.stop]
        together = changes["truth" if old in ("True", "False") else (old, edit.text)]
        if not together or together[-1].stop <= edit.start:
            together.append(edit)
    for together in changes.values():
        if len(together) > 1:
            first, last = together[0], together[-1]
            text = "".join(a.text + source[a.stop : b.start] for a, b in pairwise(together))
            whole = Edit(first.start, last.stop, text + last.text, first.line, first.weight / 2)
            yield replace(whole, parts=tuple(together))


def _number_edits(scope: Scope, node: ast.Constant, value: float) -> Iterator[Edit]:
    def becomes(number: float, weight: float, is_mutant: bool = False) -> Edit:
        text = repr(float(number) if isinstance(value, float) else number)
        return scope.replace(node, text, weight, is_mutant=is_mutant)

    yield from (becomes(value + step, 0.7, is_mutant=True) for step in (1, -1))
    yield from (becomes(number, 0.4) for number in scope.words.numbers)
    yield from (becomes(number, 0.25) for number in (0, 1, -1, 2, 10, -value))
    whole = [n for n in scope.words.numbers if isinstance(n, int) and n > 1][:6]
    yield from (becomes(a * b, 0.1) for a in whole for b in whole if a < b)
    yield from (becomes(number, 0.1) for number in (value * 2, value * 10, value // 10, value + 2))
    yield from (scope.replace(node, name, 0.05) for name in scope.variables)
    if abs(value) > 1:
        sizes = (f"len({parameter.arg})" for parameter in parameters_of(scope.function))
        yield from (scope.replace(node, size, 0.05) for size in sizes)


def _string_edits(scope: Scope, node: ast.Constant, value: str) -> Iterator[Edit]:
    def becomes(new: str, weight: float, is_mutant: bool = False) -> Edit:
        text = repr(new)
        if scope.text(node).endswith('"') and '"' not in new:
            text = f'"{text[1:-1]}"'
        return scope.replace(node, text, weight, is_mutant=is_mutant)

    yield becomes(value[:-1] or " ", 0.15, is_mutant=True)
    yield from (becomes(word, 0.4) for word in scope.words.strings)
    yield from (becomes(new, 0.3) for new in ("", " ", value.lower(), value.upper(), value.strip()))
    if len(value) == 1 and not value.isalnum():
        marks = dict.fromkeys(re.findall(r"[^\w\n]", scope.outline.docstring))
        yield from (becomes(mark, 0.1) for mark in marks)
    if re.search(r"\w", value):
        spellings = difflib.get_close_matches(value, re.findall(r"\w+", scope.outline.docstring))
        yield from (becomes(word, 0.5) for word in spellings)
    if not isinstance(scope.parents[node], ast.Return) and 1 < len(value) < MAX_ITEMS * 2:
        yield becomes(value + value.swapcase(), 0.4)
        yield from (becomes(value.replace(char, ""), 0.1) for char in value)
        known = "".join(scope.words.strings) + ascii_lowercase * value.isalpha()
        missing = dict.fromkeys(char for char in known if char not in value)
        yield from (becomes(value + char, 0.1) for char in missing)


def _slice_edits(scope: Scope, node: ast.Slice) -> Iterator[Edit]:
    for bound in filter(None, (node.lower, node.upper, node.step)):
        yield Edit(*scope.outline.span(bound), "", bound.lineno, 0.3)
    if not node.step and (only := node.lower or node.upper) and not (node.lower and node.upper):
        moved = f":{scope.text(only)}" if node.lower else f"{scope.text(only)}:"
        yield Edit(*scope.outline.span(node), moved, node.lineno, 0.3)


def _item_edits(scope: Scope, node: ast.List | ast.Tuple | ast.Set) -> Iterator[Edit]:
    span = scope.outline.span
    for index, (left, right) in enumerate(pairwise(node.elts)):
        yield Edit(span(left)[1], span(right)[1], "", node.lineno, 0.2)
        if index == 0:
            yield Edit(span(left)[0], span(right)[0], "", node.lineno, 0.2)
        between = scope.outline.source[span(left)[1] : span(right)[0]]
        swapped = scope.text(right) + between + scope.text(left)
        yield Edit(span(left)[0], span(right)[1], swapped, node.lineno, 0.4)
    if node.elts and isinstance(last := node.elts[-1], ast.Constant):
        words = scope.words.numbers if is_number(last.value) else scope.words.strings
        end = span(last)[1]
        yield from (Edit(end, end, f", {word!r}", node.lineno, 0.2) for word in words)


def borrowed_edits(scope: Scope, donors: Sequence[Outline]) -> Iterator[Edit]:
    """Put a condition or a returned expression from another implementation in place of ours."""
    foreign = {name for donor in donors for name in names_used(donor.function)}
    unknown = foreign - {*scope.variables, *scope.outline.definitions, *dir(builtins)}
    for role in ("test", "value"):
        offers = {
            donor.text(offer)
            for donor in donors
            for offer in _holding(walk_body(donor.function), role)
            if not names_used(offer) & unknown and "\n" not in donor.text(offer)
        }
        for node in _holding(scope.nodes, role):
            own = set(re.findall(r"\w+", scope.text(node)))
            for offer in sorted(offers):
                if own & set(re.findall(r"\w+", offer)):
                    yield scope.replace(node, offer, BORROWED_WEIGHT)


def _holding(nodes: Iterable[ast.AST], role: str) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.If | ast.While | ast.Return | ast.Assign) and getattr(
            node, role, None
        ):
            yield getattr(node, role)
