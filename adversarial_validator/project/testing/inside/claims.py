"""Reads from a test's source what it asserts about a call that it makes."""

import ast
from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import dropwhile, takewhile
from types import FrameType, ModuleType, NoneType
from typing import Any, NamedTuple

from .lambdas import tree_of
from .writing import MAX_CHARS, render

RESULT = "_advval_result_"
_WRAPPERS = {"bool", "dict", "len", "list", "repr", "set", "sorted", "str", "sum", "tuple"}
_EQUALITIES = {f"assert{kind}Equal" for kind in ("", "List", "Tuple", "Dict", "Set", "MultiLine")}
_COMPARISONS = {*_EQUALITIES, "assertIs", "assertAlmostEqual"}
_EXPECTERS = {"raises", "assertRaises", "assertRaisesRegex"}
_CONSTANTS = {"assertTrue": True, "assertFalse": False, "assertIsNone": None}
_LOOSE = {"approx", "ANY"}
_CIRCUMSTANTIAL = (Warning, RecursionError, MemoryError)
"""Whether these are raised depends on how the tests are run."""
_UNCHANGING = (int, float, str, bytes, NoneType, Enum, ModuleType)
_SIMPLE = (ast.Assert, ast.Assign, ast.Expr, ast.With)
_UNKNOWN = object()


class Claim(NamedTuple):
    """One thing that a test asserts about a call's result or exception."""

    form: str
    """What is compared, such as `len(RESULT)`."""
    expected: str | None
    """The value, or the name of the exception. None if finding it would take a call."""
    line: int
    lines: range
    """The lines of the whole assertion."""
    raises: bool


class _WrittenClaim(NamedTuple):
    """A claim as the source has it, before the test's variables are filled in."""

    form: str
    other: ast.expr
    line: int
    lines: range
    raises: bool = False
    tolerance: ast.expr | None = None


def claims_at(test: FrameType, line: int, name: str) -> list[Claim]:
    """Return what the test asserts about the one use of `name` on that line."""
    assertions = _assertions_at(test.f_code.co_filename, line, name)
    return [claim for each in assertions if (claim := _filled(each, test))]


def is_isolated(test: FrameType, name: str) -> bool:
    """Tell whether the test checks its call's result, and passes it no mutable object."""
    line = test.f_lineno
    if not any(
        claim.expected and (claim.form == RESULT or line in claim.lines)
        for claim in claims_at(test, line, name)
    ):
        return False
    use = _source(test.f_code.co_filename).only_use(line, name)
    assert use
    called = {node.func for node in ast.walk(use) if isinstance(node, ast.Call)}
    given = [
        n for n in ast.walk(use) if isinstance(n, ast.Name | ast.Attribute) and n not in called
    ]
    # An object comes before its attributes, so that no property of the project's is run.
    return all(isinstance(_value_of(node, test), _UNCHANGING) for node in reversed(given))


def error_expected_at(test: FrameType) -> str | None:
    """Return the class that an enclosing `raises` expects, or "" if it is not a single class."""
    for node in _source(test.f_code.co_filename).expecters:
        call = node.items[0].context_expr if isinstance(node, ast.With) else node
        if test.f_lineno in _lines_of(node) and isinstance(call, ast.Call):
            return getattr(_value_of(call.args[0], test), "__name__", "") if call.args else ""
    return None


def statements_after(file: str, line: int) -> list[ast.stmt]:
    """Return the simple statements of a test function that follow the one on that line."""
    for function in _source(file).parents:
        if isinstance(function, ast.FunctionDef) and line in _lines_of(function):
            rest = dropwhile(lambda each: line not in _lines_of(each), function.body)
            return list(takewhile(lambda each: isinstance(each, _SIMPLE), rest))[1:]
    return []


def is_named_at(file: str, line: int, name: str) -> bool:
    return _source(file).only_use(line, name) is not None


@cache
def _assertions_at(file: str, line: int, name: str) -> list[_WrittenClaim]:
    source = _source(file)
    if (use := source.only_use(line, name)) is None:
        return []
    statement = source.parents[use]
    if not isinstance(statement, ast.Assign):
        return list(filter(None, [source.claim(use)]))
    return list(source.claims_after(statement))


def _filled(assertion: _WrittenClaim, test: FrameType) -> Claim | None:
    form, other, line, lines, raises, tolerance = assertion
    value = _value_of(other, test)
    if raises:
        is_error = isinstance(value, type) and issubclass(value, Exception)
        is_sure = is_error and not issubclass(value, _CIRCUMSTANTIAL)
        return Claim(form, value.__name__, line, lines, raises) if is_sure else None
    if tolerance:
        delta = _value_of(tolerance, test)
        if not {type(value), type(delta)} <= {int, float}:
            return None
        gap = f"abs({form} {'+' if value < 0 else '-'} {render(abs(value))})"
        form, value = f"{gap} <= {render(delta)}", True
    expected = None if value is _UNKNOWN else render(value)[: 2 * MAX_CHARS]
    return Claim(form, expected, line, lines, raises)


def _value_of(node: ast.expr, test: FrameType) -> Any:
    """Evaluate `node` in the test's frame, unless doing so again could have side effects."""
    if not all(map(_is_inert, ast.walk(node))):
        return _UNKNOWN
    try:
        return eval(ast.unparse(node), test.f_globals, dict(test.f_locals))
    except Exception:
        return _UNKNOWN


@cache
def _source(file: str) -> "_Source":
    return _Source(tree_of(file))


class _Source:
    """A test file, indexed by the names that it uses and by its `raises` blocks."""

    def __init__(self, tree: ast.Module) -> None:
        self.parents = {
            part: node for node in ast.walk(tree) for part in ast.iter_child_nodes(node)
        }
        self.expecters: list[ast.With | ast.Call] = []
        self._uses: dict[str, list[ast.expr]] = {}
        aliases = {n.asname: n.name for n in self.parents if isinstance(n, ast.alias) and n.asname}
        for node, parent in self.parents.items():
            if isinstance(node, ast.Name | ast.Attribute):
                is_called = isinstance(parent, ast.Call) and parent.func is node
                use = parent if is_called and isinstance(parent, ast.Call) else node
                name = aliases.get(node.id, node.id) if isinstance(node, ast.Name) else node.attr
                self._uses.setdefault(name, []).append(use)
            elif isinstance(node, ast.Call) and _last_name(node.func) in _EXPECTERS:
                block = self.parents[parent] if isinstance(parent, ast.withitem) else None
                self.expecters.append(block if isinstance(block, ast.With) else node)

    def only_use(self, line: int, name: str) -> ast.AST | None:
        uses = [use for use in self._uses.get(name, ()) if line in _lines_of(use)]
        uses = [use for use in uses if not isinstance(use, ast.Name)] or uses
        if len(uses) != 1:
            return None
        return self.parents[uses[0]] if isinstance(self.parents[uses[0]], ast.Await) else uses[0]

    def claims_after(self, assignment: ast.Assign) -> Iterator[_WrittenClaim]:
        """Yield the assertions about the assigned result, until a statement may have changed it."""
        block, target = getattr(self.parents[assignment], "body", []), assignment.targets[0]
        if assignment not in block or not isinstance(target, ast.Name):
            return
        for statement in block[block.index(assignment) + 1 :]:
            uses = [n for n in ast.walk(statement) if isinstance(n, ast.Name) and n.id == target.id]
            claims = [claim for claim in map(self.claim, uses) if claim]
            is_simple = isinstance(statement, ast.Assert | ast.Expr | ast.Assign)
            if len(claims) < len(uses) or not is_simple:
                return
            if not uses and not isinstance(statement, ast.Assert) and _calls_in(statement):
                return
            yield from claims

    def claim(self, node: ast.AST) -> _WrittenClaim | None:
        form, line = RESULT, getattr(node, "lineno", 0)
        tolerance: ast.expr | None = None
        while wider := _widened(form, node, self.parents[node]):
            form, node = wider, self.parents[node]
        if expecter := self._expecter_of(node):
            return _WrittenClaim(form, expecter[0], line, expecter[1], raises=True)
        match parent := self.parents[node]:
            case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
                other = right if left is node else left
                if isinstance(other, ast.Call) and _last_name(other.func) == "approx":
                    other, tolerance = (ast.Attribute(other, n) for n in ("expected", "tolerance"))
            case ast.UnaryOp(op=ast.Not()):
                form, other = f"bool({form})", ast.Constant(False)
            case ast.Call(func=ast.Attribute(attr=method), args=[first, *rest]):
                if method in _COMPARISONS and rest and node in (first, rest[0]):
                    other = rest[0] if first is node else first
                    tolerance = _tolerance_in(parent) if method == "assertAlmostEqual" else None
                elif node is first and method in _CONSTANTS:
                    form = form if method == "assertIsNone" else f"bool({form})"
                    other = ast.Constant(_CONSTANTS[method])
                else:
                    return None
            case _:
                form, other, parent = f"bool({form})", ast.Constant(True), node
        is_loose = not tolerance and _LOOSE & {*map(_last_name, ast.walk(other))}
        if is_loose or not self._must_hold(parent):
            return None
        while not isinstance(parent, ast.stmt):
            parent = self.parents[parent]
        return _WrittenClaim(form, other, line, _lines_of(parent), tolerance=tolerance)

    def _expecter_of(self, node: ast.AST) -> tuple[ast.expr, range] | None:
        """Return the exception and the lines of a `raises` that holds nothing but `node`."""
        for expecter in self.expecters:
            match expecter:
                case (
                    ast.With([ast.withitem(ast.Call(args=[error, *_]))], [ast.Expr(only)])
                    | ast.Call(args=[error, only, *_])
                ) if only is node:
                    return error, _lines_of(expecter)
        return None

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


def _tolerance_in(call: ast.Call) -> ast.expr:
    """Return the difference that an `assertAlmostEqual` allows."""
    given: dict[str | None, ast.expr] = {keyword.arg: keyword.value for keyword in call.keywords}
    given.update(zip(("places", "msg", "delta"), call.args[2:], strict=False))
    places = ast.unparse(given["places"]) if "places" in given else 7
    return given.get("delta") or ast.parse(f"0.5 * 10 ** -({places})", mode="eval").body


def _is_inert(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        name = _last_name(node.func)
        return name in ("approx", "float") or (name == "set" and not node.args)
    return not isinstance(node, ast.Await | ast.NamedExpr | ast.Starred | ast.comprehension)


def _lines_of(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or 0) + 1)


def _calls_in(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")
