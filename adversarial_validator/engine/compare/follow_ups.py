"""What is done after a scenario, to see what it left behind."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import is_live
from adversarial_validator.engine.arguments.signature import Signature, first_lines, in_order
from adversarial_validator.sandbox.values import ATTEMPT, ON_DISK, WRITTEN_BY, render

RESULT = "result"
AGAIN = "..."
"""As a step: the scenario's last call once more, on the same objects."""


class Inspection(Enum):
    OBJECT = auto()
    """At what the instance, an argument or the result does next."""
    SHARING = auto()
    """At whether a change to the result shows elsewhere."""
    HISTORY = auto()
    """At whether an earlier call changes the result."""
    ITEMS = auto()
    """At more of an iterator's items than the sandbox draws."""
    WRITES = auto()
    """At the files and the rows that the call changes."""
    KEYWORDS = auto()
    """At whether the arguments can be passed by name."""


@dataclass(frozen=True)
class FollowUp:
    look: Inspection
    steps: tuple[str, ...] = ()
    held: tuple[str, ...] = ()
    """The parameters whose arguments get a variable. With RESULT, so does the result."""
    earlier: str = ""
    """A call that is made first."""
    may_fail: bool = False
    makes_call: bool = True
    """If not, it shows what the steps would have done without the scenario's last call."""

    def then(self, *steps: str) -> "FollowUp":
        return replace(self, steps=(*self.steps, *steps))

    def can_follow(self, scenario: Scenario) -> bool:
        return all(name == RESULT or name in scenario.values for name in self.held)

    def following(self, scenario: Scenario, signature: Signature) -> "Followed":
        call = self.after(scenario, signature)
        return Followed(call, scenario.values, parent=scenario, follow_up=self, signature=signature)

    def after(self, scenario: Scenario, signature: Signature) -> str:
        if self.earlier:
            return in_order(self.earlier, scenario.call)
        texts = {name: render(value) for name, value in scenario.values.items()}
        held = [name for name in texts if name in self.held or name == signature.receiver]
        if self.look is Inspection.WRITES:  # The files that it is given are made first.
            held += [name for name in texts if f"{ON_DISK}(" in texts[name] and name not in held]
        # A test's object has a name already, but later steps know a receiver by its class.
        is_named = self.look is Inspection.WRITES and not scenario.steps
        held = [name for name in held if not (is_named and is_live(scenario.values[name]))]
        names = {name: variable_for(name, signature) for name in held}
        lines = [*first_lines(texts), *(f"{names[name]} := {texts[name]}" for name in held)]
        lines += [f"{signature.variable}.{render(step)}" for step in scenario.steps]
        call = signature.call(texts | names, by_position=self.look is not Inspection.KEYWORDS)
        if self.look is Inspection.WRITES:
            return in_order(*lines, f"{WRITTEN_BY}(lambda: {call})")
        if signature.is_awaited and self.steps:
            call = f"asyncio.run({call})"
        made = f"{ATTEMPT}(lambda: {call})" if self.may_fail else call
        lines += [f"{RESULT} := {made}" if RESULT in self.held else made] * self.makes_call
        return in_order(*lines, *(call if step == AGAIN else step for step in self.steps))


@dataclass(frozen=True)
class Followed(Scenario):
    """A scenario, and then a look at what it left behind."""

    parent: Scenario = field(kw_only=True, compare=False)
    follow_up: FollowUp = field(kw_only=True, compare=False)
    signature: Signature = field(kw_only=True, compare=False)

    @property
    def origin(self) -> Scenario:
        return self.parent

    def on(self, origin: Scenario) -> "Followed | None":
        can_follow = self.follow_up.can_follow(origin)
        return self.follow_up.following(origin, self.signature) if can_follow else None


def variable_for(name: str, signature: Signature) -> str:
    if name == signature.receiver:
        return signature.variable
    return f"{name}_" if name in (signature.variable, signature.name) else name
