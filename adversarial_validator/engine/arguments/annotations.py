"""Reads shapes from annotations. Nothing is imported, so one bad hint cannot spoil the others."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments import library_types, shapes
from adversarial_validator.engine.arguments.classes import (
    Field,
    LiveTypes,
    ProjectClass,
    as_class,
    type_variables,
)
from adversarial_validator.engine.arguments.constraints import constrained
from adversarial_validator.engine.arguments.library_types import fake_shape, gives_shape
from adversarial_validator.engine.arguments.shapes import (
    NOTHING,
    UNKNOWN,
    Enumerated,
    OneOf,
    Shape,
    Structure,
)
from adversarial_validator.sandbox.values import NamedValue, parse
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import last_name

MAX_DEPTH = 10
MAX_DEFINITIONS = 120
"""The most to read for one annotation. Classes that refer to each other take exponential time."""
MAX_UNUSED_MEMBERS = 3
_TRANSPARENT = ("Final", "InitVar", "NotRequired", "ReadOnly", "Required", "Unpack")
_AWAITABLES = ("Awaitable", "Coroutine")


class AnnotationReader:
    """Turns annotations into shapes, and records the imports, fakes and guesses that they need."""

    def __init__(self, home: Namespace, attributes: Collection[str], live: LiveTypes) -> None:
        """`attributes` are the attribute names that the code uses, on any object."""
        self._live = live
        self.library_classes: set[str] = set()
        """The classes whose fields are known only once the module is loaded."""
        self.imports: dict[str, str] = {}
        """The import statement for each name that the shapes use and `home` does not define."""
        self.guesses = 0
        """How many times we had to guess because an annotation said too little."""
        self.faked: list[ProjectClass] = []
        self._home, self._attributes = home, attributes
        self._open: list[tuple[Definition, dict[str, Shape]]] = []
        """The definitions being read, outermost first, with the shapes of their type variables."""
        self._definitions_read = 0

    def shape(self, node: ast.expr | None, namespace: Namespace) -> Shape:
        self._definitions_read = 0
        return _or_unknown(self._read(node, namespace))

    def instances(self, definition: Definition, method: str = "") -> Shape:
        """Return the shape of a class's instances.

        An abstract class is represented by those of its subclasses that do not override `method`.
        """
        self._definitions_read = 0
        return _or_unknown(_either(self._built(ProjectClass(definition), method)))

    def name(self, definition: Definition) -> str:
        """Return the name by which calls can refer to a class, and add an import if needed."""
        name, module = ProjectClass(definition).name, definition.namespace.module
        if definition.namespace is self._home:
            return name
        statement = f"from {module} import {name}"
        is_free = self._home.resolve(ast.Name(name)) in (None, definition)
        if is_free and self.imports.setdefault(name, statement) == statement:
            return name
        alias = f"{module.rpartition('.')[2]}_{name}"
        self.imports[alias] = f"{statement} as {alias}"
        return alias

    def _read(self, node: ast.expr | None, namespace: Namespace) -> Shape:
        match node:
            case None:
                return UNKNOWN
            case ast.Constant(value=None):
                return shapes.NONE
            case ast.Constant(value=str(text)):
                return self._read(expression_in(text), namespace)
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return _either([self._read(left, namespace), self._read(right, namespace)])
            case ast.List(elts=parameters):
                return shapes.FixedTuple(tuple(self._read(each, namespace) for each in parameters))
            case ast.Call():
                base = library_types.shape_named(last_name(node).removeprefix("con"), [UNKNOWN])
                return self._constrained(base, [node], namespace)
        if self._open and (bound := self._open[-1][1].get(ast.unparse(node))):
            return bound
        return self._named(node, namespace)

    def _named(self, node: ast.expr, namespace: Namespace) -> Shape:
        arguments, meaning = _arguments_of(node), namespace.resolve(node)
        name = meaning.rpartition(".")[2] if isinstance(meaning, str) else last_name(node)
        match name, arguments:
            case _ if isinstance(meaning, Definition):
                return self._defined(meaning, [self._read(each, namespace) for each in arguments])
            case "Literal", _:
                return Enumerated(tuple(self._literal(each, namespace) for each in arguments))
            case "Annotated", [base, *marks]:
                return self._constrained(self._read(base, namespace), marks, namespace)
            case "Callable", [*_, returns]:
                return self._callable(self._read(arguments[0], namespace), returns, namespace)
        parts = [self._read(argument, namespace) for argument in arguments] or [UNKNOWN]
        if name == "Optional":
            return _either([*parts, shapes.NONE])
        if name == "Union":
            return _either(parts)
        if name in _TRANSPARENT:
            return parts[0]
        if name.lower() == "tuple" and arguments and ast.unparse(arguments[-1]) != "...":
            return NOTHING if NOTHING in parts else shapes.FixedTuple(tuple(parts))
        assert not isinstance(meaning, Definition)
        shape = library_types.shape_named(meaning or name, parts)
        if name == "Callable":
            self.guesses += 1
        if isinstance(shape, Structure) and shape.class_name in library_types.IMPORTS:
            self.imports[shape.class_name] = library_types.IMPORTS[shape.class_name]
        return shape

    def _literal(self, node: ast.expr, namespace: Namespace) -> object:
        if isinstance(node, ast.Attribute):
            owner = namespace.resolve(node.value)
            if isinstance(owner, Definition) and as_class(owner):
                return NamedValue(f"{self.name(owner)}.{node.attr}")
        return parse(ast.unparse(node))

    def _constrained(self, shape: Shape, marks: Sequence[ast.expr], namespace: Namespace) -> Shape:
        shape, is_understood = constrained(shape, marks, namespace)
        if not is_understood:
            self.guesses += 1
        return shape

    def _defined(self, definition: Definition, parts: Sequence[Shape]) -> Shape:
        if sum(definition == each for each, _ in self._open) >= 2:
            return NOTHING  # A recursive type has to end somewhere.
        self._definitions_read += 1
        if len(self._open) >= MAX_DEPTH or self._definitions_read > MAX_DEFINITIONS:
            return UNKNOWN
        self._open.append((definition, dict(zip(type_variables(definition), parts, strict=False))))
        try:
            return self._meaning_of(definition)
        finally:
            self._open.pop()

    def _meaning_of(self, definition: Definition) -> Shape:
        if as_class(definition):
            kind = ProjectClass(definition)
            built = self._built(kind)
            is_faked = kind.is_interface or not built
            return _either([self._fake(kind), *built] if is_faked else built)
        value = getattr(definition.node, "value", None)
        match value:
            case ast.Call(args=[_, base, *_]) if last_name(value) in ("NewType", "TypeVar"):
                value = base
            case ast.Call(keywords=keywords) if last_name(value) == "TypeVar":
                value = next((each.value for each in keywords if each.arg == "bound"), None)
        return self._read(value, definition.namespace)

    def _built(self, declared: ProjectClass, method: str = "") -> list[Shape]:
        options: list[Shape] = []
        for kind in declared.concrete_kinds(method):
            if kind.is_enum:
                names = [NamedValue(f"{self.name(kind.definition)}.{n}") for n in kind.enum_members]
                options.append(Enumerated(tuple(names)) if names else UNKNOWN)
            else:
                options.append(self._record(kind))
        return options

    def _record(self, kind: ProjectClass) -> Shape:
        name = self.name(kind.definition) if kind.has_library_base else ""
        if name:
            self.library_classes.add(name)
        live = self._live.fields.get(name)
        declared = kind.fields_as(live) if live else kind.fields()
        fields = {each.key: self._field(each) for each in declared}
        if any(fields[each.key] == NOTHING and not each.is_optional for each in declared):
            return NOTHING
        kept = {key: shape for key, shape in fields.items() if shape != NOTHING}
        optional = frozenset(each.key for each in declared if each.is_optional and each.key in kept)
        if kind.is_typed_dict:
            return Structure(None, tuple(kept.items()), optional)
        record = Structure(self.name(kind.definition), tuple(kept.items()), optional, tuple(fields))
        shown = kind.documented_instances() if record.class_name == kind.name else []
        return shapes.union([*map(shapes.shape_of, shown), record])

    def _field(self, field: Field) -> Shape:
        shape = self._read(field.annotation, field.namespace)
        if not shapes.is_known(shape):
            shape = shapes.fill(shape, field.hint)
            if field.is_optional and not shapes.is_known(shape):
                return NOTHING
            self.guesses += 1
        if field.samples and isinstance(shape, shapes.Scalar) and shape == shapes.STR:
            shape = replace(shape, samples=field.samples)
        return constrained(shape, field.marks, field.namespace)[0]

    def _fake(self, kind: ProjectClass) -> Shape:
        self.faked.append(kind)
        attributes, methods = kind.members()
        names = [each.key for each in (*attributes, *methods) if not each.key.startswith("__")]
        unused = {name for name in names if name not in self._attributes}
        # A function that only hands the fake on may need any of them.
        is_pruned = MAX_UNUSED_MEMBERS < len(unused) < len(names)
        members = {each.key: self._field(each) for each in attributes}
        for method in methods:
            if method.annotation and not (is_pruned and method.key in unused):
                members[method.key] = self._answers(method.annotation, method.namespace)
            elif method.key not in unused:
                self.guesses += 1
        given = {key: shape for key, shape in members.items() if shape not in _NO_MEMBER}
        return fake_shape(self.name(kind.definition), given)

    def _answers(self, returns: ast.expr, namespace: Namespace) -> Shape:
        is_awaited = last_name(returns) in _AWAITABLES and bool(_arguments_of(returns))
        shape = self._read(_arguments_of(returns)[-1] if is_awaited else returns, namespace)
        if not shapes.is_known(shape):
            self.guesses += 1
        return NOTHING if shape == NOTHING else gives_shape(shape, is_awaited=is_awaited)

    def _callable(self, taken: Shape, returns: ast.expr, namespace: Namespace) -> Shape:
        """Return a fake for a callable, plus a few lambdas if its result is easy to compute."""
        answers = self._answers(returns, namespace)
        if not isinstance(answers, Structure):
            return NOTHING
        arguments, given = getattr(taken, "items", (UNKNOWN,)), dict(answers.fields)["0"]
        if arguments:  # A key or a predicate must give the same answer each time.
            fields = tuple(each for each in answers.fields if each[0] not in answers.optional)
            answers = Structure(answers.class_name, fields)
        fake = fake_shape(None, {"__call__": answers})
        is_awaited = "awaited" in dict(answers.fields)
        is_simple = given in (*arguments, UNKNOWN, shapes.BOOL) and not is_awaited
        if not arguments or not is_simple:
            return fake
        self.guesses += 1
        return OneOf((library_types.functions(arguments, given), fake))


_NO_MEMBER = (NOTHING, gives_shape(shapes.NONE))


def _arguments_of(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.Subscript):
        return []
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _either(options: Sequence[Shape]) -> Shape:
    flat = [part for option in options for part in shapes.options_of(option)]
    return flat[0] if len(flat) == 1 else OneOf(tuple(flat))


def _or_unknown(shape: Shape) -> Shape:
    return UNKNOWN if shape == NOTHING else shape
