"""Works out what a function accepts: each parameter's shape, and the stated limits."""

import ast
import builtins
import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from functools import cached_property, lru_cache

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.annotations import AnnotationReader
from adversarial_validator.engine.arguments.classes import LiveTypes
from adversarial_validator.engine.arguments.constraints import bounds_of
from adversarial_validator.engine.arguments.failures import FakeFailures
from adversarial_validator.engine.arguments.formats import formatted_texts
from adversarial_validator.engine.arguments.moments import awareness
from adversarial_validator.engine.arguments.parameter_shapes import ParameterShapes
from adversarial_validator.engine.arguments.parts import (
    calls_in,
    contents,
    is_call_of,
    numbers_in,
    texts_in,
)
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import (
    Structure,
)
from adversarial_validator.engine.arguments.signature import PAUSE, Signature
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
from adversarial_validator.source.namespaces import Namespace
from adversarial_validator.source.outline import Outline

SET_FIELD = "__dict__.update"
"""The step by which the search sets an attribute of the receiver."""


class Domain:
    """The inputs of a function, as its annotations, examples, docstring and body describe them."""

    def __init__(
        self,
        outline: Outline,
        statement: Statement,
        seeds: Sequence[Scenario] = (),
        namespace: Namespace | None = None,
        live: LiveTypes = LiveTypes(),  # noqa: B008 - it is immutable
    ) -> None:
        self.signature = Signature(outline, callee=live.callee)
        pauses = {each.call: pause for each in statement.examples for pause in pauses_in(each.call)}
        self.inner_calls = [Scenario(call, {}) for call, pause in pauses.items() if pause.inner]
        """Calls of the inner functions that it returns. These are never varied."""
        recorded = [each.call for each in statement.examples if each.is_recorded]
        if outline.function.args.kwarg and not all(map(self.signature.input_in, recorded)):
            self.signature = Signature(outline, takes_keywords=True, callee=live.callee)
        self._outline, self._namespace = outline, namespace or Namespace(outline.tree)
        annotations = AnnotationReader(self._namespace, _attributes_used(outline), live)
        self.library_classes = annotations.library_classes
        self.imports = dict(statement.imports)
        """The import statement for each name that calls use and the module may lack."""
        self.examples = self._inputs_in(e.call for e in statement.examples if not e.is_borrowed)
        self.sketches = self._inputs_in(example.sketch for example in statement.examples)
        """Calls cut out of longer examples. They show the arguments' types, but may be invalid."""
        self.defaults = {
            parameter.name: value
            for parameter in self.signature.parameters
            if parameter.default
            and not is_opaque(value := parse(ast.unparse(parameter.default)))
            and self.is_in_scope(value)
        }

        inferred = ParameterShapes(self._namespace, outline, statement, annotations, self.examples)
        if self.signature.receiver and not self.examples and not self.sketches:
            self.sketches = self._on_a_new_instance(statement, inferred)
        self.shapes = {
            each.name: inferred.shape(each, self.defaults.get(each.name), self.sketches, seeds)
            for each in self.signature.parameters
        }
        self.guessed, self.unclear = inferred.guessed, inferred.unclear
        self.file_texts = {text for each in (*self.examples, *seeds) for text in _on_disk(each)}
        """The names and contents of the files that known calls are given."""
        self._paused = {e.values[PAUSE]: e for e in self.examples if PAUSE in e.values}
        self.parts = [part for shape in self.shapes.values() for part in shapes.parts_of(shape)]
        """Every shape inside the parameters'."""
        if self._paused:
            self.shapes[PAUSE] = shapes.Enumerated(tuple(self._paused))

        with_fakes = outline if any(shapes.builds(part, FAKE) for part in self.parts) else None
        self.failures = FakeFailures(with_fakes, self._namespace, annotations)
        self.wants_aware = _wants_aware(statement, self.examples)
        """Whether its datetimes have time zones, or None if the user has not said."""
        annotations.shape(outline.function.returns, self._namespace)  # This notes its imports.
        self.imports = self._library_imports(statement) | annotations.imports | self.imports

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
        if "getattr(" in candidate.call and any(map(_is_missing_method, candidate.parts)):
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
        texts = {part for part in candidate.parts if isinstance(part, str)} - self.known_texts
        return bool(self.formatted) and any(
            repr(text) in message or message.rstrip("'\"").endswith((f" {text}", f"/{text}"))
            for text in texts
        )

    def has_stated_zones(self, candidate: Scenario) -> bool:
        """Tell whether its datetimes, if any, are aware or naive as the user has stated."""
        return awareness([candidate]) <= {self.wants_aware}

    def fits(self, candidate: Scenario) -> bool:
        return self.takes_values(candidate.values)

    def takes_values(self, values: Mapping[str, object]) -> bool:
        """Tell whether each of these arguments has its parameter's shape."""
        # It may come from another version, whose calls are made in a test while these are not.
        if PAUSE in values and not self._paused:
            return False
        return all(
            name in self.unclear or shapes.fits(value, self.shapes[name])
            for name, value in values.items()
        )

    def is_well_formed(self, candidate: Scenario) -> bool:
        """Tell whether a call that a model wrote fits the shapes and calls only constructors."""
        classes = {n for n, d in self._outline.definitions.items() if isinstance(d, ast.ClassDef)}
        allowed = {*classes, *KNOWN_CONSTRUCTORS, *self._built_names(), "range", ON_DISK}
        arguments = candidate.arguments
        # A library's name alone would let a model call anything in that library.
        is_harmless = names_in(arguments) <= {name.partition(".")[0] for name in allowed} and all(
            name in allowed or name.partition(".")[0] in classes for name in calls_in(arguments)
        )
        declared = {n: v for n, v in candidate.values.items() if n not in self.guessed}
        return is_harmless and not holds_code(arguments) and self.takes_values(declared)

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
        return numbers_in(value)

    def _inputs_in(self, calls: Iterable[str]) -> list[Scenario]:
        found = []
        for call in calls:
            shown = self.signature.input_in(call)
            # A call taken out of several statements would not do what the example does.
            if shown and (":=" not in call or shown.steps or PAUSE in shown.values):
                found.append(shown)
        return [shown for shown in found if self.is_in_scope(shown.arguments)]

    def _on_a_new_instance(self, statement: Statement, inferred: ParameterShapes) -> list[Scenario]:
        """Return the doctests' calls on a new instance, since a docstring often builds none."""
        texts = [example.doctest.source for example in statement.examples if example.doctest]
        if not texts:
            return []
        receiver = self.signature.parameters[0]
        instance = shapes.simplest(inferred.annotated(receiver))
        shown = filter(None, map(self.signature.input_in, texts))
        calls = (self.signature.input({**call.values, receiver.name: instance}) for call in shown)
        return [call for call in calls if self.is_in_scope(call.arguments)]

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


def _on_disk(scenario: Scenario) -> list[str]:
    return texts_in([part for part in scenario.parts if is_call_of(part, ON_DISK)])


def _live_parts(value: object) -> list[object]:
    return [part for part in contents(value) if shapes.is_live(part)]


def _attributes_used(outline: Outline) -> set[str]:
    return set[str]().union(*map(_attributes_in, (outline.holder, *outline.dependencies)))


@lru_cache(maxsize=1024)
def _attributes_in(part: ast.AST) -> set[str]:
    return {node.attr for node in ast.walk(part) if isinstance(node, ast.Attribute)}


def _wants_aware(statement: Statement, examples: Sequence[Scenario]) -> bool | None:
    said = {word == "aware" for word in ("aware", "naive") if statement.mentions(word)}
    said = said or awareness(examples)
    return said.pop() if len(said) == 1 else None


def _is_missing_method(part: object) -> bool:
    """Detect `getattr(Fake(...), name)` whose name was varied into one that the fake lacks."""
    match part:
        case Construct("getattr", (Construct(name, kwargs=methods), method)) if name == FAKE:
            return method not in [known for known, _ in methods]
    return False
