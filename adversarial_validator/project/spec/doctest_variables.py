"""Tracks variables across `>>>` lines, so that each line can become a standalone call.

Where substituting values would lose something, such as a change to a list, the lines that matter
are kept in order, as in `(cart := Cart(), cart.add(3), cart.total())[-1]`.
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from adversarial_validator.project.spec.examples import mentions
from adversarial_validator.source.outline import last_name, names_used

MAX_STEPS = 25
_DEFERRED = (ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


@dataclass(eq=False)
class _SharedSteps:
    """The numbered steps that may have affected a group of variables which share state."""

    steps: dict[int, ast.expr] = field(default_factory=dict)
    is_lost: bool = False
    names: set[str] = field(default_factory=set)
    """Every name that the steps mention, including steps that could not be followed."""


class Variables:
    """The variables that the statements followed so far have set."""

    def __init__(self) -> None:
        self._constants: dict[str, ast.expr] = {}
        self._histories = {"_": _SharedSteps(is_lost=True)}
        self._count = 0

    def are_used_by(self, node: ast.AST) -> bool:
        return bool(names_used(node) & self._histories.keys())

    def lead_to(self, node: ast.AST, name: str) -> bool:
        """Tell whether `node`, or a line that it depends on, mentions `name`."""
        return mentions(node, name) or name.rpartition(".")[2] in self._joint_history(node).names

    def standalone(self, node: ast.expr) -> ast.expr | None:
        """Return `node` with all that it depends on, or None if some of that was not followed."""
        node = substituted(node, self._constants)
        history = self._joint_history(node)
        steps = [history.steps[place] for place in sorted(history.steps)]
        if history.is_lost or len(steps) > MAX_STEPS:
            return None
        if _can_be_inlined(steps, node):
            return _inlined(steps, node)
        return ast.Subscript(ast.Tuple([*steps, node]), ast.Constant(-1))

    def sketch(self, node: ast.expr) -> ast.expr:
        """Substitute each variable's assigned value. The types are right, if not the state."""
        node = substituted(node, self._constants)
        steps = self._joint_history(node).steps
        return _inlined([steps[place] for place in sorted(steps)][:MAX_STEPS], node)

    def follow(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=shown)):
                self._step(ast.Tuple(shown))
            case ast.Expr(value=value) | ast.Assert(test=value):
                self._step(value)
            case ast.Assign(targets=[target], value=value) if _is_simple(target):
                self._assign(target, value)
            case ast.Delete(targets=[ast.Subscript(value=owner) as item]) if _is_simple(item):
                self._step(_method_call(owner, "__delitem__", item.slice))
            case ast.FunctionDef(body=[ast.Return(value=ast.expr() as value)], decorator_list=[]):
                arguments = copy.deepcopy(statement.args)
                for part in ast.walk(arguments):
                    if isinstance(part, ast.arg):
                        part.annotation = None
                self._bind(statement.name, ast.Lambda(arguments, value))
            case _:
                self.lose(statement)

    def lose(self, statement: ast.stmt) -> None:
        """Give up on whatever the statement binds or may change."""
        history = self._merge(statement)
        history.is_lost = True
        for part in ast.walk(statement):
            match part:
                case (
                    ast.Name(id=name, ctx=ast.Store() | ast.Del())
                    | ast.FunctionDef(name=name)
                    | ast.AsyncFunctionDef(name=name)
                    | ast.ClassDef(name=name)
                ):
                    self._constants.pop(name, None)
                    self._histories[name] = history

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target:
            case ast.Name(id=name):
                self._bind(name, value)
            case ast.Subscript(value=owner, slice=key):
                self._step(_method_call(owner, "__setitem__", key, value))
            case ast.Attribute(value=owner, attr=name):
                self._step(ast.Call(ast.Name("setattr"), [owner, ast.Constant(name), value], []))
            case ast.Tuple(elts=names):
                whole = "_".join(map(last_name, names)) + "_"
                self._bind(whole, ast.Call(ast.Name("tuple"), [value], []))
                for place, part in enumerate(names):
                    self._bind(last_name(part), ast.Subscript(ast.Name(whole), ast.Constant(place)))

    def _bind(self, name: str, value: ast.expr) -> None:
        value = substituted(value, self._constants)
        if _is_constant(value) and not self.are_used_by(value):
            self._constants[name] = value
            self._histories.pop(name, None)
            return
        history = self._step(value)
        history.steps[self._count] = ast.NamedExpr(ast.Name(name), value)
        self._constants.pop(name, None)
        self._histories[name] = history

    def _step(self, node: ast.expr) -> _SharedSteps:
        history = self._merge(node)
        self._count += 1
        history.steps[self._count] = substituted(node, self._constants)
        return history

    def _merge(self, node: ast.AST) -> _SharedSteps:
        joint, parts = self._joint_history(node), self._histories_of(node)
        joint.names.update(map(last_name, ast.walk(node)))
        self._histories.update({n: joint for n, own in self._histories.items() if own in parts})
        return joint

    def _joint_history(self, node: ast.AST) -> _SharedSteps:
        parts = self._histories_of(node)
        steps = {place: step for part in parts for place, step in part.steps.items()}
        names = {name for part in parts for name in part.names}
        return _SharedSteps(steps, any(part.is_lost for part in parts), names)

    def _histories_of(self, node: ast.AST) -> list[_SharedSteps]:
        return [self._histories[name] for name in names_used(node) & self._histories.keys()]


def _is_simple(target: ast.expr) -> bool:
    if isinstance(target, ast.Tuple):
        return all(isinstance(part, ast.Name) for part in target.elts)
    return not any(isinstance(p, ast.Slice | ast.List | ast.Starred) for p in ast.walk(target))


def _is_constant(node: ast.expr) -> bool:
    match node:
        case ast.Constant() | ast.Lambda():
            return True
        case ast.UnaryOp(operand=operand):
            return _is_constant(operand)
        case ast.Tuple(elts=parts) | ast.Call(func=ast.Name(id="range"), args=parts):
            return all(map(_is_constant, parts))
    return False


def _method_call(owner: ast.expr, name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(owner, name), list(arguments), [])


def _can_be_inlined(steps: list[ast.expr], node: ast.expr) -> bool:
    """Tell whether all steps are assignments, and each value is read exactly once."""
    assigned = [step for step in steps if isinstance(step, ast.NamedExpr)]
    names = {step.target.id for step in assigned}
    parts = [part for each in (*(s.value for s in assigned), node) for part in ast.walk(each)]
    reads = Counter(part.id for part in parts if isinstance(part, ast.Name))
    deferred = {name for part in parts if isinstance(part, _DEFERRED) for name in names_used(part)}
    is_read_once = all(reads[name] == 1 for name in names)
    return len(names) == len(steps) and is_read_once and not names & deferred


def _inlined(steps: Iterable[ast.expr], node: ast.expr) -> ast.expr:
    values: dict[str, ast.expr] = {}
    for step in steps:
        if isinstance(step, ast.NamedExpr):
            values[step.target.id] = substituted(step.value, values)
    return substituted(node, values)


def _own_names(node: ast.AST) -> set[str]:
    """Return the names that the lambdas and comprehensions in `node` bind for themselves."""
    names = set()
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            names.add(part.arg)
        elif isinstance(part, ast.comprehension):
            names |= names_used(part.target)
    return names


def substituted(node: ast.expr, values: Mapping[str, ast.expr]) -> ast.expr:
    changed = _Substitution(values).visit(copy.deepcopy(node))
    assert isinstance(changed, ast.expr)
    return changed


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, ast.expr]) -> None:
        self._values = values

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Name):
            return self._values.get(node.id, node)
        if isinstance(node, _DEFERRED):
            own = _own_names(node)
            free = {name: value for name, value in self._values.items() if name not in own}
            return _Substitution(free).generic_visit(node)
        return self.generic_visit(node)
