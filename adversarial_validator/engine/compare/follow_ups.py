"""Follow-ups: the steps that come after a scenario's call, to show what it left behind."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import is_live
from adversarial_validator.engine.arguments.signature import (
    Passing,
    Signature,
    first_lines,
    in_order,
)
from adversarial_validator.sandbox.values import ATTEMPT, ON_DISK, WRITTEN_BY, render

RESULT = "result"
AGAIN = "..."
"""The step that makes the scenario's last call once more, on the same objects."""


class Inspection(Enum):
    """What a follow-up inspects."""

    OBJECT = auto()
    """What the instance, an argument or the result does next."""
    SHARING = auto()
    """Whether a change to the result shows elsewhere."""
    HISTORY = auto()
    """Whether an earlier call changes the result."""
    ITEMS = auto()
    """More of an iterator's items than the sandbox draws."""
    WRITES = auto()
    """The files and the database rows that the call changes."""
    KEYWORDS = auto()
    """Whether the arguments can be passed by name."""


@dataclass(frozen=True)
class FollowUp:
    inspection: Inspection
    steps: tuple[str, ...] = ()
    """The expressions to evaluate after the call. The last one gives the value."""
    held: tuple[str, ...] = ()
    """The parameters whose arguments are bound to variables. RESULT binds the result."""
    earlier: str = ""
    """A call that is made first."""
    may_fail: bool = False
    makes_call: bool = True
    """If false, the steps run without the scenario's last call, as a control."""

    def following(self, scenario: Scenario, signature: Signature) -> "Followed":
        call = self.after(scenario, signature)
        return Followed(call, scenario.values, parent=scenario, follow_up=self, signature=signature)

    def after(self, scenario: Scenario, signature: Signature) -> str:
        """Return one expression that runs the scenario and then this follow-up."""
        if self.earlier:
            return in_order(self.earlier, scenario.call)
        texts = {name: render(value) for name, value in scenario.values.items()}
        held = [name for name in texts if name in self.held or name == signature.receiver]
        if self.inspection is Inspection.WRITES:  # The files that it is given are made first.
            held += [name for name in texts if f"{ON_DISK}(" in texts[name] and name not in held]
        # A test's object has a name already, but later steps know a receiver by its class.
        is_named = self.inspection is Inspection.WRITES and not scenario.steps
        held = [name for name in held if not (is_named and is_live(scenario.values[name]))]
        names = {name: variable_for(name, signature) for name in held}
        lines = [*first_lines(texts), *(f"{names[name]} := {texts[name]}" for name in held)]
        lines += [f"{signature.variable}.{render(step)}" for step in scenario.steps]
        call = signature.call(texts | names, by_position=self.inspection is not Inspection.KEYWORDS)
        if self.inspection is Inspection.WRITES:
            return in_order(*lines, f"{WRITTEN_BY}(lambda: {call})")
        if signature.is_awaited and self.steps:
            call = f"asyncio.run({call})"
        made = f"{ATTEMPT}(lambda: {call})" if self.may_fail else call
        if self.makes_call:
            lines.append(f"{RESULT} := {made}" if RESULT in self.held else made)
        return in_order(*lines, *(call if step == AGAIN else step for step in self.steps))


@dataclass(frozen=True)
class Followed(Scenario):
    """A scenario together with its follow-up."""

    parent: Scenario = field(kw_only=True, compare=False)
    follow_up: FollowUp = field(kw_only=True, compare=False)
    signature: Signature = field(kw_only=True, compare=False)

    @property
    def origin(self) -> Scenario:
        return self.parent

    def on(self, origin: Scenario) -> "Followed | None":
        """Return the same follow-up on another scenario, unless that lacks a held argument."""
        can_follow = all(name == RESULT or name in origin.values for name in self.follow_up.held)
        return self.follow_up.following(origin, self.signature) if can_follow else None

    def with_follow_up(self, **changes: Any) -> "Followed":
        return replace(self.follow_up, **changes).following(self.parent, self.signature)

    def then(self, *steps: str) -> "Followed":
        return self.with_follow_up(steps=(*self.follow_up.steps, *steps))


def ordinary_parameters(signature: Signature) -> list[str]:
    """Return the names of the parameters other than `self`, `*args` and `**kwargs`."""
    ordinary = (Passing.POSITION, Passing.EITHER, Passing.KEYWORD)
    return [each.name for each in signature.parameters if each.passing in ordinary]


def variable_for(name: str, signature: Signature) -> str:
    """Return the name of the variable that holds a parameter's argument in a follow-up."""
    if name == signature.receiver:
        return signature.variable
    return f"{name}_" if name in (signature.variable, signature.name) else name
