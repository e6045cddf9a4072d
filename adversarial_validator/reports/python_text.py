"""Python expressions as text for a person to read."""

import ast
import keyword
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress

from adversarial_validator.reports.text import printable

WIDTH = 88
INDENT = "    "
_BINDS_LOOSELY = (ast.BoolOp, ast.Compare, ast.IfExp, ast.Lambda)
_OPERATORS = {
    ("__len__", 0): "len({0})",
    ("__str__", 0): "str({0})",
    ("__contains__", 1): "{1} in {0}",
    ("__getitem__", 1): "{0}[{1}]",
    ("__add__", 1): "{0} + {1}",
    ("__sub__", 1): "{0} - {1}",
    ("__mul__", 1): "{0} * {1}",
    ("__call__", 1): "{0}({1})",
}


def parse(text: str) -> ast.expr:
    """Parse exactly one expression, or raise SyntaxError or ValueError."""
    return ast.parse(text.strip(), mode="eval").body


def tidy(text: str) -> str:
    """Return the expression on one line, with no comments."""
    node = parse(text)
    try:
        return ast.unparse(node)
    except ValueError:  # An integer too long for decimal stays as it was written.
        return ast.get_source_segment(text.strip(), node) or text


def steps_of(call: str) -> list[str]:
    """Return the steps of a sequence such as `(xs := [1], f(xs), xs)[-1]`, or the call alone."""
    match parse(call):
        case ast.Subscript(ast.Tuple([_, *_] as steps), index) if ast.unparse(index) == "-1":
            return [ast.unparse(step) for step in steps]
    return [tidy(call)]


def statements_of(call: str) -> list[str]:
    """Return a call as statements: `(xs := [1], f(xs))[-1]` is `xs = [1]`, then `f(xs)`."""
    with suppress(SyntaxError, ValueError, RecursionError):
        if len(steps := steps_of(call)) > 1:
            return [assignment_in(step) or as_written(step) for step in steps]
    return [call]


def on_one_line(call: str) -> str:
    return "; ".join(statements_of(call))


def assignment_in(step: str) -> str | None:
    """Return the assignment that a step stands for, such as `it.x = 1` for a `__setattr__`."""
    target: ast.expr
    match parse(step):
        case ast.NamedExpr(target, value):
            pass
        case ast.Call(ast.Attribute(owner, "__setitem__"), [key, value], []):
            target = ast.Subscript(owner, key)
        case ast.Call(
            ast.Attribute(owner, "__setattr__"), [ast.Constant(str(name)), value], []
        ) | ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(name)), value], []):
            if not name.isidentifier() or keyword.iskeyword(name):
                return None
            target = ast.Attribute(owner, name)
        case _:
            return None
    return f"{ast.unparse(target)} = {as_written(ast.unparse(value))}"


def as_written(call: str) -> str:
    """Return a special method's call as people write it: `len(cart)` for `cart.__len__()`."""
    match parse(call):
        case ast.Call(ast.Attribute(ast.Name() | ast.Call() as owner, name), arguments, []):
            if form := _OPERATORS.get((name, len(arguments))):
                return form.format(*(operand(ast.unparse(each)) for each in (owner, *arguments)))
    return call


def asserted_in(step: str) -> str | None:
    """Return the `x > 0` of `bool(x > 0)`, which is the last step of a property's check."""
    match parse(step):
        case ast.Call(func=ast.Name(id="bool"), args=[test], keywords=[]):
            return ast.unparse(test)
    return None


def operand(expression: str) -> str:
    """Make `expression` safe to put on one side of `==`."""
    node = parse(expression)
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return f"({expression})" if is_negation or isinstance(node, _BINDS_LOOSELY) else expression


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line for line in lines]


def comment(text: str) -> list[str]:
    words = printable(" ".join(text.split()))
    return textwrap.wrap(
        words, WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False
    )


def snake_case(text: str) -> str:
    """Turn "raises ValueError" into `raises_value_error`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text).lower())
    return "_".join(word for word in words if f"_{word}".isidentifier())
