"""Writes a function as a lambda, if it needs nothing but its arguments and the built-ins."""

import ast
import builtins
import linecache
from functools import cache
from types import CodeType, FunctionType


@cache
def tree_of(file: str) -> ast.Module:
    """Parse a file. The tree is empty if the file cannot be read."""
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def as_lambda(function: FunctionType) -> str | None:
    code = function.__code__
    if code.co_freevars or function.__defaults__ or function.__kwdefaults__:
        return None
    for text in _lambdas_in(code.co_filename).get(code.co_firstlineno, ()):
        tree = ast.parse(text, mode="eval")
        own = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        own |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        free = {name.id for name in names} - own
        is_plain = all(hasattr(builtins, n) and n not in function.__globals__ for n in free)
        if is_plain and _essence(compile(tree, "", "eval").co_consts[0]) == _essence(code):
            return text
    return None


def _essence(code: CodeType) -> object:
    """Return enough of the code to tell apart the lambdas on one line."""
    constants = [each for each in code.co_consts if not isinstance(each, CodeType | None)]
    return code.co_code, code.co_names, code.co_varnames, constants


@cache
def _lambdas_in(file: str) -> dict[int, list[str]]:
    """Map each line to its lambdas. A function whose body is a single `return` counts as one."""
    found: dict[int, list[str]] = {}
    for node in ast.walk(tree_of(file)):
        match node:
            case (
                ast.Lambda(args=given, body=value)
                | ast.FunctionDef(args=given, body=[ast.Return(value=ast.expr() as value)])
            ) if not (given.kwonlyargs or given.vararg or given.kwarg):
                names = ", ".join(each.arg for each in (*given.posonlyargs, *given.args))
                text = f"lambda {names}: ({ast.unparse(value)})"
                found.setdefault(node.lineno, []).append(ast.unparse(ast.parse(text)))
    return found
