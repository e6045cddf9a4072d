"""How one expression builds its text from others."""

import ast
import re
from collections.abc import Iterator

from adversarial_validator.source.outline import last_name
from adversarial_validator.source.trees import Tree

# These give back the text of their arguments, or what it names.
_CARRIERS = {
    *("str", "repr", "bytes", "list", "tuple", "sorted", "enumerate", "zip", "map"),
    *("format", "join", "replace", "dedent", "text", "open", "Path", "TarFile", "BytesIO"),
    *("StringIO", "b64decode", "urlsafe_b64decode", "unquote", "decompress", "fromhex", "loads"),
    *("abspath", "basename", "expanduser", "fspath", "normpath", "realpath"),
}
_METHODS = {
    *("strip", "lstrip", "rstrip", "lower", "upper", "title", "casefold", "split", "splitlines"),
    *("removeprefix", "removesuffix", "encode", "decode", "format", "replace", "get", "pop"),
    *("items", "keys", "values", "read", "readline", "read_text", "read_bytes", "open", "json"),
    *("get_json", "get_data", "resolve", "with_suffix"),
}
_CLAUSE = re.compile(r"""f?['"]\s*(AND|OR|WHERE|HAVING|ORDER BY|GROUP BY|LIMIT) """)


def ingredients(node: ast.AST) -> list[ast.expr]:
    """The parts whose text ends up in the value. A key or a condition only chooses one."""
    match node:
        case ast.JoinedStr(values=parts) | ast.BoolOp(values=parts) | ast.Dict(values=parts):
            return parts
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            return parts
        case ast.FormattedValue(value=part, format_spec=spec):
            return [] if spec and re.search(r"[dfxeg%]'$", ast.unparse(spec)) else [part]
        case ast.BinOp(left=left, op=ast.Add() | ast.Mod() | ast.Div(), right=right):
            is_numeric = isinstance(left, ast.Constant) and isinstance(node.op, ast.Mod)
            is_numeric = is_numeric and not re.search(r"%(\(\w+\))?[sr]", ast.unparse(left))
            return [] if is_numeric else [left, right]
        case ast.IfExp(body=left, orelse=right):
            return [left, right]
        case (
            ast.Attribute(value=part)
            | ast.Subscript(value=part)
            | ast.Starred(value=part)
            | ast.Await(value=part)
            | ast.ListComp(elt=part)
            | ast.GeneratorExp(elt=part)
        ):
            return [part]
        case ast.Call():
            return _carried(node)
    return []


def _carried(call: ast.Call) -> list[ast.expr]:
    name, parts = last_name(call.func), list[ast.expr]()
    if name == "map" and call.args and last_name(call.args[0]) != "str":
        return []
    if name == "replace" and call.args and re.search("['\"]", ast.unparse(call.args[0])[1:-1]):
        return []  # It escapes quotes by hand.
    if name == "compile":
        return call.args[:1]
    if name in _CARRIERS:
        parts += [*call.args, *(keyword.value for keyword in call.keywords)]
    if name in _METHODS and isinstance(call.func, ast.Attribute):
        parts.append(call.func.value)
    return parts


def sql_clauses_in(tree: Tree) -> Iterator[ast.expr]:
    """What `query += f" AND name = '{name}'"` adds. Ruff knows only whole statements."""
    for node in ast.walk(tree.module):
        if isinstance(node, ast.AugAssign) and _CLAUSE.match(ast.unparse(node.value)):
            yield node.value
