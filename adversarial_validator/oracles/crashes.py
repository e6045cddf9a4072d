"""Crashes and hangs, graded by how sure we are that the input is valid."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.edits.readability import stuck_loops
from adversarial_validator.oracles.references.vote import Panel
from adversarial_validator.records import Check, Expectation, Fault, Finding, Grade, Origin
from adversarial_validator.run.casefile import Casefile, Exhibit, is_telling
from adversarial_validator.run.runner import STALLS, has_answer, has_failed, in_words
from adversarial_validator.run.variability import SURROUNDINGS
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import last_line

MAX_KINDS = 3
_MAY_BE_OUR_GUESS = ("TypeError", "AttributeError", "KeyError")
_RUNAWAY = "runaway"


def failure_exhibits(case: Casefile, panel: Panel) -> Iterator[Exhibit]:
    """One for each kind of exception and line that raises it."""
    kinds: dict[object, list[Scenario]] = defaultdict(list)
    for candidate, outcome in case.observe().items():
        if counts_as_failure(case, candidate, outcome):
            kinds[_kind(outcome)].append(candidate)
    surest_first = sorted(kinds.items(), key=lambda item: -max(map(case.validity, item[1])))
    for kind, failing in surest_first[:MAX_KINDS]:

        def still_failing(inputs: Sequence[Scenario], kind: object = kind) -> Iterator[Scenario]:
            return (
                i for i, o in case.observe(inputs).items() if has_failed(o) and _kind(o) == kind
            )

        # Each try at a smaller hang costs a time limit, and the first is small already.
        smallest = case.smallest(failing, (lambda _: ()) if kind == _RUNAWAY else still_failing)
        outcome = case.observe([smallest])[smallest]
        grade, basis = _grade(case, panel, smallest, outcome, failing)
        if grade is not Grade.QUESTION:
            [outcome] = case.runner.run_patiently(case.program, [smallest.call], measure=True)
        if has_failed(outcome) and (
            grade is not Grade.QUESTION or _is_worth_asking(case, smallest)
        ):
            fault = Fault.HANG if outcome.status in STALLS else Fault.CRASH
            yield case.exhibit(
                Finding(
                    grade, fault, smallest.call, "a result", in_words(outcome), basis, outcome.line
                ),
                Check(
                    smallest.call, Expectation.COMPLETES, "", Origin.GENERAL_RULE, "exposes the bug"
                ),
            )


def counts_as_failure(case: Casefile, candidate: Scenario, outcome: Outcome) -> bool:
    if not has_failed(outcome) or not is_telling(candidate, outcome):
        return False
    if outcome.exception == "ModuleNotFoundError" or case.variability == SURROUNDINGS:
        return False
    if outcome.exception and case.statement.mentions(outcome.exception):
        return False
    stated = (claim for claim in case.example_claims if claim.expectation is Expectation.RAISES)
    if any(claim.is_met_by(outcome) for claim in stated):
        return False
    if case.domain.guessed and outcome.exception in _MAY_BE_OUR_GUESS:
        return False
    return not case.trusted or any(
        map(has_answer, case.consult(case.trusted, [candidate]).values())
    )


def _is_worth_asking(case: Casefile, failing: Scenario) -> bool:
    outcomes = case.observe()
    if any(outcome.status is Status.FORBIDDEN for outcome in outcomes.values()):
        return False  # Its real inputs name things in the outside world.
    if case.domain.is_mixed and outcomes[failing].exception in _MAY_BE_OUR_GUESS:
        return False
    # A ValueError is how Python refuses text in the wrong format.
    has_text = any(isinstance(value, str) and value for value in failing.values.values())
    is_refusal = has_text and "ValueError" in outcomes[failing].type_names
    return not is_refusal or bool(case.validity(failing))


def _kind(outcome: Outcome) -> object:
    return _RUNAWAY if outcome.status in STALLS else (outcome.exception, outcome.line)


def _grade(
    case: Casefile, panel: Panel, smallest: Scenario, outcome: Outcome, failing: list[Scenario]
) -> tuple[Grade, str]:
    validity = case.validity(smallest)
    if outcome.exception == "NameError":
        return Grade.CONFIRMED, "The code uses a name that is never defined."
    is_stuck = outcome.status in STALLS and any(
        loop.lineno <= (outcome.line or 0) <= last_line(loop) for loop in stuck_loops(case.current)
    )
    if validity is Validity.DOUBTFUL and not is_stuck:
        return Grade.QUESTION, "Nothing you wrote says whether this input is allowed."
    if smallest in case.domain.examples:
        return Grade.CONFIRMED, "The input is one of your examples."
    if validity is Validity.STATED and case.domain.bounds:
        return Grade.CONFIRMED, "The input is inside the range that you stated."
    if is_stuck:
        return Grade.LIKELY, "Nothing inside the loop changes what its condition reads."
    plain = [i for i in failing if case.validity(i)]
    if (
        not case.domain.guessed
        and len(plain) == len(case.plain_inputs) > 10
        and _is_misuse(outcome)
    ):
        return Grade.LIKELY, "It fails on every ordinary input of the right types."
    if panel.handles(plain):
        return (
            Grade.LIKELY,
            "The input is ordinary, and independent implementations agree on a result.",
        )
    return (
        Grade.QUESTION,
        "The input looks ordinary, but nothing you wrote says that it is allowed.",
    )


def _is_misuse(outcome: Outcome) -> bool:
    """Unlike a ValueError or an IndexError, these do not come from text in the wrong format."""
    return outcome.exception in (
        "TypeError",
        "AttributeError",
        "UnboundLocalError",
        "RecursionError",
    )
