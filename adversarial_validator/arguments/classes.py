"""What it takes to build an instance of one of the project's classes, read from its text."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.shapes import UNKNOWN, Shape
from adversarial_validator.arguments.signature import Passing, parameters_in
from adversarial_validator.arguments.usage import guess_shape
from adversarial_validator.sandbox.values import Construct, is_opaque, names_in, parse
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import Function, decorators, last_name
from adversarial_validator.spec.doctests import doctest_entries

MAX_ANCESTORS = 12
MAX_DOCUMENTED = 8
_ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}
_FIELD_BASES = {"NamedTuple", "TypedDict", "BaseModel", "Struct"}
_FIELD_DECORATORS = {"dataclass", "define", "frozen", "mutable", "s"}


@dataclass(frozen=True)
class Field:
    key: str
    """The keyword, or the place of an argument that is given by position."""
    annotation: ast.expr | None
    namespace: Namespace
    is_optional: bool
    hint: Shape = UNKNOWN
    """What its default or its use suggests."""


class ProjectClass:
    def __init__(self, definition: Definition) -> None:
        assert isinstance(definition.node, ast.ClassDef)
        self.definition = definition
        self.name = definition.node.name
        self._node = definition.node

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
        """Itself or, if it is abstract, the subclasses beside it that inherit `method`."""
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
        declared: dict[str, Field] = {}
        for ancestor in self._lineage:
            own = ancestor._own_methods
            if not declared and (constructor := own.get("__init__") or own.get("__new__")):
                return list(_parameters(constructor, ancestor.definition.namespace))
            if decorators(ancestor._node) & _FIELD_DECORATORS or self._base_names & _FIELD_BASES:
                declared = {field.key: field for field in ancestor._declared()} | declared
        return list(declared.values())

    def documented_instances(self) -> list[Construct]:
        """The instances that the examples in the class's docstrings build from plain values."""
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
        """Itself, then those of its ancestors that the project defines."""
        found = [self]
        for kind in found:
            for base in map(kind.definition.namespace.resolve, kind._node.bases):
                is_class = isinstance(base, Definition) and isinstance(base.node, ast.ClassDef)
                if isinstance(base, Definition) and is_class and len(found) < MAX_ANCESTORS:
                    found.append(ProjectClass(base))
        return found

    @property
    def _base_names(self) -> set[str]:
        return {last_name(base) for kind in self._lineage for base in kind._node.bases}

    @property
    def _own_methods(self) -> dict[str, Function]:
        return {node.name: node for node in self._node.body if isinstance(node, Function)}

    @property
    def _methods(self) -> dict[str, Function]:
        return {n: m for kind in reversed(self._lineage) for n, m in kind._own_methods.items()}

    @property
    def _is_abstract(self) -> bool:
        is_protocol = "Protocol" in map(last_name, self._node.bases)
        return is_protocol or any("abstractmethod" in decorators(m) for m in self._methods.values())

    def _declared(self) -> Iterator[Field]:
        for node in self._node.body:
            if (
                isinstance(node, ast.AnnAssign)
                and isinstance(node.target, ast.Name)
                and last_name(node.annotation) not in ("ClassVar", "KW_ONLY")
                and "init=False" not in ast.unparse(node)
            ):
                namespace = self.definition.namespace
                yield Field(node.target.id, node.annotation, namespace, self._is_optional(node))

    def _is_optional(self, field: ast.AnnAssign) -> bool:
        if self.is_typed_dict:
            if mark := re.search(r"\b(Not)?Required\[", ast.unparse(field.annotation)):
                return bool(mark[1])
            return "total=False" in map(ast.unparse, self._node.keywords)
        match field.value:
            case ast.Call(args=given) if last_name(field.value) in ("field", "Field", "ib"):
                names = {keyword.arg for keyword in field.value.keywords}
                has_default = bool(given) and ast.unparse(given[0]) != "..."
                return has_default or bool(names & {"default", "default_factory", "factory"})
        return field.value is not None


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
        key = str(place) if is_positional else parameter.name
        yield Field(key, parameter.annotation, namespace, parameter.is_optional, hint)
