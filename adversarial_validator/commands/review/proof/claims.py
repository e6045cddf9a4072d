"""Running the test with which a reviewer backs a claim, since a claim alone proves nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from adversarial_validator.agents.model_tests import read_model_tests
from adversarial_validator.agents.retrying import FlawedReplyError
from adversarial_validator.commands.review.proof.comparison import budget_for
from adversarial_validator.commands.review.proof.differences import is_vouched_for
from adversarial_validator.commands.review.proof.texts import clipped
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.compare.pair import NO_EVIDENCE
from adversarial_validator.engine.run.checks import expected_in_words, holds
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.loop.revisions.changed_pair import ChangedPair, Known, open_pair
from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records import Check, Reply
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding

PROVEN_CONFIDENCE = 8


def run_claim(
    run: WorkflowRun,
    versions: Versions,
    functions: Mapping[ChangedFunction, Known],
    claim: ReviewFinding,
) -> ReviewFinding | None:
    """Run the test in `claim.call`, and return the rated claim, or None if the test passes."""
    unproven = replace(claim, call="")
    words = set(re.findall(r"\w+", claim.call))
    named = [each for each in functions if each.old and each.new.name.rpartition(".")[2] in words]
    if not named:
        return unproven
    touched = min(named, key=lambda each: (each.new.file_label != claim.file, not each.is_changed))
    try:
        with open_pair(versions, touched, budget_for(run, touched.new), functions[touched]) as pair:
            checks = read_model_tests(Reply(claim.call, 0, 0.0), pair.new.subject).checks
            return _judged(pair, checks, unproven) if checks else unproven
    except (FlawedReplyError, LoadError, OutOfTimeError):
        run.budget.check()
        return unproven


def _judged(
    pair: ChangedPair, checks: Sequence[Check], claim: ReviewFinding
) -> ReviewFinding | None:
    calls = [check.call for check in checks]
    outcomes = zip(checks, pair.old.again(calls), pair.new.again(calls), strict=True)
    failing = [(check, old, new) for check, old, new in outcomes if not holds(check, new)]
    if not failing:
        return None
    check, before, after = max(failing, key=lambda each: holds(*each[:2]))
    if after.status in NO_EVIDENCE or after.outside_use:
        return claim
    tried = replace(
        claim,
        function=pair.touched.new.name,
        call=check.call,
        expected=clipped(expected_in_words(check)),
        actual=clipped(in_words(after)),
        evidence="The reviewer's test was run, and does not pass before the change either.",
    )
    if not holds(check, before) or not _is_steady(pair, check):
        return tried
    # A test can pin any old behaviour, also one that the author has set out to change.
    is_meant = not pair.keeps_contract or is_vouched_for(pair)
    evidence = "The reviewer's test passes before the change, and fails after it."
    if is_meant:
        evidence += " Its docstring, annotations or tests changed with it."
        tried = replace(tried, severity=Level.LOW)
    return replace(tried, proof=Proof.CLAIM_RUN, confidence=PROVEN_CONFIDENCE, evidence=evidence)


def _is_steady(pair: ChangedPair, check: Check) -> bool:
    """Return whether a second run agrees: the check holds before the change, and fails after it."""
    [before], [after] = (side.again([check.call], elsewhere=True) for side in (pair.old, pair.new))
    return holds(check, before) and not holds(check, after)
