"""The pytest file of a written function."""

from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.records.writing import WriteResult
from adversarial_validator.reports.pytest_file import has_tests, render_tests


def tests_of(result: WriteResult) -> str:
    """For a file beside the code. Empty if the run found nothing to assert."""
    if (best := result.best) is None:
        return ""
    verdict = Verdict.BUG if best.bugs else Verdict.PASSED
    validation = Result(
        result.target,
        verdict,
        result.reason,
        StopReason.PASSED,
        source=best.source,
        suite=best.suite,
    )
    return render_tests(validation, None) if has_tests(validation) else ""
