"""Makes the edits that fix a wrong, missing or needless operator."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from adversarial_validator.engine.edits.scope import Edit, EditScope, Rank

# Each operator's replacements, likeliest first.
_REPLACEMENTS: dict[type, tuple[str, ...]] = {
    ast.Lt: ("<=", ">", ">=", "==", "!="),
    ast.LtE: ("<", ">=", ">", "==", "!="),
    ast.Gt: (">=", "<", "<=", "==", "!="),
    ast.GtE: (">", "<=", "<", "==", "!="),
    ast.Eq: ("!=", "<=", ">=", "<", ">"),
    ast.NotEq: ("==", "<", ">", "<=", ">="),
    ast.In: ("not in",),
    ast.NotIn: ("in",),
    ast.Is: ("is not", "=="),
    ast.IsNot: ("is", "!="),
    ast.Add: ("-", "*", "%", "//"),
    ast.Sub: ("+", "*", "%", "//"),
    ast.Mult: ("+", "/", "**", "//", "-"),
    ast.Div: ("//", "*", "%"),
    ast.FloorDiv: ("/", "%", "*"),
    ast.Mod: ("//", "/", "*"),
    ast.Pow: ("*",),
    ast.BitAnd: ("|", "^"),
    ast.BitOr: ("&", "^"),
    ast.BitXor: ("**", "|", "&"),
    ast.LShift: (">>",),
    ast.RShift: ("<<",),
}


def operator_edits(scope: EditScope) -> Iterator[Edit]:
    for node in scope.nodes:
        match node:
            case ast.Compare(first, operators, others):
                for pair, relation in zip(pairwise([first, *others]), operators, strict=True):
                    yield from _swaps(scope, *pair, relation)
            case ast.BinOp():
                yield from _arithmetic_edits(scope, node)
            case ast.BoolOp():
                yield from _logic_edits(scope, node)
            case ast.AugAssign(target=target, op=operator, value=value):
                yield from _swaps(scope, target, value, operator, "=")
                yield scope.swap_operator(target, value, "=", Rank.COMMON)
            case ast.Assign(targets=[ast.Name() | ast.Subscript() as target], value=value):
                yield scope.swap_operator(target, value, "+=", Rank.COMMON)
                yield scope.swap_operator(target, value, "*=", Rank.OCCASIONAL)
            case ast.UnaryOp(operand=operand):
                yield scope.replace(node, scope.text(operand), Rank.COMMON, is_mutant=True)
            case ast.IfExp(body=chosen, test=test, orelse=other):
                swapped = f"{scope.text(other)} if {scope.text(test)} else {scope.text(chosen)}"
                yield scope.replace(node, swapped, Rank.OCCASIONAL, is_mutant=True)
                for arm in (chosen, other):
                    yield scope.replace(node, scope.text(arm), Rank.RARE)
        if isinstance(node, ast.expr):
            yield from _missing_operator_edits(scope, node)


def _swaps(
    scope: EditScope, left: ast.expr, right: ast.expr, operator: ast.AST, suffix: str = ""
) -> Iterator[Edit]:
    for place, other in enumerate(_REPLACEMENTS.get(type(operator), ())):
        rank = Rank.COMMON if place < 2 else Rank.RARE
        yield scope.swap_operator(left, right, other + suffix, rank, is_mutant=place == 0)


def _arithmetic_edits(scope: EditScope, node: ast.BinOp) -> Iterator[Edit]:
    left, op, right = node.left, node.op, node.right
    yield from _swaps(scope, left, right, op)
    for kept, dropped in ((left, right), (right, left)):
        rank = Rank.COMMON if isinstance(dropped, ast.Constant) else Rank.OCCASIONAL
        yield scope.replace(node, scope.text(kept), rank)
    rearranged = [ast.BinOp(right, op, left)]
    if isinstance(right, ast.BinOp):  # a - (b - c) becomes (a - b) - c.
        rearranged.append(ast.BinOp(ast.BinOp(left, op, right.left), right.op, right.right))
    if isinstance(left, ast.BinOp):  # (a - b) - c becomes a - (b - c).
        rearranged.append(ast.BinOp(left.left, left.op, ast.BinOp(left.right, op, right)))
    for each in rearranged:
        yield scope.replace(node, ast.unparse(each), Rank.OCCASIONAL)


def _logic_edits(scope: EditScope, node: ast.BoolOp) -> Iterator[Edit]:
    own, other = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
    for left, right in pairwise(node.values):
        yield scope.swap_operator(left, right, other, Rank.COMMON, is_mutant=True)
    texts = [
        scope.operand(value) if isinstance(value, ast.BoolOp | ast.IfExp) else scope.text(value)
        for value in node.values
    ]
    if len(texts) > 2:
        yield scope.replace(node, f" {other} ".join(texts), Rank.COMMON)
    for index in range(len(texts)):
        kept = f" {own} ".join(texts[:index] + texts[index + 1 :])
        yield scope.replace(node, kept, Rank.OCCASIONAL, is_mutant=True)
    if own == "or" and isinstance(node.values[0], ast.Name) and len(texts) == 2:
        unless_none = f"{texts[0]} if {texts[0]} is not None else {texts[1]}"
        yield scope.replace(node, unless_none, Rank.OCCASIONAL)


def _missing_operator_edits(scope: EditScope, node: ast.expr) -> Iterator[Edit]:
    parent, text = scope.parents[node], scope.text(node)
    is_condition = node is getattr(parent, "test", None) or isinstance(parent, ast.BoolOp)
    if is_condition and not isinstance(node, ast.Compare | ast.UnaryOp):
        yield scope.replace(node, f"not {scope.operand(node)}", Rank.OCCASIONAL, is_mutant=True)
    if is_condition and isinstance(node, ast.Name):
        yield scope.replace(node, f"{text} is not None", Rank.OCCASIONAL)
    if not isinstance(node, ast.Name | ast.Call | ast.BinOp | ast.Subscript):
        return
    if isinstance(getattr(node, "ctx", None), ast.Store) or node is getattr(parent, "func", None):
        return
    is_index = isinstance(parent, ast.Slice) or node is getattr(parent, "slice", None)
    is_limit = isinstance(parent, ast.Call) and scope.text(parent.func) == "range"
    is_result = isinstance(parent, ast.Return | ast.Assign)
    if is_index or is_limit or is_result or isinstance(parent, ast.Compare | ast.Call):
        if is_limit or isinstance(parent, ast.Slice):
            rank = Rank.COMMON
        else:
            rank = Rank.OCCASIONAL if is_index else Rank.RARE
        yield from (scope.replace(node, f"{text} {sign} 1", rank) for sign in "+-")
    if is_result:
        yield scope.replace(node, f"-{scope.operand(node)}", Rank.RARE)
        yield scope.replace(node, f"not {text}", Rank.RARE)
