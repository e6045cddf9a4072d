"""Findings where the code contradicts an expected value."""

from collections.abc import Iterator, Sequence

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.records import Expectation, Fault, Finding, Grade, Origin
from adversarial_validator.run.casefile import Casefile, Exhibit
from adversarial_validator.run.checks import Claim, claim_from
from adversarial_validator.run.runner import STALLS, has_answer, has_failed, in_words
from adversarial_validator.run.variability import CHANCE, SURROUNDINGS, seeded_claims
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.outline import Outline, first_line, last_line


def contradiction(case: Casefile, claim: Claim, outcome: Outcome, grade: Grade) -> Exhibit:
    fault = Fault.CRASH if has_failed(outcome) else Fault.WRONG_VALUE
    fault = Fault.HANG if outcome.status in STALLS else fault
    actual = in_words(outcome)
    if claim.expectation is Expectation.PRINTS and outcome.status is Status.RETURNED:
        actual = f"prints {outcome.printed.strip()!r}"
    if claim.doctest and outcome.status is Status.RETURNED:
        actual = str(parse(outcome.value)) or "no output"
    call = claim.doctest.source if claim.doctest else claim.call
    line = outcome.line or _returning_line(case.current, outcome)
    finding = Finding(grade, fault, call, claim.expected_in_words, actual, claim.basis, line)
    return case.exhibit(finding, claim.check("exposes the bug", outcome))


def _returning_line(code: Outline, outcome: Outcome) -> int | None:
    exits = (-first_line(code.function), -code.function.lineno)
    lines = [line for line, to_line in outcome.arcs if to_line in exits]
    return min((line for line in lines if line <= last_line(code.function)), default=None)


def broken_claims(
    case: Casefile, claims: Sequence[Claim], code: Outline | None = None
) -> list[tuple[Claim, Outcome]]:
    """Shortest call first."""
    program = case.runner.version((code or case.current).source)
    broken: list[tuple[Claim, Outcome]] = []
    has_hung = False
    for claim, outcome in zip(claims, case.claim_outcomes(claims, code), strict=True):
        if outcome.status is Status.HUNG:
            if has_hung:
                continue  # Proving a hang is slow, and one is enough.
            [outcome] = case.runner.run_patiently(program, [claim.call], measure=True)
            has_hung = outcome.status is Status.HUNG
        if outcome.status not in (Status.NOT_RUN, Status.FORBIDDEN) and not claim.is_met_by(
            outcome
        ):
            broken.append((claim, outcome))
    return sorted(broken, key=lambda pair: len(pair[0].call))


def meets_all(case: Casefile, claims: Sequence[Claim], code: Outline) -> bool:
    """For a model's code, which gets no patience: it is often an endless loop."""
    outcomes = case.runner.run(case.runner.version(code.source), [claim.call for claim in claims])
    return all(claim.is_met_by(outcome) for claim, outcome in zip(claims, outcomes, strict=True))


def user_contradictions(case: Casefile) -> Iterator[Exhibit]:
    varies = case.variability in (CHANCE, SURROUNDINGS)
    if broken := broken_claims(case, seeded_claims(case) if varies else case.claims()):
        yield contradiction(case, *broken[0], Grade.CONFIRMED)
    elif disputed := list(_against_trusted(case, case.inputs)):
        smallest = case.smallest(disputed, lambda inputs: _against_trusted(case, inputs))
        for claim, outcome in broken_claims(case, trusted_claims(case, [smallest])):
            yield contradiction(case, claim, outcome, Grade.CONFIRMED)


def trusted_claims(case: Casefile, inputs: Sequence[Scenario]) -> list[Claim]:
    """What the user's reference gives. An input on which it fails is not a valid one."""
    if case.trusted is None or case.variability:
        return []
    return [
        claim_from(candidate.call, outcome, "Your reference gives this.", Origin.USER_REFERENCE)
        for candidate, outcome in case.consult(case.trusted, list(case.judged(inputs))).items()
        if has_answer(outcome) and not outcome.touched_files
    ]


def _against_trusted(case: Casefile, inputs: Sequence[Scenario]) -> Iterator[Scenario]:
    claims = {claim.call: claim for claim in trusted_claims(case, inputs)}
    for candidate, outcome in case.observe(inputs).items() if claims else ():
        claim = claims.get(candidate.call)
        if claim and not claim.is_met_by(outcome):
            yield candidate
