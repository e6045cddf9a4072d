"""Decides which of the user's examples can be checked. A faulty example becomes a note."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from adversarial_validator.engine.oracles.doctests import DoctestTrial, outside_need
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.outcomes import lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.errors import ExampleError
from adversarial_validator.project.spec.examples import Doctest, Example
from adversarial_validator.project.spec.statement import MAX_STATEMENT_CHARS, Statement
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import is_opaque, parse, same
from adversarial_validator.source.outline import Outline, body_lines, called_name, walk_body

_NOT_A_VALUE = "its result cannot be compared by value"


def with_usable_examples(
    subject: Subject, runner: Runner, note: Callable[..., None], *, strict: bool = False
) -> Subject:
    """Return the subject with a check for each usable example.

    With `strict`, raise `ExampleError` if an example that was passed in directly is malformed.
    """
    examples = _Examples(subject.with_code(subject.original), runner)
    usable = examples.usable(subject.statement)
    note(*examples.notes)
    if strict and examples.unusable:
        raise ExampleError(f"Cannot use the example {examples.unusable[0]}. Correct it.")
    tests = tuple(dict.fromkeys([*subject.references.tests, *examples.on_our_instance]))
    subject = replace(subject, references=replace(subject.references, tests=tests))
    return replace(subject, examples=tuple(usable), unchecked=tuple(examples.unchecked))


class _Examples:
    """Turns examples into checks, and collects the reasons for leaving some out."""

    def __init__(self, original: Subject, runner: Runner) -> None:
        self.notes: list[str] = []
        self.unchecked: list[str] = []
        self.unusable: list[str] = []
        self.on_our_instance: list[Check] = []
        """Doctests that fail on an instance that we supplied. They count as the model's tests."""
        self._original, self._outline, self._runner = original, original.code, runner

    def usable(self, statement: Statement) -> list[Check]:
        if statement.skipped:
            self.notes.append(f"Did not run what is marked +SKIP: {'; '.join(statement.skipped)}.")
        if statement.is_cut_short:
            self.unchecked.append(f"the examples after {MAX_STATEMENT_CHARS:,} characters of text")
            self.notes.append(f"Left out {self.unchecked[-1]}.")
        self.unchecked += statement.unreadable
        self.notes += [f"Left out {what}." for what in (*statement.unreadable, *statement.doubtful)]
        stated = [example for example in statement.examples if example.expectation]
        program = self._original.program
        actuals = self._runner.run_patiently(program, [e.call for e in stated], measure=True)
        texts = [e.expected if e.expectation is Expectation.EQUALS else "None" for e in stated]
        values = self._runner.run(program, texts)
        outcomes = dict(zip(stated, zip(values, actuals, strict=True), strict=True))
        checks: dict[str, Check] = {}
        for example in statement.examples:
            first = checks.get(example.call)
            check = None
            if example.is_recorded and example.expectation:
                check = Check(example.call, example.expectation, example.expected, Origin.USER)
                if holds(check, outcomes[example][1]):
                    checks.setdefault(check.call, replace(check, basis=_basis(example)))
                continue
            if example.doctest and (not example.expectation or (first and first.doctest)):
                check = self._by_running(example, example.doctest)
            elif example.expectation and not self._is_misplaced(example, outcomes[example][1]):
                check = self._check(example, *outcomes[example], values)
            if check and not same(checks.setdefault(check.call, check).expected, check.expected):
                self._leave_out(example, "another example gives another result")
        return list(checks.values())

    def _is_misplaced(self, example: Example, actual: Outcome) -> bool:
        """Return whether the example is about another function, or another body of this one."""
        lines = lines_run([actual])
        if lines & body_lines(self._outline.function):
            return False
        for name, body in self._outline.other_bodies.items():
            # A body with a name of its own is handed only the examples in the docstring.
            is_in_docstring = not (example.place or example.given_as)
            is_handed = called_name(name) == self._outline.dispatcher or is_in_docstring
            if is_handed and lines & body_lines(body):
                shown = example.doctest.source if example.doctest else example.call
                note = f"The example for {shown} is left to {name}, which it runs."
                if not example.is_borrowed and note not in self.notes:
                    self.notes.append(note)
                return True
        if not example.is_borrowed:
            return False
        return "." in self._outline.name or not actual.exception

    def _check(
        self, example: Example, value: Outcome, actual: Outcome, values: list[Outcome]
    ) -> Check | None:
        """Return the example's check, or None if it is left out.

        `value` is the outcome of its expected result, and `actual` that of its call. `values` has
        the expected results of all the examples.
        """
        assert example.expectation
        doctest, is_value = example.doctest, example.expectation is Expectation.EQUALS
        expected = value.value if is_value else example.expected
        check = Check(example.call, example.expectation, expected, Origin.USER)
        check = replace(check, basis=_basis(example), doctest=doctest.source if doctest else "")
        if value.status is Status.RETURNED and actual.status is Status.HUNG:
            return check
        if value.status is Status.RETURNED and holds(check, actual):
            has_no_literal = is_value and is_opaque(parse(expected))
            trial = self._trial(doctest) if doctest and has_no_literal else None
            return trial.check if trial and trial.holds else check
        is_printed = example.expectation is Expectation.PRINTS
        if example.is_tentative or (is_printed and example.is_prose and actual.deliberate):
            self._leave_out(example, f"it does not give {expected}, which may be only a remark")
            return None
        comparison = f"({example.call}) == ({example.expected})"
        if is_value and actual.status is Status.RETURNED and self._value(comparison) == "True":
            # Equal by the class's own rule, as an IntEnum's member is to its number.
            return replace(check, call=comparison, expected="True")
        flaw = _own_flaw(example, value, actual) or _flaw(example, value, actual)
        if doctest:
            is_rounded = "NUMBER" in doctest.flags and re.search(r"\d[.e]", doctest.shown or "")
            if is_rounded or self._trial(doctest).holds:
                return self._by_running(example, doctest)
        if flaw == _NOT_A_VALUE and self._is_unequal(example, value, actual):
            return replace(
                check, call=f"repr({example.call})", expected=self._repr(example.expected)
            )
        if flaw and doctest:
            return self._by_running(example, doctest, _own_flaw(example, value, actual))
        if flaw:
            if example.given_as and _own_flaw(example, value, actual):
                self.unusable.append(f"{example.given_as!r}: {flaw}")
            self._leave_out(example, flaw)
        elif example.is_prose and is_value:
            printed = self._value(f"str({example.call})")
            if flaw := _loose_prose(value, actual, values, self._outline, printed):
                # It agrees as far as prose can, so it does not count as unchecked.
                self.notes.append(f"Left out the example for {example.call}: {flaw}.")
        return None if flaw else check

    def _trial(self, doctest: Doctest) -> DoctestTrial:
        return DoctestTrial(doctest, self._original, self._runner)

    def _by_running(
        self, example: Example, doctest: Doctest, why: str | None = None
    ) -> Check | None:
        """Check the doctest by running it. If it is left out, `why` overrides the reason."""
        trial = self._trial(doctest)
        if self._is_misplaced(example, trial.outcome):
            return None
        if flaw := trial.flaw:
            if trial.supplied and doctest.states_result:
                self.on_our_instance.append(trial.check)
                why = None
            if doctest.states_result:
                self._leave_out(example, why or flaw)
            return None
        is_about_a_result = trial.runs_function and doctest.states_result
        return trial.check if is_about_a_result or not trial.holds else None

    def _leave_out(self, example: Example, flaw: str) -> None:
        name = example.doctest.source if example.doctest else example.call
        self.notes.append(f"Left out the example for {name}: {flaw}.")
        if ".py:" not in example.place:  # The project's tests are checked by running them.
            self.unchecked.append(f"the example for {name}: {flaw}")

    def _is_unequal(self, example: Example, value: Outcome, actual: Outcome) -> bool:
        """Return whether the result differs from the expected one by the class's own `==`."""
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
        [outcome] = self._runner.run_patiently(self._original.program, [expression], measure=True)
        return outcome.value


def _basis(example: Example) -> str:
    if not example.place:
        return "Your example says so."
    return f"Your {'test' if '.py:' in example.place else 'answer'} at {example.place} says so."


def _own_flaw(example: Example, value: Outcome, actual: Outcome) -> str | None:
    """Describe what is wrong in the example's own text, if anything."""
    if value.status in (Status.RAISED, Status.INVALID):
        return f"its result, {example.expected}, does not evaluate"
    if actual.status is Status.INVALID and actual.exception != example.expected:
        return "its arguments do not evaluate, or do not fit the signature"
    if actual.exception == "NameError" and actual.line is None:
        return f"it cannot be evaluated ({actual.message})"
    return None


def _flaw(example: Example, value: Outcome, actual: Outcome) -> str | None:
    """Describe why a well-formed example cannot be compared with the code, if it cannot."""
    if value.status is not Status.RETURNED:
        return f"its result, {example.expected}, could not be worked out"
    if actual.status is Status.INVALID:
        return "it raises before the function is called"
    if need := outside_need(actual):
        return need
    if actual.status is Status.RETURNED and example.expectation is Expectation.EQUALS:
        # An object of the user's own class may define an equality that its text does not show.
        differs = not same(actual.value, value.value)
        if differs and is_opaque([parse(actual.value), parse(value.value)]):
            return _NOT_A_VALUE
    return None


def _loose_prose(
    value: Outcome, actual: Outcome, values: list[Outcome], outline: Outline, printed: str
) -> str | None:
    """Describe how an example in prose only loosely states the actual result, if it does."""
    if actual.status is not Status.RETURNED:
        return None
    stated, got = parse(value.value), parse(actual.value)
    shown = parse(str(parse(printed)))
    if shown == stated:
        return f"{value.value} is how {actual.value} prints"
    if _is_rounded(stated, got) or _is_rounded(stated, shown):
        return f"{value.value} reads as {actual.value}, rounded"
    is_usual_type = any(type(parse(other.value)) is type(got) for other in values)
    is_collection = isinstance(got, list | tuple | set | dict)
    if (
        is_collection
        and is_usual_type
        and type(stated) not in {type(got), *_returned_types(outline)}
    ):
        return f"the other examples give a {type(got).__name__}, and it does not"
    return None


def _is_rounded(stated: object, got: object) -> bool:
    """Return whether each number agrees up to the last digit that is stated."""
    if isinstance(stated, int | float) and isinstance(got, float) and not isinstance(stated, bool):
        last_digit = 10 ** -len(f"{Decimal(repr(stated)):f}".partition(".")[2])
        return bool(stated - last_digit < got < stated + last_digit)
    if isinstance(stated, dict) and isinstance(got, dict):
        stated, got = [*stated.items()], [*got.items()]
    if isinstance(stated, list | tuple) and isinstance(got, list | tuple):
        return (type(stated), len(stated)) == (type(got), len(got)) and all(
            map(_is_rounded, stated, got)
        )
    return stated == got


def _returned_types(outline: Outline) -> set[type]:
    """Return the types of the literals that the function returns, and the type of None."""
    values = [node.value for node in walk_body(outline.function) if isinstance(node, ast.Return)]
    return {type(None), *(type(parse(ast.unparse(value))) for value in values if value)}
