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
ANSWER = "Answer it with --example."


class Failure(NamedTuple):
    """A finding, with the check and the scenario that reproduce it."""

    finding: Finding
    check: Check
    """The test that fails for as long as the fault is there."""
    scenario: Scenario | None = None
    """None for a call that the user wrote."""


class Rival(NamedTuple):
    """A reference that the model should be shown beside the code."""

    reference: Outline
    disputed_call: str


@dataclass(frozen=True)
class Judgement:
    """What one or more oracles found, what they trust, and what they want from the model."""

    failures: tuple[Failure, ...] = ()
    checks: tuple[Check, ...] = ()
    """Expected values that are trusted, whether or not the code meets them."""
    rules: tuple["Oracle", ...] = ()
    """The oracles that must also judge each repair, as no expected value can stand in for them."""
    doubt: str | None = None
    """Why the code cannot be said to pass, even if it has no bug."""
    wants_reference: bool = False
    wants_preference_for: Rival | None = None
    vouched_for: tuple[Scenario, ...] = ()
    """The scenarios whose results meet a trusted property, though no check names their calls."""
    disputed: tuple[Scenario, ...] = ()
    """Other scenarios that fail in the same way as a bug. A repair may change their results."""
    if_believed: "Judgement | None" = None
    """The judgement that would follow if the references' question were taken as a bug."""

    @property
    def bugs(self) -> list[Failure]:
        return [failure for failure in self.failures if failure.finding.is_bug]

    @property
    def questions(self) -> list[Failure]:
        return [failure for failure in self.failures if not failure.finding.is_bug]

    @property
    def scenarios(self) -> list[Scenario]:
        """The failures' scenarios, some of which shrinking may have made."""
        return [failure.scenario for failure in self.failures if failure.scenario]

    def __add__(self, other: "Judgement") -> "Judgement":
        return Judgement(
            self.failures + other.failures,
            self.checks + other.checks,
            self.rules + other.rules,
            self.doubt or other.doubt,
            self.wants_reference or other.wants_reference,
            self.wants_preference_for or other.wants_preference_for,
            self.vouched_for + other.vouched_for,
            self.disputed + other.disputed,
            self.if_believed or other.if_believed,
        )


Oracle: TypeAlias = Callable[[Subject, Sequence[Scenario], Runner, Judgement], Judgement]
"""An oracle takes the scenarios, smallest first, and what the oracles before it found."""


def broken_rule(
    subject: Subject,
    scenario: Scenario,
    finding: Finding,
    expectation: Expectation,
    expected: str = "",
) -> Failure:
    """Return the failure for a breach of a general rule, such as "it must not crash"."""
    check = Check(finding.call, expectation, expected, Origin.GENERAL_RULE, EXPOSES)
    line = finding.line or subject.code.function.lineno
    return Failure(replace(finding, line=line), check, scenario)
