"""Asking the model whether the requirement calls for an observed change of behaviour."""

from dataclasses import replace

from adversarial_validator.agents.auditor import is_called_for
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


def rated_by_requirement(requirement: str, finding: ReviewFinding, asker: Asker) -> ReviewFinding:
    """Return the finding, rated by the requirement. The model can neither block nor unblock it."""
    if finding.proof is not Proof.PREVIOUS_VERSION or finding.severity is Level.HIGH:
        return finding
    if finding.showing is Showing.APPENDIX or not finding.function:
        return finding
    asker.announce(Role.REVIEWER, f"asking whether the requirement calls for {finding.call}")
    if any(is_called_for(asker, page, finding) for page in pages_of(requirement)):
        evidence = f"{finding.evidence} As the model reads it, the requirement calls for this."
        return replace(finding, evidence=evidence)
    evidence = f"{finding.evidence} As the model reads it, the requirement does not call for it."
    unrequested = replace(finding, rule=UNREQUESTED, evidence=evidence)
    return replace(unrequested, severity=Level.MEDIUM, confidence=8)
