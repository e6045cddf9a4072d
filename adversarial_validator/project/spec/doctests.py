"""Reads `>>>` examples as lines to run and, where possible, as a call and its expected value."""

import ast
import doctest
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from textwrap import indent

from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.doctest_variables import Variables
from adversarial_validator.project.spec.examples import (
    Doctest,
    Example,
    example_from_assertion,
    mentions,
)
from adversarial_validator.project.spec.literals import as_value, stated_value
from adversarial_validator.records import Expectation
from adversarial_validator.source.files import expression_in, parse_module
from adversarial_validator.source.outline import Function, Outline, last_name
from adversarial_validator.source.pytest_settings import nearest_settings

MAX_CALL_CHARS = 5_000
_PRINTED_NAME = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""  # Strings stay as they are.
    r"|(?<![\w.])(?:datetime\.(?=(?:date|datetime|time|timedelta|timezone)\b)|(?=(array)\(\[))"
)
_PROMPT = re.compile(r"(?m)^(?=[ \t]*>>>)")
_STRAY_PROMPT = re.compile(r"([ \t]*)(?:>{1,2} ?|(?=print\())(\w.*\))\s*")
_MATCHING_FLAGS = {
    name: doctest.register_optionflag(name)  # The parser rejects pytest's flags unless registered.
    for name in (
        *("ELLIPSIS", "NORMALIZE_WHITESPACE", "DONT_ACCEPT_TRUE_FOR_1", "DONT_ACCEPT_BLANKLINE"),
        *("NUMBER", "ALLOW_UNICODE", "ALLOW_BYTES"),
    )
}


def configured_flags(path: Path | None) -> tuple[str, ...] | None:
    """Return the `doctest_optionflags` that pytest would use for a file, or None if unset."""
    found = nearest_settings(path.absolute().parents, strict=True) if path else None
    flags = found[1].get("doctest_optionflags") if found else None
    return None if flags is None else tuple(flags.split())


class DoctestReader:
    def __init__(
        self, outline: Outline, module: str, flags: Sequence[str] | None, *, only_prints: bool
    ) -> None:
        """`module` is the dotted name of the function's file, and `flags` are pytest's, if set."""
        self.imports: dict[str, str] = {}
        """The statement that binds each name which the examples import."""
        self._outline, self._flags, self._only_prints = outline, flags, only_prints
        self._module, self._package = module, module.partition(".")[0]
        self.skipped: list[str] = []
        """The function's own examples that are marked +SKIP."""

    def examples(self, docstring: str, *, is_borrowed: bool = False) -> Iterator[Example]:
        name, entries = self._outline.called, doctest_entries(self._with_prompts(docstring))
        # If no entry shows output, the entries illustrate usage and do not promise None.
        shows_output = any(entry.want for entry in entries)
        variables, is_followed = Variables(), True
        earlier: list[str] = []
        for entry in entries:
            if entry.options.get(doctest.SKIP):
                first_line = re.split(r"\n|#\s*doctest:", entry.source)[0].strip()
                if entry.want and not is_borrowed:
                    self.skipped.append(first_line)
                continue
            statements = self._statements(entry)
            source = "\n".join(map(ast.unparse, statements or ())) or entry.source.strip()
            example = Example("", expectation=None)
            is_about = statements is None and f"{name.rpartition('.')[2]}(" in source
            for statement in statements or ():
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    self._note_imports(statement)
                    continue
                is_about |= variables.lead_to(statement, _sign_of_use(name))
                step = _loop_as_expression(statement)
                if statements and statement is statements[-1]:
                    example = self._as_call(step, entry, variables, shows_output)
                    if not is_followed:
                        example = replace(example, call="", expectation=None)
                is_followed &= not _may_change_global_state(step, entry, variables, name)
                if not entry.exc_msg:
                    variables.follow(step)
            run = self._doctest((*earlier, source), entry, statements or [], example)
            if is_about or example.call or (run.states_result and not is_borrowed):
                is_run = run.states_result or not example.call
                yield replace(example, doctest=run if is_run else None, is_borrowed=is_borrowed)
            earlier += self._as_setup(source, entry, statements)

    def _as_call(
        self, step: ast.stmt, entry: doctest.Example, variables: Variables, shows_output: bool
    ) -> Example:
        name = self._outline.called
        match step:
            case ast.Expr(value=value) | ast.Assert(test=value):
                call = variables.standalone(value)
                if call and mentions(call, name) and len(ast.unparse(call)) <= MAX_CALL_CHARS:
                    example = self._example(call, value, entry, shows_output)
                    return replace(example, sketch=ast.unparse(variables.sketch(value)))
        return Example("", expectation=None)

    def _example(
        self, node: ast.expr, as_written: ast.expr, entry: doctest.Example, shows_output: bool
    ) -> Example:
        """Read the entry's output as what the call `node` must do."""
        name = self._outline.called
        call, want = ast.unparse(node), entry.want.strip()
        unreadable = Example(call, expectation=None)
        if entry.exc_msg:
            exception = _exception_in(entry)
            return Example(call, exception, Expectation.RAISES) if exception else unreadable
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
        if is_printed or (self._only_prints and mentions(as_written, name)):
            return Example(call, repr(want.replace("<BLANKLINE>", "")), Expectation.PRINTS)
        whole = expression_in(_with_usual_names(want))
        value = as_value(whole) if whole else stated_value(want)
        return Example(call, value) if value else unreadable

    def _doctest(
        self, lines: tuple[str, ...], entry: doctest.Example, own: list[ast.stmt], plain: Example
    ) -> Doctest:
        if entry.exc_msg:
            return Doctest(lines, None, _exception_in(entry) or "Exception")
        shown: str | None = entry.want.rstrip()
        match own:
            case [ast.Expr(value=ast.Compare())] if not shown:
                shown = "True"
            case _ if not shown and not plain.expectation:
                parts = (part for statement in own for part in ast.walk(statement))
                shown = "" if any(isinstance(part, ast.Assert) for part in parts) else None
        flags = tuple(
            name
            for name, flag in _MATCHING_FLAGS.items()
            if entry.options.get(flag, name in (self._flags or ()))
        )
        is_open = self._flags is None and doctest.ELLIPSIS not in entry.options
        return Doctest(lines, shown, "", flags, may_elide=is_open and "..." in entry.want)

    @staticmethod
    def _as_setup(
        source: str, entry: doctest.Example, statements: list[ast.stmt] | None
    ) -> list[str]:
        """Return the line as set-up for later examples, catching any error it is meant to raise."""
        if statements and entry.exc_msg:
            return [f"try:\n{indent(source, '    ')}\nexcept (Exception, SystemExit):\n    pass"]
        return [source] if statements or (statements is None and not entry.want) else []

    def _with_prompts(self, docstring: str) -> str:
        """Correct mistyped prompts, so that another call of the function is not read as output."""
        lines, in_example = [], False
        for line in docstring.split("\n"):
            stray = _STRAY_PROMPT.fullmatch(line) if in_example else None
            call = stray and expression_in(stray[2])
            is_own_call = call and mentions(call, self._outline.called)
            if stray and is_own_call and not self._has_string("> "):
                lines.append(f"{stray[1]}>>> {stray[2]}")
            elif line.strip() == "```" and not self._has_string("```"):
                lines.append("")
            else:
                lines.append(line)
            in_example = bool(line.strip()) and (in_example or line.lstrip().startswith(">>>"))
        return "\n".join(lines)

    def _has_string(self, start: str) -> bool:
        """Tell whether a string in the module begins with `start`, so it may be real output."""
        texts = (n.value for n in ast.walk(self._outline.tree) if isinstance(n, ast.Constant))
        return any(isinstance(t, str) and t.startswith(start) and ">>>" not in t for t in texts)

    def _statements(self, entry: doctest.Example) -> list[ast.stmt] | None:
        """Parse the entry and adapt it to run in the module. Return None if it is not Python."""
        try:
            tree = parse_module(entry.source)
        except InputError:
            return None
        qualified = [node for node in ast.walk(tree) if self._is_in_package(node)]
        if qualified:
            self.imports.setdefault(self._package, f"import {self._package}")
        own = {node: ast.Name(last_name(node)) for node in qualified if self._is_own(node)}
        statements: list[ast.stmt] = _Replacement(own).visit(tree).body
        for statement in statements:
            if isinstance(statement, ast.ImportFrom) and not self._is_other(statement.module or ""):
                statement.names = [a for a in statement.names if not self._defines(a)]
        return [statement for statement in statements if getattr(statement, "names", True)]

    def _is_other(self, module: str) -> bool:
        """Tell whether a name from `module` must differ from one that this file defines."""
        package = module.partition(".")[0]
        is_known = package == self._package or package in sys.stdlib_module_names
        return is_known and not f"{self._module}.".startswith(f"{module}.")

    def _defines(self, alias: ast.alias) -> bool:
        definition = self._outline.definitions.get(alias.asname or alias.name.partition(".")[0])
        return isinstance(definition, Function | ast.ClassDef)

    def _is_in_package(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        is_ours = self._package not in self._outline.definitions
        return is_ours and isinstance(node, ast.Name) and node.id == self._package

    def _is_own(self, node: ast.AST) -> bool:
        """Recognise `shop.total`, which is rewritten as `total` so that an edited version runs."""
        definition = self._outline.definitions.get(last_name(node))
        is_member = isinstance(node, ast.Attribute) and last_name(node.value)[:1].islower()
        return is_member and isinstance(definition, Function | ast.ClassDef)

    def _note_imports(self, statement: ast.Import | ast.ImportFrom) -> None:
        for alias in statement.names:
            name = alias.asname or alias.name.partition(".")[0]
            if name != "*" and not self._defines(alias) and not getattr(statement, "level", 0):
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


def _sign_of_use(name: str) -> str:
    """Return the name that shows a use: `Cart` for `Cart.__len__`, which `len(cart)` calls."""
    holder, _, method = name.rpartition(".")
    is_implicit = method.endswith("__") and method not in ("__init__", "__new__")
    return holder if holder and is_implicit else name


def _may_change_global_state(
    statement: ast.stmt, entry: doctest.Example, variables: Variables, name: str
) -> bool:
    """Tell whether the line may change state that no variable holds, as `random.seed(1)` does."""
    match statement:
        case ast.FunctionDef() | ast.ClassDef() | ast.Assign(targets=[ast.Name() | ast.Tuple()]):
            return False
    return not (entry.want or variables.are_used_by(statement) or mentions(statement, name))


def doctest_entries(docstring: str) -> list[doctest.Example]:
    """Parse each example separately, so that a malformed one does not spoil the others."""
    return [entry for text in _PROMPT.split(docstring)[1:] for entry in _entries_in(text)]


def _entries_in(text: str) -> list[doctest.Example]:
    tidied = re.sub(r"(?m)^[ \t]*(>>>(?=\S))?", lambda margin: ">>> " if margin[1] else "", text)
    for attempt in (text, tidied):
        with suppress(ValueError):
            return doctest.DocTestParser().get_examples(attempt)
    # With its prompt left on it cannot run, and is reported as such.
    source, _, rest = text.strip().partition("\n")
    return [doctest.Example(source, rest.partition("\n\n")[0].strip())]


def _exception_in(entry: doctest.Example) -> str | None:
    exception = re.match(r"(?:\w+\.)*(\w+)", entry.exc_msg or "")
    return exception[1] if exception else None


def _with_usual_names(shown: str) -> str:
    """Respell printed values as code would: `datetime.date` as `date`, `array` as `np.array`."""
    return _PRINTED_NAME.sub(lambda found: found[1] or ("np." if found[2] else ""), shown)


def _is_boolean(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)
