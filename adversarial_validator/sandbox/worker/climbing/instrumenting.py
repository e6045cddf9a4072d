"""Gives a loaded module's functions new code, in which every condition reports to a tracer."""

import __future__

import ast
import gc
from collections.abc import Sequence
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .tracing import PREDICATES, WATCHED_CALLS, Tracer

_TRACER = "<the tracer>"
"""A constant that the tracer replaces once the code is compiled, so no namespace holds it."""
_SUBJECT = "_advval_subject_"
_RELATIONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}

_Span = tuple[int, int, int, int]
"""The first line and column of a node, then its last line and column."""


class Site(NamedTuple):
    """A condition in the source, and its operands unless they are constants."""

    line: int
    """The first line of its statement, by which coverage.py knows it."""
    whole: _Span
    left: _Span | None
    right: _Span | None
    is_implicit: bool
    """It is a loop, a lookup, a bit mask or a conversion, and not an explicit test."""


class Instrumented:
    """Traced versions of a module's functions, which can be swapped in and out."""

    def __init__(self, source: str, filename: str, lines: Sequence[Sequence[int]]) -> None:
        self.tracer, self._filename = Tracer(), filename
        self._lines = source.removeprefix("\ufeff").split("\n")
        wanted = {number for first, last in lines for number in range(first, last + 1)}
        kept = (line if at in wanted else "" for at, line in enumerate(self._lines, 1))
        rewriter = _Rewriter()
        tree = ast.fix_missing_locations(rewriter.visit(ast.parse("\n".join(kept))))
        self.sites = rewriter.sites
        self._codes: dict[object, CodeType | None] = {}
        self._originals: dict[FunctionType, CodeType] = {}
        flags = __future__.annotations.compiler_flag
        self._with_tracer(compile(tree, filename, "exec", flags, dont_inherit=True))

    def install(self) -> None:
        """Swap in the traced code. The function objects stay, so decorators and registries work."""
        for function in gc.get_objects():
            if type(function) is FunctionType and function.__code__.co_filename == self._filename:
                old = function.__code__
                if (new := self._codes.get(_identity(old))) and new is not old:
                    self._originals[function], function.__code__ = old, new

    def remove(self) -> None:
        for function, code in self._originals.items():
            function.__code__ = code

    def text(self, span: _Span) -> str:
        first, start, last, end = span
        lines = [line.encode(errors="replace") for line in self._lines[first - 1 : last]]
        lines[-1] = lines[-1][:end]
        lines[0] = lines[0][start:]
        return " ".join(line.decode(errors="replace").strip() for line in lines)

    def _with_tracer(self, code: CodeType) -> CodeType:
        constants = [
            self._with_tracer(each) if type(each) is CodeType else each for each in code.co_consts
        ]
        traced = (self.tracer if type(c) is str and c == _TRACER else c for c in constants)
        code = code.replace(co_consts=tuple(traced))
        # Two lambdas on one line cannot be told apart.
        self._codes[_identity(code)] = None if _identity(code) in self._codes else code
        return code


def _identity(code: CodeType) -> object:
    return code.co_name, code.co_firstlineno, code.co_freevars


def _span(node: Any) -> _Span:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _hook(name: str, at: ast.AST, *arguments: Any) -> ast.Call:
    given = [each if isinstance(each, ast.AST) else ast.Constant(each) for each in arguments]
    return ast.copy_location(ast.Call(_of_tracer(name), given, []), at)  # type: ignore[arg-type]


def _of_tracer(name: str) -> ast.expr:
    return ast.Attribute(ast.Constant(_TRACER), name, ast.Load())


def _callee(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.sites: list[Site] = []
        self._line = 0

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.stmt):
            self._line = node.lineno
        return super().visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        links: list[ast.expr] = []
        operands = pairwise([node.left, *node.comparators])
        for relation, (left, right) in zip(node.ops, operands, strict=True):
            site = self._site(node, left, right)
            first = _of_tracer("middle") if links else self.visit(left)
            name = _RELATIONS[type(relation)]
            links.append(_hook("compare", node, site, name, first, self.visit(right)))
        return ast.copy_location(ast.BoolOp(ast.And(), links), node) if links[1:] else links[0]

    def visit_If(self, node: ast.If | ast.While | ast.IfExp | ast.Assert) -> ast.AST:
        test, node.test = self._test(node.test), ast.Constant(None)
        self.generic_visit(node)
        node.test = test
        return node

    visit_While = visit_IfExp = visit_Assert = visit_If  # noqa: N815 - `ast` chooses the names

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        node.values = [*map(self._test, node.values[:-1]), self.visit(node.values[-1])]
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        return self._test(node) if isinstance(node.op, ast.Not) else self.generic_visit(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter, node.ifs = self.visit(node.iter), list(map(self._test, node.ifs))
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        site = self._site(node.iter, is_implicit=True)
        self.generic_visit(node)
        node.iter = _hook("loop", node.iter, site, node.iter)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod):
            return _hook("remainder", node, node.left, node.right)
        if isinstance(node.op, ast.BitAnd):
            return _hook("masked", node, self._site(node, is_implicit=True), node.left, node.right)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        keys = getattr(node.slice, "elts", [node.slice])
        is_slice = any(isinstance(key, ast.Slice) for key in keys)
        self.generic_visit(node)
        if is_slice or not isinstance(node.ctx, ast.Load):
            return node
        return _hook("item", node, self._site(node, is_implicit=True), node.value, node.slice)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = _callee(node)
        match node.args:
            case [ast.GeneratorExp() | ast.ListComp() as each] if name in ("all", "any"):
                each.elt = ast.BoolOp(ast.Or(), [each.elt, ast.Constant(False)])  # Now a test.
        if name not in WATCHED_CALLS:
            return self.generic_visit(node)
        is_test = name in PREDICATES or name == "isinstance"
        tested = getattr(node.func, "value", None) or next(iter(node.args), None)
        site = self._site(node, tested, is_implicit=not is_test)
        self.generic_visit(node)
        call = _hook("call", node, site, name, node.func, *node.args)
        call.keywords = node.keywords
        return call

    def visit_Match(self, node: ast.Match) -> ast.AST:
        cases = []
        for case in node.cases:
            self._line = case.pattern.lineno
            at, site = case.pattern, self._site(case.pattern, node.subject)
            trying = _hook("case", at, site, ast.Name(_SUBJECT, ast.Load()), _sample(at))
            capture = ast.copy_location(ast.MatchAs(None, _SUBJECT), at)
            is_catch_all = isinstance(at, ast.MatchAs) and not at.pattern and not case.guard
            if not is_catch_all:  # An extra case, which never matches, records the attempt.
                cases.append(ast.match_case(capture, trying, [ast.copy_location(ast.Pass(), at)]))
            guard: ast.expr = _hook("matched", at)
            if case.guard:
                guard = ast.BoolOp(ast.And(), [guard, self._test(case.guard)])
            body = list(map(self.visit, case.body))
            cases.append(ast.match_case(at, None if is_catch_all else guard, body))
        node.subject, node.cases = self.visit(node.subject), cases
        return node

    def _test(self, node: ast.expr) -> Any:
        """Rewrite an expression whose truth value is tested, so that it is recorded."""
        if isinstance(node, ast.BoolOp):
            node.values = list(map(self._test, node.values))
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand)
            return node
        is_recorded = _callee(node) in PREDICATES or _callee(node) == "isinstance"
        if is_recorded or isinstance(node, ast.Compare | ast.Constant):
            return self.visit(node)
        return _hook("truth", node, self._site(node, node), self.visit(node))

    def _site(
        self,
        whole: ast.AST,
        left: ast.AST | None = None,
        right: ast.AST | None = None,
        *,
        is_implicit: bool = False,
    ) -> int:
        shown = (None if isinstance(each, ast.Constant) else each for each in (left, right))
        first, second = (_span(each) if each else None for each in shown)
        self.sites.append(Site(self._line, _span(whole), first, second, is_implicit))
        return len(self.sites) - 1


def _sample(pattern: ast.pattern | None) -> ast.expr:
    """Return an expression for a value that matches `pattern`. `...` stands for any value."""
    match pattern:
        case ast.MatchValue(value=value):
            return value
        case ast.MatchSingleton(value=constant):
            return ast.Constant(constant)
        case ast.MatchAs(pattern=inner):
            return _sample(inner)
        case ast.MatchOr(patterns=[first, *_]):
            return _sample(first)
        case ast.MatchSequence(patterns=items):
            return ast.List(list(map(_sample, items)), ast.Load())
        case ast.MatchMapping(keys=keys, patterns=items):
            return ast.Dict([*keys], list(map(_sample, items)))
    return ast.Constant(...)
