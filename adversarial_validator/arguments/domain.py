"""What a function may be given: each parameter's shape, and the limits that the user stated."""

import ast
import builtins
import math
from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.annotations import AnnotationReader
from adversarial_validator.arguments.library_types import DATA_FRAME, built_from
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.shapes import INT, STR, UNKNOWN, Many, Record, Shape, Table
from adversarial_validator.arguments.signature import Parameter, Passing, Signature
from adversarial_validator.arguments.usage import default_item_shape, guess_shape, shape_from_name
from adversarial_validator.sandbox.values import (
    HELPERS,
    KNOWN_CONSTRUCTORS,
    KNOWN_MODULES,
    holds_code,
    is_opaque,
    names_in,
    parse,
)
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import Outline
from adversarial_validator.spec.preconditions import Bound, Quantity
from adversarial_validator.spec.statement import Statement


class Domain:
    def __init__(
        self,
        outline: Outline,
        statement: Statement,
        seeds: Sequence[Scenario] = (),
        namespace: Namespace | None = None,
    ) -> None:
        self.signature = Signature(outline)
        self._outline, self._documented = outline, statement.sections.types
        self._namespace = namespace or Namespace(outline.tree)
        self._annotations = AnnotationReader(self._namespace)
        self.imports = dict(statement.imports)
        """The statement that binds each name which calls use and the module may lack."""
        own = [example for example in statement.examples if not example.is_borrowed]
        self.examples = self._inputs_in(e.call for e in own)
        self.sketches = self._inputs_in(example.sketch for example in statement.examples)
        """Arguments from examples that need more than one call. They show only the types."""
        self.guessed: set[str] = set()
        """Parameters whose shape the user neither annotated nor showed."""
        self.unclear: set[str] = set()
        """The guessed parameters about which the code says nothing either."""
        self.defaults = {
            parameter.name: value
            for parameter in self.signature.parameters
            if parameter.default
            and not is_opaque(value := parse(ast.unparse(parameter.default)))
            and self.is_in_scope(value)
        }
        self.shapes = {p.name: self._shape(p, seeds) for p in self.signature.parameters}
        self._annotations.shape(outline.function.returns, self._namespace)
        self.imports = self._library_imports(statement) | self._annotations.imports | self.imports
        # An example is the surer statement, so a bound that one breaks was misread.
        self.bounds = [
            bound
            for bound in statement.bounds
            if all(self._holds(bound, example) for example in self.examples)
        ]

    @property
    def is_mixed(self) -> bool:
        """Examples of several types show a parameter, so our combinations may not go together."""
        bare = [self.shapes[p.name] for p in self.signature.parameters if not p.annotation]
        return any(
            isinstance(part, shapes.OneOf)
            or (isinstance(part, shapes.Choice) and holds_code(part.options))
            for shape in bare
            for part in shapes.parts_of(shape)
        )

    def admits(self, candidate: Scenario) -> bool:
        return all(self._holds(bound, candidate) for bound in self.bounds)

    def fits(self, candidate: Scenario) -> bool:
        return all(
            name in self.unclear or shapes.fits(value, self.shapes[name])
            for name, value in candidate.values.items()
        )

    def is_well_formed(self, candidate: Scenario) -> bool:
        """For a call that a model wrote: it fits the shapes and calls only constructors."""
        classes = {n for n, d in self._outline.definitions.items() if isinstance(d, ast.ClassDef)}
        values = list(candidate.values.values())
        allowed = {*classes, *KNOWN_CONSTRUCTORS, *self._built_names(), "range"}
        called = {getattr(part, "name", None) for part in shapes.contents(values)} - {None}
        # A library's name alone would let a model call anything in that library.
        is_harmless = names_in(values) <= {name.partition(".")[0] for name in allowed} and all(
            name in allowed or name.partition(".")[0] in classes for name in map(str, called)
        )
        return is_harmless and not holds_code(values) and self.fits(candidate)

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

    def _holds(self, bound: Bound, candidate: Scenario) -> bool:
        return all(
            low < high if bound.strict else low <= high
            for low in self._measure(bound.low, candidate)
            for high in self._measure(bound.high, candidate)
        )

    def _measure(self, quantity: Quantity | float, candidate: Scenario) -> Sequence[float]:
        if not isinstance(quantity, Quantity):
            return [quantity]
        value = candidate.values.get(quantity.parameter, self.defaults.get(quantity.parameter))
        if quantity.is_length:
            return [len(value)] if isinstance(value, Sized) else []
        return shapes.numbers_in(value)

    def _inputs_in(self, calls: Iterable[str]) -> list[Scenario]:
        found = []
        for call in calls:
            shown = self.signature.input_in(call)
            # One call out of several statements is not what the example does.
            if shown and (":=" not in call or shown.steps):
                arguments = [*shown.values.values(), *([s.args, s.kwargs] for s in shown.steps)]
                found += [shown] if self.is_in_scope(arguments) else []
        return found

    def is_in_scope(self, value: object) -> bool:
        known = (self._outline.definitions, self.imports, KNOWN_CONSTRUCTORS, KNOWN_MODULES)
        return all(
            hasattr(builtins, name) or name in HELPERS or any(name in names for names in known)
            for name in names_in(value)
        )

    def _built_names(self) -> set[str]:
        """The constructors that the shapes call, and the enumerations that they name."""
        parts = [part for shape in self.shapes.values() for part in shapes.parts_of(shape)]
        choices = [part.options for part in parts if isinstance(part, shapes.Choice)]
        built = {part.class_name for part in parts if isinstance(part, Record) and part.class_name}
        return built | names_in(choices)

    def _library_imports(self, statement: Statement) -> dict[str, str]:
        """Examples commonly take `np` and `pd` for granted."""
        texts = [*self._built_names(), *(e.call + e.expected for e in statement.examples)]
        return {
            name: f"import {module} as {name}"
            for name, module in KNOWN_MODULES.items()
            if any(name == text or f"{name}." in text for text in texts)
            and self._namespace.resolve(ast.Name(name)) in (None, module)
        }

    def _annotated(self, parameter: Parameter) -> Shape:
        reader, outline = self._annotations, self._outline
        is_self = parameter.annotation is not None and ast.unparse(parameter.annotation) == "Self"
        if isinstance(outline.holder, ast.ClassDef) and (
            is_self or parameter.passing is Passing.RECEIVER
        ):
            holder = Definition(outline.holder, self._namespace)
            return reader.instances(holder, method=outline.function.name)
        shape = reader.shape(parameter.annotation, self._namespace)
        return Many(list, shape) if parameter.passing is Passing.STARRED else shape

    def _described(self, parameter: Parameter) -> Shape:
        """By the docstring's type for it, unless an example shows that to be loose."""
        name = parameter.name
        shape = self._annotated(replace(parameter, annotation=self._documented.get(name)))
        shown = [example.values[name] for example in self.examples if name in example.values]
        is_loose = name in self._documented and not all(shapes.fits(v, shape) for v in shown)
        return self._annotated(parameter) if is_loose else shape

    def _shape(self, parameter: Parameter, seeds: Sequence[Scenario]) -> Shape:
        name, guesses = parameter.name, self._annotations.guesses
        shape = self._annotated(parameter) if parameter.annotation else self._described(parameter)
        shown = _shown_shape(name, self.examples or self.sketches)
        if self._annotations.guesses > guesses:
            self.guessed.add(name)
            shape = shapes.union([shown, shape])
        shape = shapes.fill(shape, shown)
        default = self.defaults.get(name)
        if default is not None:
            shape = shapes.fill(shape, shapes.shape_of(default))
        if shapes.is_known(shape) and shape != shapes.NONE:
            return shape
        self.guessed.add(name)
        shape = UNKNOWN if shape == shapes.NONE else shape
        used = guess_shape(name, self._outline.function, self._outline.helpers)
        if isinstance(shape, Record) and shape.class_name == DATA_FRAME:
            used = built_from(DATA_FRAME, Many(list, used if isinstance(used, Record) else UNKNOWN))
        shape = shapes.fill(shape, used)
        if shape == UNKNOWN:
            self.unclear.add(name)
        for hint in (_shown_shape(name, seeds), shape_from_name(name)):
            shape = shapes.fill(shape, hint)
        return _with_defaults(shape, default_item_shape(self._outline))


def _shown_shape(name: str, inputs: Sequence[Scenario]) -> Shape:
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
            return shape.with_fields(
                lambda key, field: _with_defaults(shapes.fill(field, shape_from_name(key)), item)
            )
    return shape
