"""Reads from a class's source what it takes to build an instance."""

import ast
import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.constraints import resolved
from adversarial_validator.engine.arguments.parts import members
from adversarial_validator.engine.arguments.shapes import UNKNOWN, Shape
from adversarial_validator.engine.arguments.signature import Passing, parameters_in
from adversarial_validator.engine.arguments.usage import guess_shape
from adversarial_validator.project.spec.doctests import doctest_entries
from adversarial_validator.sandbox.values import Construct, is_opaque, names_in, parse
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import Function, decorators, last_name

MAX_ANCESTORS = 12
MAX_DOCUMENTED = 8
MAX_SAMPLES = 4
_NOT_FAKED = ("__init__", "__new__", "__repr__", "__eq__", "__hash__", "__getattr__")
_ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}
_FIELD_BASES = {"NamedTuple", "TypedDict", "Struct", "BaseModel", "BaseSettings", "SQLModel"}
_LANGUAGE_BASES = {"object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict"}
_FIELD_MAKERS = ("field", "Field", "ib", "attrib")
_ATTRS_DECORATORS = {"define", "frozen", "mutable", "s", "attrs"}
_CLASS_MAKERS = {"namedtuple", "NamedTuple", "TypedDict", *_ENUMS}


@dataclass(frozen=True)
class Field:
    """A constructor's parameter, or a member of a fake."""

    key: str
    """The keyword, or the index of a positional argument."""
    annotation: ast.expr | None
    namespace: Namespace
    is_optional: bool
    hint: Shape = UNKNOWN
    """The shape that its default or its use suggests."""
    marks: tuple[ast.expr, ...] = ()
    """The calls that constrain it, such as `Field(gt=0)`."""
    samples: tuple[str, ...] = ()
    """Strings that the class is known to accept."""


class LiveField(NamedTuple):
    """A constructor's parameter, as the loaded class reports it."""

    keyword: str
    attribute: str
    annotation: str
    """Empty if the annotation in the class's source is right."""
    is_optional: bool


@dataclass(frozen=True)
class LiveTypes:
    """What the sandbox learns from the loaded module, and the source does not show."""

    callee: str = ""
    """The expression that reaches the function, if a decorator has replaced it."""
    fields: Mapping[str, tuple[LiveField, ...]] = dataclasses.field(default_factory=dict)
    """For each class whose constructor a library generates, the fields that it takes."""


class ProjectClass:
    """A class that the project defines, seen through its source and that of its ancestors."""

    def __init__(self, definition: Definition) -> None:
        node = as_class(definition)
        assert node is not None
        self.definition, self.name, self._node = definition, node.name, node

    @property
    def is_exception(self) -> bool:
        return any(name.endswith(("Error", "Exception")) for name in self._base_names)

    @property
    def is_interface(self) -> bool:
        """Whether it is a protocol, or all of its public methods raise `NotImplementedError`."""
        public = [m for name, m in self._methods.items() if not name.startswith("_")]
        has_only_stubs = bool(public) and all(map(_is_stub, public))
        return self._is_protocol or (has_only_stubs and "__init__" not in self._methods)

    @property
    def has_library_base(self) -> bool:
        """Whether a base class from a library may supply its constructor."""
        own = {kind.name for kind in self._lineage}
        has_constructor = "__init__" in self._methods
        return not has_constructor and bool(self._base_names - own - _LANGUAGE_BASES)

    @property
    def is_enum(self) -> bool:
        return bool(self._base_names & _ENUMS)

    @property
    def is_typed_dict(self) -> bool:
        return "TypedDict" in self._base_names

    @property
    def enum_members(self) -> list[str]:
        targets = [node.targets[0] for node in self._node.body if isinstance(node, ast.Assign)]
        return [t.id for t in targets if isinstance(t, ast.Name) and not t.id.startswith("_")]

    def concrete_kinds(self, method: str = "") -> list["ProjectClass"]:
        """Return this class or, if it is abstract, its subclasses that inherit `method`."""
        if not self._is_abstract:
            return [self]
        return [
            other
            for other in map(ProjectClass, self.definition.namespace.classes)
            if self.definition in (ancestor.definition for ancestor in other._lineage)
            and not other._is_abstract
            and other._methods.get(method) == self._methods.get(method)
        ]

    def fields(self) -> list[Field]:
        """Return the constructor's parameters, from `__init__` or from the declared fields."""
        declared: dict[str, Field] = {}
        for ancestor in self._lineage:
            own = ancestor._own_methods
            if not declared and (constructor := own.get("__init__") or own.get("__new__")):
                found = _parameters(constructor, ancestor.definition.namespace)
                return list(map(ancestor._with_samples, found))
            if (
                decorators(ancestor._node) & {"dataclass", *_ATTRS_DECORATORS}
                or self._base_names & _FIELD_BASES
            ):
                declared = {field.key: field for field in ancestor._declared()} | declared
        return list(map(self._with_samples, declared.values()))

    def fields_as(self, live: Sequence[LiveField]) -> list[Field]:
        """Return the loaded class's fields, with whatever its source adds about them."""
        written, namespace = {each.key: each for each in self.fields()}, self.definition.namespace
        found = []
        for keyword, attribute, annotation, is_optional in live:
            field = written.get(keyword) or written.get(attribute)
            if not field or annotation:
                field = Field(keyword, expression_in(annotation), namespace, is_optional)
            found.append(replace(field, key=keyword, is_optional=is_optional))
        return found

    def members(self) -> tuple[list[Field], list[Field]]:
        """Return the attributes and the methods that a fake of this class needs."""
        attributes: dict[str, Field] = {}
        methods: dict[str, Field] = {}
        for kind in reversed(self._lineage):
            attributes |= {each.key: each for each in kind._declared()}
            for name, method in kind._own_methods.items():
                is_attribute = decorators(method) & {"property", "cached_property"}
                if name not in _NOT_FAKED:
                    member = Field(name, method.returns, kind.definition.namespace, False)
                    (attributes if is_attribute else methods)[name] = member
        returns_itself = ("Self", self.name)
        return (
            [each for each in attributes.values() if not each.key.startswith("_")],
            [
                each
                for name, each in methods.items()
                if not name.startswith("_") or name.endswith("__")
                if "enter__" not in name or not _names_any(each.annotation, returns_itself)
            ],
        )

    def docstrings(self) -> dict[str, str]:
        return {name: ast.get_docstring(method) or "" for name, method in self._methods.items()}

    def documented_instances(self) -> list[Construct]:
        """Return the instances that the class's doctests build from plain values."""
        found = []
        for documented in (self._node, *self._own_methods.values()):
            for entry in doctest_entries(ast.get_docstring(documented) or ""):
                node = expression_in(entry.source.partition(" = ")[2] or entry.source)
                calls = ast.walk(node) if node and not entry.exc_msg else ()
                found += [parse(ast.unparse(call)) for call in calls if isinstance(call, ast.Call)]
        return [
            value
            for value in found
            if isinstance(value, Construct)
            and value.name.partition(".")[0] == self.name
            and not is_opaque(value)
            and names_in(value) <= {self.name, "range"}
        ][:MAX_DOCUMENTED]

    @cached_property
    def _lineage(self) -> list["ProjectClass"]:
        """This class, followed by the ancestors that the project defines."""
        found = [self]
        for kind in found:
            for base in map(kind.definition.namespace.resolve, kind._node.bases):
                if isinstance(base, Definition) and as_class(base) and len(found) < MAX_ANCESTORS:
                    found.append(ProjectClass(base))
        return found

    @property
    def _base_names(self) -> set[str]:
        return {last_name(base) for kind in self._lineage for base in kind._node.bases}

    @property
    def _own_methods(self) -> dict[str, Function]:
        methods = [node for node in self._node.body if isinstance(node, Function)]
        return {node.name: node for node in methods if "setter" not in decorators(node)}

    @property
    def _is_protocol(self) -> bool:
        return "Protocol" in map(last_name, self._node.bases)

    @property
    def _methods(self) -> dict[str, Function]:
        return {n: m for kind in reversed(self._lineage) for n, m in kind._own_methods.items()}

    @property
    def _is_abstract(self) -> bool:
        marks = {mark for method in self._methods.values() for mark in decorators(method)}
        return self._is_protocol or "abstractmethod" in marks

    def _declared(self) -> Iterator[Field]:
        for node in self._node.body:
            match node:
                case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation, value=value):
                    if last_name(annotation) not in ("ClassVar", "KW_ONLY"):
                        yield from self._field(name, annotation, value)
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as value):
                    if last_name(value) in _FIELD_MAKERS:
                        yield from self._field(name, None, value)

    def _field(
        self, name: str, annotation: ast.expr | None, value: ast.expr | None
    ) -> Iterator[Field]:
        """Yield the declared field, unless the constructor does not take it."""
        marks: tuple[ast.expr, ...] = ()
        options: dict[str | None, ast.expr] = {}
        if isinstance(value, ast.Call) and last_name(value) in _FIELD_MAKERS:
            marks, options = (value,), {each.arg: each.value for each in value.keywords}
            defaults = map(options.get, ("default", "default_factory", "factory"))
            value = next(filter(None, (*value.args, *defaults)), None)
        settings = {word: getattr(node, "value", None) for word, node in options.items()}
        is_private = name.startswith("_") and "BaseModel" in self._base_names
        if settings.get("init") is False or is_private:
            return
        if isinstance(alias := settings.get("alias"), str):
            name = alias
        elif decorators(self._node) & _ATTRS_DECORATORS:
            name = name.lstrip("_")
        is_optional = value is not None and ast.unparse(value) != "..."
        if self.is_typed_dict:
            mark = re.search(r"\b(Not)?Required\[", ast.unparse(annotation) if annotation else "")
            is_partial = "total=False" in map(ast.unparse, self._node.keywords)
            is_optional = bool(mark[1]) if mark else is_partial
        annotation, namespace = annotation or options.get("type"), self.definition.namespace
        yield Field(name, annotation, namespace, is_optional, UNKNOWN, marks, _text_in(value))

    def _with_samples(self, field: Field) -> Field:
        """Add the keys of any table in which the class looks this field up as its samples."""
        found = list(field.samples)
        for table in _tables_by_key(self._node).get(field.key, ()):
            texts = parse(ast.unparse(resolved(table, self.definition.namespace)))
            if isinstance(texts, dict | list | tuple | set | frozenset):
                found += [each for each in members(texts) if isinstance(each, str)]
        return replace(field, samples=tuple(dict.fromkeys(found))[:MAX_SAMPLES])


@lru_cache(maxsize=256)
def _tables_by_key(kind: ast.ClassDef) -> dict[str, list[ast.expr]]:
    """Return, for each name, the expressions in which the class looks that name up."""
    found = defaultdict(list)
    for node in ast.walk(kind):
        match node:
            case (
                ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[table])
                | ast.Subscript(slice=key, value=table)
            ):
                found[last_name(key)].append(table)
    return found


def as_class(definition: Definition) -> ast.ClassDef | None:
    """Return the `class` statement, or an equivalent one for `Point = namedtuple(...)`."""
    node = definition.node
    return node if isinstance(node, ast.ClassDef) else _made_class(node)


@lru_cache(maxsize=256)
def _made_class(node: ast.stmt) -> ast.ClassDef | None:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(args=[_, listed]) as call):
            if (maker := last_name(call)) not in _CLASS_MAKERS:
                return None
        case _:
            return None
    match listed:
        case ast.Constant(value=str(words)):
            rows = [[ast.Constant(word)] for word in words.replace(",", " ").split()]
        case ast.Dict(keys=keys, values=values):
            rows = [list(pair) for pair in zip(keys, values, strict=True)]  # type: ignore[arg-type]
        case _:
            rows = [getattr(each, "elts", [each]) for each in getattr(listed, "elts", [])]
    body: list[ast.stmt] = []
    for key, *kinds in (row for row in rows if row and _text_in(row[0])):
        target, kind = ast.Name(str(key.value)), kinds[0] if kinds else ast.Name("Any")
        body.append(
            ast.Assign([target], kind) if maker in _ENUMS else ast.AnnAssign(target, kind, None, 1)
        )
    base = ast.Name(maker.replace("namedtuple", "NamedTuple"))
    return ast.ClassDef(name, [base], call.keywords, body, []) if body else None


def type_variables(definition: Definition) -> list[str]:
    """Return a generic's type variables, in the order in which `Name[...]` fills them."""
    node = definition.node
    if declared := getattr(node, "type_params", None):
        return [each.name for each in declared]
    parts: Sequence[ast.AST] = node.bases if isinstance(node, ast.ClassDef) else [node]
    parts = [each for each in parts if last_name(each) in ("Generic", "Protocol")] or parts
    names = [name for part in parts for name in ast.walk(part) if isinstance(name, ast.Name)]
    names.sort(key=lambda name: (name.lineno, name.col_offset))
    return [
        name
        for name in dict.fromkeys(each.id for each in names)
        if isinstance(meaning := definition.namespace.resolve(ast.Name(name)), Definition)
        and last_name(getattr(meaning.node, "value", None) or node) == "TypeVar"
    ]


def _is_stub(method: Function) -> bool:
    return len(method.body) <= 2 and "NotImplementedError" in ast.unparse(method.body[-1])


def _text_in(node: ast.AST | None) -> tuple[str, ...]:
    text = node.value if isinstance(node, ast.Constant) else None
    return (text,) if isinstance(text, str) and text else ()


def _names_any(annotation: ast.expr | None, names: Sequence[str]) -> bool:
    return annotation is None or ast.unparse(annotation).strip("'").partition("[")[0] in names


def _parameters(constructor: Function, namespace: Namespace) -> Iterator[Field]:
    for place, parameter in enumerate(parameters_in(constructor.args)[1:]):
        is_positional = parameter.passing is Passing.POSITION
        if parameter.passing is Passing.STARRED or (is_positional and parameter.is_optional):
            continue
        if parameter.default is None:
            hint = guess_shape(parameter.name, constructor)
        else:
            default = parse(ast.unparse(parameter.default))
            hint = shapes.shape_of(default) if isinstance(default, int | float | str) else UNKNOWN
        key, samples = str(place) if is_positional else parameter.name, _text_in(parameter.default)
        yield Field(key, parameter.annotation, namespace, parameter.is_optional, hint, (), samples)
