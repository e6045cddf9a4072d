"""Finds the expressions and statements that only one version of a function has."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from adversarial_validator.source.modules import digest_of
from adversarial_validator.source.outline import Function, Outline, parameters_of, walk_body

_HAS_BLOCKS = ("body", "cases")


def novel_nodes(code: Outline, other: Outline) -> list[ast.expr | ast.stmt]:
    """Return the nodes of `code` and its helpers that `other` lacks.

    A variable that is assigned once stands for its value. So `total = a + b` and `return total`
    bring nothing new to `return a + b`.
    """
    known = {text for _, text in _texts(other)}
    return [node for node, text in _texts(code) if text not in known]


def _texts(code: Outline) -> Iterator[tuple[ast.expr | ast.stmt, str]]:
    for function in (code.function, *code.helpers):
        values = _single_assignments(function)
        describe = _describer(values)
        for node in walk_body(function):
            match node:
                case ast.Assign(targets=[ast.Name(id=name)]) if name in values:
                    pass  # Its value counts where the variable is used.
                case ast.expr() | ast.stmt() if not _has_blocks(node):
                    yield node, describe(node)


def _has_blocks(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt) and any(hasattr(node, field) for field in _HAS_BLOCKS)


def _single_assignments(function: Function) -> dict[str, ast.expr]:
    nodes = list(walk_body(function))
    stores = Counter(n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
    stores.update(parameter.arg for parameter in parameters_of(function))
    values = {}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if stores[name] == 1:
                values[name] = value
    return values


def _describer(values: dict[str, ast.expr]) -> Callable[[ast.AST], str]:
    """Return a function that gives equal code an equal digest, whatever its variables' names."""
    known: dict[ast.AST, str] = {}

    def digest(part: object) -> str:
        if isinstance(part, list):
            return digest_of(*map(digest, part))
        if not isinstance(part, ast.AST):
            return repr(part)
        if part not in known:
            known[part] = ""  # A variable may be defined by way of itself, in a loop.
            if isinstance(part, ast.Name) and part.id in values:
                known[part] = digest(values[part.id])
            else:
                known[part] = digest([type(part), *(value for _, value in ast.iter_fields(part))])
        return known[part]

    return digest


def orderings_in(nodes: Iterable[ast.AST]) -> Iterator[ast.Compare]:
    """Yield the comparisons that have a boundary, such as `a < b`."""
    for node in nodes:
        match node:
            case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                yield node
