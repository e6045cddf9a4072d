"""Formatting the gate's decisions for a terminal."""

import shlex

from adversarial_validator.commands.gate.gate import GateDecision, GateOutcome
from adversarial_validator.records.reviewing import ReviewFinding
from adversarial_validator.reports.text import printable, shortened

_LONGEST_TEXT = 400
_HEADINGS = {GateOutcome.CLEARED: "Cleared", GateOutcome.REFUSED: "Refused"}


def described(decision: GateDecision, ref: str = "") -> str:
    """Return the decision as text. Each line is escaped, so a name or finding cannot forge one."""
    heading = " ".join(filter(None, (_HEADINGS.get(decision.outcome), ref)))
    lines = [f"{heading}: {decision.reason}" if heading else decision.reason]
    lines += [f"  {finding_line(finding)}" for finding in decision.blockers]
    lines += [f"  Not done: {shortened(part, 2 * _LONGEST_TEXT)}" for part in decision.unfinished]
    for finding in decision.waived:
        lines += [f"  {finding_line(finding)}", f"    Waived: {finding.waiver}"]
    if decision.blockers:
        waive = shlex.join(["advval", "gate", "waive", decision.blockers[0].id, "--reason"])
        lines += [f'If a finding is false: {waive} "WHY"']
        lines += [f"Otherwise mend the code{' and commit' if ref else ''}, then: {decision.next}"]
    elif decision.next:
        lines += [f"Next: {decision.next}"]
    return "".join(f"{printable(line)}\n" for line in lines)


def finding_line(finding: ReviewFinding) -> str:
    problem = shortened(finding.problem, _LONGEST_TEXT)
    return f"{finding.file}:{finding.line}: [{finding.id}] {problem}"
