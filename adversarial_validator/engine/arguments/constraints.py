"""Reads the limits that `Annotated` and a field's declaration put on a value."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.formats import matching_texts
from adversarial_validator.engine.arguments.parts import is_number
from adversarial_validator.engine.arguments.shapes import Limit, Shape
from adversarial_validator.project.spec.preconditions import Bound, Quantity
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import last_name

_RELATIONS = {
    **{name: name for name in ("ge", "gt", "le", "lt")},
    **dict.fromkeys(("min_length", "minlen", "min_len"), "ge"),
    **dict.fromkeys(("max_length", "maxlen", "max_len"), "le"),
}
_DESCRIBING = ("Doc", "Unit", "Field", "field", "Interval", "Meta", "StringConstraints")
_OTHER_CONSTRAINTS = ("multiple_of", "max_digits", "decimal_places", "pattern", "regex")


def constrained(
    shape: Shape, marks: Sequence[ast.expr], namespace: Namespace
) -> tuple[Shape, bool]:
    """Return the shape limited by `marks`, and whether every mark was understood."""
    limits: list[Limit] = []
    samples: tuple[str, ...] = ()
    is_understood = True
    for word, node in (each for mark in marks for each in _settings(resolved(mark, namespace))):
        value = parse(ast.unparse(resolved(node, namespace)))
        if word in _RELATIONS and is_number(value):
            limits.append(Limit(_RELATIONS[word], value))
        elif word in ("pattern", "regex") and isinstance(value, str):
            samples, is_understood = matching_texts(value), False
        elif word in (*_RELATIONS, *_OTHER_CONSTRAINTS, ""):
            is_understood = False

    def within(option: Shape) -> Shape:
        if samples and isinstance(option, shapes.Scalar):
            option = replace(option, samples=samples)
        if isinstance(option, shapes.Scalar | shapes.Many | shapes.DictOf):
            return replace(option, limits=(*option.limits, *limits))
        return option

    options = tuple(map(within, shapes.options_of(shape)))
    return (shapes.OneOf(options) if isinstance(shape, shapes.OneOf) else options[0]), is_understood


def bounds_of(parameter: str, shape: Shape) -> Iterator[Bound]:
    """Yield the shape's limits as `Bound`s, the form in which a docstring's limits are kept."""
    options = [option for option in shapes.options_of(shape) if option != shapes.NONE]
    if len(options) != 1:
        return
    [option] = options
    quantity = Quantity(parameter, is_length=not shapes.is_numeric(option))
    for relation, value in getattr(option, "limits", ()):
        low, high = (value, quantity) if relation.startswith("g") else (quantity, value)
        yield Bound(low, high, strict=relation.endswith("t"))
    if isinstance(option, shapes.Many) and shapes.is_numeric(option.item):
        yield from bounds_of(parameter, option.item)


def _settings(mark: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    """Yield each keyword of a mark with its value. An unknown mark has an empty keyword."""
    name = last_name(mark)
    if isinstance(mark, ast.Call):
        yield from ((each.arg or "", each.value) for each in mark.keywords)
        if name.lower() in _RELATIONS or name == "Len":
            words = ("ge", "le") if name == "Len" else (name.lower(),)
            yield from zip(words, mark.args, strict=False)
            return
    if name and name not in _DESCRIBING and not name.startswith("con"):
        yield "", mark


def resolved(node: ast.expr, namespace: Namespace) -> ast.expr:
    """Return the value of a named constant, or else the node itself."""
    meaning = namespace.resolve(node) if isinstance(node, ast.Name | ast.Attribute) else None
    if not isinstance(meaning, Definition):
        return node
    return getattr(meaning.node, "value", None) or node
