"""The reason for a verdict, worded to suit the questions that are shown with it."""

from adversarial_validator.records import Result

NO_BUG = "No bug was found. "
MAYBE_A_BUG = "It may have a bug: see the first question. "


def doubt_of(result: Result) -> str:
    """Return the reason without its opening, which only says whether there is a question."""
    return result.reason.removeprefix(NO_BUG).removeprefix(MAYBE_A_BUG)


def reason_of(result: Result) -> str:
    """Return the reason with a fresh opening, since a question may have been waived since."""
    if (doubt := doubt_of(result)) == result.reason:
        return doubt
    return (MAYBE_A_BUG if result.findings else NO_BUG) + doubt
