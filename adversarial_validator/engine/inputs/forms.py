"""Tells the sandbox's search what it may change in an input, and checks what it sends back."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.parts import CONSTRUCTED_KINDS, calls_in, contents
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Passing, first_lines, in_order
from adversarial_validator.engine.inputs.instances import Instances, has_state
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.project.spec.preconditions import Quantity
from adversarial_validator.sandbox.climb import ITEM, KEY, STEPS, Form
from adversarial_validator.sandbox.values import (
    Construct,
    Lambda,
    NamedValue,
    is_opaque,
    parse,
    render,
)

MAX_STEPS = 24
_BY_POSITION = (Passing.POSITION, Passing.STARRED)


class Forms:
    """Translates between scenarios and the forms and texts that the sandbox's search works on."""

    def __init__(self, subject: Subject, runner: Runner, starts: Sequence[Scenario]) -> None:
        self._subject, domain = subject, subject.domain
        self._instances = Instances(subject, runner) if has_state(subject) else None
        self.whole = form_of(domain)
        if self._instances:
            self.whole.inside[f".{STEPS}"] = _of_steps(self._instances)
        self.starts = list(map(self._start, starts))
        given = {sample for form in _within(self.whole) for sample in form.samples}
        given.update(values for _, values in self.starts)
        self._code = _code_in(list(map(parse, given))) | set(CONSTRUCTED_KINDS)

    def scenario(self, text: str) -> Scenario | None:
        """Return the scenario for these values, or None if our other sources could not make it."""
        domain, values = self._subject.domain, parse(text)
        if not isinstance(values, dict) or is_opaque(values) or _code_in(values) - self._code:
            return None
        steps = values.pop(STEPS, [])
        if not isinstance(steps, list) or not values.keys() <= domain.shapes.keys():
            return None
        required = {p.name for p in domain.signature.parameters if not p.is_optional}
        defaults = {name: render(value) for name, value in domain.defaults.items()}
        # A default is left out, unless the arguments after it depend on its position.
        if all(p.passing not in _BY_POSITION for p in domain.signature.parameters):
            values = {name: v for name, v in values.items() if render(v) != defaults.get(name)}
        is_valid = required <= values.keys() and all(
            name in domain.guessed or shapes.fits(value, domain.shapes[name])
            for name, value in values.items()
        )
        is_valid = is_valid and all(map(self._is_ordinary, steps))
        return domain.signature.input(values, steps) if is_valid else None

    def _is_ordinary(self, step: object) -> bool:
        """Tell whether a step is a valid call, which a scenario's validity does not check."""
        if not isinstance(step, Construct):
            return False
        if any(step in each.steps for each in self._subject.shown):
            return True
        if not self._instances:
            return False
        if step in self._instances.calls:
            return True
        method = self._instances.methods.get(step.name)
        call = method and method.domain.signature.input_in(f"it.{render(step)}")
        if not method or not call or not method.domain.admits(call):
            return False
        return method.validity(call) > 0 and not method.statement.preconditions

    def _start(self, scenario: Scenario) -> tuple[str, str]:
        """Return the scenario as a call with a `{field}` for each value, and those values."""
        domain = self._subject.domain
        signature, values = domain.signature, {**domain.defaults, **scenario.values}
        fields = {name: f"{{{name}}}" for name in values}
        for parameter in signature.parameters:
            if parameter.passing is Passing.STARRED and parameter.name in fields:
                fields[parameter.name] = f"[*{fields[parameter.name]}]"
        if not self._instances and not scenario.steps:
            return in_order(*first_lines(fields), signature.call(fields)), render(values)
        receiver, it = str(signature.receiver), signature.variable
        last = f"{{{STEPS}}}{signature.call(fields | {receiver: it})}"
        template = in_order(*first_lines(fields), f"{it} := {fields[receiver]}", last)
        return template, render({**values, STEPS: list(scenario.steps)})


def form_of(domain: Domain) -> Form:
    return Form(inside={f".{name}": _of_parameter(domain, name) for name in domain.shapes})


def _of_parameter(domain: Domain, name: str) -> Form:
    shape = domain.shapes[name]
    form = _add(Form(), shape, is_open=name in domain.guessed)
    low, high = domain.limits(Quantity(name, is_length=True))
    form.low, form.high = max(form.low, low), min(form.high, high)
    low, high = domain.limits(Quantity(name))
    for each in _within(form):
        if {"int", "float"} & {*each.kinds}:
            # The limits are in whole numbers, and the conditions say exactly where they end.
            margin = 1 if "float" in each.kinds else 0
            each.low, each.high = max(each.low, low - margin), min(each.high, high + margin)
    return form


def _of_steps(instances: Instances) -> Form:
    step = Form(samples=list(map(render, instances.calls)))
    for name, method in instances.methods.items():
        step.kinds.append(name)
        for at, parameter in enumerate(method.domain.signature.parameters[1:]):
            form = _of_parameter(method.domain, parameter.name)
            if {"int", "float", "str"} & {*form.kinds} and not math.isfinite(form.low):
                form.low = 0.01 if "float" in form.kinds else 1
            if parameter.passing not in (Passing.STARRED, Passing.KEYWORDS):
                step.inside[f"{name}.{at}"] = step.inside[f"{name}.{parameter.name}"] = form
    return Form(["list"], inside={ITEM: step}, high=MAX_STEPS)


def _add(form: Form, shape: shapes.Shape, *, is_open: bool) -> Form:
    """Widen the form so that it also takes the shape's values."""

    def inside(key: str, inner: shapes.Shape) -> None:
        _add(form.inside.setdefault(key, Form()), inner, is_open=is_open)

    for option in shapes.options_of(shape):
        only = getattr(option, "options", None) or getattr(option, "samples", ())
        with suppress(TypeError):
            form.samples += map(render, only or [shapes.simplest(option)])
        form.is_open |= is_open and not only
        if getattr(option, "limits", ()):
            form.low, form.high = shapes.range_of(option)
        match option:
            case shapes.Scalar(kind) if not only:
                form.kinds.append(kind)
            case shapes.Many(container, item):
                form.kinds.append(container.__name__)
                inside(ITEM, item)
            case shapes.FixedTuple(items):
                for at, item in enumerate(items):
                    inside(str(at), item)
            case shapes.DictOf(key, value):
                form.kinds.append("dict")
                inside(KEY, key)
                inside(ITEM, value)
            case shapes.Structure(name, fields, optional, by_position):
                form.kinds += [name] if name else []
                form.optional += [f"{name or ''}.{key}" for key in sorted(optional)]
                for field, part in fields:
                    inside(f"{name or ''}.{field}", part)
                    if field in by_position:
                        inside(f"{name}.{by_position.index(field)}", part)
    return form


def _within(form: Form) -> Iterator[Form]:
    yield form
    for inner in form.inside.values():
        yield from _within(inner)


def _code_in(value: object) -> set[str]:
    """Return what evaluating the value would call or look up.

    Emitted tests evaluate it outside the sandbox, so it must name only code that we sent.
    """
    named = [part for part in contents(value, whole=()) if isinstance(part, NamedValue | Lambda)]
    return calls_in(value) | set(map(render, named))
