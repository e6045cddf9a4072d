"""Compiles the text of a call, so that its arguments can be built before it is made."""

import ast
import functools
import importlib
import keyword
import re
from types import BuiltinFunctionType, CodeType, ModuleType
from typing import Any, NamedTuple

from ..protocol import DOCTEST_RUNNER, INTROSPECTION
from ..values import HELPERS, KNOWN_CONSTRUCTORS, helper_names
from . import fakes, files, introspection, summaries
from .doctests import run_doctest

_CONSTRUCTORS = {
    name: getattr(importlib.import_module(module), name)
    for name, module in KNOWN_CONSTRUCTORS.items()
}
_MENTIONS_OURS = re.compile("|".join([*KNOWN_CONSTRUCTORS, *HELPERS])).search
# With no other parenthesis, and no comment, the text can only be one call.
_SIMPLE_CALL = re.compile(r"([A-Za-z_][\w.]*)(\([^()#]*\))").fullmatch
_CALLED = "_advval_called_"
_LOAD = ast.Load()
_NOWHERE: dict[str, Any] = {"lineno": 1, "col_offset": 0}


class Expression(NamedTuple):
    """The compiled text of a call."""

    code: CodeType
    is_call: bool
    """If true, `code` returns the function, its arguments and its keywords, without calling it."""
    needs_own_scope: bool

    def evaluate(self, namespace: dict[str, Any]) -> Any:
        if self.needs_own_scope:
            return eval(self.code, _with_constructors(namespace) | _HELPERS)
        return eval(self.code, namespace, dict(_HELPERS))


def compile_expression(text: str, namespace: dict[str, Any]) -> Expression:
    # Telling our names from the user's takes longer than most calls do.
    has_namesakes = _MENTIONS_OURS(text) is not None and any(
        name in _FAKES or _is_namesake(namespace[name])
        for name in _DEFAULTS
        if name in namespace and name in text
    )
    return _compiled(text, has_namesakes)


@functools.lru_cache(maxsize=4096)
def _compiled(text: str, has_namesakes: bool) -> Expression:
    # Lambdas and comprehensions in the text see our helpers and its variables only as globals.
    needs_own_scope = ":=" in text or _MENTIONS_OURS(text) is not None
    simple = None if needs_own_scope else _SIMPLE_CALL(text)
    if simple and not keyword.iskeyword(simple[1]):
        # Compiling text takes a third of the time of going through a tree.
        return Expression(_compile(f"({simple[1]}, *_advval_pack{simple[2]})"), True, False)
    tree = ast.parse(text.strip(), "<call>", "eval")
    if has_namesakes:
        _mark_constructor_calls(tree)
    if isinstance(tree.body, ast.Await):  # a coroutine is awaited in any case
        tree.body = tree.body.value
    is_call = True
    match tree.body:
        case ast.Call():
            tree.body = _taken_apart(tree.body)
        # The steps before the last count as building its arguments.
        case ast.Subscript(
            value=ast.Tuple(elts=[ast.NamedExpr(), *_, ast.Call() as last] as steps),
            slice=ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=1)),
        ):
            steps[-1] = _taken_apart(last)
        case _:
            is_call = False
    return Expression(_compile(tree), is_call, needs_own_scope)


def _compile(source: str | ast.Expression) -> CodeType:
    return compile(source, "<call>", "eval", dont_inherit=True)


def _pack(*args: object, **kwargs: object) -> tuple[object, object]:
    return args, kwargs


_HELPERS = {"_advval_pack": _pack, DOCTEST_RUNNER: run_doctest, INTROSPECTION: introspection}
_FAKES = {name: (vars(fakes) | vars(files) | vars(summaries))[name] for name in HELPERS}
_DEFAULTS = _CONSTRUCTORS | _FAKES | {_CALLED + name: each for name, each in _FAKES.items()}


def _taken_apart(call: ast.Call) -> ast.Tuple:
    """Turn `f(1, k=2)` into `(f, (1,), {'k': 2})`."""
    names: list[ast.expr | None] = [
        ast.Constant(each.arg, **_NOWHERE) if each.arg else None for each in call.keywords
    ]
    keywords = ast.Dict(names, [each.value for each in call.keywords], **_NOWHERE)
    arguments = ast.Tuple(call.args, _LOAD, **_NOWHERE)
    return ast.Tuple([call.func, arguments, keywords], _LOAD, **_NOWHERE)


def _mark_constructor_calls(tree: ast.AST) -> None:
    """Prefix the called names that are ours, so that the program's namesakes do not hide them.

    After `import datetime`, `datetime(...)` means our class, but `datetime.date` the module's.
    """
    for helper in helper_names(tree, theirs=HELPERS):
        helper.id = _CALLED + helper.id
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name() as name) if name.id in _CONSTRUCTORS:
                name.id = _CALLED + name.id


def _with_constructors(namespace: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of `namespace` with our names, which the program's code must not see."""
    scope = _DEFAULTS | namespace
    for name, constructor in _CONSTRUCTORS.items():
        scope[_CALLED + name] = constructor if _is_namesake(scope[name]) else scope[name]
    return scope


def _is_namesake(value: object) -> bool:
    return issubclass(type(value), ModuleType | BuiltinFunctionType)
