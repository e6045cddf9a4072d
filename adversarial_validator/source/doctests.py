"""Reading `>>>` examples as separate calls, compared by value and not by their printed form."""

import ast
import doctest
import re
from collections.abc import Iterator

from adversarial_validator.errors import InputError
from adversarial_validator.records import Expectation
from adversarial_validator.source.examples import Example, example_from_assertion, mentions
from adversarial_validator.source.files import expression_in, parse_module
from adversarial_validator.source.literals import as_value, stated_value
from adversarial_validator.source.outline import last_name, names_used


def read_doctests(docstring: str, name: str, *, only_prints: bool) -> Iterator[Example]:
    entries = _entries(docstring)
    # Where no entry shows output, they illustrate usage and do not promise None.
    shows_output = any(entry.want for entry in entries)
    variables: dict[str, ast.expr] = {}
    for entry in entries:
        if entry.options.get(doctest.SKIP):
            continue
        try:
            statements = parse_module(entry.source).body
        except InputError:
            continue
        match statements:
            case [ast.Import() | ast.ImportFrom()]:
                pass
            case [ast.Assign(targets=[ast.Name(id=variable)], value=value)]:
                variables[variable] = _inline(value, variables)
            case [ast.Expr(value=value) | ast.Assert(test=value)]:
                if mentions(node := _inline(value, variables), name):
                    yield _example(node, entry, name, only_prints, shows_output)
                elif not entry.want:
                    return  # A call made for its effect: what follows depends on it.
            case _:
                return


def _entries(docstring: str) -> list[doctest.Example]:
    for text in (docstring, re.sub(r"(?m)^[ \t]*(>>>(?=\S))?", _tidy_margin, docstring)):
        try:
            return doctest.DocTestParser().get_examples(text)
        except ValueError:
            continue
    return []


def _tidy_margin(match: re.Match[str]) -> str:
    return ">>> " if match[1] else ""


def _inline(node: ast.expr, variables: dict[str, ast.expr]) -> ast.expr:
    """Put each variable's value in its place. One that may now have changed is forgotten."""
    used = names_used(node)
    inlined: ast.expr = _Substitution(dict(variables)).visit(node)
    for variable in used & variables.keys():
        if not isinstance(variables[variable], ast.Constant):
            del variables[variable]
    return inlined


class _Substitution(ast.NodeTransformer):
    def __init__(self, variables: dict[str, ast.expr]) -> None:
        self.variables = variables

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.variables.get(node.id, node)


def _example(
    node: ast.expr, entry: doctest.Example, name: str, only_prints: bool, shows_output: bool
) -> Example:
    call, want = ast.unparse(node), entry.want.strip()
    unreadable = Example(call, expectation=None)
    if entry.exc_msg:
        exception = re.match(r"(?:\w+\.)*(\w+)", entry.exc_msg)
        return Example(call, exception[1], Expectation.RAISES) if exception else unreadable
    if want in ("", "True") and (example := example_from_assertion(node, name)):
        return example
    if not want:
        if isinstance(node, ast.Compare):
            return Example(call, "True")
        comment = re.search(r"\)\s*#", entry.source)
        return Example(call, "None") if shows_output and not comment else unreadable
    if "..." in want:
        return unreadable
    if only_prints or last_name(node) == "print":
        return Example(call, repr(want.replace("<BLANKLINE>", "")), Expectation.PRINTS)
    whole = expression_in(want)
    value = as_value(whole) if whole else stated_value(want)
    return Example(call, value) if value else unreadable
