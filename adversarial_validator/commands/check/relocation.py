"""Bringing a result's line numbers up to date, after an edit elsewhere in its file."""

import re
from dataclasses import replace

from adversarial_validator.records import Result

_LINE_OR_CODE = re.compile(r"`[^`]*`|\bline (\d+)")


def moved(result: Result, first_line: int) -> Result | None:
    """Return the result as it would be with the function at `first_line`, or None if unsure."""
    own = range(result.first_line, result.last_line + 1)
    shift = first_line - result.first_line
    # Line numbers in these may belong to a helper or to a quoted message, so they cannot be moved.
    remarks = [*result.notes, *(f"{f.basis} {f.actual}" for f in result.findings)]
    if result.has_bug or any(re.search(r"\blines? \d", remark) for remark in remarks):
        return None
    if any(finding.line and finding.line not in own for finding in result.findings):
        return None

    def line(number: int) -> int:
        if number < 0:  # A branch that leaves the function ends at a negative line.
            return number - shift
        return number + shift if number else 0

    def words(text: str) -> str:
        return _LINE_OR_CODE.sub(lambda m: f"line {line(int(m[1]))}" if m[1] else m[0], text)

    checks = tuple(replace(check, reason=words(check.reason)) for check in result.suite.checks)
    return replace(
        result,
        reason=words(result.reason),
        first_line=first_line,
        last_line=line(result.last_line),
        findings=tuple(replace(f, line=f.line and line(f.line)) for f in result.findings),
        missed_branches=tuple(
            replace(b, line=line(b.line), to_line=line(b.to_line), description=words(b.description))
            for b in result.missed_branches
        ),
        suite=replace(result.suite, checks=checks),
    )
