"""Finds a function's signature, or at least its name, in prose or in a reply."""

import ast
import builtins
import keyword
import re
from collections.abc import Iterator

from adversarial_validator.models import fragments

_CALL = re.compile(r"(?<![\w.])([^\W\d]\w*)\(")
_TYPE = r"""(?:[A-Za-z_][\w.]*(?:\[[\w.,|"'\[\] ]*\])?|"[^"\n]+")"""
_RETURNS = re.compile(rf"\s*->\s*({_TYPE}(?:\s*\|\s*{_TYPE})*)(?<!\.)")
_INTRODUCED = re.compile(r"(?:\A\s*|\b(?:def|function|called|named|write|implement)\s+)`?\Z", re.I)
_RESULT_FOLLOWS = re.compile(r"`?\s*(?:==?|->|=>|→|should|must|returns?|raises?|gives?|is\b)")
_NAMED = re.compile(r"\bfunction (?:(?:called|named) `?|`)([^\W\d]\w*)", re.I)


def signature_in(text: str, name: str | None = None) -> str | None:
    """Return the first signature as a `def` line. Prose such as "O(n)" or "word(s)" is skipped."""
    for start, end, called in _calls(text):
        returns = _RETURNS.match(text, end)
        line = "async def " if text[:start].endswith("async def ") else "def "
        line += text[start:end]
        line += f" -> {returns[1]}:" if returns else ":"
        if not fragments.compiles(f"{line} ..."):
            continue
        match fragments.parse(f"{line} ..."):
            case [ast.FunctionDef() | ast.AsyncFunctionDef() as function] if name in (None, called):
                is_typed = any(isinstance(n, ast.arg) and n.annotation for n in ast.walk(function))
                is_defined = text[:start].endswith("def ")
                is_introduced = _INTRODUCED.search(text[:start]) and not hasattr(builtins, called)
                if is_typed or is_defined or is_introduced:
                    return ast.unparse(function).partition("\n")[0]
    return None


def name_in(text: str) -> str | None:
    """Return the name that the text gives the function, or calls it by in an example."""
    if (named := _NAMED.search(text)) and not keyword.iskeyword(named[1]):
        return named[1]
    for start, end, called in _calls(text):
        is_example = _RESULT_FOLLOWS.match(text, end) or text[:start].endswith(">>> ")
        match fragments.parse(text[start:end]):
            case [ast.Expr(ast.Call(args=arguments))] if is_example:
                is_formula = any(isinstance(argument, ast.Name) for argument in arguments)
                if not is_formula and not hasattr(builtins, called):
                    return called
    return None


def _calls(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, the end and the name of each `name(...)` in the text."""
    for match in _CALL.finditer(text):
        if end := fragments.end_of_brackets(text, match.end() - 1):
            yield match.start(), end, match[1]
