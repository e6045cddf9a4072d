"""Groups and ranks results."""

from collections.abc import Iterable
from operator import itemgetter

from adversarial_validator.records import Finding, Result
from adversarial_validator.sampling import grouped


def ranked_questions(results: Iterable[Result]) -> list[tuple[Result, Finding]]:
    """Return the questions on bug-free functions, likeliest first. Ties alternate by function."""
    questions = [
        ((-finding.suspicion, position), result, finding)
        for result in results
        if not result.has_bug
        for position, finding in enumerate(result.findings)
    ]
    return [(result, finding) for _, result, finding in sorted(questions, key=itemgetter(0))]


def file_of(result: Result) -> str:
    """Return the file in a result's label. The label of a skipped file is just its path."""
    return result.target.rpartition("::")[0] or result.target


def by_file(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, file_of)
