"""Finds the states that an instance of the subject's class can reach, and ways to inspect them."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.scenario import Scenario, smallest_first
from adversarial_validator.engine.arguments.signature import in_order
from adversarial_validator.engine.inputs.ancestry import neighbours
from adversarial_validator.engine.inputs.generating import draw_inputs
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sampling import interleaved, spread
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import Construct, render
from adversarial_validator.source.outline import (
    CONSTRUCTORS,
    SETTER,
    Function,
    decorators,
    functions_in,
    last_name,
    names_used,
    parameters_of,
    walk_body,
)

MAX_METHODS = 12
CALLS_FOR_EACH = 7
_DRAWN = 12
_OPERATORS = (
    "__call__",
    "__len__",
    "__contains__",
    "__getitem__",
    "__setitem__",
    "__delitem__",
)


class InstanceState(NamedTuple):
    """How to bring an instance into one state."""

    built: str
    """The text of the constructor's call."""
    steps: tuple[str, ...] = ()
    """Statements about the instance, in order."""


class Instances:
    """Sample calls on the subject's class, with which to change an instance or inspect it."""

    def __init__(self, subject: Subject, runner: Runner) -> None:
        self._subject, self._runner = subject, runner
        self.variable = subject.domain.signature.variable
        self.calls, self.properties, self.methods = _samples_of(_CacheKey(subject.domain, subject))
        """Ordinary calls of the public methods, the public attributes, and those methods."""

    @cached_property
    def changing_calls(self) -> list[Construct]:
        """The sample calls whose methods may change the instance."""
        codes = {name: method.code for name, method in self.methods.items()}
        changing = {
            n for n, c in codes.items() if any(map(changes_instance, (c.function, *c.helpers)))
        }
        return [call for call in self.calls if call.name in (*changing, "__setattr__")]

    def step(self, call: Construct) -> str:
        return f"{self.variable}.{render(call)}"

    def state_of(self, scenario: Scenario) -> InstanceState:
        built = scenario.values[str(self._subject.domain.signature.receiver)]
        return InstanceState(render(built), tuple(map(self.step, scenario.steps)))

    @property
    def probes(self) -> list[str]:
        """The expressions through which a caller can observe the state."""
        it = self.variable
        return [*(f"{it}.{name}" for name in self.properties), *map(self.step, self.calls)]

    def contents(self, states: Sequence[InstanceState]) -> dict[InstanceState, str]:
        """Return all attributes, as text, of each state whose steps run without an error."""
        # Pickle's view of an instance includes its slots.
        it = self.variable
        peeks = [
            in_order(f"{it} := {s.built}", *s.steps, f"{it}.__reduce_ex__(2)[2]") for s in states
        ]
        outcomes = self._runner.run(self._subject.program, peeks)
        return {
            state: seen.value
            for state, seen in zip(states, outcomes, strict=True)
            if seen.status is Status.RETURNED and not seen.outside_use
        }


def has_state(subject: Subject) -> bool:
    """Tell whether the subject is a method of a class whose instances may change once built."""
    if not subject.domain.signature.receiver or subject.code.function.name in CONSTRUCTORS:
        return False
    members = ast.iter_child_nodes(subject.original.holder)
    methods = [node for node in members if isinstance(node, Function)]
    return any(changes_instance(method) for method in methods if method.name not in CONSTRUCTORS)


def changes_instance(method: Function) -> bool:
    """Guess from the source whether a method changes its instance."""
    receiver = "".join(parameter.arg for parameter in parameters_of(method)[:1])
    nodes, held = list(walk_body(method)), {receiver}

    def is_held(node: ast.AST) -> bool:
        """Tell whether the node is the instance or something inside it."""
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Attribute() | ast.Subscript() as inner)):
                return is_held(inner)
            case ast.Attribute(value=inner) | ast.Subscript(value=inner):
                return is_held(inner)
        return last_name(node) == "super" or (isinstance(node, ast.Name) and node.id in held)

    for node in nodes:
        match node:
            case ast.Assign(targets=[*targets], value=value) if is_held(value):
                held.update(target.id for target in targets if isinstance(target, ast.Name))
            case ast.For(target=target, iter=value) if is_held(value):
                held |= names_used(target)
    for node in nodes:
        match node:
            case ast.Attribute(ctx=context) | ast.Subscript(ctx=context) if is_held(node):
                if not isinstance(context, ast.Load):
                    return True
            case ast.Expr(value=ast.Call(func=callee, args=arguments)):
                # `self._check(x)` is read where it is defined.
                acted_on = getattr(callee, "value", None) or next(iter(arguments), callee)
                if is_held(acted_on) and last_name(acted_on) != receiver:
                    return True
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if is_held(owner):
                if name.startswith(("pop", "setdefault")):
                    return True
    return False


@dataclass(frozen=True)
class _CacheKey:
    """Compares subjects by domain, so that all versions of a function share their samples."""

    domain: Domain
    subject: Subject = field(compare=False)


@lru_cache(maxsize=4)
def _samples_of(key: _CacheKey) -> tuple[list[Construct], list[str], dict[str, Subject]]:
    subject = key.subject
    owner, _, own = subject.original.name.partition(".")
    methods = {
        name.partition(".")[2] if name.endswith(SETTER) else method.name: method
        for name, method in functions_in(subject.original.tree).items()
        if name.startswith(f"{owner}.")
        and (not method.name.startswith("_") or method.name in (*_OPERATORS, own))
        and method.name not in CONSTRUCTORS
        and not decorators(method) & {"staticmethod", "classmethod", "abstractmethod"}
        and isinstance(method, ast.FunctionDef)
    }
    properties = [n for n, m in methods.items() if decorators(m) & {"property", "cached_property"}]
    names = [name for name in methods if name not in properties]
    names.sort(key=lambda name: (name != own, not changes_instance(methods[name])))
    calls = []
    read = {
        n: subject if n == own else subject.sibling(f"{owner}.{n}") for n in names[:MAX_METHODS]
    }
    for method in read.values():
        # The subject's constants matter in the state that the other methods build.
        sampled = _calls_of(replace(method, words=subject.words + method.words))
        usable = [call for call in sampled if subject.domain.is_in_scope([call.args, call.kwargs])]
        calls += usable[:CALLS_FOR_EACH]
    attributes = [*properties, *_public_attributes(subject.original.holder)]
    return calls, list(dict.fromkeys(attributes)), read


def _public_attributes(holder: ast.stmt) -> list[str]:
    members = ast.iter_child_nodes(holder)
    fields = [node.target for node in members if isinstance(node, ast.AnnAssign)]
    fields += [
        node
        for node in ast.walk(holder)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and last_name(node.value) == "self"
    ]
    return [name for name in map(last_name, fields) if not name.startswith("_")]


def _calls_of(method: Subject) -> list[Construct]:
    """Return a few calls that share most arguments, as only calls about one thing interact."""
    domain, receiver = method.domain, str(method.domain.signature.receiver)
    known = [*domain.examples, *domain.sketches][:2]
    if not known and len(domain.shapes) > 1:
        known = smallest_first(method.plain(draw_inputs(domain, method.words, _DRAWN, 0)))[:1]
    if not known:
        return [Construct(method.code.function.name)] if len(domain.shapes) == 1 else []
    first, children = known[0], neighbours(method, known[0])
    by_argument = [
        [each for each in children if each.values.get(name) and _differ_in(name, each, first)]
        for name in domain.shapes
        if name != receiver
    ]
    ends = ([*each[:1], *each[-1:], *spread(each, 4)] for each in by_argument)
    calls = (domain.signature.step_of(each) for each in (*known, *interleaved(ends)))
    return list({render(call): call for call in calls if call}.values())


def _differ_in(parameter: str, one: Scenario, other: Scenario) -> bool:
    return render(one.values.get(parameter, ...)) != render(other.values.get(parameter, ...))
