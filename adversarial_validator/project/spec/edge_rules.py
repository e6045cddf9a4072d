"""Reads promises about edge cases, such as "Return None for an empty list"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from adversarial_validator.project.spec.literals import leading_value
from adversarial_validator.project.spec.preconditions import clauses
from adversarial_validator.records import Expectation


class Edge(StrEnum):
    EMPTY = "empty"
    ZERO = "zero"
    NEGATIVE = "negative"


@dataclass(frozen=True)
class EdgeRule:
    parameter: str
    edge: Edge
    expectation: Expectation
    expected: str
    words: str


_VALUE = r"""(?:None|True|False|-?\d+(?:\.\d+)?|\[\]|\{\}|\(\)|"[^"]*"|'[^']*')"""
_RESULT = rf"(?:(?P<value>{_VALUE})|(?i:raises?):? (?:an? )?(?P<exception>[A-Z]\w*Error))"
_THING = r"(?:input|list|string|array|sequence|text|dict|set|tuple|it)"
_CONDITION = (
    r"(?i:if|when|for|in case) (?:"
    r"(?:the )?(?:given |input )?(?P<subject>\w+) (?:is|==) (?P<edge>empty|zero|0|negative)"
    rf"|(?:an |the )?empty(?: {_THING})?)"
)
_RULES = (
    re.compile(rf"(?:^|\b(?i:returns?|or|gives) |[(,] ?){_RESULT},? {_CONDITION}(?:$|\)|, else)"),
    re.compile(rf"^{_CONDITION},? (?:then )?(?:returns? |(?=raise)){_RESULT}$"),
)


def read_edge_rules(text: str, parameters: list[str]) -> Iterator[EdgeRule]:
    for clause in clauses(text.replace("`", "")):
        if re.search(r"\b(?:not|never|unless|except)\b", clause, re.I):
            continue
        for match in filter(None, (rule.search(clause) for rule in _RULES)):
            edge = Edge({"0": "zero", None: "empty"}.get(match["edge"], match["edge"]))
            subject = match["subject"]
            if subject not in parameters:
                is_generic = subject is None or re.fullmatch(_THING, subject)
                if not is_generic or len(parameters) != 1:
                    continue
                subject = parameters[0]
            words = match[0].strip("(), ").removeprefix("or ").removesuffix(", else")
            if match["exception"]:
                yield EdgeRule(subject, edge, Expectation.RAISES, match["exception"], words)
            elif value := leading_value(match["value"]):
                yield EdgeRule(subject, edge, Expectation.EQUALS, value[0], words)
