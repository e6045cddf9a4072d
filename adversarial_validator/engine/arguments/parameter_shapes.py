"""Decides each parameter's shape: by its annotation, else by examples, else by a guess."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.annotations import AnnotationReader
from adversarial_validator.engine.arguments.library_types import DATA_FRAME, built_from
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import INT, STR, UNKNOWN, Many, Shape, Structure
from adversarial_validator.engine.arguments.signature import Parameter, Passing
from adversarial_validator.engine.arguments.usage import (
    guess_shape,
    keys_read,
    shape_from_name,
    types_tested,
)
from adversarial_validator.project.spec.statement import Statement
from adversarial_validator.sandbox.values import FAKE, ON_DISK, names_in
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import Outline, last_name

_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")


class ParameterShapes:
    def __init__(
        self,
        namespace: Namespace,
        outline: Outline,
        statement: Statement,
        annotations: AnnotationReader,
        examples: Sequence[Scenario],
    ) -> None:
        self._namespace, self._outline, self._annotations = namespace, outline, annotations
        self._documented, self._examples = statement.sections.types, examples
        self.guessed: set[str] = set()
        """Parameters whose shape the user neither annotated nor showed."""
        self.unclear: set[str] = set()
        """The guessed parameters about which the code says nothing either."""

    def annotated(self, parameter: Parameter) -> Shape:
        """Return the shape that the annotation gives, or for `self` the class."""
        reader, outline = self._annotations, self._outline
        declared = ast.unparse(parameter.annotation) if parameter.annotation else "object"
        is_shown = any(parameter.name in example.values for example in self._examples)
        is_compared = outline.function.name in _COMPARISONS and declared in ("object", "Any")
        is_self = declared == "Self" or (is_compared and not is_shown)
        if isinstance(outline.holder, ast.ClassDef) and (
            is_self or parameter.passing is Passing.RECEIVER
        ):
            holder = Definition(outline.holder, self._namespace)
            return reader.instances(holder, method=outline.function.name)
        shape = reader.shape(parameter.annotation, self._namespace)
        if parameter.passing is Passing.KEYWORDS:
            if parameter.annotation and last_name(parameter.annotation) == "Unpack":
                return shape
            keys = guess_shape(parameter.name, outline.function)
            if not isinstance(keys, Structure):
                read = keys_read(outline.function, parameter.name)
                keys = Structure(None, tuple(read.items()), frozenset(read))
            reader.guesses += 1
            return keys.with_fields(lambda _key, used: shapes.fill(shape, used))
        return Many(list, shape) if parameter.passing is Passing.STARRED else shape

    def _described(self, parameter: Parameter, default: object) -> Shape:
        """Return the shape of the docstring's type, unless an example or the default differs."""
        name = parameter.name
        shape = self.annotated(replace(parameter, annotation=self._documented.get(name)))
        shown = [example.values[name] for example in self._examples if name in example.values]
        if default is not None:
            shown.append(default)
        is_loose = name in self._documented and not all(shapes.fits(v, shape) for v in shown)
        return self.annotated(parameter) if is_loose else shape

    def shape(
        self,
        parameter: Parameter,
        default: object,
        sketches: Sequence[Scenario],
        seeds: Sequence[Scenario],
    ) -> Shape:
        """Return a shape with no unknown part. `default` is None if there is no plain one."""
        name, guesses = parameter.name, self._annotations.guesses
        if parameter.annotation:
            shape = self.annotated(parameter)
        else:
            shape = self._described(parameter, default)
        shown = _shown_shape(name, self._examples or sketches)
        files = [s for s in (*self._examples, *seeds) if ON_DISK in names_in(s.values.get(name))]
        if files:  # Any other text would only name a file that is not there.
            if files[0] not in self._examples and not parameter.annotation:
                self.guessed.add(name)
            return shapes.union([shown, _shown_shape(name, files)])
        if self._annotations.guesses > guesses:
            self.guessed.add(name)
            is_keywords = parameter.passing is Passing.KEYWORDS
            shape = shape if is_keywords else shapes.union([shown, shape])
        elif any(shapes.builds(each, FAKE) for each in shapes.options_of(shape)):
            real = [e for e in self._examples if not shapes.fits(e.values.get(name), shape)]
            shape = shapes.union([shape, _shown_shape(name, real)])
        shape = shapes.fill(shape, shown)
        if default is not None:
            shape = shapes.fill(shape, shapes.shape_of(default))
            if not parameter.annotation and not shapes.fits(default, shape):
                shape = shapes.union([shape, shapes.shape_of(default)])
        if shapes.is_known(shape) and shape != shapes.NONE:
            return shape
        self.guessed.add(name)
        return self._guess(parameter, UNKNOWN if shape == shapes.NONE else shape, seeds)

    def _guess(self, parameter: Parameter, shape: Shape, seeds: Sequence[Scenario]) -> Shape:
        """Fill the gaps in `shape` from the seeds, the function's body and the parameter's name."""
        name = parameter.name
        used = guess_shape(name, self._outline.function, self._outline.helpers)
        if parameter.passing is Passing.RECEIVER:  # Its class is abstract, but no other will do.
            used = Structure(self._outline.name.partition(".")[0], ())
        if shapes.builds(shape, DATA_FRAME):
            row = used if isinstance(used, Structure) else UNKNOWN
            used = built_from(DATA_FRAME, Many(list, row))
        # A model that has read the docstring knows more than our guess from the body does.
        shape = shapes.fill(shapes.fill(shape, _shown_shape(name, seeds)), used)
        if shape == UNKNOWN:
            self.unclear.add(name)
        tested = [] if parameter.annotation else types_tested(self._outline.function, name)
        shape = shapes.fill(shape, shape_from_name(name))
        others = [self._annotations.shape(kind, self._namespace) for kind in tested]
        # The items of a collection that nothing describes also take each type that the code tests.
        all_tested = types_tested(self._outline.function)
        kinds = [self._annotations.shape(kind, self._namespace) for kind in all_tested]
        item = shapes.union([INT, *(_with_defaults(kind, INT) for kind in kinds)])
        options = [shape, *(shapes.fill(each, shape) for each in others if each != UNKNOWN)]
        if any(type(each) is type(shape) for each in others):  # Add a type that fails every test.
            options.append(STR if INT in others else INT)
        return shapes.union(_with_defaults(option, item) for option in options)


def _shown_shape(name: str, inputs: Sequence[Scenario]) -> Shape:
    return shapes.common_shape(shown.values[name] for shown in inputs if name in shown.values)


def _with_defaults(shape: Shape, item: Shape) -> Shape:
    """Replace the unknown parts of a shape. `item` is used for the items of collections."""
    match shape:
        case shapes.Unknown():
            return INT
        case Many():
            return replace(shape, item=_with_defaults(shapes.fill(shape.item, item), item))
        case shapes.DictOf():
            key = _with_defaults(shapes.fill(shape.key, STR), item)
            value = _with_defaults(shapes.fill(shape.value, item), item)
            return replace(shape, key=key, value=value)
        case shapes.FixedTuple():
            return shapes.FixedTuple(tuple(_with_defaults(part, item) for part in shape.items))
        case shapes.OneOf():
            return shapes.union(_with_defaults(option, item) for option in shape.options)
        case shapes.Structure():
            return shape.with_fields(
                lambda key, field: _with_defaults(shapes.fill(field, shape_from_name(key)), item)
            )
    return shape
