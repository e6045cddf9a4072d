"""Telling whether a function can give different results for the same call."""

import ast

from adversarial_validator.evidence import shapes
from adversarial_validator.evidence.casefile import Casefile
from adversarial_validator.evidence.runner import has_answer
from adversarial_validator.sandbox import agree
from adversarial_validator.source.outline import last_name

CHANCE = "chance or the clock"
SET_ORDER = "the order of a set"
SAMPLE_SIZE = 60
_CLOCKS = {"now", "utcnow", "today", "time", "time_ns", "monotonic", "perf_counter"}
_CHANCE_MODULES = {"random", "secrets", "uuid"}


def variability_of(case: Casefile) -> str | None:
    code = case.current
    nodes = [n for part in (code.function, *code.dependencies) for n in ast.walk(part)]
    if any(map(_draws_on_chance, nodes)):
        return CHANCE
    answered = [(i, outcome) for i, outcome in case.observe().items() if has_answer(outcome)]
    sample = answered[:: len(answered) // SAMPLE_SIZE + 1]
    conditions = [(CHANCE, False)]
    inner_shapes = [
        part for shape in case.domain.shapes.values() for part in shapes.parts_of(shape)
    ]
    if any(map(_makes_set, nodes)) or any(
        isinstance(shape, shapes.Many) and shape.container in (set, frozenset)
        for shape in inner_shapes
    ):
        conditions.append((SET_ORDER, True))
    for cause, other_hash_seed in conditions:
        calls = [candidate.call for candidate, _ in sample]
        again = case.runner.run_again(case.program, calls, other_hash_seed=other_hash_seed)
        pairs = zip(sample, again, strict=True)
        if any(has_answer(second) and not agree(first, second) for (_, first), second in pairs):
            return cause
    return None


def _draws_on_chance(node: ast.AST) -> bool:
    match node:
        case ast.Import(names=names):
            return any(alias.name in _CHANCE_MODULES for alias in names)
        case ast.ImportFrom(module=module):
            return module in _CHANCE_MODULES
        case ast.Call(args=[], keywords=[], func=ast.Name() | ast.Attribute(value=ast.Name())):
            return last_name(node) in _CLOCKS
    return False


def _makes_set(node: ast.AST) -> bool:
    return isinstance(node, ast.Set | ast.SetComp) or last_name(node) in (
        "set",
        "frozenset",
        "hash",
    )
