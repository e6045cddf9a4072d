"""Reads code out of a model's reply. No reply makes these functions raise."""

import ast
import re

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


def _fragments_in(reply_text: str) -> list[Fragment]:
    answer = _THINKING.sub("", re.sub(r"\r\n?", "\n", reply_text), count=1)
    return list(fragments.statements_in(_FENCE_AFTER_CODE.sub("\n```", answer)))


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
