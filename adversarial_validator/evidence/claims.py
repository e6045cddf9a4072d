"""What particular calls must do, on the user's word."""

import ast
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass

from adversarial_validator.evidence.runner import Demand, Runner
from adversarial_validator.evidence.shapes import is_number
from adversarial_validator.evidence.signature import Input
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sandbox import Outcome, Program, Status
from adversarial_validator.sandbox.values import is_opaque, parse, same
from adversarial_validator.source.edge_rules import Edge, EdgeRule
from adversarial_validator.source.examples import Example
from adversarial_validator.source.outline import Outline, walk_body


@dataclass(frozen=True)
class Claim:
    call: str
    expectation: Expectation
    expected: str
    basis: str
    origin: Origin = Origin.USER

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


def weigh_examples(
    examples: Sequence[Example], runner: Runner, program: Program, outline: Outline
) -> tuple[list[Claim], list[str]]:
    """The examples that can be held against the code, and a note for each broken one."""
    stated = [example for example in examples if example.expectation]
    actuals = runner.run_patiently(program, [example.call for example in stated], measure=True)
    texts = [e.expected if e.expectation is Expectation.EQUALS else "None" for e in stated]
    values = runner.run(program, texts)
    claims, notes = [], []
    for example, value, actual in zip(stated, values, actuals, strict=True):
        assert example.expectation
        is_value = example.expectation is Expectation.EQUALS
        expected = value.value if is_value else example.expected
        claim = Claim(example.call, example.expectation, expected, "Your example says so.")
        flaw = _flaw(example, value, actual)
        if not flaw and example.is_prose and is_value and not claim.is_met_by(actual):
            flaw = _loose_prose(value, actual, values, outline)
        if flaw:
            notes.append(f"Left out the example for {example.call}: {flaw}.")
        else:
            claims.append(claim)
    return claims, notes


def _flaw(example: Example, value: Outcome, actual: Outcome) -> str | None:
    if value.status is not Status.RETURNED:
        return f"its result, {example.expected}, does not evaluate"
    if actual.status is Status.INVALID:
        return "its arguments do not evaluate, or do not fit the signature"
    if actual.exception == "NameError" and actual.line is None:
        return f"it cannot be evaluated ({actual.message})"
    if actual.status is Status.FORBIDDEN or (
        actual.touched_files and actual.status is Status.RAISED
    ):
        return "it needs files, the network or another process"
    if actual.status is Status.RETURNED and example.expectation is Expectation.EQUALS:
        # An object of the user's own class may define an equality that its text does not show.
        differs = not same(actual.value, value.value)
        if differs and is_opaque([parse(actual.value), parse(value.value)]):
            return "its result cannot be compared by value"
    return None


def _loose_prose(
    value: Outcome, actual: Outcome, values: list[Outcome], outline: Outline
) -> str | None:
    if actual.status is not Status.RETURNED:
        return None
    stated, got = parse(value.value), parse(actual.value)
    if isinstance(stated, float) and isinstance(got, float):
        decimals = len(value.value.partition(".")[2])
        is_rounded = decimals >= 2 and abs(got - stated) < 10**-decimals
        return f"{value.value} reads as {actual.value}, rounded" if is_rounded else None
    if got == value.value:
        return f"{value.value} reads as {actual.value} without its quotes"
    is_usual_type = any(type(parse(other.value)) is type(got) for other in values)
    is_collection = isinstance(got, list | tuple | set | dict)
    if (
        is_collection
        and is_usual_type
        and type(stated) not in {type(got), *_returned_types(outline)}
    ):
        return f"the other examples give a {type(got).__name__}, and it does not"
    return None


def _returned_types(outline: Outline) -> set[type]:
    """The types of the literals that the function returns, and of falling off its end."""
    values = [node.value for node in walk_body(outline.function) if isinstance(node, ast.Return)]
    return {type(None), *(type(parse(ast.unparse(value))) for value in values if value)}


def edge_claims(rules: Sequence[EdgeRule], inputs: Sequence[Input]) -> Iterator[Claim]:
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
