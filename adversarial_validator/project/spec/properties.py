"""Reads expressions that must hold for every call: `--property`, and `pre:` and `post:` lines."""

import ast
import builtins
import difflib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from adversarial_validator.errors import InputError
from adversarial_validator.sandbox.values import KNOWN_CONSTRUCTORS, KNOWN_MODULES
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, decorators, parameters_of

RESULT = "result"
OLD = "old"
"""`old(xs)` is the value from before the call."""

_CONTRACT = re.compile(
    r"(?m)^(?P<margin>[ \t]*):?(?P<kind>pre|post)(?:\[[\w., ]*\])?::?(?P<first>.*)"
    r"(?P<more>(?:\n(?P=margin)[ \t]+\S.*)*)"
)


@dataclass(frozen=True)
class StatedProperty:
    expression: str
    place: str = ""
    """Where the user wrote it, if they did not pass it in."""
    imports: tuple[tuple[str, str], ...] = ()
    """Each name that it uses and the module lacks, with the statement that binds it."""


@dataclass(frozen=True)
class ContractLine:
    is_precondition: bool
    text: str
    whole: str
    """The part of the docstring that holds it."""


def contract_lines(text: str, parameters: list[str]) -> Iterator[ContractLine]:
    """Yield PEP 316 contracts: one expression after the colon, or one on each line below."""
    for match in _CONTRACT.finditer(text):
        if match["kind"] in parameters:
            continue  # It describes that parameter.
        lines = [line.strip() for line in (match["first"], *match["more"].split("\n"))]
        lines = [line for line in lines if line]
        if not all(map(expression_in, lines)):
            lines = [" ".join(lines)]
        yield from (ContractLine(match["kind"] == "pre", line, match[0]) for line in lines)


def parse_property(text: str) -> ast.expr:
    node = expression_in(text.strip().removeprefix("assert "))
    unfit = (ast.Await, ast.Yield, ast.YieldFrom)
    if (
        node is None
        or isinstance(node, ast.Tuple)
        or any(isinstance(n, unfit) for n in ast.walk(node))
    ):
        raise InputError(
            f"Cannot read the property {text!r}. Write one Python expression over the "
            f"parameters and `{RESULT}`, such as `len({RESULT}) <= len(xs)`."
        )
    return node


def _always_true_part(node: ast.expr) -> ast.expr | None:
    """Find a part that is used as a condition but is always true, such as a generator."""
    parts: list[ast.expr] = []
    match node:
        case ast.BoolOp(values=values):
            parts = values
        case ast.IfExp(test, body, orelse):
            parts = [test, body, orelse]
        case ast.Call(ast.Name("all" | "any"), [ast.GeneratorExp(elt) | ast.ListComp(elt)]):
            parts = [elt]
        case (
            ast.GeneratorExp()
            | ast.Lambda()
            | ast.JoinedStr()
            | ast.List()
            | ast.Set()
            | ast.Tuple()
            | ast.Call(ast.Name("map" | "filter" | "zip" | "iter" | "enumerate" | "reversed"))
        ):
            return node
        case ast.ListComp() | ast.SetComp() if not any(each.ifs for each in node.generators):
            return node
        case ast.Attribute(attr=name) if name.startswith("is") and hasattr(str, name):
            return node
    return next(filter(None, map(_always_true_part, parts)), None)


def read_property(
    text: str, code: Outline, place: str = "", *, has_result: bool = True
) -> StatedProperty:
    """Parse a property. Raise `InputError` unless it is about this function and its names exist."""
    own = [*variables_of(code), RESULT] if has_result else variables_of(code)
    node = _Respelling(own).visit(parse_property(text))
    if part := _always_true_part(node):
        raise InputError(
            f"The property {text!r} tests nothing: `{ast.unparse(part)}` is always true. "
            "Put it in `all(...)` or `any(...)`, call it, or compare it with something."
        )
    owners = {ast.unparse(n.value) for n in ast.walk(node) if isinstance(n, ast.Attribute)}
    used, imports = _free_names(node), {}
    for name in sorted(used - {*own, *code.definitions}):
        if name in KNOWN_MODULES:
            imports[name] = f"import {KNOWN_MODULES[name]} as {name}"
        elif name in owners and name in sys.stdlib_module_names - KNOWN_CONSTRUCTORS.keys():
            imports[name] = f"import {name}"
        elif not (hasattr(builtins, name) or name in KNOWN_CONSTRUCTORS or "*" in code.definitions):
            near = difflib.get_close_matches(name, own, 1)
            remedy = f"Did you mean `{near[0]}`?" if near else f"It can use {', '.join(own)}."
            raise InputError(
                f"The property {text!r} names `{name}`, which {code.name} does not have. {remedy}"
            )
    if not used & {*own}:
        raise InputError(
            f"The property {text!r} uses neither `{RESULT}` nor a parameter of {code.name}. "
            "State one call's result with --example."
        )
    return StatedProperty(ast.unparse(node), place, tuple(imports.items()))


def variables_of(code: Outline) -> list[str]:
    function = code.function
    names = [parameter.arg for parameter in parameters_of(function)]
    names += [each.arg for each in (function.args.vararg, function.args.kwarg) if each]
    return names[1:] if "classmethod" in decorators(function) else names


def earlier_value_in(node: ast.AST) -> ast.expr | None:
    """Return `xs` if `node` is `old(xs)`."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[inner], keywords=[]) if name == OLD:
            return inner
    return None


def _free_names(node: ast.AST, bound: frozenset[str] = frozenset()) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} - bound
    if inner := earlier_value_in(node):
        return _free_names(inner, bound)
    binders = [each.target for each in getattr(node, "generators", ())]
    binders += [each.target for each in ast.walk(node) if isinstance(each, ast.NamedExpr)]
    inside = bound | {n.id for b in binders for n in ast.walk(b) if isinstance(n, ast.Name)}
    if isinstance(node, ast.Lambda):
        inside |= {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    outside = [_free_names(each.iter, bound) for each in getattr(node, "generators", ())[:1]]
    return set().union(*outside, *(_free_names(c, inside) for c in ast.iter_child_nodes(node)))


class _Respelling(ast.NodeTransformer):
    """Rewrites PEP 316's `__return__` and `_` as `result`, and `__old__.xs` as `old(xs)`."""

    def __init__(self, own: list[str]) -> None:
        self._results = {"__return__", "_"} - {*own}

    def visit_Name(self, node: ast.Name) -> ast.Name:
        is_result = node.id in self._results and isinstance(node.ctx, ast.Load)
        return ast.Name(RESULT, node.ctx) if is_result else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "__old__":
            return ast.Call(ast.Name(OLD), [ast.Name(node.attr)], [])
        return self.generic_visit(node)
