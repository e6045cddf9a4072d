"""What a test asserts about a call that it makes, read from the test's source."""

import ast
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .lambdas import tree_of

RESULT = "_advval_result_"
_WRAPPERS = {"bool", "dict", "len", "list", "repr", "set", "sorted", "str", "sum", "tuple"}
_EQUALITIES = {f"assert{kind}Equal" for kind in ("", "List", "Tuple", "Dict", "Set", "MultiLine")}
_EXPECTERS = {"raises", "assertRaises", "assertRaisesRegex"}
_CONSTANTS = {"assertTrue": True, "assertFalse": False, "assertIsNone": None}
_LOOSE = {"approx", "ANY"}


class Claim(NamedTuple):
    form: str
    """What is compared, such as `len(RESULT)`."""
    other: ast.expr
    """What it is compared with."""
    line: int
    lines: range
    """Those of the whole assertion."""


@cache
def claims_at(file: str, line: int, name: str) -> list[Claim]:
    """About the one use of `name` on that line."""
    source = _source(file)
    if (use := source.only_use(line, name)) is None:
        return []
    statement = source.parents[use]
    if not isinstance(statement, ast.Assign):
        return list(filter(None, [source.claim(use)]))
    return list(source.claims_after(statement))


@cache
def error_expected_at(file: str, line: int) -> str | None:
    """The name in the `raises` around a line. Empty if it is not a plain name."""
    for node in _source(file).expecters:
        call = node.items[0].context_expr if isinstance(node, ast.With) else node
        if node.lineno <= line <= (node.end_lineno or 0) and isinstance(call, ast.Call):
            return _last_name(call.args[0]) if call.args else ""
    return None


def is_named_at(file: str, line: int, name: str) -> bool:
    return _source(file).only_use(line, name) is not None


@cache
def _source(file: str) -> "_Source":
    return _Source(tree_of(file))


class _Source:
    def __init__(self, tree: ast.Module) -> None:
        self.parents = {
            part: node for node in ast.walk(tree) for part in ast.iter_child_nodes(node)
        }
        self.expecters: list[ast.With | ast.Call] = []
        self._uses: dict[str, list[ast.expr]] = {}
        for node, parent in self.parents.items():
            if isinstance(node, ast.Name | ast.Attribute):
                is_called = isinstance(parent, ast.Call) and parent.func is node
                use = parent if is_called and isinstance(parent, ast.Call) else node
                self._uses.setdefault(_last_name(node), []).append(use)
            elif isinstance(node, ast.Call) and _last_name(node.func) in _EXPECTERS:
                block = self.parents[parent] if isinstance(parent, ast.withitem) else None
                self.expecters.append(block if isinstance(block, ast.With) else node)

    def only_use(self, line: int, name: str) -> ast.AST | None:
        uses = [u for u in self._uses.get(name, ()) if u.lineno <= line <= (u.end_lineno or 0)]
        uses = [use for use in uses if not isinstance(use, ast.Name)] or uses
        if len(uses) != 1:
            return None
        return self.parents[uses[0]] if isinstance(self.parents[uses[0]], ast.Await) else uses[0]

    def claims_after(self, assignment: ast.Assign) -> Iterator[Claim]:
        """Until a statement that may have changed the result."""
        block, target = getattr(self.parents[assignment], "body", []), assignment.targets[0]
        if assignment not in block or not isinstance(target, ast.Name):
            return
        for statement in block[block.index(assignment) + 1 :]:
            uses = [n for n in ast.walk(statement) if isinstance(n, ast.Name) and n.id == target.id]
            claims = [claim for claim in map(self.claim, uses) if claim]
            if len(claims) < len(uses) or not isinstance(
                statement, ast.Assert | ast.Expr | ast.Assign
            ):
                return
            if not uses and not isinstance(statement, ast.Assert) and _calls_in(statement):
                return
            yield from claims

    def claim(self, node: ast.AST) -> Claim | None:
        form = RESULT
        while wider := _widened(form, node, self.parents[node]):
            form, node = wider, self.parents[node]
        match parent := self.parents[node]:
            case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
                other = right if left is node else left
            case ast.UnaryOp(op=ast.Not()):
                form, other = f"bool({form})", ast.Constant(False)
            case ast.Call(func=ast.Attribute(attr=method), args=[first, *rest]):
                if method in (*_EQUALITIES, "assertIs") and rest and node in (first, rest[0]):
                    other = rest[0] if first is node else first
                elif node is first and method in _CONSTANTS:
                    form = form if method == "assertIsNone" else f"bool({form})"
                    other = ast.Constant(_CONSTANTS[method])
                else:
                    return None
            case _:
                form, other, parent = f"bool({form})", ast.Constant(True), node
        if _LOOSE & {*map(_last_name, ast.walk(other))} or not self._must_hold(parent):
            return None
        while not isinstance(parent, ast.stmt):
            parent = self.parents[parent]
        lines = range(parent.lineno, (parent.end_lineno or 0) + 1)
        return Claim(form, other, getattr(node, "lineno", 0), lines)

    def _must_hold(self, node: ast.AST) -> bool:
        parent = self.parents[node]
        while isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.And):
            node, parent = parent, self.parents[parent]
        is_method = isinstance(node, ast.Call) and _last_name(node.func).startswith("assert")
        if not (is_method or (isinstance(parent, ast.Assert) and parent.test is node)):
            return False
        while parent in self.parents:
            if getattr(parent, "handlers", None) or parent in self.expecters:
                return False
            parent = self.parents[parent]
        return True


def _widened(form: str, node: ast.AST, parent: ast.AST) -> str | None:
    match parent:
        case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]) if only is node:
            return f"{name}({form})" if name in _WRAPPERS else None
        case ast.Attribute(attr=name):
            return f"{form}.{name}"
        case ast.Subscript(value=value, slice=ast.Constant() as key) if value is node:
            return f"{form}[{key.value!r}]"
    return None


def is_inert(node: ast.expr) -> bool:
    """Evaluating it once more changes nothing."""
    return not any(
        isinstance(part, ast.Call | ast.Await | ast.NamedExpr | ast.Starred | ast.comprehension)
        for part in ast.walk(node)
    )


def _calls_in(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")
