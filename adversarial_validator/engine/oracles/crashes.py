"""Finds crashes and hangs, and grades them by how sure we are that the input is valid."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import PAUSE
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.inputs.ancestry import has_known_types
from adversarial_validator.engine.inputs.shrinking import smallest
from adversarial_validator.engine.oracles.declared_cases import declared_crash
from adversarial_validator.engine.oracles.judgement import Failure, Judgement, broken_rule
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.outcomes import (
    STALLS,
    Outcomes,
    fault_in,
    has_answer,
    has_failed,
    in_words,
    is_attributable,
)
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import SURROUNDINGS
from adversarial_validator.records import Expectation, Finding, Grade
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.loops import stuck_loops
from adversarial_validator.source.outline import last_line

MAX_KINDS = 3
_MAY_BE_OUR_GUESS = ("TypeError", "AttributeError", "KeyError")
_MISUSES = ("TypeError", "AttributeError", "UnboundLocalError", "RecursionError")
"""Errors that, unlike ValueError or IndexError, do not come from text in the wrong format."""
_RUNAWAY = "runaway"


def judge_crashes(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    """Report one failure for each kind of crash, by exception type and the line that raises it."""
    if known.failures:
        return Judgement()
    kinds: dict[object, list[Scenario]] = defaultdict(list)
    for scenario, outcome in runner.observe(subject, scenarios).items():
        if counts_as_failure(subject, scenario, outcome, runner):
            kinds[_kind(outcome)].append(scenario)
    surest_first = sorted(kinds.values(), key=lambda failing: -max(map(subject.validity, failing)))
    found = Judgement()
    for failing in surest_first[:MAX_KINDS]:
        if failure := _failure(subject, scenarios, runner, failing):
            disputed = subject.plain(failing) if failure.finding.is_bug else []
            found += Judgement((failure,), disputed=tuple(disputed))
    return found


def _failure(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, failing: list[Scenario]
) -> Failure | None:
    """Shrink and grade one kind of crash. Return None if it is not worth reporting."""
    kind = _kind(runner.outcome(subject, failing[0]))

    def still_failing(smaller: Sequence[Scenario]) -> Iterator[Scenario]:
        # Hangs are not shrunk: each try costs a time limit, and the first is small already.
        outcomes = runner.observe(subject, () if kind == _RUNAWAY else smaller)
        return (each for each, o in outcomes.items() if has_failed(o) and _kind(o) == kind)

    scenario = smallest(subject, failing, still_failing)
    if kind == _RUNAWAY and has_answer(runner.run_again(subject.program, [scenario.call])[0]):
        # It was no hang: a busy machine delayed the first run.
        others = [each for each in failing if each != scenario]
        return _failure(subject, scenarios, runner, others) if others else None
    outcome = runner.outcome(subject, scenario)
    ordinary = runner.observe(subject, subject.plain(scenarios))
    grade, basis = _grade(subject, ordinary, scenario, outcome, failing)
    if grade is Grade.QUESTION and (valid := declared_crash(subject, scenarios, runner, failing)):
        grade, (scenario, basis) = Grade.LIKELY, valid
    if grade is not Grade.QUESTION:
        [outcome] = runner.run_patiently(subject.program, [scenario.call], measure=True)
    elif not _is_worth_asking(subject, scenario, outcome, runner.observe(subject, scenarios)):
        return None
    if not has_failed(outcome):
        return None
    actual, fault = in_words(outcome), fault_in(outcome)
    finding = Finding(grade, fault, scenario.call, "a result", actual, basis, outcome.line)
    return broken_rule(subject, scenario, finding, Expectation.COMPLETES)


def counts_as_failure(
    subject: Subject, scenario: Scenario, outcome: Outcome, runner: Runner
) -> bool:
    """Return whether the outcome is a crash or a hang for which the code may be to blame."""
    if not has_failed(outcome) or not is_attributable(scenario, outcome):
        return False
    if _lacks_a_library(subject, outcome) or subject.variability == SURROUNDINGS:
        return False
    if _fails_a_test(subject, scenario, outcome):
        return True
    # If the project's tests call it only within their fixtures, a call without those may fail.
    lacks_test = PAUSE in subject.domain.shapes and PAUSE not in scenario.values
    if (lacks_test or subject.domain.sets_fields(scenario)) and outcome.exception != "NameError":
        return False
    if "offset-naive" in outcome.message and not subject.domain.has_stated_zones(scenario):
        return False
    if outcome.exception and subject.statement.mentions(outcome.exception):
        return False
    stated = (check for check in subject.examples if check.expectation is Expectation.RAISES)
    if any(holds(check, outcome) for check in stated):
        return False
    # We do not know what a test's objects accept, so our input may cause any error but NameError.
    is_in_test = PAUSE in scenario.values and outcome.exception != "NameError"
    may_be_ours = subject.domain.guessed and (is_in_test or outcome.exception in _MAY_BE_OUR_GUESS)
    if may_be_ours and not has_known_types(subject, scenario):
        return False
    return not subject.trusted or any(
        map(has_answer, runner.consult(subject, subject.trusted, [scenario]).values())
    )


def _fails_a_test(subject: Subject, scenario: Scenario, outcome: Outcome) -> bool:
    """Return whether one of the project's tests made this very call, and failed by this crash."""
    return any(
        subject.domain.signature.input_in(each.call) == scenario
        for each in subject.recorded.get(subject.program.name, ())
        if each.expectation is None and each.expected and each.expected == outcome.exception
    )


def _lacks_a_library(subject: Subject, outcome: Outcome) -> bool:
    """Return whether a missing library caused the crash.

    That includes an optional import in a `try`, which leaves its name unbound or None.
    """
    optional = {
        alias.asname or alias.name
        for statement in subject.code.tree.body
        if isinstance(statement, ast.Try)
        for node in statement.body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    line = subject.code.lines[outcome.line - 1] if outcome.line else ""
    if "NoneType" in outcome.message and not optional.isdisjoint(re.findall(r"\w+", line)):
        return True
    return outcome.exception == "ModuleNotFoundError" or (
        outcome.exception == "NameError" and any(repr(name) in outcome.message for name in optional)
    )


def _is_worth_asking(
    subject: Subject, failing: Scenario, outcome: Outcome, others: Outcomes
) -> bool:
    """Return whether a crash on an input that may be invalid deserves a question to the user."""
    is_edge = not subject.validity(failing) or subject.regularities.broken_by(failing)
    if subject.references.written and is_edge:
        return False  # If a reference copes with this edge, the fitted rule will say so.
    if any(other.status is Status.FORBIDDEN for other in others.values()):
        return False  # Its real inputs name things in the outside world.
    if subject.domain.is_mixed and outcome.exception in _MAY_BE_OUR_GUESS:
        return False
    if subject.domain.quotes_odd_text(failing, outcome.message):
        return False
    # A ValueError is how Python refuses text in the wrong format.
    has_text = any(isinstance(value, str) and value for value in failing.values.values())
    is_refusal = has_text and "ValueError" in outcome.type_names
    return not is_refusal or bool(subject.validity(failing))


def _kind(outcome: Outcome) -> object:
    return _RUNAWAY if outcome.status in STALLS else (outcome.exception, outcome.line)


def _grade(
    subject: Subject,
    ordinary: Outcomes,
    scenario: Scenario,
    outcome: Outcome,
    failing: list[Scenario],
) -> tuple[Grade, str]:
    """Return the crash's grade and the reason for it. `ordinary` has the plain outcomes."""
    validity = subject.validity(scenario)
    if outcome.exception == "NameError":
        return Grade.CONFIRMED, "The code uses a name that is never defined."
    is_stuck = outcome.status in STALLS and any(
        loop.lineno <= (outcome.line or 0) <= last_line(loop) for loop in stuck_loops(subject.code)
    )
    if outcome.exception == "RuntimeError" and "changed size during" in outcome.message:
        return Grade.LIKELY, "Python does not let a loop resize the collection that it runs over."
    if validity is Validity.DOUBTFUL and not is_stuck:
        return Grade.QUESTION, "Nothing you wrote says whether this input is allowed."
    if scenario in subject.domain.examples:
        return Grade.CONFIRMED, "The input is one of your examples."
    if validity is Validity.STATED and subject.domain.bounds:
        return Grade.CONFIRMED, "The input is inside the range that you stated."
    if is_stuck:
        return Grade.LIKELY, "Nothing inside the loop changes what its condition reads."
    always_fails = len(subject.plain(failing)) == len(ordinary) > 10
    if always_fails and not subject.domain.guessed and outcome.exception in _MISUSES:
        return Grade.LIKELY, "It fails on every ordinary input of the right types."
    if subject.domain.guessed & scenario.values.keys():
        return Grade.QUESTION, "We guessed the types of the arguments, so this input may be unfit."
    return (
        Grade.QUESTION,
        "The input fits the types, but nothing you wrote says that it is allowed.",
    )
