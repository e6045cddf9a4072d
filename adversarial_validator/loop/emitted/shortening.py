"""Shortens constructor calls as a person would: no default arguments, and few keywords."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check
from adversarial_validator.sandbox.values import HELPERS, KNOWN_CONSTRUCTORS, parse, render
from adversarial_validator.source.files import expression_in

MAX_POSITIONAL = 3
SHORT_CHARS = 72
_PARAMETERS = (
    "[(p.name, p.kind == p.POSITIONAL_OR_KEYWORD and p.default is p.empty, [p.default] * "
    "isinstance(p.default, (int, float, str, type(None), __import__('enum').Enum)) or "
    "[kind() for kind in (list, dict, set) if kind is "
    "getattr(getattr({0}, '__dataclass_fields__', {{}}).get(p.name), 'default_factory', None)]) "
    "for p in __import__('inspect').signature({0}).parameters.values()]"
)
"""An expression that lists each parameter's name, whether it is required, and its default."""


class _Constructor(NamedTuple):
    required: list[str]
    defaults: dict[str, str]


def shortened(subject: Subject, checks: Sequence[Check], runner: Runner) -> list[Check]:
    """Return the checks, with each constructor call in them shortened."""
    trees = {text: expression_in(text) for check in checks for text in (check.call, check.expected)}
    calls = [node for tree in trees.values() if tree for node in ast.walk(tree) if _builds(node)]
    names = sorted({ast.unparse(node.func) for node in calls if isinstance(node, ast.Call)})
    outcomes = runner.run(subject.program, [_PARAMETERS.format(name) for name in names])
    shortener = _Shortener(
        {
            name: _Constructor(
                [field for field, is_required, _ in rows if is_required],
                {field: render(default[0]) for field, _, default in rows if default},
            )
            for name, outcome in zip(names, outcomes, strict=True)
            if isinstance(rows := parse(outcome.value), list)
        }
    )
    texts = {
        text: ast.unparse(shortener.visit(tree))
        for text, tree in trees.items()
        if tree and any(map(_builds, ast.walk(tree)))
    }
    return [
        replace(c, call=texts.get(c.call, c.call), expected=texts.get(c.expected, c.expected))
        for c in checks
    ]


def _builds(node: ast.AST) -> bool:
    """Return whether the node calls one of the user's classes, with keyword arguments only."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[], keywords=[_, *_]):
            return name[0].isupper() and name not in (*HELPERS, *KNOWN_CONSTRUCTORS)
    return False


class _Shortener(ast.NodeTransformer):
    def __init__(self, constructors: dict[str, _Constructor]) -> None:
        self._constructors = constructors

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if not _builds(node) or not (known := self._constructors.get(ast.unparse(node.func))):
            return node
        kept = [k for k in node.keywords if known.defaults.get(str(k.arg)) != ast.unparse(k.value)]
        given = {keyword.arg: keyword.value for keyword in kept}
        if len(known.required) <= MAX_POSITIONAL and given.keys() >= {*known.required}:
            rest = [keyword for keyword in kept if keyword.arg not in known.required]
            short = ast.Call(node.func, [given[name] for name in known.required], rest)
            if len(ast.unparse(short)) <= SHORT_CHARS:
                return short
        return ast.Call(node.func, [], kept)
