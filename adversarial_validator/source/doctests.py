"""Reading `>>>` examples as separate calls, compared by value and not by their printed form."""

import ast
import doctest
import re
from collections.abc import Iterator
from dataclasses import replace

from adversarial_validator.errors import InputError
from adversarial_validator.records import Expectation
from adversarial_validator.source.doctest_variables import Variables
from adversarial_validator.source.examples import (
    Doctest,
    Example,
    example_from_assertion,
    mentions,
)
from adversarial_validator.source.files import expression_in, parse_module
from adversarial_validator.source.literals import as_value, stated_value
from adversarial_validator.source.outline import Function, Outline, last_name

MAX_CALL_CHARS = 5_000
_PRINTED_NAME = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""  # Strings stay as they are.
    r"|(?<![\w.])(?:datetime\.(?=(?:date|datetime|time|timedelta|timezone)\b)|(?=(array)\(\[))"
)


class DoctestReader:
    def __init__(self, outline: Outline, package: str, *, only_prints: bool) -> None:
        """`package` is the top-level name under which users import the function."""
        self.imports: dict[str, str] = {}
        """The statement that binds each name which the examples import."""
        self._outline, self._package, self._only_prints = outline, package, only_prints

    def examples(self, docstring: str) -> Iterator[Example]:
        name, entries = self._outline.name, doctest_entries(docstring)
        # Where no entry shows output, they illustrate usage and do not promise None.
        shows_output = any(entry.want for entry in entries)
        variables = Variables()
        for place, entry in enumerate(entries):
            for statement in self._statements(entry):
                match statement:
                    case ast.Import() | ast.ImportFrom():
                        self._note_imports(statement)
                        continue
                    case ast.Expr(value=value) | ast.Assert(test=value):
                        call = variables.standalone(value)
                        if call and mentions(call, name) and _is_brief(call):
                            yield replace(
                                _example(call, value, entry, name, self._only_prints, shows_output),
                                doctest=Doctest(docstring, place, entry.want.strip()),
                                sketch=ast.unparse(variables.sketch(value)),
                            )
                if _acts_on_the_world(statement, entry, variables, name):
                    return
                if not entry.exc_msg:
                    variables.follow(statement)

    def _statements(self, entry: doctest.Example) -> list[ast.stmt]:
        try:
            tree = parse_module(entry.source)
        except InputError:
            return []
        if entry.options.get(doctest.SKIP):
            return []
        qualified = [node for node in ast.walk(tree) if self._is_in_package(node)]
        if qualified:
            self.imports.setdefault(self._package, f"import {self._package}")
        own = {node: ast.Name(last_name(node)) for node in qualified if self._is_own(node)}
        return list(map(_loop_as_expression, _Replacement(own).visit(tree).body))

    def _is_in_package(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        is_ours = self._package not in self._outline.definitions
        return is_ours and isinstance(node, ast.Name) and node.id == self._package

    def _is_own(self, node: ast.AST) -> bool:
        """`shop.total` is called as `total`, so that each edited version is the one that runs."""
        definition = self._outline.definitions.get(last_name(node))
        is_member = isinstance(node, ast.Attribute) and last_name(node.value)[:1].islower()
        return is_member and isinstance(definition, Function | ast.ClassDef)

    def _note_imports(self, statement: ast.Import | ast.ImportFrom) -> None:
        for alias in statement.names:
            name = alias.asname or alias.name.partition(".")[0]
            is_own = isinstance(self._outline.definitions.get(name), Function | ast.ClassDef)
            if name != "*" and not is_own and not getattr(statement, "level", 0):
                single = type(statement)(**{**vars(statement), "names": [alias]})
                self.imports[name] = ast.unparse(single)


class _Replacement(ast.NodeTransformer):
    def __init__(self, replacements: dict[ast.AST, ast.Name]) -> None:
        self._replacements = replacements

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self._replacements.get(node) or self.generic_visit(node)


def _loop_as_expression(statement: ast.stmt) -> ast.stmt:
    match statement:
        case ast.For(body=[ast.Expr(value=shown)], orelse=[]) if last_name(shown) == "print":
            loop = ast.comprehension(statement.target, statement.iter, [], 0)
            return ast.Expr(ast.ListComp(shown, [loop]))
    return statement


def _is_brief(call: ast.expr) -> bool:
    return len(ast.unparse(call)) <= MAX_CALL_CHARS


def _acts_on_the_world(
    statement: ast.stmt, entry: doctest.Example, variables: Variables, name: str
) -> bool:
    """Such as `random.seed(1)`: what follows depends on state that no variable holds."""
    match statement:
        case ast.FunctionDef() | ast.ClassDef() | ast.Assign(targets=[ast.Name() | ast.Tuple()]):
            return False
    return not (entry.want or variables.are_used_by(statement) or mentions(statement, name))


def doctest_entries(docstring: str) -> list[doctest.Example]:
    for text in (docstring, re.sub(r"(?m)^[ \t]*(>>>(?=\S))?", _tidy_margin, docstring)):
        try:
            return doctest.DocTestParser().get_examples(text)
        except ValueError:
            continue
    return []


def _tidy_margin(match: re.Match[str]) -> str:
    return ">>> " if match[1] else ""


def _example(
    node: ast.expr,
    as_written: ast.expr,
    entry: doctest.Example,
    name: str,
    only_prints: bool,
    shows_output: bool,
) -> Example:
    call, want = ast.unparse(node), entry.want.strip()
    unreadable = Example(call, expectation=None)
    if entry.exc_msg:
        exception = re.match(r"(?:\w+\.)*(\w+)", entry.exc_msg)
        return Example(call, exception[1], Expectation.RAISES) if exception else unreadable
    if want in ("", "True") and (example := example_from_assertion(node, name)):
        return example
    if not want:
        if isinstance(as_written, ast.Compare) or entry.source.startswith("assert "):
            return Example(call, "True") if _is_boolean(as_written) else unreadable
        comment = re.search(r"\)\s*#", entry.source)
        return Example(call, "None") if shows_output and not comment else unreadable
    if "..." in want:
        return unreadable
    is_printed = last_name(getattr(as_written, "elt", as_written)) == "print"
    if is_printed or (only_prints and mentions(as_written, name)):
        return Example(call, repr(want.replace("<BLANKLINE>", "")), Expectation.PRINTS)
    whole = expression_in(_with_usual_names(want))
    value = as_value(whole) if whole else stated_value(want)
    return Example(call, value) if value else unreadable


def _with_usual_names(shown: str) -> str:
    """Dates and arrays print under names that a module seldom has."""
    return _PRINTED_NAME.sub(lambda found: found[1] or ("np." if found[2] else ""), shown)


def _is_boolean(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)
