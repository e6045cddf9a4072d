"""Which of the user's examples can be held against the code. One that is broken is a note."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.evidence.claims import Claim
from adversarial_validator.evidence.runner import Runner, lines_run
from adversarial_validator.records import Expectation
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import is_opaque, parse, same
from adversarial_validator.source.examples import Doctest, Example
from adversarial_validator.source.outline import Outline, body_lines, walk_body

_NOT_A_VALUE = "its result cannot be compared by value"


class ExampleScale:
    def __init__(self, runner: Runner, outline: Outline) -> None:
        self.notes: list[str] = []
        self._runner, self._outline = runner, outline

    def weigh(self, examples: Sequence[Example]) -> list[Claim]:
        stated = [e for e in examples if e.expectation or (e.doctest and e.doctest.shown)]
        program = self._runner.original
        actuals = self._runner.run_patiently(program, [e.call for e in stated], measure=True)
        texts = [e.expected if e.expectation is Expectation.EQUALS else "None" for e in stated]
        values = self._runner.run(program, texts)
        claims = (
            self._claim(example, value, actual, values)
            for example, value, actual in zip(stated, values, actuals, strict=True)
            if not example.is_borrowed or lines_run([actual]) & body_lines(self._outline.function)
        )
        return list(filter(None, claims))

    def _claim(
        self, example: Example, value: Outcome, actual: Outcome, values: list[Outcome]
    ) -> Claim | None:
        if example.expectation is None:
            return self._as_shown(example, actual)
        is_value = example.expectation is Expectation.EQUALS
        expected = value.value if is_value else example.expected
        claim = Claim(example.call, example.expectation, expected, _basis(example))
        if value.status is Status.RETURNED and claim.is_met_by(actual):
            has_no_literal = is_value and is_opaque(parse(expected))
            return (self._as_shown(example, actual) if has_no_literal else None) or claim
        if shown := self._as_shown(example, actual):
            return shown
        comparison = f"({example.call}) == ({example.expected})"
        if is_value and actual.status is Status.RETURNED and self._value(comparison) == "True":
            # Equal by the class's own rule, as an IntEnum's member is to its number.
            return replace(claim, call=comparison, expected="True")
        if example.doctest and self._passes_in_order(example.doctest):
            return None
        flaw = _flaw(example, value, actual)
        if flaw == _NOT_A_VALUE and self._is_unequal(example, value, actual):
            return replace(
                claim, call=f"repr({example.call})", expected=self._repr(example.expected)
            )
        if not flaw and example.is_prose and is_value:
            flaw = _loose_prose(value, actual, values, self._outline)
        if flaw and not example.is_borrowed:
            self.notes.append(f"Left out the example for {example.call}: {flaw}.")
        return None if flaw else claim

    def _as_shown(self, example: Example, actual: Outcome) -> Claim | None:
        """For output that is no value, or a rounded one, if the code prints just that."""
        if example.doctest is None or actual.status is not Status.RETURNED:
            return None
        text = self._repr(example.call)
        if _unwrapped(str(parse(text))) != _unwrapped(example.doctest.shown):
            return None
        return Claim(f"repr({example.call})", Expectation.EQUALS, text, _basis(example))

    def _passes_in_order(self, doctest: Doctest) -> bool:
        """Then the example needs more of what came before it than we could see."""
        return doctest.place in self._runner.passing_doctests(doctest.docstring)

    def _is_unequal(self, example: Example, value: Outcome, actual: Outcome) -> bool:
        """By the class's own `==`, which does hold between two that are written alike."""
        expected = f"({example.expected})"
        return (
            value.type_names == actual.type_names
            and self._value(f"{expected} == {expected}") == "True"
            and self._value(f"({example.call}) == {expected}") == "False"
            and self._repr(example.call) != self._repr(example.expected)
        )

    def _repr(self, expression: str) -> str:
        return self._value(f"repr({expression})")

    def _value(self, expression: str) -> str:
        runner = self._runner
        return runner.run_patiently(runner.original, [expression], measure=True)[0].value


def _basis(example: Example) -> str:
    if not example.place:
        return "Your example says so."
    return f"Your {'test' if '.py:' in example.place else 'answer'} at {example.place} says so."


def _unwrapped(text: str) -> str:
    """Spaces within a line may be part of the value, so only line breaks are evened out."""
    return re.sub(r"\s*\n\s*", " ", text.replace("<BLANKLINE>", "").strip())


def _flaw(example: Example, value: Outcome, actual: Outcome) -> str | None:
    if value.status is not Status.RETURNED:
        return f"its result, {example.expected}, does not evaluate"
    if actual.status is Status.INVALID:
        return "its arguments do not evaluate, or do not fit the signature"
    if actual.exception == "NameError" and actual.line is None:
        return f"it cannot be evaluated ({actual.message})"
    if actual.exception == "ModuleNotFoundError":
        return f"it needs what is not installed ({actual.message})"
    if actual.status is Status.FORBIDDEN or actual.touched_files:
        return "it needs files, the network or another process"
    if actual.status is Status.RETURNED and example.expectation is Expectation.EQUALS:
        # An object of the user's own class may define an equality that its text does not show.
        differs = not same(actual.value, value.value)
        if differs and is_opaque([parse(actual.value), parse(value.value)]):
            return _NOT_A_VALUE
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
