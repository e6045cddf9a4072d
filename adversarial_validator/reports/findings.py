"""A finding in words, for every form of report."""

from collections.abc import Callable

from adversarial_validator.records import Finding, Result
from adversarial_validator.reports.grouping import file_of
from adversarial_validator.reports.python_text import on_one_line
from adversarial_validator.reports.text import shortened


def title_of(finding: Finding) -> str:
    return f"{finding.grade} bug" if finding.is_bug else "question"


def place_of(result: Result, finding: Finding) -> str:
    return f"{file_of(result)}:{finding.line or result.first_line or 1}"


def summary_of(finding: Finding, limit: int, quote: Callable[[str], str] = str) -> str:
    """Return the call and both outcomes on one line. Each is cut to `limit`, and then quoted."""
    texts = (on_one_line(finding.call), finding.expected, finding.actual)
    call, expected, actual = (quote(shortened(text, limit)) for text in texts)
    return f"{call}: {'expected' if finding.is_bug else 'perhaps'} {expected}, actual {actual}"
