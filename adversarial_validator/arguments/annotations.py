"""Reading shapes from annotations. Nothing is imported, so one bad hint costs only itself."""

import ast

from adversarial_validator.arguments import library_types, shapes
from adversarial_validator.arguments.classes import ProjectClass
from adversarial_validator.arguments.shapes import UNKNOWN, Choice, OneOf, Record, Shape
from adversarial_validator.sandbox.values import Name, parse
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import last_name

MAX_DEPTH = 6
_TRANSPARENT = ("Annotated", "Final", "InitVar", "NotRequired", "ReadOnly", "Required")


class AnnotationReader:
    def __init__(self, home: Namespace) -> None:
        self.imports: dict[str, str] = {}
        """The statement that binds each name in the shapes which `home` does not define."""
        self.guesses = 0
        """How often a shape has rested on more than an annotation."""
        self._home = home

    def shape(self, node: ast.expr | None, namespace: Namespace, depth: int = 0) -> Shape:
        if node is None or depth > MAX_DEPTH:
            return UNKNOWN

        def read(inner: ast.expr | None) -> Shape:
            return self.shape(inner, namespace, depth + 1)

        match node:
            case ast.Constant(value=None):
                return shapes.NONE
            case ast.Constant(value=str(text)):
                return read(expression_in(text))
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return _either([read(left), read(right)])
            case ast.List(elts=parameters):
                return shapes.Row(tuple(map(read, parameters)))
            case ast.Subscript(slice=ast.Tuple(elts=arguments)):
                pass
            case ast.Subscript(slice=argument):
                arguments = [argument]
            case _:
                arguments = []
        meaning = namespace.resolve(node)
        if isinstance(meaning, Definition):
            return self._defined(meaning, depth)
        name = meaning.rpartition(".")[2] if meaning else last_name(node)
        if name == "Literal":
            return Choice(tuple(parse(ast.unparse(argument)) for argument in arguments))
        parts = [read(argument) for argument in arguments] or [UNKNOWN]
        if name in ("Optional", "Union"):
            return _either(parts + [shapes.NONE] * (name == "Optional"))
        if name in _TRANSPARENT:
            return parts[0]
        is_fixed = bool(arguments) and ast.unparse(arguments[-1]) != "..."
        if name.lower() == "tuple" and is_fixed:
            return shapes.Row(tuple(parts))
        return self._from_library(meaning or name, parts)

    def instances(self, definition: Definition, depth: int = 0, method: str = "") -> Shape:
        """For an abstract class, those of its subclasses that do not replace `method`."""
        options: list[Shape] = []
        for kind in ProjectClass(definition).concrete_kinds(method):
            if kind.is_enum:
                names = [Name(f"{self._name(kind.definition)}.{n}") for n in kind.enum_members]
                options.append(Choice(tuple(names)) if names else UNKNOWN)
            else:
                options.append(self._record(kind, depth))
        return _either(options or [UNKNOWN])

    def _defined(self, definition: Definition, depth: int) -> Shape:
        value = getattr(definition.node, "value", None)
        match value:
            case None if isinstance(definition.node, ast.ClassDef):
                return self.instances(definition, depth + 2)
            case ast.Call(args=[_, base, *_]) if last_name(value) in ("NewType", "TypeVar"):
                value = base
            case ast.Call(keywords=keywords) if last_name(value) == "TypeVar":
                value = next((each.value for each in keywords if each.arg == "bound"), None)
        return self.shape(value, definition.namespace, depth + 1)

    def _record(self, kind: ProjectClass, depth: int) -> Shape:
        fields = []
        for field in kind.fields():
            shape = self.shape(field.annotation, field.namespace, depth + 1)
            if not shapes.is_known(shape):
                shape = shapes.fill(shape, field.hint)
                if field.is_optional and not shapes.is_known(shape):
                    continue
                self.guesses += 1
            fields.append((field.key, shape))
        optional = frozenset(
            f.key for f in kind.fields() if f.is_optional and f.key in dict(fields)
        )
        if kind.is_typed_dict:
            return Record(None, tuple(fields), optional)
        order = tuple(field.key for field in kind.fields())
        record = Record(self._name(kind.definition), tuple(fields), optional, order)
        shown = kind.documented_instances() if record.class_name == kind.name else []
        return shapes.union([*map(shapes.shape_of, shown), record])

    def _name(self, definition: Definition) -> str:
        assert isinstance(definition.node, ast.ClassDef)
        name, module = definition.node.name, definition.namespace.module
        if definition.namespace is self._home:
            return name
        statement = f"from {module} import {name}"
        is_free = self._home.resolve(ast.Name(name)) in (None, definition)
        if is_free and self.imports.setdefault(name, statement) == statement:
            return name
        alias = f"{module.rpartition('.')[2]}_{name}"
        self.imports[alias] = f"{statement} as {alias}"
        return alias

    def _from_library(self, dotted: str, parts: list[Shape]) -> Shape:
        shape = library_types.shape_named(dotted, parts)
        self.guesses += dotted.endswith("Callable")
        if isinstance(shape, Record) and shape.class_name in library_types.IMPORTS:
            self.imports[shape.class_name] = library_types.IMPORTS[shape.class_name]
        return shape


def _either(options: list[Shape]) -> Shape:
    flat = [part for option in options for part in shapes.options_of(option)]
    return OneOf(tuple(flat)) if len(flat) > 1 else flat[0]
