"""What a function may be given: each parameter's shape, and the limits that the user stated."""

import ast
import math
from collections.abc import Sequence, Sized

from adversarial_validator.evidence import shapes
from adversarial_validator.evidence.annotations import annotated_shape, instance_shape
from adversarial_validator.evidence.shapes import INT, STR, UNKNOWN, Many, Shape, Table
from adversarial_validator.evidence.signature import Input, Parameter, Passing, Signature
from adversarial_validator.evidence.usage import default_item_shape, guess_shape, shape_from_name
from adversarial_validator.sandbox.values import KNOWN_CONSTRUCTORS, is_opaque, names_in, parse
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.preconditions import Bound, Quantity
from adversarial_validator.source.statement import Statement


class Domain:
    def __init__(self, outline: Outline, statement: Statement, seeds: Sequence[Input] = ()) -> None:
        self.signature = Signature(outline)
        self.examples = [
            found
            for example in statement.examples
            if (found := self.signature.input_in(example.call)) is not None
        ]
        self.guessed: set[str] = set()
        """Parameters whose shape the user neither annotated nor showed."""
        self.unclear: set[str] = set()
        """The guessed parameters about which the code says nothing either."""
        self._outline = outline
        self.defaults = {
            parameter.name: value
            for parameter in self.signature.parameters
            if parameter.default and not is_opaque(value := parse(ast.unparse(parameter.default)))
        }
        self.shapes = {p.name: self._shape(p, seeds) for p in self.signature.parameters}
        # An example is the surer statement, so a bound that one breaks was misread.
        self.bounds = [
            bound
            for bound in statement.bounds
            if all(self._holds(bound, example) for example in self.examples)
        ]

    def admits(self, candidate: Input) -> bool:
        return all(self._holds(bound, candidate) for bound in self.bounds)

    def fits(self, candidate: Input) -> bool:
        return all(
            name in self.unclear or shapes.fits(value, self.shapes[name])
            for name, value in candidate.values.items()
        )

    def is_well_formed(self, candidate: Input) -> bool:
        """For a call that a model wrote: it fits the shapes and calls only constructors."""
        classes = {n for n, d in self._outline.definitions.items() if isinstance(d, ast.ClassDef)}
        called = names_in(list(candidate.values.values()))
        return called <= classes | KNOWN_CONSTRUCTORS.keys() and self.fits(candidate)

    def limits(self, quantity: Quantity) -> tuple[float, float]:
        """A quantity's stated range in whole numbers, with infinite ends where it is open."""
        low, high = -math.inf, math.inf
        for bound in self.bounds:
            if bound.high == quantity and not isinstance(bound.low, Quantity):
                low = max(low, bound.low + bound.strict)
            if bound.low == quantity and not isinstance(bound.high, Quantity):
                high = min(high, bound.high - bound.strict)
        return (low, high) if low <= high else (-math.inf, math.inf)

    def is_bounded_below(self, parameter: str) -> bool:
        """Stated directly, or through a chain such as `1 <= low <= high`."""
        reached: list[Quantity | float] = [Quantity(parameter)]
        for quantity in reached:
            reached += [b.low for b in self.bounds if b.high == quantity and b.low not in reached]
        return any(not isinstance(low, Quantity) or low.is_length for low in reached)

    def _holds(self, bound: Bound, candidate: Input) -> bool:
        return all(
            low < high if bound.strict else low <= high
            for low in self._measure(bound.low, candidate)
            for high in self._measure(bound.high, candidate)
        )

    def _measure(self, quantity: Quantity | float, candidate: Input) -> Sequence[float]:
        if not isinstance(quantity, Quantity):
            return [quantity]
        value = candidate.values.get(quantity.parameter, self.defaults.get(quantity.parameter))
        if quantity.is_length:
            return [len(value)] if isinstance(value, Sized) else []
        return shapes.numbers_in(value)

    def _shape(self, parameter: Parameter, seeds: Sequence[Input]) -> Shape:
        name, holder = parameter.name, self._outline.holder
        shape = annotated_shape(parameter.annotation, self._outline)
        if parameter.passing is Passing.RECEIVER and isinstance(holder, ast.ClassDef):
            shape = instance_shape(holder, self._outline)
        elif parameter.passing is Passing.STARRED:
            shape = Many(list, shape)
        shape = shapes.fill(shape, _shown_shape(name, self.examples))
        default = self.defaults.get(name)
        if default is not None:
            shape = shapes.fill(shape, shapes.shape_of(default))
        if shapes.is_known(shape) and shape != shapes.NONE:
            return shape
        self.guessed.add(name)
        shape = UNKNOWN if shape == shapes.NONE else shape
        shape = shapes.fill(shape, guess_shape(name, self._outline))
        if shape == UNKNOWN:
            self.unclear.add(name)
        for hint in (_shown_shape(name, seeds), shape_from_name(name)):
            shape = shapes.fill(shape, hint)
        return _with_defaults(shape, default_item_shape(self._outline))


def _shown_shape(name: str, inputs: Sequence[Input]) -> Shape:
    return shapes.common_shape(shown.values[name] for shown in inputs if name in shown.values)


def _with_defaults(shape: Shape, item: Shape) -> Shape:
    match shape:
        case shapes.Unknown():
            return INT
        case Many():
            return Many(shape.container, _with_defaults(shapes.fill(shape.item, item), item))
        case Table():
            key = _with_defaults(shapes.fill(shape.key, STR), item)
            return Table(key, _with_defaults(shapes.fill(shape.value, item), item))
        case shapes.Row():
            return shapes.Row(tuple(_with_defaults(part, item) for part in shape.items))
        case shapes.OneOf():
            return shapes.union(_with_defaults(option, item) for option in shape.options)
        case shapes.Record():
            fields = [(n, shapes.fill(field, shape_from_name(n))) for n, field in shape.fields]
            return shapes.Record(
                shape.class_name, tuple((n, _with_defaults(field, item)) for n, field in fields)
            )
    return shape
