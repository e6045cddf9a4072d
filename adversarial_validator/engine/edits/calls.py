"""Makes the edits that fix a wrong, missing or needless call."""

import ast
from collections.abc import Iterator
from itertools import pairwise, product

from adversarial_validator.engine.edits.scope import Edit, EditScope, Rank
from adversarial_validator.source.outline import last_name, parameters_of

_CONFUSABLE = (
    ("min", "max"),
    ("any", "all"),
    ("sum", "len"),
    ("int", "float", "round"),
    ("sorted", "reversed", "list", "set"),
    ("floor", "ceil"),
    ("ord", "chr"),
    ("lower", "upper"),
    ("islower", "isupper"),
    ("lower", "upper", "swapcase", "title", "capitalize"),
    ("islower", "isupper", "isalpha", "isdigit", "isalnum"),
    ("startswith", "endswith"),
    ("strip", "lstrip", "rstrip"),
    ("find", "rfind", "index", "count"),
    ("split", "rsplit"),
    ("ljust", "rjust"),
    ("append", "extend"),
    ("keys", "values", "items"),
    ("union", "intersection", "difference"),
    ("match", "search", "fullmatch"),
    ("pop", "popleft"),
    ("sort", "reverse"),
)
_WRAPPERS = ("abs", "sorted", "set", "list", "tuple", "len", "int", "str", "round")
_SUFFIXES = (".lower()", ".upper()", ".strip()", "[::-1]", "[1:]", "[:-1]")


def call_edits(scope: EditScope) -> Iterator[Edit]:
    for node in scope.nodes:
        if isinstance(node, ast.Call):
            yield from _callee_edits(scope, node)
            yield from _argument_edits(scope, node)
        if isinstance(node, ast.expr) and _may_be_wrapped(scope, node):
            for wrapper in _WRAPPERS:
                yield scope.replace(node, f"{wrapper}({scope.text(node)})", Rank.RARE)
            for suffix in _SUFFIXES:
                yield scope.replace(node, scope.operand(node) + suffix, Rank.RARE)
        if isinstance(node, ast.expr) and isinstance(scope.parents[node], ast.Return):
            yield from _limits(scope, node)


def _limits(scope: EditScope, result: ast.expr) -> Iterator[Edit]:
    """Yield edits that add a forgotten cap or floor to a result."""
    text, names = scope.text(result), [each.arg for each in parameters_of(scope.function)]
    if not isinstance(result, ast.Constant | ast.Tuple | ast.Starred):
        yield scope.replace(result, f"max({text}, 0)", Rank.RARE)
        for name, limit in product(sorted({*names} - {"self", "cls", text}), ("min", "max")):
            yield scope.replace(result, f"{limit}({text}, {name})", Rank.RARE)


def _may_be_wrapped(scope: EditScope, node: ast.expr) -> bool:
    parent = scope.parents[node]
    if isinstance(parent, ast.Expr) or node is getattr(parent, "func", None):
        return False
    if isinstance(node, ast.Name):
        return isinstance(node.ctx, ast.Load) and node.id in scope.variables
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return is_read and isinstance(node, ast.Call | ast.BinOp | ast.Subscript | ast.ListComp)


def _callee_edits(scope: EditScope, call: ast.Call) -> Iterator[Edit]:
    name, stop = last_name(call.func), scope.span(call.func)[1]
    if not isinstance(call.func, ast.Name | ast.Attribute):
        return
    for family in _CONFUSABLE:
        if name in family:
            rank = Rank.COMMON if len(family) == 2 else Rank.OCCASIONAL
            yield from (Edit(stop - len(name), stop, other, call.lineno, rank) for other in family)
    if isinstance(scope.parents[call], ast.Expr):
        return  # Without its call, the statement would be a bare value that does nothing.
    if isinstance(call.func, ast.Attribute):
        yield scope.replace(call, scope.text(call.func.value), Rank.OCCASIONAL)
    for argument in call.args[:2]:
        yield scope.replace(call, scope.text(argument), Rank.OCCASIONAL)


def _argument_edits(scope: EditScope, call: ast.Call) -> Iterator[Edit]:
    """Yield the edits that drop an argument, swap two, or add one that is often forgotten."""

    def edit(start: int, stop: int, text: str) -> Edit:
        return Edit(start, stop, text, call.lineno, Rank.OCCASIONAL)

    spans = [*map(scope.span, call.args), *map(scope.span, call.keywords)]
    for left, right in pairwise(spans):
        yield edit(left[1], right[1], "")
        yield scope.swap(left, right, call.lineno, Rank.OCCASIONAL)
    if spans:
        yield edit(spans[0][0], spans[1][0] if spans[1:] else spans[0][1], "")
    end = scope.span(call)[1] - 1
    match last_name(call), spans:
        case "sorted" | "sort", _:
            yield edit(end, end, ", reverse=True" if spans else "reverse=True")
        case "range", [(start, _)]:
            yield edit(start, start, "1, ")
        case "enumerate" | "split" | "rsplit", [_]:
            yield edit(end, end, ", 1")
        case "pop", []:
            yield edit(end, end, "0")
