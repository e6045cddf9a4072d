"""A result as a coding agent reads it: only what it can act on, since it pays for every token."""

import re
from typing import Self

from pydantic import BaseModel, Field

from adversarial_validator.records import Finding, Grade, Result, Verdict
from adversarial_validator.reports.text import counted, excerpt, printable

_LONGEST_TEXT = 500
_MOST_ITEMS = 5
_ARGUMENTS = {
    "--example": "`examples`",
    "--against": "`against`",
    "--reference": "`reference`",
    "--spec": "`spec`",
    "--tests": "`tests`",
    "--time-budget": "`time_budget`",
}


def in_tool_terms(message: str) -> str:
    """Replace the flags in a message by the tool's arguments, since an agent cannot pass a flag."""
    return printable(re.sub(r"--[a-z-]+", lambda flag: _ARGUMENTS.get(flag[0], flag[0]), message))


def _brief(text: str) -> str:
    return excerpt(text, _LONGEST_TEXT)


class FindingReport(BaseModel):
    grade: Grade
    call: str
    expected: str
    actual: str
    basis: str
    line: int

    @classmethod
    def of(cls, finding: Finding, first_line: int) -> Self:
        return cls(
            grade=finding.grade,
            call=_brief(finding.call),
            expected=_brief(finding.expected),
            actual=_brief(finding.actual),
            basis=_brief(finding.basis),
            line=finding.line or first_line,
        )


class Report(BaseModel):
    target: str
    verdict: Verdict
    reason: str
    findings: list[FindingReport] = []
    patch: str = Field("", description="A unified diff. It has not been applied.")
    missed_branches: list[str] = Field([], description="No input reached these.")
    notes: list[str] = []
    tests: str = Field("", description="A pytest file for the code after the patch.")

    @classmethod
    def of(cls, result: Result, tests: str) -> Self:
        notes = [_brief(in_tool_terms(note)) for note in result.notes]
        if left_out := result.findings[_MOST_ITEMS:]:
            notes.append(f"Left out: {counted(len(left_out), 'more finding')}.")
        return cls(
            target=printable(result.target),
            verdict=result.verdict,
            reason=_brief(in_tool_terms(result.reason)),
            findings=[
                FindingReport.of(finding, result.first_line)
                for finding in result.findings[:_MOST_ITEMS]
            ],
            patch=result.patch or "",
            missed_branches=[
                _brief(branch.description) for branch in result.missed_branches[:_MOST_ITEMS]
            ],
            notes=notes,
            tests=tests,
        )
