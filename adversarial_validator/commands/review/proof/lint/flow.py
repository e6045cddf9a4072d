"""Whether a parameter or outside input reaches an expression. In doubt, it does not."""

import ast
import re
from collections.abc import Iterable, Iterator

from adversarial_validator.commands.review.proof.lint.strings import ingredients
from adversarial_validator.source.outline import Function, dotted_name, last_name, parameters_of
from adversarial_validator.source.trees import Tree

_OUTSIDE = re.compile(
    r"input|sys\.(argv|stdin)|(self\.|flask\.)?request\.\w+|(.*\.)?(urlopen|recv|parse_args)"
    r"|(requests|httpx)\.(get|post)"
)
_HARMLESS_TYPE = re.compile(
    r"(?:(?:int|float|bool|None|Decimal|UUID|date|datetime|Optional|list|set|tuple|Sequence"
    r"|Iterable|typing|uuid)\b|Literal\[.*\]|\W)+"
)
_CHECK = re.compile(
    r"valid|check|verify|ensure|safe|allow|match|compare_digest"
    r"|^is(digit|decimal|numeric|alnum|alpha|identifier)$",
    re.I,
)


class Flow:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._seen: set[ast.AST] = set()

    def source(self, nodes: Iterable[ast.AST]) -> str:
        """Such as "the parameter `name`". Empty if none is proved."""
        return next(filter(None, map(self._source, nodes)), "")

    def _source(self, node: ast.AST) -> str:
        if node in self._seen:
            return ""
        self._seen.add(node)
        name = dotted_name(node.func if isinstance(node, ast.Call) else node)
        if _OUTSIDE.fullmatch(name) and (name != "input" or isinstance(node, ast.Call)):
            return f"input from `{name}`"
        if name and not isinstance(node, ast.Call) and self._is_checked(node):
            return ""
        if isinstance(node, ast.Name):
            return self._of_name(node)
        return self.source(ingredients(node))

    def _of_name(self, name: ast.Name) -> str:
        for scope in self._tree.above(name):
            if not isinstance(scope, Function | ast.Module):
                continue
            values, is_replaced = self.values_of(name, scope)
            if found := self.source(values):
                return found
            parameter = _parameter(scope, name.id) if isinstance(scope, Function) else None
            if parameter and not is_replaced and isinstance(scope, Function):
                return self._of_parameter(parameter, scope)
            if values:
                break
        return ""

    def values_of(self, name: ast.Name, scope: Function | ast.Module) -> tuple[list[ast.AST], bool]:
        """What it may hold at this point, and whether it was certainly assigned on the way."""
        path = [name, *self._tree.above(name)]
        owner = scope if isinstance(scope, Function) else None
        found: list[tuple[int, ast.AST, bool]] = []
        for node in ast.walk(scope):
            for value, replaces in _given_to(name.id, node):
                if isinstance(node, ast.comprehension):
                    if self._tree.parents[node] in path and node not in path:
                        return [value], True
                elif (
                    value not in path
                    and value.lineno <= name.lineno
                    and self._tree.function_of(node) is owner
                ):
                    found.append((value.lineno, value, replaces and self._precedes(node, path)))
        start = max((line for line, _, is_certain in found if is_certain), default=0)
        return [value for line, value, _ in found if line >= start], bool(start)

    def _precedes(self, node: ast.AST, path: list[ast.AST]) -> bool:
        parent = self._tree.parents[node]
        if isinstance(parent, ast.Try) and parent not in path:
            return node in parent.body and self._precedes(parent, path)
        if isinstance(parent, ast.If) and parent in path:
            sides = parent.body, parent.orelse
            return any(node in side and not set(side).isdisjoint(path) for side in sides)
        return node in path or parent in path

    def _of_parameter(self, parameter: ast.arg, function: Function) -> str:
        hint = ast.unparse(parameter.annotation) if parameter.annotation else ""
        if parameter.arg in ("self", "cls") or _HARMLESS_TYPE.fullmatch(hint):
            return ""
        is_nested = self._tree.function_of(function) and not function.decorator_list
        if is_nested or (function.name.startswith("_") and not function.name.endswith("__")):
            return self.source(self._arguments(function, parameter))
        return f"the parameter `{parameter.arg}`"

    def _arguments(self, function: Function, parameter: ast.arg) -> Iterator[ast.expr]:
        """What the file's own calls give to a private function."""
        names = [p.arg for p in parameters_of(function) if p.arg not in ("self", "cls")]
        for call in ast.walk(self._tree.module):
            if isinstance(call, ast.Call) and last_name(call.func) == function.name:
                given = [*zip(names, call.args, strict=False)]
                given += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
                yield from (value for name, value in given if name == parameter.arg)

    def _is_checked(self, value: ast.AST) -> bool:
        """Whether its function looks it up in a list, or hands it to something like a check."""
        name = dotted_name(value)
        for node in ast.walk(self._tree.function_of(value) or self._tree.module):
            match node:
                case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() | ast.LtE()]):
                    if self._only_turns_away(node, value):
                        continue
                    checked = [left, *getattr(left, "args", [])]
                case ast.Call(func=called, args=arguments) if _CHECK.search(last_name(called)):
                    if last_name(called) in ("check_output", "check_call"):
                        continue
                    checked = [*arguments, getattr(called, "value", called)]
                case _:
                    continue
            if name in map(dotted_name, checked):
                return True
        return False

    def _only_turns_away(self, test: ast.Compare, value: ast.AST) -> bool:
        """`if name in seen: return` lets every other name through."""
        branch = self._tree.parents[test]
        if not isinstance(branch, ast.If) or not isinstance(test.ops[0], ast.In):
            return False
        return not branch.orelse and branch not in self._tree.above(value)


def _parameter(function: Function, name: str) -> ast.arg | None:
    every = [*parameters_of(function), function.args.vararg, function.args.kwarg]
    return next((parameter for parameter in every if parameter and parameter.arg == name), None)


def _given_to(name: str, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The values that `node` puts in the variable, and whether they replace what it held."""
    match node:
        case ast.Assign(targets=targets, value=value):
            for target in targets:
                pairs = [(target, value)]
                if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
                    pairs = [*zip(target.elts, value.elts, strict=False)]
                yield from ((part, True) for holder, part in pairs if _binds(holder, name))
        case (
            ast.AnnAssign(target=target, value=ast.expr() as value)
            | ast.NamedExpr(target=target, value=value)
            | ast.For(target=target, iter=value)
            | ast.comprehension(target=target, iter=value)
            | ast.withitem(optional_vars=ast.expr() as target, context_expr=value)
        ) if _binds(target, name):
            yield value, True
        case ast.AugAssign(target=ast.Name(id=held), value=value) if held == name:
            yield value, False
        case ast.Call(func=ast.Attribute(ast.Name(id=held), "append" | "extend"), args=[value]):
            if held == name:
                yield value, False


def _binds(target: ast.expr, name: str) -> bool:
    return any(
        isinstance(part, ast.Name) and part.id == name and isinstance(part.ctx, ast.Store)
        for part in ast.walk(target)
    )
