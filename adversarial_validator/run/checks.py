"""What particular calls must do, on the user's word."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass

from adversarial_validator.arguments.shapes import is_number
from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.run.runner import Demand
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import parse, same
from adversarial_validator.spec.edge_rules import Edge, EdgeRule
from adversarial_validator.spec.examples import Doctest


@dataclass(frozen=True)
class Claim:
    call: str
    expectation: Expectation
    expected: str
    basis: str
    origin: Origin = Origin.USER
    doctest: Doctest | None = None
    """Set if `call` runs this doctest, and so gives True or else what it printed."""
    is_doctest: bool = False
    """It was written as a doctest, whichever way it is run."""

    def is_met_by(self, outcome: Outcome) -> bool:
        if self.expectation is Expectation.RAISES:
            return outcome.status is Status.RAISED and self.expected in outcome.type_names
        if outcome.status is not Status.RETURNED:
            return False
        if self.expectation is Expectation.PRINTS:
            return outcome.printed.split() == str(parse(self.expected)).split()
        return same(outcome.value, self.expected)

    @property
    def expected_in_words(self) -> str:
        if doctest := self.doctest:
            return f"raises {doctest.raises}" if doctest.raises else doctest.shown or "no error"
        verb = {Expectation.RAISES: "raises ", Expectation.PRINTS: "prints "}
        return verb.get(self.expectation, "") + self.expected

    @property
    def demand(self) -> Demand:
        """As much of the claim as the sandbox can screen for."""
        is_value = self.expectation in (Expectation.EQUALS, Expectation.YIELDS)
        if self.expectation is Expectation.RAISES:
            return self.call, Outcome(Status.RAISED, exception=self.expected)
        return self.call, Outcome(Status.RETURNED, self.expected) if is_value else None

    def check(self, reason: str, outcome: Outcome) -> Check:
        is_drawn = outcome.is_iterator and self.expectation is Expectation.EQUALS
        expectation = Expectation.YIELDS if is_drawn else self.expectation
        return Check(self.call, expectation, self.expected, self.origin, reason)


def claim_from(call: str, outcome: Outcome, basis: str, origin: Origin) -> Claim:
    """The claim that `call` has this outcome, which must be a result or a refusal."""
    if outcome.status is Status.RAISED:
        return Claim(call, Expectation.RAISES, outcome.exception, basis, origin)
    expectation = Expectation.YIELDS if outcome.is_iterator else Expectation.EQUALS
    return Claim(call, expectation, outcome.value, basis, origin)


def edge_claims(rules: Sequence[EdgeRule], inputs: Sequence[Scenario]) -> Iterator[Claim]:
    """Where two rules apply we cannot tell which comes first, so neither is used."""
    for candidate in inputs if rules else ():
        applying = [r for r in rules if _is_on_edge(candidate.values.get(r.parameter), r.edge)]
        if len(applying) == 1:
            [rule] = applying
            yield Claim(
                candidate.call, rule.expectation, rule.expected, f'You wrote "{rule.words}".'
            )


def _is_on_edge(value: object, edge: Edge) -> bool:
    if edge is Edge.EMPTY:
        return isinstance(value, Sized) and len(value) == 0
    return is_number(value) and (value == 0 if edge is Edge.ZERO else value < 0)
