"""Reading shapes from annotations. Nothing is imported, so one bad hint costs only itself."""

import ast

from adversarial_validator.evidence import shapes
from adversarial_validator.evidence.shapes import (
    UNKNOWN,
    Choice,
    Many,
    OneOf,
    Record,
    Row,
    Scalar,
    Shape,
    Table,
)
from adversarial_validator.sandbox.values import Name, parse
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, last_name

MAX_DEPTH = 6
_CONTAINERS: dict[str, type] = {
    **dict.fromkeys(("list", "sequence", "mutablesequence", "iterable", "collection"), list),
    **dict.fromkeys(("set", "abstractset", "mutableset"), set),
    "frozenset": frozenset,
    "tuple": tuple,
}
_MAPPINGS = ("dict", "mapping", "mutablemapping")
_ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}


def annotated_shape(node: ast.expr | None, outline: Outline, depth: int = 0) -> Shape:
    if node is None or depth > MAX_DEPTH:
        return UNKNOWN

    def read(inner: ast.expr | None) -> Shape:
        return annotated_shape(inner, outline, depth + 1)

    match node:
        case ast.Constant(value=None):
            return shapes.NONE
        case ast.Constant(value=str(text)):
            return read(expression_in(text))
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return _either([read(left), read(right)])
        case ast.Subscript(slice=ast.Tuple(elts=arguments)):
            pass
        case ast.Subscript(slice=argument):
            arguments = [argument]
        case _:
            arguments = []
    name = last_name(node)
    match outline.definitions.get(name):
        case ast.ClassDef() as definition:
            return instance_shape(definition, outline, depth + 2)
        case ast.Assign(value=ast.Call(args=[_, base]) as call) if last_name(call) == "NewType":
            return read(base)
        case ast.Assign(value=alias) | ast.AnnAssign(value=alias):
            return read(alias)
    if name == "Literal":
        return Choice(tuple(parse(ast.unparse(argument)) for argument in arguments))
    is_open = bool(arguments) and ast.unparse(arguments[-1]) == "..."
    return _standard_shape(name, [read(argument) for argument in arguments], is_open)


def _standard_shape(name: str, arguments: list[Shape], is_open: bool) -> Shape:
    kind = name.lower()
    first = arguments[0] if arguments else UNKNOWN
    if name in shapes.SCALAR_KINDS:
        return Scalar(name)
    if kind == "tuple" and arguments and not is_open:
        return Row(tuple(arguments))
    if kind in _CONTAINERS:
        return Many(_CONTAINERS[kind], first)
    if kind in _MAPPINGS:
        return Table(first, arguments[-1] if arguments else UNKNOWN)
    return {
        "bool": shapes.BOOL,
        "Optional": _either([first, shapes.NONE]),
        "Union": _either(arguments or [UNKNOWN]),
        "Annotated": first,
    }.get(name, UNKNOWN)


def _either(options: list[Shape]) -> Shape:
    flat = [part for option in options for part in shapes.options_of(option)]
    return OneOf(tuple(flat)) if len(flat) > 1 else flat[0]


def instance_shape(definition: ast.ClassDef, outline: Outline, depth: int = 0) -> Shape:
    bases = {last_name(base) for base in definition.bases}
    if bases & _ENUMS:
        names = [
            target.id
            for member in definition.body
            if isinstance(member, ast.Assign)
            and isinstance(target := member.targets[0], ast.Name)
            and not target.id.startswith("_")
        ]
        return Choice(tuple(Name(f"{definition.name}.{n}") for n in names)) if names else UNKNOWN
    fields = [
        (name, annotated_shape(annotation, outline, depth + 1))
        for name, annotation in _fields(definition)
    ]
    return Record(None if "TypedDict" in bases else definition.name, tuple(fields))


def _fields(definition: ast.ClassDef) -> list[tuple[str, ast.expr | None]]:
    for member in definition.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return [(p.arg, p.annotation) for p in (*member.args.args[1:], *member.args.kwonlyargs)]
    if not definition.decorator_list and not definition.bases:
        return []
    return [
        (member.target.id, member.annotation)
        for member in definition.body
        if isinstance(member, ast.AnnAssign)
        and isinstance(member.target, ast.Name)
        and last_name(member.annotation) != "ClassVar"
        and "init=False" not in ast.unparse(member)
    ]
