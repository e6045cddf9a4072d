"""Turns the pytest tests and attacks that a model writes into self-contained calls."""

import ast
import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

from adversarial_validator.agents.reading import complete_lines
from adversarial_validator.agents.retrying import FlawedReplyError
from adversarial_validator.agents.written_files import with_files_inlined
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.models.replies import statements_in
from adversarial_validator.project.spec.doctest_variables import Variables
from adversarial_validator.records import Check, Expectation, Origin, Reply
from adversarial_validator.sandbox.values import (
    KNOWN_CONSTRUCTORS,
    ON_DISK,
    is_opaque,
    names_in,
    parse,
    render,
)
from adversarial_validator.source.outline import Function, last_name, names_used

_HARMLESS = {
    *("abs", "all", "any", "bool", "dict", "float", "frozenset", "int", "isinstance", "len"),
    *("list", "max", "min", "next", "range", "round", "set", "setattr", "sorted", "str"),
    *("sum", "tuple"),
}
"""The built-ins that a check may use. It may be emitted as a test, and run outside the sandbox."""
_TOO_LONG = "it is too long, and was cut off before a call was complete"


@dataclass
class ModelTests:
    scenarios: list[Scenario] = field(default_factory=list)
    """The calls of the function that the tests make."""
    checks: list[Check] = field(default_factory=list)
    """What the tests assert."""


def read_model_tests(reply: Reply, subject: Subject) -> ModelTests:
    """Return the calls and assertions in a reply. Raise `FlawedReplyError` if none is usable."""
    statements = list(filter(_is_tractable, statements_in(complete_lines(reply))))
    shared = [each for each in statements if not isinstance(each, Function | ast.ClassDef)]
    set_up = [each for each in shared if isinstance(each, ast.Assign)]
    nodes = (node for statement in statements for node in ast.walk(statement))
    tests = [[*set_up, *node.body] for node in nodes if _is_test(node)]
    reader = _TestReader(subject)
    for body in (shared, *tests):
        reader.read(body)
    if not (reader.written.scenarios or reader.written.checks):
        raise FlawedReplyError(_TOO_LONG if reply.cut_off else reader.flaw)
    return reader.written


def checks_in(reply: Reply, subject: Subject) -> tuple[Check, ...]:
    """Return what the reply asserts, which is nothing if it is unusable."""
    try:
        return tuple(dict.fromkeys(read_model_tests(reply, subject).checks))
    except FlawedReplyError:
        return ()


def _is_tractable(statement: ast.stmt) -> bool:
    """Return whether it can be copied and written out, unlike a sum of a thousand terms."""
    try:
        ast.unparse(copy.deepcopy(statement))
    except (RecursionError, ValueError):
        return False
    return True


def _is_test(node: ast.AST) -> TypeGuard[Function]:
    return isinstance(node, Function) and node.name.startswith("test")


class _TestReader:
    """Gathers calls and assertions from test bodies, replacing variables by their values."""

    def __init__(self, subject: Subject) -> None:
        self.written, self._subject = ModelTests(), subject
        self._name = subject.code.called.rpartition(".")[2]
        self._class = subject.code.called.partition(".")[0]
        self._variables = Variables()
        self.flaw = f"it has no complete call of `{self._name}` with values written out"
        if subject.domain.signature.receiver:
            self.flaw += f", on an instance made by `{subject.domain.signature.opening}...)`"

    def read(self, body: Sequence[ast.stmt]) -> None:
        self._variables = Variables()
        for statement in with_files_inlined(copy.deepcopy(body)):
            self._supply_instances(statement)
            match statement:
                case ast.With([ast.withitem(ast.Call(args=[error, *_]) as manager)], inner) if (
                    last_name(manager) == "raises"
                ):
                    for step in inner[:-1]:
                        self._variables.follow(step)
                    if call := getattr(inner[-1], "value", None):
                        self._add_calls(call)
                        self._add_check(call, Expectation.RAISES, last_name(error))
                case ast.Assert(test=test):
                    self._add_calls(test)
                    self._add_check(*_asserted(test))
                    for call in _outermost_method_calls(test):  # They may change the instance.
                        self._variables.follow(ast.Expr(call))
                case ast.Import() | ast.ImportFrom():
                    pass  # The model does not know the module's name.
                case _:
                    self._add_calls(statement)
                    self._variables.follow(statement)

    def _supply_instances(self, statement: ast.stmt) -> None:
        """Turn `Cart.total()` into `Cart().total()`, if the method needs an instance."""
        signature = self._subject.domain.signature
        for node in ast.walk(statement) if signature.receiver else ():
            match node:
                case ast.Attribute(ast.Name(self._class) as owner, self._name):
                    node.value = ast.Call(owner, [], [])

    def _add_calls(self, node: ast.AST) -> None:
        domain = self._subject.domain
        for call in ast.walk(node):
            if isinstance(call, ast.Call | ast.Attribute) and last_name(call) == self._name:
                whole = self._variables.standalone(call)
                scenario = whole and domain.signature.input_in(ast.unparse(whole))
                if not scenario or scenario in self.written.scenarios:
                    continue
                if domain.is_well_formed(scenario) and domain.admits(scenario):
                    self.written.scenarios.append(scenario)
                else:
                    self.flaw = (
                        f"`{ast.unparse(call)}` does not keep to the limits and the declared "
                        f"types, `{ast.unparse(self._subject.code.function.args)}`"
                    )

    def _add_check(self, node: ast.expr, expectation: Expectation, expected: str) -> None:
        # A test reaches `__add__` or `__len__` through an operator, and names only the class.
        name = self._class if self._name.startswith("__") else self._name
        if not self._variables.lead_to(node, name):
            return
        whole = self._variables.standalone(node)
        if whole and self._is_harmless(whole):
            call, domain = ast.unparse(whole), self._subject.domain
            scenario = domain.signature.input_in(call)
            if not scenario or ":=" in call or scenario in self.written.scenarios:
                self.written.checks.append(Check(call, expectation, expected, Origin.MODEL_CLAIM))

    def _is_harmless(self, node: ast.expr) -> bool:
        """Return whether it uses only its own variables, the module's names and safe built-ins."""
        code, parts = self._subject.code, list(ast.walk(node))
        own = {part.id for part in parts if _is_assigned(part)}
        own |= {part.target.id for part in parts if isinstance(part, ast.NamedExpr)}
        own |= {name for name, each in code.definitions.items() if not _is_import(each)}
        allowed = {*own, *_HARMLESS, *KNOWN_CONSTRUCTORS, ON_DISK}
        attributes = [part.attr for part in parts if isinstance(part, ast.Attribute)]
        uses_dunder = any(name.startswith("__") and "item" not in name for name in attributes)
        return names_used(node) <= allowed and not uses_dunder


def _is_assigned(node: ast.AST) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and isinstance(getattr(node, "ctx", None), ast.Store)


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _asserted(test: ast.expr) -> tuple[ast.expr, Expectation, str]:
    """Return an expression, and the value that the assertion gives it."""
    match test:
        case ast.Compare(ast.Constant() as expected, [ast.Eq()], [ast.Call() as actual]):
            return actual, Expectation.EQUALS, render(parse(ast.unparse(expected)))
        case ast.Compare(actual, [ast.Eq() | ast.Is()], [expected]):
            if isinstance(expected, ast.Call) and last_name(expected) == "approx" and expected.args:
                expected = expected.args[0]
            value = parse(ast.unparse(expected))
            if not is_opaque(value) and not names_in(value):
                return actual, Expectation.EQUALS, render(value)
        case ast.UnaryOp(ast.Not(), operand):
            return ast.Call(ast.Name("bool"), [operand], []), Expectation.EQUALS, "False"
    return ast.Call(ast.Name("bool"), [test], []), Expectation.EQUALS, "True"


def _outermost_method_calls(node: ast.AST) -> Iterator[ast.Call]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _outermost_method_calls(child)
