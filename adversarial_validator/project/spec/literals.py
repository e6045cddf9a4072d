"""Picks a value out of prose, such as the `[2, 3]` in "gives [2, 3], since ..."."""

import ast
import re
from collections.abc import Iterator

from adversarial_validator.source.files import expression_in

MAX_VALUE_CHARS = 2_000
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\[\](){}]""")
_START = re.compile(
    r"""[bru]?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    r"|[-+]?(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
    r"|(?i:true|false|none|null)\b"
    r"|(?P<opener>[A-Za-z_][\w.]*\(|[\[({])"
    r"|[A-Z]\w*\.[A-Z_][A-Z_\d]*\b"
)
_CLEAN_END = re.compile(
    r"""[`*]*+ (?:
        [ \t]*+ (?: $ | [\#;)] ) | \.(?:\s|$)                  # The statement ends.
      | [, \t]*+ \n (?![ ]*+ (?!for\b|assert\b) [a-z]+[ ][a-z])  # So does the line, for good.
      | ,[ ]*+ (?: $ | as\b | not\b ) | [,\s(]++ (?:because|since)\b | [ ]*\(\d  # A reason follows.
      | ,?\s++ (?:(?:and|while|but)\s++)? `? (?: [\w.]+\( | for[ ]\w+[ ]?= )  # Or another example.
    )""",
    re.X,
)


def closing_bracket(text: str, opening: int) -> int | None:
    """Return the index just past the bracket that closes the one at `opening`."""
    depth = 0
    for token in _TOKEN.finditer(text, opening, opening + MAX_VALUE_CHARS):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return token.end()
    return None


def leading_value(text: str) -> tuple[str, str] | None:
    """Return the value that `text` starts with, as Python source, and the text after it."""
    text = text.lstrip(" \t`")
    start = _START.match(text)
    if not start:
        return None
    end = closing_bracket(text, start.end() - 1) if start["opener"] else start.end()
    node = expression_in(text[:end]) if end else None
    value = as_value(node) if node else None
    return None if value is None else (value, text[end:])


def stated_value(text: str) -> str | None:
    """Return the leading value, but only if nothing after it could change its meaning."""
    found = leading_value(text)
    if found is None:
        return None
    value, rest = found
    # A bracket after a number may mark it as approximate. After other values it only explains.
    is_explained = not re.match(r"[-+.\d]", value) and re.match(r"`? *\(", rest)
    return value if is_explained or _CLEAN_END.match(rest) else None


def as_value(node: ast.expr) -> str | None:
    """Return the source of `node`, unless it has a free variable. `true` and `null` are values."""
    try:
        node = _PythonWords().visit(node)
        return None if any(free_names(node)) else ast.unparse(node)
    except (RecursionError, ValueError):  # Nested too deeply, or an integer too long to print.
        return None


def free_names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name():
            yield node.id
        case ast.Constant(value=value) if value is Ellipsis:
            yield "..."
        case ast.Call():
            for argument in (*node.args, *node.keywords):
                yield from free_names(argument)
        case ast.Attribute() | ast.Lambda():
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from free_names(child)


class _PythonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        word = node.id.lower()
        return ast.Constant(_WORDS[word]) if word in _WORDS else node
