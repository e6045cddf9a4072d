"""Which of the observed differences the requirement calls for, in the model's reading."""

from dataclasses import replace

from adversarial_validator.agents.auditor import calls_for
from adversarial_validator.commands.review.panel import pages_of
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Role
from adversarial_validator.records.reviewing import (
    UNREQUESTED,
    Level,
    Proof,
    ReviewFinding,
    Showing,
)


def held_against(requirement: str, concern: ReviewFinding, asker: Asker) -> ReviewFinding:
    """Return the concern, rated by the requirement. The model can neither block nor unblock it."""
    if concern.proof is not Proof.PREVIOUS_VERSION or concern.severity is Level.HIGH:
        return concern
    if concern.showing is Showing.APPENDIX or not concern.function:
        return concern
    asker.announce(Role.REVIEWER, f"asking whether the requirement calls for {concern.call}")
    if any(calls_for(asker, page, concern) for page in pages_of(requirement)):
        return replace(
            concern,
            evidence=f"{concern.evidence} As the model reads it, the requirement calls for this.",
        )
    return replace(
        concern,
        severity=Level.MEDIUM,
        confidence=8,
        rule=UNREQUESTED,
        evidence=f"{concern.evidence} As the model reads it, the requirement does not call for it.",
    )
