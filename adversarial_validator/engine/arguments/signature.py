"""Turns argument values into a call's source text, and back."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from keyword import iskeyword

from adversarial_validator.engine.arguments.parts import (
    PartAlternatives,
    PartChange,
    all_changed,
    variants_of,
)
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.usage import keys_read
from adversarial_validator.project.spec.doctest_variables import substituted
from adversarial_validator.sandbox.values import (
    KNOWN_CONSTRUCTORS,
    LIVE,
    Construct,
    NamedValue,
    Pause,
    is_opaque,
    names_in,
    parse,
    pauses_in,
    render,
)
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import (
    Outline,
    decorators,
    defaults_of,
    dotted_name,
    is_generator,
    last_name,
    names_used,
    registered_types,
)

PAUSE = "_pause"
"""The key, among a scenario's values, of the point in a test at which the call is made."""


class Passing(Enum):
    """How an argument is passed."""

    RECEIVER = auto()
    POSITION = auto()
    EITHER = auto()
    STARRED = auto()
    KEYWORD = auto()
    KEYWORDS = auto()
    """`**options`, as a dict. It counts only where we can tell which keys it takes."""


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing
    annotation: ast.expr | None = None
    default: ast.expr | None = None

    @property
    def is_optional(self) -> bool:
        return self.default is not None or self.passing in (Passing.STARRED, Passing.KEYWORDS)


class Signature:
    def __init__(self, outline: Outline, *, takes_keywords: bool = False, callee: str = "") -> None:
        """Read the function's parameters.

        `takes_keywords` says that some known call fills its `**options`. `callee` is where a
        decorator has put the function, such as `greet.callback`.
        """
        self._callee = callee
        self.name = outline.called
        self._short_name = self.name.rpartition(".")[2]
        marks = decorators(outline.function)
        self._is_property = bool(marks & {"property", "cached_property"})
        self._is_setter = "setter" in marks
        is_async = isinstance(outline.function, ast.AsyncFunctionDef)
        self.is_awaited = is_async and not is_generator(outline.function)
        self.parameters = parameters_in(outline.function.args)
        if (rest := outline.function.args.kwarg) and (
            takes_keywords
            or last_name(rest.annotation or rest) == "Unpack"
            or keys_read(outline.function, rest.arg)
        ):
            self.parameters.append(Parameter(rest.arg, Passing.KEYWORDS, rest.annotation))
        self._class_argument: list[str] = []
        if "." in self.name and "staticmethod" not in marks and self.parameters:
            first, *self.parameters = self.parameters
            if "classmethod" not in marks:
                self.parameters.insert(0, Parameter(first.name, Passing.RECEIVER))
            else:
                self._class_argument = [f"{LIVE}.{first.name}"]
        if outline.dispatcher and (types := registered_types(outline.function)):
            union = ast.parse(" | ".join(map(ast.unparse, types)), mode="eval").body
            at = 1 if self.receiver else 0
            if at < len(self.parameters):
                first = self.parameters[at]
                self.parameters[at] = replace(first, annotation=first.annotation or union)

    @cached_property
    def receiver(self) -> str | None:
        """The name of `self`, for a method that has it."""
        return next((p.name for p in self.parameters if p.passing is Passing.RECEIVER), None)

    @cached_property
    def variable(self) -> str:
        """The receiver's name in a scenario with steps: `order_book` for an `OrderBook`."""
        owner = self.name.partition(".")[0]
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner).strip("_").lower()
        is_taken = (
            name in (owner, *KNOWN_CONSTRUCTORS) or iskeyword(name) or hasattr(builtins, name)
        )
        return f"the_{name}" if is_taken else name

    @property
    def opening(self) -> str:
        """The text with which every call starts. For a method, it builds the instance."""
        return f"{self.name.partition('.')[0] if self.receiver else self._callee or self.name}("

    def input(self, values: Mapping[str, object], steps: Sequence[Construct] = ()) -> Scenario:
        """Return the scenario that passes these values, after making `steps` on the receiver."""
        texts = {name: render(value) for name, value in values.items()}
        if not steps or not self.receiver:
            return Scenario(in_order(*first_lines(texts), self.call(texts)), values)
        it = self.variable
        lines = [*first_lines(texts), f"{it} := {texts[self.receiver]}"]
        lines += [f"{it}.{render(step)}" for step in steps]
        return Scenario(in_order(*lines, self.call(texts | {self.receiver: it})), values, (*steps,))

    def with_all_changed(self, scenario: Scenario, change: PartChange) -> Scenario:
        """Return the scenario with `change` applied to every part."""
        values = {name: all_changed(name, value, change) for name, value in scenario.values.items()}
        return self.input(values, [all_changed(None, step, change) for step in scenario.steps])

    def with_one_changed(self, scenario: Scenario, changes: PartAlternatives) -> Iterator[Scenario]:
        """Yield each scenario that results from replacing one part by one of its `changes`."""
        steps = scenario.steps
        for values in variants_of(dict(scenario.values), changes):
            yield self.input(values, steps)
        for place, step in enumerate(steps):
            for other in variants_of(step, changes):
                yield self.input(scenario.values, (*steps[:place], other, *steps[place + 1 :]))

    def call(self, texts: Mapping[str, str], *, by_position: bool = True) -> str:
        """Write a call from its arguments' texts. In a paused test it bypasses any decorator."""
        is_paused = PAUSE in texts
        callee = f"{LIVE}.{self._short_name}" if is_paused else self._callee or self.name
        arguments = list(self._class_argument) if is_paused else []
        for parameter in self.parameters:
            text = texts.get(parameter.name)
            if text is None:
                by_position = False
            elif parameter.passing is Passing.RECEIVER and is_paused:
                arguments.append(text)
            elif parameter.passing is Passing.RECEIVER and self._is_setter:
                callee, arguments = f"{text}.__setattr__", [repr(self._short_name)]
            elif parameter.passing is Passing.RECEIVER:
                callee = f"{text}.{self._short_name}"
            elif parameter.passing is Passing.STARRED:
                arguments += [text[1:-1]] if by_position and text != "[]" else []
            elif parameter.passing is Passing.KEYWORDS:
                arguments += _as_keywords(text)
            elif by_position and parameter.passing is not Passing.KEYWORD:
                arguments.append(text)
            elif parameter.passing is not Passing.POSITION:
                arguments.append(f"{parameter.name}={text}")
        if self._is_property and not is_paused:
            return callee
        return f"{callee}({', '.join(arguments)})"

    def step_of(self, scenario: Scenario) -> Construct | None:
        """Return a method's call without its receiver, for use as a step of another scenario."""
        if PAUSE in scenario.values:
            return None
        texts = {name: render(value) for name, value in scenario.values.items()}
        call = parse(self.call(texts | {str(self.receiver): "it"}))
        name = "__setattr__" if self._is_setter else self._short_name
        return replace(call, name=name) if isinstance(call, Construct) else None

    def input_in(self, text: str) -> Scenario | None:
        """Return the first call of the function in `text`, if its arguments are plain values."""
        node = expression_in(text)
        if pauses := pauses_in(text):
            return self._paused_in(node, *pauses)
        if self.receiver and (sequence := self._sequence_in(node)):
            return sequence
        for part in ast.walk(node) if node else ():
            if isinstance(part, ast.expr) and (call := self._own_call(part)):
                values = self._bind(call)
                if values is None or is_opaque(list(values.values())):
                    return None
                return self.input(values)
        return None

    def _own_call(self, node: ast.expr) -> ast.Call | None:
        """Return `node` in the form of a plain call, if it calls this function."""
        call = ast.Call(node, [], []) if self._is_property else node
        match call:
            case ast.Call(ast.Attribute(attr="__setattr__") as method, [ast.Constant(name), value]):
                is_own = self._is_setter and name == self._short_name
                return ast.Call(method, [value], []) if is_own else None
            case ast.Call(func) if not self._is_setter:
                is_callee = self._callee and dotted_name(func) == self._callee
                return call if is_callee or last_name(func) == self._short_name else None
        return None

    def _paused_in(self, node: ast.expr | None, pause: Pause, *others: Pause) -> Scenario | None:
        """Read a call such as `(live := paused_in(test, 1), live.total(live.self))[-1]`."""
        match node:
            case ast.Subscript(value=ast.Tuple(elts=[_, ast.Call(func, args, keywords)])):
                call = ast.Call(ast.Name(""), args[len(self._class_argument) :], keywords)
                values = self._bind(call) if last_name(func) == self._short_name else None
                if values is None or others or pause.inner or is_opaque([*values.values()]):
                    return None
                return self.input({**values, PAUSE: pause})
        return None

    def _sequence_in(self, node: ast.expr | None) -> Scenario | None:
        """Read a sequence such as `(cart := Cart(), cart.add(3), cart.total())[-1]`."""
        match node:
            case ast.Subscript(value=ast.Tuple(elts=[ast.NamedExpr(), *_] as parts)):
                *earlier, last = parts
            case _:
                return None
        called = last.func if isinstance(last, ast.Call) else last
        it = last_name(getattr(called, "value", called))
        built, steps = None, list[Construct]()
        values: dict[str, ast.expr] = {}
        for part in earlier:
            name = part.target.id if isinstance(part, ast.NamedExpr) else None
            written = part.value if isinstance(part, ast.NamedExpr) else part
            expression = substituted(written, values)
            if name == it and not steps:
                built = parse(ast.unparse(expression))
            elif step := _step_on(it, parse(ast.unparse(expression))):
                steps.append(step)
            elif name and it not in names_used(expression):
                values[name] = expression
            else:
                return None
        final = self.input_in(ast.unparse(substituted(last, values)))
        if built is None or final is None or final.values[str(self.receiver)] != NamedValue(it):
            return None
        found = self.input({**final.values, str(self.receiver): built}, steps)
        return None if is_opaque(found.arguments) or it in names_in(found.arguments) else found

    def _bind(self, call: ast.Call) -> dict[str, object] | None:
        positional = list(call.args)
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        nodes: dict[str, ast.expr] = {}
        for parameter in self.parameters:
            if parameter.passing is Passing.RECEIVER and isinstance(call.func, ast.Attribute):
                nodes[parameter.name] = call.func.value
            elif parameter.passing is Passing.KEYWORDS:
                if keywords and None not in keywords:
                    names: list[ast.expr | None] = [ast.Constant(name) for name in keywords]
                    nodes[parameter.name], keywords = ast.Dict(names, [*keywords.values()]), {}
            elif positional and parameter.passing is Passing.STARRED:
                nodes[parameter.name], positional = ast.List(positional), []
            elif positional and parameter.passing is not Passing.KEYWORD:
                nodes[parameter.name] = positional.pop(0)
            elif parameter.name in keywords and parameter.passing is not Passing.POSITION:
                nodes[parameter.name] = keywords.pop(parameter.name)
            elif not parameter.is_optional:
                return None
        if positional or keywords:
            return None
        return {name: parse(ast.unparse(node)) for name, node in nodes.items()}


def _step_on(instance: str, call: object) -> Construct | None:
    """Return a call on the instance or on one of its attributes, without the instance's name."""
    match call:
        case Construct("setattr", (NamedValue(owner), *rest)) if owner == instance:
            return Construct("__setattr__", tuple(rest))
        case Construct(name) if name.startswith(f"{instance}."):
            return replace(call, name=name.removeprefix(f"{instance}."))
    return None


def _as_keywords(text: str) -> list[str]:
    value = parse(text)
    if isinstance(value, dict) and all(str(k).isidentifier() and not iskeyword(k) for k in value):
        return [f"{key}={render(part)}" for key, part in value.items()]
    return [f"**{text}"]


def first_lines(texts: Mapping[str, str]) -> list[str]:
    """Return what must be evaluated before any of these arguments."""
    return [f"{LIVE} := {texts[PAUSE]}"] if PAUSE in texts else []


def in_order(*expressions: str) -> str:
    """Join expressions into one that evaluates them in order and gives the last one's value."""
    return f"({', '.join(expressions)})[-1]" if len(expressions) > 1 else expressions[0]


def parameters_in(arguments: ast.arguments) -> list[Parameter]:
    """Return the parameters in order, without `**options`."""
    defaults = defaults_of(arguments)
    kinds = {
        Passing.POSITION: arguments.posonlyargs,
        Passing.EITHER: arguments.args,
        Passing.STARRED: [arguments.vararg] if arguments.vararg else [],
        Passing.KEYWORD: arguments.kwonlyargs,
    }
    return [
        Parameter(node.arg, passing, node.annotation, defaults.get(node.arg))
        for passing, nodes in kinds.items()
        for node in nodes
    ]
