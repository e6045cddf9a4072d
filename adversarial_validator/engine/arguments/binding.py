"""Writes the call that evaluates a condition on a scenario's arguments."""

import ast
from collections.abc import Callable, Mapping
from typing import TypeGuard

from adversarial_validator.engine.arguments.parts import is_call_of
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Parameter, Passing, Signature, in_order
from adversarial_validator.project.spec.properties import RESULT, earlier_value_in
from adversarial_validator.sandbox.values import Construct, render
from adversarial_validator.source.outline import names_used

_NEEDED = {"anext", "asyncio", "bool", "iter", "list"}


def truth_call(
    signature: Signature,
    scenario: Scenario,
    expression: str,
    result_of: Callable[[str], str] | None = None,
) -> str:
    """Return source text that gives the truth of `expression` for this scenario.

    For example: `(xs := [2, 1], result := ordered(xs), bool(len(result) == len(xs)))[-1]`.
    `result_of` turns the function's call into its result. Without it, no call is made.
    """
    test, variables = _parsed(expression), _VariableNames(signature, scenario)
    variables.avoid(names_used(test))
    before = {n for node in ast.walk(test) if earlier_value_in(node) for n in names_used(node)}
    # The old value of an argument is a second copy, which is never passed to the function.
    old = {p.name: variables.bind(p, "old_") for p in signature.parameters if p.name in before}
    test = _Renaming({}, old).visit(test)
    texts = {name: render(value) for name, value in scenario.values.items()}
    wanted = names_used(test) - {RESULT} if result_of else names_used(test)
    new = {}
    for parameter in signature.parameters:
        name = parameter.name
        if name in wanted or (name == signature.receiver and scenario.steps):
            new[name] = variables.bind(parameter)
            if name in texts:
                form = "iter({})" if _is_one_shot(scenario.values[name]) else "{}"
                if parameter.passing is Passing.STARRED:
                    form = "[*{}]"
                texts[name] = form.format(new[name])
    if result_of:
        new[RESULT] = variables.free(RESULT)
        variables.lines.append(f"{new[RESULT]} := {result_of(signature.call(texts))}")
    return in_order(*variables.lines, f"bool({ast.unparse(_Renaming(new, {}).visit(test))})")


class _VariableNames:
    """Chooses variable names that clash with nothing, and collects their assignments in `lines`."""

    def __init__(self, signature: Signature, scenario: Scenario) -> None:
        self.lines: list[str] = []
        self._signature, self._scenario = signature, scenario
        call = _parsed(scenario.call)
        self._steps = call.value.elts[1:-1] if scenario.steps else []  # type: ignore[attr-defined]
        defaults = [names_used(p.default) for p in signature.parameters if p.default]
        # A variable must not hide a name that the call, or another argument, is built with.
        own = {signature.variable} if scenario.steps else set()
        self._taken = _NEEDED.union(names_used(call) - own, *defaults)
        self._others: set[str] = set()

    def avoid(self, names: set[str]) -> None:
        """Reserve these names. A parameter's variable may still take that parameter's own name."""
        self._others = names | {parameter.name for parameter in self._signature.parameters}

    def free(self, wanted: str, stands_for: str = RESULT) -> str:
        while wanted in self._taken or (wanted in self._others and wanted != stands_for):
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def bind(self, parameter: Parameter, prefix: str = "") -> str:
        is_receiver = parameter.passing is Passing.RECEIVER
        wanted = self._signature.variable if is_receiver else parameter.name
        variable = self.free(prefix + wanted, parameter.name)
        self.lines.append(f"{variable} := {self._text(parameter)}")
        for step in self._steps if is_receiver else ():
            renamed = _Renaming({wanted: variable}, {}).visit(_parsed(ast.unparse(step)))
            self.lines.append(ast.unparse(renamed))
        return variable

    def _text(self, parameter: Parameter) -> str:
        values = self._scenario.values
        if parameter.name not in values:
            nothing = "()" if parameter.passing is Passing.STARRED else "{}"
            return f"({ast.unparse(parameter.default)})" if parameter.default else nothing
        value = values[parameter.name]
        if parameter.passing is Passing.STARRED and isinstance(value, list):
            return render(tuple(value))
        # The call would use an iterator up, so the variable holds its items.
        return render(value.args[0] if _is_one_shot(value) else value)


class _Renaming(ast.NodeTransformer):
    def __init__(self, names: Mapping[str, str], inside_old: Mapping[str, str]) -> None:
        self._names, self._inside_old = names, inside_old

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name(self._names.get(node.id, node.id), node.ctx)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(self._names.get(node.arg, node.arg))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if self._inside_old and (inner := earlier_value_in(node)):
            renamed: ast.AST = _Renaming(self._inside_old, self._inside_old).visit(inner)
            return renamed
        return self.generic_visit(node)


def _is_one_shot(value: object) -> TypeGuard[Construct]:
    return is_call_of(value, "iter") and len(value.args) == 1


def _parsed(text: str) -> ast.expr:
    return ast.parse(text.strip(), mode="eval").body
