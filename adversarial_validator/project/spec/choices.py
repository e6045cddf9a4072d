"""Lists the answers that a user can give to a `question` finding, and the example for each."""

import re
from dataclasses import dataclass

from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.records import Finding
from adversarial_validator.sandbox.values import NamedValue, is_opaque, parse

HOW_TO_WRITE = (
    "Write the value as in Python, such as 4, 'text', [1, 2] or None. "
    "For an error, write `raises ValueError` or the like."
)
_RAISES = re.compile(r"raises ([A-Za-z_]\w*(?=:|$))")


@dataclass(frozen=True)
class AnswerChoice:
    outcome: str
    remark: str
    example: str
    patch: str | None
    """The repair that follows from this answer."""


def choices_for(finding: Finding, name: str) -> list[AnswerChoice]:
    """Offer the actual and the expected outcome, where each can be written as an example."""
    outcomes = (
        (finding.actual, "as it does now", None),
        (finding.expected, "suggested", finding.patch),
    )
    return [
        AnswerChoice(outcome, remark, example, patch)
        for outcome, remark, patch in outcomes
        if (example := as_example(finding.call, outcome, name))
    ]


def as_example(call: str, outcome: str, name: str) -> str | None:
    """Write an example, if `outcome` is a value, `raises SomeError` or `prints 'text'`."""
    if raised := _RAISES.match(outcome):
        example = f"{call} raises {raised[1]}"
    elif outcome.startswith("prints "):
        example = f"{call} {outcome}"
    elif _is_value(outcome):
        example = f"{call} == ({outcome})" if "," in outcome else f"{call} == {outcome}"
    else:
        return None
    try:
        parse_given_example(example, name)
    except InputError:
        return None
    return example


def _is_value(text: str) -> bool:
    """Accept any value but a bare word, which is most likely a string without its quotes."""
    value = parse(text)
    return not is_opaque(value) and not (isinstance(value, NamedValue) and text.isidentifier())
