"""Guesses the shape of an unannotated parameter from its name and from how the body uses it."""

import ast
import re
from collections import Counter, OrderedDict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adversarial_validator.engine.arguments.library_types import (
    ARRAY,
    built_from,
    fake_shape,
    functions,
)
from adversarial_validator.engine.arguments.shapes import (
    DATE,
    INT,
    STR,
    UNKNOWN,
    DictOf,
    FixedTuple,
    Many,
    Shape,
    Structure,
    fill,
    shape_of,
    union,
)
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.outline import Function, dotted_name, last_name, parameters_of

MAX_DEPTH = 4
_ANY_LIST, _ANY_DICT = Many(list, UNKNOWN), DictOf(UNKNOWN, UNKNOWN)
_BY_ATTRIBUTE: dict[str, Shape] = {
    **{name: STR for name in dir(str) if not hasattr(list, name)},
    **dict.fromkeys(("append", "extend", "insert", "sort", "reverse"), _ANY_LIST),
    **dict.fromkeys(("items", "keys", "values", "get", "setdefault"), _ANY_DICT),
    **dict.fromkeys(("add", "union", "intersection", "issubset"), Many(set, UNKNOWN)),
    **dict.fromkeys(("year", "month", "day", "weekday", "isoweekday"), DATE),
    **dict.fromkeys(("shape", "ndim", "dtype", "reshape", "astype", "mean", "std"), ARRAY),
}
_BY_CALLEE: dict[str, Shape] = {
    **dict.fromkeys(("range", "abs", "divmod", "round", "bin", "chr", "sqrt"), INT),
    **dict.fromkeys(("open", "ord", "findall", "fullmatch", "match", "search", "sub"), STR),
    "sum": Many(list, INT),
    "next": built_from("iter", Many(list, INT)),
    "join": Many(list, STR),
}
_PLAIN = {
    name for kind in (str, bytearray, list, OrderedDict, Counter, set, deque) for name in dir(kind)
}
_ITERATES = {
    *("sorted", "reversed", "list", "set", "tuple", "len"),
    *("iter", "enumerate", "zip", "min", "max"),
}
# A name only proposes a type. If the code refuses it, other types are tried.
_TEXT_NAME = re.compile(r"s\d?|char|\w*(str|string|text|word|line|name|sentence|path)\d?")


def guess_shape(name: str, function: Function, helpers: Sequence[Function] = ()) -> Shape:
    """Return the shape that the uses of `name` suggest. Parts without a clue stay unknown."""
    return _Usage(function, helpers).of(name)


def keys_read(function: Function, holder: str = "") -> dict[str, Shape]:
    """Return the string keys looked up in `holder` (or anywhere), with their values' shapes."""
    usage, found = _Usage(function, ()), dict[str, Shape]()
    for node in ast.walk(function):
        if (read := _read_by(node)) and holder in ("", last_name(read.holder)):
            found[read.key] = fill(found.get(read.key, UNKNOWN), usage.value_of(read))
    return found


def types_tested(function: Function, name: str = "") -> list[ast.expr]:
    """Return the classes in the body's `isinstance` tests of `name`, or of anything."""
    found: list[ast.expr] = []
    for node in ast.walk(function):
        match node:
            case ast.Call(func=ast.Name(id="isinstance"), args=[tested, kinds]):
                if name in ("", dotted_name(tested)):
                    found += getattr(kinds, "elts", [kinds])
    return found


def shape_from_name(name: str) -> Shape:
    if _TEXT_NAME.fullmatch(name):
        return STR
    return Many(list, STR) if _TEXT_NAME.fullmatch(name.removesuffix("s")) else UNKNOWN


class _Read(NamedTuple):
    """A lookup by a constant key, such as `holder["key"]` or `holder.get("key", default)`."""

    node: ast.expr
    holder: ast.expr
    key: str
    default: ast.expr | None = None


def _read_by(node: ast.AST | None) -> _Read | None:
    match node:
        case ast.Subscript(value=holder, slice=ast.Constant(value=str(key))) | ast.Compare(
            ast.Constant(value=str(key)), [ast.In() | ast.NotIn()], [holder]
        ):
            return _Read(node, holder, key)
        case ast.Call(
            func=ast.Attribute(value=holder, attr="get" | "pop" | "setdefault"),
            args=[ast.Constant(value=str(key)), *default],
        ):
            return _Read(node, holder, key, *default[:1])
    return None


class _Usage:
    """Gathers clues to the shapes of a function's variables."""

    def __init__(self, function: Function, helpers: Sequence[Function], depth: int = 0) -> None:
        self.function, self.helpers, self.depth = function, helpers, depth
        self.parents = {c: node for node in ast.walk(function) for c in ast.iter_child_nodes(node)}

    def of(self, name: str) -> Shape:
        if self.depth > MAX_DEPTH:
            return UNKNOWN
        uses = [n for n in self.parents if isinstance(n, ast.Name) and n.id == name]
        if not self.depth and self._is_collaborator(uses):
            return fake_shape(None, {})
        clues = [clue for use in uses for clue in self._clues(use) if clue != UNKNOWN]
        records = [clue for clue in clues if isinstance(clue, Structure) and not clue.class_name]
        required = {key for record in records for key, _ in record.fields if not record.optional}
        if required or (records and _ANY_DICT not in clues):
            fields = dict(field for record in records for field in record.fields)
            parents = [self.parents[use] for use in uses]
            tests = [parent for parent in parents if isinstance(parent, ast.Compare)]
            required -= {read.key for read in map(_read_by, tests) if read}
            return Structure(None, tuple(fields.items()), frozenset(fields.keys() - required))
        clues = [clue for clue in clues if clue not in records]
        # A string is iterated, indexed and multiplied too, so those clues are the weakest.
        clues.sort(key=lambda clue: (isinstance(clue, Many), clue == INT))
        if any(isinstance(clue, Many) for clue in clues):
            clues = [clue for clue in clues if clue != INT]
        shape: Shape = UNKNOWN
        for clue in clues:
            shape = fill(shape, clue)
        if shape_from_name(name) == STR and shape in (_ANY_LIST, Many(list, STR)):
            return STR
        return shape

    def _is_collaborator(self, uses: Sequence[ast.expr]) -> bool:
        """Tell whether only its methods are used, and an unknown one is called for its effect."""
        methods = [self.parents[use] for use in uses]
        calls = [self.parents.get(method) for method in methods]
        return all(
            isinstance(method, ast.Attribute) and getattr(call, "func", None) is method
            for method, call in zip(methods, calls, strict=True)
        ) and any(
            isinstance(self.parents[call], ast.Expr | ast.Await) and last_name(call) not in _PLAIN
            for call in filter(None, calls)
        )

    def value_of(self, read: _Read) -> Shape:
        if isinstance(read.node, ast.Compare):
            return UNKNOWN
        default = parse(ast.unparse(read.default)) if read.default else None
        is_plain = isinstance(default, int | float | str | list | dict)
        of_default = shape_of(default) if is_plain else UNKNOWN
        return fill(of_default, self._key_shape(read.node, read.key))

    def _deeper(self, function: Function) -> "_Usage":
        return _Usage(function, self.helpers, self.depth + 1)

    def _clues(self, use: ast.expr) -> Iterator[Shape]:
        match parent := self.parents.get(use):
            case ast.Attribute() if (read := _read_by(self.parents[parent])) and read.holder is use:
                yield Structure(None, ((read.key, self.value_of(read)),), frozenset([read.key]))
            case ast.Attribute(attr=attribute):
                yield _BY_ATTRIBUTE.get(attribute, UNKNOWN)
            case ast.For(target=target) | ast.comprehension(target=target) if parent.iter is use:
                yield Many(list, self._item(target))
            case ast.Subscript(slice=ast.Constant(value=str(key))) if parent.value is use:
                yield Structure(None, ((key, self._key_shape(parent, key)),))
            case ast.Subscript() if parent.value is use:
                is_slice = isinstance(parent.slice, ast.Slice)
                yield Many(list, UNKNOWN if is_slice else self._first_clue(parent))
            case ast.Call(func=callee, args=arguments) if callee is use:
                yield functions([UNKNOWN] * len(arguments))
            case ast.Call():
                yield from self._argument_clues(use, parent)
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[right]) if right is use:
                yield _ANY_LIST
            case ast.Compare() | ast.BinOp() | ast.AugAssign():
                yield self._operand_shape(parent)
            case ast.Slice() | ast.UnaryOp(op=ast.USub()):
                yield INT

    def _first_clue(self, use: ast.expr) -> Shape:
        return next(self._clues(use), UNKNOWN)

    def _key_shape(self, use: ast.expr, key: str) -> Shape:
        docstring = ast.get_docstring(self.function) or ""
        is_text = re.search(rf"""{re.escape(key)}["']? \(?str""", docstring)
        return fill(self._first_clue(use), STR if is_text else shape_from_name(key))

    def _item(self, target: ast.expr) -> Shape:
        if isinstance(target, ast.Tuple):
            return FixedTuple(tuple(map(self._item, target.elts)))
        name = last_name(target)
        return fill(self._deeper(self.function).of(name), shape_from_name(name))

    def _argument_clues(self, use: ast.expr, call: ast.Call) -> Iterator[Shape]:
        if use not in call.args:
            return
        callee, place = last_name(call), call.args.index(use)
        for helper in self.helpers:
            names = [p.arg for p in parameters_of(helper) if p.arg not in ("self", "cls")]
            if helper.name == callee and place < len(names):
                yield self._deeper(helper).of(names[place])
        match self.parents.get(call):
            case ast.For(target=ast.Tuple(elts=targets)) if callee in ("enumerate", "zip"):
                yield Many(list, self._item(targets[place if callee == "zip" else -1]))
            case ast.For(target=target) if callee in _ITERATES:
                yield Many(list, self._item(target))
        if callee in _ITERATES and (len(call.args) == 1 or callee == "zip"):
            yield _ANY_LIST
        yield _BY_CALLEE.get(callee, UNKNOWN)

    def _operand_shape(self, operation: ast.Compare | ast.BinOp | ast.AugAssign) -> Shape:
        literals = [
            child.value
            for child in ast.iter_child_nodes(operation)
            if isinstance(child, ast.Constant) and child.value is not None
        ]
        operator = operation.ops[0] if isinstance(operation, ast.Compare) else operation.op
        # Only what is compared with it or added to it shares its type: `n ** 0.5` takes an int.
        if literals and isinstance(operator, ast.cmpop | ast.Add | ast.Sub):
            return union(map(shape_of, literals))
        return UNKNOWN if isinstance(operator, ast.cmpop | ast.Add) else INT
