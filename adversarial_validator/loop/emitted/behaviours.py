"""Finds a few words for a test's name, from what its call was seen to do."""

import ast
import re

from adversarial_validator.engine.compare.follow_ups import RESULT
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.emitted.cases import CandidateCase
from adversarial_validator.sandbox.values import SUMMARY, parse
from adversarial_validator.source.outline import last_name, walk_body

_COMPARISONS: dict[type, str] = {
    ast.Eq: "is",
    ast.Is: "is",
    ast.NotEq: "is not",
    ast.IsNot: "is not",
    ast.Lt: "is below",
    ast.LtE: "is at most",
    ast.Gt: "exceeds",
    ast.GtE: "is at least",
    ast.In: "is in",
    ast.NotIn: "is not in",
}


def behaviour_of(subject: Subject, case: CandidateCase) -> str:
    """Return words such as "after pause" or "when n is below 0", or "" if nothing stands out."""
    if condition := _last_condition(subject, case):
        return f"when {condition}"
    told = parse(case.effects.expected) if case.effects else None
    if isinstance(told, list) and told and not case.outcome.exception:
        methods = dict.fromkeys(name.removesuffix(".__call__").split(".")[-1] for name, _ in told)
        return f"calls {' and '.join(list(methods)[-2:])}"
    if case.scenario and case.scenario.steps:
        names = dict.fromkeys(
            "set up" if "__set" in s.name else s.name for s in case.scenario.steps
        )
        return f"after {' and '.join(list(names)[-2:])}"
    probes = (probe.removeprefix(f"{SUMMARY}(") for probe in case.changed)
    paths = (re.split(r"[(),]", probe)[0] for probe in probes)
    if changed := [path.rpartition(".")[2] for path in paths if path != RESULT]:
        return f"changes {' and '.join(list(dict.fromkeys(changed))[:2])}"
    if case.probes and case.outcome.value == "None" and not case.outcome.changed_arguments:
        return "changes nothing"
    values = case.scenario.values if case.scenario else {}
    return next((f"with no {name}" for name in values if values[name] in ([], {}, "", None)), "")


def _last_condition(subject: Subject, case: CandidateCase) -> str:
    """Describe the last `if` condition that held, if a few words can say it."""
    held = [
        node
        for node in walk_body(subject.code.function)
        if isinstance(node, ast.If) and (node.lineno, node.body[0].lineno) in case.outcome.arcs
    ]
    # An earlier step may have taken a branch that the last call did not.
    if case.scenario and case.scenario.steps:
        held = [node for node in held if node.body[-1].lineno == case.outcome.line]
    return _in_words(max(held, key=lambda node: node.lineno).test) if held else ""


def _in_words(test: ast.expr) -> str:
    match test:
        case ast.Compare(left, [operator], [right]):
            sides = _operand(left), _operand(right)
            if all(sides):
                verb = _COMPARISONS[type(operator)]
                if sides[0] == sides[1]:
                    return f"{sides[0]} {'matches' if verb == 'is' else 'differs'}"
                return f"{sides[0]} {verb} {sides[1]}"
        case ast.UnaryOp(ast.Not(), ast.Name() | ast.Attribute() as operand):
            return f"no {last_name(operand)}"
        case ast.BoolOp(ast.And(), [*_, last]):
            return _in_words(last)
        case ast.Name() | ast.Attribute():
            return last_name(test)
    return ""


def _operand(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=value) if str(value).isalnum():
            return str(value)
        case ast.Call(func=ast.Name(id="len"), args=[inner]) if last_name(inner):
            return f"{last_name(inner)} count"
    return last_name(node)
