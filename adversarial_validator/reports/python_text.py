"""Laying out Python expressions as a formatter would."""

import ast
import io
import textwrap
import tokenize
from contextlib import suppress

from adversarial_validator.reports.text import printable

WIDTH = 88
INDENT = "    "
_BRACKETS = {ast.List: "[]", ast.Tuple: "()", ast.Set: "{}"}
_BINDS_LOOSELY = (ast.BoolOp, ast.Compare, ast.IfExp, ast.Lambda)


def parse(text: str) -> ast.expr:
    """Raises SyntaxError or ValueError unless `text` is exactly one expression."""
    return ast.parse(text.strip(), mode="eval").body


def tidy(text: str) -> str:
    """One expression on one line, with double quotes and no comments."""
    node = parse(text)
    try:
        line = ast.unparse(node)
    except ValueError:  # An integer too long for decimal stays as it was written.
        return ast.get_source_segment(text.strip(), node) or text
    if "\n" in line or any(isinstance(part, ast.JoinedStr) for part in ast.walk(node)):
        return line
    for token in tokenize.generate_tokens(io.StringIO(line).readline):
        if token.type == tokenize.STRING and '"' not in token.string and "\\'" not in token.string:
            line = line[: token.start[1]] + token.string.replace("'", '"') + line[token.end[1] :]
    return line


def steps_of(call: str) -> list[str]:
    """The parts of `(xs := [1], f(xs), xs)[-1]`, or else the call alone."""
    match parse(call):
        case ast.Subscript(value=ast.Tuple(elts=[ast.NamedExpr(), *_] as steps)):
            return [tidy(ast.unparse(step)) for step in steps]
    return [tidy(call)]


def statements_of(call: str) -> list[str]:
    """For a person to read: `(xs := [1], f(xs))[-1]` is `xs = [1]`, then `f(xs)`."""
    with suppress(SyntaxError, ValueError, RecursionError):
        match parse(call):
            case ast.Subscript(value=ast.Tuple(elts=[ast.NamedExpr(), *_] as steps)):
                return [
                    f"{step.target.id} = {ast.unparse(step.value)}"
                    if isinstance(step, ast.NamedExpr)
                    else ast.unparse(step)
                    for step in steps
                ]
    return [call]


def asserted_in(step: str) -> str | None:
    """The `x > 0` of `bool(x > 0)`, which is how a property ends."""
    match parse(step):
        case ast.Call(func=ast.Name(id="bool"), args=[test], keywords=[]):
            return tidy(ast.unparse(test))
    return None


def operand(expression: str) -> str:
    """Make `expression` safe to put on one side of `==`."""
    node = parse(expression)
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return f"({expression})" if is_negation or isinstance(node, _BINDS_LOOSELY) else expression


def wrapped(before: str, expression: str, after: str = "", depth: int = 1) -> list[str]:
    """The lines of `before + expression + after`, split at brackets while they are too long."""
    margin = INDENT * depth
    line = margin + before + expression + after
    if len(line) <= WIDTH:
        return [line]
    with suppress(SyntaxError):  # A starred argument does not parse alone, and stays whole.
        if parts := _split(expression):
            opening, items, closing = parts
            inner = [text for label, item in items for text in wrapped(label, item, ",", depth + 1)]
            return [margin + before + opening, *inner, margin + closing + after]
    return [line]


def comment(text: str, depth: int = 0) -> list[str]:
    start = INDENT * depth + "# "
    words = printable(" ".join(text.split()))
    return textwrap.wrap(
        words, WIDTH, initial_indent=start, subsequent_indent=start, break_on_hyphens=False
    )


def _split(expression: str) -> tuple[str, list[tuple[str, str]], str] | None:
    """The opening, the items (each with its keyword or key) and the closing of a bracket."""
    encoded = expression.encode()

    def text(node: ast.expr) -> str:
        return encoded[node.col_offset : node.end_col_offset].decode()

    node = parse(expression)
    if "\n" in expression:
        return None
    if isinstance(node, ast.List | ast.Tuple | ast.Set) and node.elts:
        opening, closing = tuple(_BRACKETS[type(node)])
        return opening, [("", text(item)) for item in node.elts], closing
    if isinstance(node, ast.Dict) and node.keys:
        labels = [f"{text(key)}: " if key else "**" for key in node.keys]
        return "{", list(zip(labels, map(text, node.values), strict=True)), "}"
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
        items = [("", text(argument)) for argument in node.args]
        items += [(f"{k.arg}=" if k.arg else "**", text(k.value)) for k in node.keywords]
        return (f"{text(node.func)}(", items, ")") if items else None
    return None
