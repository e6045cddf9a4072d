"""Reads code out of a model's reply. No reply makes these functions raise."""

import ast
import re
from collections.abc import Iterator

from adversarial_validator.models import fragments
from adversarial_validator.models.fragments import Fragment
from adversarial_validator.models.support import with_support

_THINKING = re.compile(
    r"""
      \A\s*<think(?:ing)?> .*? (?:</think(?:ing)?>|\Z)
    | \A.*? ^</think>  # Some templates write the opening tag themselves.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_CLASS_LINE = re.compile(r"^class\s.*", re.MULTILINE)
_FENCE_AFTER_CODE = re.compile(r"(?<=[^\s`])```[ \t]*$", re.MULTILINE)


def function_in(reply_text: str, name: str) -> str | None:
    """Return the source of the function `name`, with the imports, helpers and constants it uses.

    The last usable definition wins, since a model often quotes the old code before its own.
    """
    statements = _fragments_in(reply_text)
    for function in reversed(_definitions(name, statements)):
        if not _is_placeholder(function.node) and fragments.compiles(function.source):
            source = _joined(with_support(function, name, statements))
            return source if fragments.compiles(source) else None
    return None


def statements_in(reply_text: str) -> list[ast.stmt]:
    """Return the outermost statements that parse, in order."""
    return [fragment.node for fragment in _fragments_in(reply_text)]


def assertions_in(reply_text: str, name: str) -> list[tuple[str, str]]:
    """Return the source of the call and of the value for each `assert name(...) == value`."""
    answer = _answer_in(reply_text)
    claims: dict[tuple[str, str], None] = {}
    for keyword in re.finditer(r"\bassert\b", answer):
        line = answer[keyword.start() : fragments.end_of_assertion(answer, keyword.end())]
        match fragments.parse(line):
            case [ast.Assert(test=test), *_]:
                rows = line.encode().splitlines(keepends=True)
                claims.update(dict.fromkeys(_claims_in(test, rows, name)))
    return list(claims)


def _fragments_in(reply_text: str) -> list[Fragment]:
    answer = _FENCE_AFTER_CODE.sub("\n```", _answer_in(reply_text))
    return list(fragments.statements_in(answer))


def _answer_in(reply_text: str) -> str:
    return _THINKING.sub("", re.sub(r"\r\n?", "\n", reply_text), count=1)


def _definitions(name: str, statements: list[Fragment]) -> list[Fragment]:
    """Return the functions of that name, or the methods if there is no such function."""
    methods = (
        method
        for statement in statements
        if isinstance(statement.node, ast.ClassDef)
        for method in fragments.statements_in(_CLASS_LINE.split(statement.source, maxsplit=1)[-1])
    )
    return [f for f in statements if _defines(f, name)] or [f for f in methods if _defines(f, name)]


def _defines(fragment: Fragment, name: str) -> bool:
    node = fragment.node
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body):
            return all(map(_is_placeholder, body))
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name(id=error) | ast.Call(func=ast.Name(id=error))):
            return error == "NotImplementedError"
    return False


def _joined(statements: list[Fragment]) -> str:
    text = ""
    for statement in statements:
        is_block = "\n" in statement.source
        if is_block and text:
            text = text.rstrip("\n") + "\n\n\n"
        text += statement.source + ("\n\n\n" if is_block else "\n")
    return text.rstrip("\n") + "\n"


def _claims_in(test: ast.expr, rows: list[bytes], name: str) -> Iterator[tuple[str, str]]:
    def source(node: ast.expr) -> str:
        # ast.get_source_segment would split the whole line again for each node.
        own_rows = rows[node.lineno - 1 : node.end_lineno]
        end = sum(map(len, own_rows[:-1])) + (node.end_col_offset or 0)
        text = b"".join(own_rows)[node.col_offset : end].decode()
        return text if fragments.parse(text) else f"({text})"  # It may need its brackets back.

    def is_call(node: ast.expr) -> bool:
        return isinstance(node, ast.Call) and source(node.func) == name

    match test:
        case ast.BoolOp(op=ast.And(), values=parts):
            for part in parts:
                yield from _claims_in(part, rows, name)
        case (
            ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])
            | ast.Compare(
                left=left, ops=[ast.Is()], comparators=[ast.Constant(None | True | False) as right]
            )
        ) if is_call(left) != is_call(right):
            call, expected = (left, right) if is_call(left) else (right, left)
            yield source(call), source(expected)
        case ast.UnaryOp(op=ast.Not(), operand=operand) if is_call(operand):
            yield source(operand), "False"
        case _ if is_call(test):
            yield source(test), "True"
