"""What an oracle is, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check, Expectation, Finding, Origin
from adversarial_validator.source.outline import Outline

EXPOSES = "exposes the bug"


class Failure(NamedTuple):
    finding: Finding
    check: Check
    """The test that fails while the finding stands."""
    scenario: Scenario | None = None
    """None for a call that the user wrote."""


class Suspect(NamedTuple):
    """A version of the function, of which the model should say whether it has a bug."""

    version: Outline
    disputed_call: str


@dataclass(frozen=True)
class Judgement:
    failures: tuple[Failure, ...] = ()
    checks: tuple[Check, ...] = ()
    """Expected values that are trusted, whether or not the code meets them."""
    rules: tuple["Oracle", ...] = ()
    """The oracles that must judge a repair too, as no expected value can stand for them."""
    doubt: str | None = None
    """Why the code cannot be said to pass, even if it has no bug."""
    wants_reference: bool = False
    wants_suspicion_of: Suspect | None = None
    wants_reasoning_on: Finding | None = None
    """A likely bug, whose call the model should work out in words before it is reported."""
    vouched_for: tuple[Scenario, ...] = ()
    """A trusted property holds of their results, which no check of their own calls shows."""
    disputed: tuple[Scenario, ...] = ()
    """The calls that fail as a bug's own call does, though no value is known for them."""
    if_believed: "Judgement | None" = None
    """What would follow if the question that the references raise were a bug."""

    @property
    def bugs(self) -> list[Failure]:
        return [failure for failure in self.failures if failure.finding.is_bug]

    @property
    def questions(self) -> list[Failure]:
        return [failure for failure in self.failures if not failure.finding.is_bug]

    @property
    def scenarios(self) -> list[Scenario]:
        """Those of the failures. Shrinking may have made them."""
        return [failure.scenario for failure in self.failures if failure.scenario]

    def __add__(self, other: "Judgement") -> "Judgement":
        return Judgement(
            self.failures + other.failures,
            self.checks + other.checks,
            self.rules + other.rules,
            self.doubt or other.doubt,
            self.wants_reference or other.wants_reference,
            self.wants_suspicion_of or other.wants_suspicion_of,
            self.wants_reasoning_on or other.wants_reasoning_on,
            self.vouched_for + other.vouched_for,
            self.disputed + other.disputed,
            self.if_believed or other.if_believed,
        )


Oracle: TypeAlias = Callable[[Subject, Sequence[Scenario], Runner, Judgement], Judgement]
"""It is given the scenarios smallest first, and what the oracles before it found."""


def broken_rule(
    subject: Subject,
    scenario: Scenario,
    finding: Finding,
    expectation: Expectation,
    expected: str = "",
) -> Failure:
    """A failure that needs no expected value."""
    check = Check(finding.call, expectation, expected, Origin.GENERAL_RULE, EXPOSES)
    line = finding.line or subject.code.function.lineno
    return Failure(replace(finding, line=line), check, scenario)
