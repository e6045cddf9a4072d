"""Works out what a function accepts: each parameter's shape, and the stated limits."""

import ast
import builtins
import math
from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from functools import cached_property, lru_cache

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.annotations import AnnotationReader
from adversarial_validator.engine.arguments.constraints import bounds_of
from adversarial_validator.engine.arguments.failures import FakeFailures
from adversarial_validator.engine.arguments.formats import formatted_texts
from adversarial_validator.engine.arguments.library_types import DATA_FRAME, built_from
from adversarial_validator.engine.arguments.live_types import LiveTypes
from adversarial_validator.engine.arguments.moments import awareness
from adversarial_validator.engine.arguments.parts import parts_in
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import (
    INT,
    STR,
    UNKNOWN,
    DictOf,
    Many,
    Shape,
    Structure,
)
from adversarial_validator.engine.arguments.signature import PAUSE, Parameter, Passing, Signature
from adversarial_validator.engine.arguments.usage import (
    guess_shape,
    keys_read,
    shape_from_name,
    types_tested,
)
from adversarial_validator.project.spec.preconditions import Bound, Quantity
from adversarial_validator.project.spec.statement import Statement
from adversarial_validator.sandbox.values import (
    FAKE,
    HELPERS,
    KNOWN_CONSTRUCTORS,
    KNOWN_MODULES,
    LIVE,
    ON_DISK,
    Construct,
    holds_code,
    is_opaque,
    names_in,
    parse,
    pauses_in,
)
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import Outline, last_name

SET_FIELD = "__dict__.update"
"""The step by which the search sets an attribute of the receiver."""
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")


class Domain:
    """The inputs of a function, as its annotations, examples, docstring and body describe them."""

    def __init__(
        self,
        outline: Outline,
        statement: Statement,
        seeds: Sequence[Scenario] = (),
        namespace: Namespace | None = None,
        live: LiveTypes = LiveTypes(),  # noqa: B008 - it is frozen
    ) -> None:
        self.signature = Signature(outline, callee=live.callee)
        pauses = {each.call: pause for each in statement.examples for pause in pauses_in(each.call)}
        self.inner_calls = [Scenario(call, {}) for call, pause in pauses.items() if pause.inner]
        """Calls of the inner functions that it returns. These are never varied."""
        recorded = [each.call for each in statement.examples if each.is_recorded]
        if outline.function.args.kwarg and not all(map(self.signature.input_in, recorded)):
            self.signature = Signature(outline, takes_keywords=True, callee=live.callee)
        self._outline, self._documented = outline, statement.sections.types
        self._namespace = namespace or Namespace(outline.tree)
        self._annotations = AnnotationReader(self._namespace, _attributes_used(outline), live)
        self.library_classes = self._annotations.library_classes
        self.imports = dict(statement.imports)
        """The import statement for each name that calls use and the module may lack."""
        own = [example for example in statement.examples if not example.is_borrowed]
        self.examples = self._inputs_in(e.call for e in own)
        self.sketches = self._inputs_in(example.sketch for example in statement.examples)
        """Calls cut out of longer examples. They show the arguments' types, but may be invalid."""
        self.sketches += self._on_a_new_instance(statement)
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
        self.file_texts = {text for each in (*self.examples, *seeds) for text in _on_disk(each)}
        """The names and contents of the files that known calls are given."""
        self._paused = {e.values[PAUSE]: e for e in self.examples if PAUSE in e.values}
        self.parts = [part for shape in self.shapes.values() for part in shapes.parts_of(shape)]
        """Every shape inside the parameters'."""
        if self._paused:
            self.shapes[PAUSE] = shapes.Enumerated(tuple(self._paused))
        has_fakes = any(getattr(part, "class_name", None) == FAKE for part in self.parts)
        with_fakes = outline if has_fakes else None
        self.failures = FakeFailures(with_fakes, self._namespace, self._annotations)
        self.wants_aware = _wants_aware(statement, self.examples)
        """Whether its datetimes have time zones, or None if the user has not said."""
        self._annotations.shape(outline.function.returns, self._namespace)
        self.imports = self._library_imports(statement) | self._annotations.imports | self.imports
        # Examples are more reliable than limits, so a limit that an example breaks was misread.
        self._limited = [
            name
            for name, shape in self.shapes.items()
            if any(getattr(part, "limits", ()) for part in shapes.parts_of(shape))
            and all(shapes.keeps_limits(each.values.get(name), shape) for each in self.examples)
        ]
        exact = [name for name in self._limited if name not in self.guessed]
        declared = [bound for name in exact for bound in bounds_of(name, self.shapes[name])]
        self.bounds = [
            bound
            for bound in (*statement.bounds, *declared)
            if all(self._holds(bound, example) for example in self.examples)
        ]

    @property
    def is_mixed(self) -> bool:
        """Whether an unannotated parameter has several types or is code, so may not suit others."""
        bare = [self.shapes[p.name] for p in self.signature.parameters if not p.annotation]
        return any(
            isinstance(part, shapes.OneOf)
            or (isinstance(part, shapes.Enumerated) and holds_code(part.options))
            for shape in bare
            for part in shapes.parts_of(shape)
        )

    def admits(self, candidate: Scenario) -> bool:
        """Tell whether the scenario keeps the stated limits and can be run."""
        if "getattr(" in candidate.call and any(map(_is_missing_method, parts_in(candidate))):
            return False
        if self._paused and not self._suits_its_test(candidate):
            return False
        return all(self._holds(bound, candidate) for bound in self.bounds) and all(
            shapes.keeps_limits(candidate.values.get(name), self.shapes[name])
            for name in self._limited
        )

    def _suits_its_test(self, candidate: Scenario) -> bool:
        """Check that live objects, and the receiver, are those that the paused test passed."""
        recorded = self._paused.get(candidate.values.get(PAUSE))
        given = recorded.values if recorded else {}
        live = {name for name, value in candidate.values.items() if LIVE in names_in(value)}
        live |= {name for name in given if name == self.signature.receiver}
        return all(
            name in given and _live_parts(candidate.values.get(name)) == _live_parts(given[name])
            for name in live
        )

    def sets_fields(self, candidate: Scenario) -> bool:
        """Tell whether a step assigns an attribute, which may break the class's invariants."""
        return any(step.name == SET_FIELD for step in candidate.steps)

    def takes(self, *kinds: str) -> bool:
        """Tell whether the arguments hold a scalar of one of these kinds, at any depth."""
        return any(isinstance(part, shapes.Scalar) and part.kind in kinds for part in self.parts)

    @cached_property
    def formatted(self) -> list[str]:
        """Sample strings in the formats that the code parses."""
        return formatted_texts([*self._outline.own_parts, *self._outline.dependencies])

    @property
    def known_texts(self) -> set[str]:
        """The strings that are ordinary for this function, however odd they look."""
        samples = (each for part in self.parts for each in getattr(part, "samples", ()))
        return {*self.formatted, *(each for each in samples if isinstance(each, str))}

    def quotes_odd_text(self, candidate: Scenario, message: str) -> bool:
        """Tell whether an error may be about a malformed string that we made up.

        That is so if the message quotes a string in none of the formats that the code parses, or
        if the scenario has a file that we made by changing a known one.
        """
        if not self.file_texts.issuperset(_on_disk(candidate)):
            return True
        texts = {part for part in parts_in(candidate) if isinstance(part, str)} - self.known_texts
        return bool(self.formatted) and any(
            repr(text) in message or message.rstrip("'\"").endswith((f" {text}", f"/{text}"))
            for text in texts
        )

    def has_stated_zones(self, candidate: Scenario) -> bool:
        """Tell whether its datetimes, if any, are aware or naive as the user has stated."""
        return awareness([candidate]) <= {self.wants_aware}

    def fits(self, candidate: Scenario) -> bool:
        """Tell whether each argument has its parameter's shape."""
        # It may come from another version, whose calls are made in a test while these are not.
        if PAUSE in candidate.values and not self._paused:
            return False
        return all(
            name in self.unclear or shapes.fits(value, self.shapes[name])
            for name, value in candidate.values.items()
        )

    def is_well_formed(self, candidate: Scenario) -> bool:
        """Tell whether a call that a model wrote fits the shapes and calls only constructors."""
        classes = {n for n, d in self._outline.definitions.items() if isinstance(d, ast.ClassDef)}
        steps = ([step.args, step.kwargs] for step in candidate.steps)
        values = [*candidate.values.values(), *steps]
        allowed = {*classes, *KNOWN_CONSTRUCTORS, *self._built_names(), "range", ON_DISK}
        called = {getattr(part, "name", None) for part in shapes.contents(values)} - {None}
        # A library's name alone would let a model call anything in that library.
        is_harmless = names_in(values) <= {name.partition(".")[0] for name in allowed} and all(
            name in allowed or name.partition(".")[0] in classes for name in map(str, called)
        )
        declared = {n: v for n, v in candidate.values.items() if n not in self.guessed}
        return (
            is_harmless
            and not holds_code(values)
            and self.fits(replace(candidate, values=declared))
        )

    def limits(self, quantity: Quantity) -> tuple[float, float]:
        """Return a quantity's stated range in whole numbers. An open end is infinite."""
        low, high = -math.inf, math.inf
        for bound in self.bounds:
            if bound.high == quantity and not isinstance(bound.low, Quantity):
                low = max(low, bound.low + bound.strict)
            if bound.low == quantity and not isinstance(bound.high, Quantity):
                high = min(high, bound.high - bound.strict)
        return (low, high) if low <= high else (-math.inf, math.inf)

    def is_bounded_below(self, parameter: str) -> bool:
        """Tell whether a lower bound is stated, directly or in a chain like `1 <= low <= high`."""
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
            # A call taken out of several statements would not do what the example does.
            if shown and (":=" not in call or shown.steps or PAUSE in shown.values):
                arguments = [*shown.values.values(), *([s.args, s.kwargs] for s in shown.steps)]
                if self.is_in_scope(arguments):
                    found.append(shown)
        return found

    def _on_a_new_instance(self, statement: Statement) -> list[Scenario]:
        """Return the doctests' calls on a new instance, since a docstring often builds none."""
        texts = [example.doctest.source for example in statement.examples if example.doctest]
        if not (receiver := self.signature.receiver) or not texts or self.examples or self.sketches:
            return []
        instance = shapes.simplest(self._annotated(self.signature.parameters[0]))
        shown = filter(None, map(self.signature.input_in, texts))
        calls = (self.signature.input({**call.values, receiver: instance}) for call in shown)
        return [call for call in calls if self.is_in_scope([*call.values.values()])]

    def is_in_scope(self, value: object) -> bool:
        """Tell whether every name in the value will be defined when a call is run."""
        known = (self._outline.definitions, self.imports, KNOWN_CONSTRUCTORS, KNOWN_MODULES)
        return all(
            hasattr(builtins, name)
            or name in (*HELPERS, LIVE)
            or any(name in names for names in known)
            for name in names_in(value)
        )

    def _built_names(self) -> set[str]:
        """Return the constructors that the shapes call, and the enumerations that they name."""
        choices = [part.options for part in self.parts if isinstance(part, shapes.Enumerated)]
        built = {p.class_name for p in self.parts if isinstance(p, Structure) and p.class_name}
        return built | names_in(choices)

    def _library_imports(self, statement: Statement) -> dict[str, str]:
        """Return imports for names such as `np` and `pd`, which examples take for granted."""
        texts = [*self._built_names(), *(e.call + e.expected for e in statement.examples)]
        return {
            name: f"import {module} as {name}"
            for name, module in KNOWN_MODULES.items()
            if any(name == text or f"{name}." in text for text in texts)
            and self._namespace.resolve(ast.Name(name)) in (None, module)
        }

    def _annotated(self, parameter: Parameter) -> Shape:
        reader, outline = self._annotations, self._outline
        declared = ast.unparse(parameter.annotation) if parameter.annotation else "object"
        is_shown = any(parameter.name in example.values for example in self.examples)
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

    def _described(self, parameter: Parameter) -> Shape:
        """Return the shape of the docstring's type, unless an example or the default differs."""
        name = parameter.name
        shape = self._annotated(replace(parameter, annotation=self._documented.get(name)))
        shown = [example.values[name] for example in self.examples if name in example.values]
        if self.defaults.get(name) is not None:
            shown.append(self.defaults[name])
        is_loose = name in self._documented and not all(shapes.fits(v, shape) for v in shown)
        return self._annotated(parameter) if is_loose else shape

    def _shape(self, parameter: Parameter, seeds: Sequence[Scenario]) -> Shape:
        name, guesses = parameter.name, self._annotations.guesses
        shape = self._annotated(parameter) if parameter.annotation else self._described(parameter)
        shown = _shown_shape(name, self.examples or self.sketches)
        files = [s for s in (*self.examples, *seeds) if ON_DISK in names_in(s.values.get(name))]
        if files:  # Any other text would only name a file that is not there.
            if files[0] not in self.examples and not parameter.annotation:
                self.guessed.add(name)
            return shapes.union([shown, _shown_shape(name, files)])
        if self._annotations.guesses > guesses:
            self.guessed.add(name)
            is_keywords = parameter.passing is Passing.KEYWORDS
            shape = shape if is_keywords else shapes.union([shown, shape])
        elif any(getattr(each, "class_name", None) == FAKE for each in shapes.options_of(shape)):
            real = [e for e in self.examples if not shapes.fits(e.values.get(name), shape)]
            shape = shapes.union([shape, _shown_shape(name, real)])
        shape = shapes.fill(shape, shown)
        default = self.defaults.get(name)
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
        if isinstance(shape, Structure) and shape.class_name == DATA_FRAME:
            used = built_from(
                DATA_FRAME, Many(list, used if isinstance(used, Structure) else UNKNOWN)
            )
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


def _on_disk(scenario: Scenario) -> list[str]:
    files = [part for part in parts_in(scenario) if getattr(part, "name", None) == ON_DISK]
    return [part for part in shapes.contents(files) if isinstance(part, str)]


def _live_parts(value: object) -> list[object]:
    return [part for part in shapes.contents(value) if shapes.is_live(part)]


def _attributes_used(outline: Outline) -> set[str]:
    return set[str]().union(*map(_attributes_in, (outline.holder, *outline.dependencies)))


@lru_cache(maxsize=1024)
def _attributes_in(part: ast.AST) -> set[str]:
    return {node.attr for node in ast.walk(part) if isinstance(node, ast.Attribute)}


def _wants_aware(statement: Statement, examples: Sequence[Scenario]) -> bool | None:
    said = {word == "aware" for word in ("aware", "naive") if statement.mentions(word)}
    said = said or awareness(examples)
    return said.pop() if len(said) == 1 else None


def _shown_shape(name: str, inputs: Sequence[Scenario]) -> Shape:
    return shapes.common_shape(shown.values[name] for shown in inputs if name in shown.values)


def _with_defaults(shape: Shape, item: Shape) -> Shape:
    """Replace the unknown parts of a shape. `item` is used for the items of collections."""
    match shape:
        case shapes.Unknown():
            return INT
        case Many():
            return replace(shape, item=_with_defaults(shapes.fill(shape.item, item), item))
        case DictOf():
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


def _is_missing_method(part: object) -> bool:
    """Detect `getattr(Fake(...), name)` whose name was varied into one that the fake lacks."""
    match part:
        case Construct("getattr", (Construct(name, kwargs=methods), method)) if name == FAKE:
            return method not in [known for known, _ in methods]
    return False
