"""Reading examples as people write them in prose. Whatever is ambiguous is left out."""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from adversarial_validator.records import Expectation
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.scripts import OUTPUT_LABEL
from adversarial_validator.spec.examples import Example
from adversarial_validator.spec.literals import (
    MAX_VALUE_CHARS,
    as_value,
    closing_bracket,
    leading_value,
    stated_value,
)

MAX_PLACES = 500
"""How many calls, and how many lines, are tried as the start of an example."""
_LOOK_BACK_CHARS = 300
_ARROW = r"(?:={1,2}>|-{1,2}>|[➞→⇒⟶])"
_VERB = (
    r"(?:(?:should|must|will|would) )?"
    r"(?:returns?|gives?|yields?|equals?|evaluates to|results in|becomes?|is|be)\b:?"
)
_LINK = re.compile(
    rf"`*+\s*+(?:#\s*+(?:{OUTPUT_LABEL.pattern}|{_ARROW}|==?|{_VERB}|result:|prints?\b)?"
    rf"|{_ARROW}|==?|{_VERB})"
    rf"[ \t]*(?:{_ARROW}|\n)?",
    re.I,
)
_RAISES = re.compile(
    rf"`*+[ \t]*+(?:#|{_ARROW})?[ \t]*+(?:should |must |will )?raises?:? (?:an? )?`*([A-Z]\w+)"
)
_DOUBT = re.compile(
    r"\b(?:not|never|currently|wrong(?:ly)?|incorrect(?:ly)?|bug(?:gy)?|used to|if|unless|when)\b"
    r"[^.;]*$",
    re.I,
)
_OPERAND_BEFORE = re.compile(r"[\w)\]]\s*(?:[-+*/%<>]|[<>!]=)\s*$|(?<![\w*])-$")
_INPUT_OUTPUT = re.compile(
    rf"\bInputs?\s*+:\s*+(.{{1,{MAX_VALUE_CHARS}}}?)(?<![\s,;])[\s,;]*+\b(?:Output|Result)s?\s*:\s*",
    re.I,
)
_FOR_ARGUMENTS = re.compile(r"\b(?:for|given|with)\s+(?=`?\w+`?\s*=[^=])", re.I)
_RESULT_IS = re.compile(
    r"[^\n]{0,60}?\b(?:(?:output|result|answer|return value) (?:should be|will be|must be|is)"
    r"|(?:it|function|this) (?:should return|returns)):?\s*"
    r"|[`,\s]*(?:should )?returns?:?\s+",
    re.I,
)


def read_prose_examples(text: str, name: str, parameters: list[str]) -> Iterator[Example]:
    text = re.sub(r"(?m)^[ \t]*>>>(?!.*\)\s*#).*$", "", text)
    yield from _calls_with_results(text, name)
    for arguments, rest in _arguments_then_results(text, parameters):
        if f"{name}(" not in arguments and (value := stated_value(rest)):
            yield Example(f"{name}({arguments})", value, is_prose=True)


def _calls_with_results(text: str, name: str) -> Iterator[Example]:
    for match in islice(re.finditer(rf"(?<![\w.]){re.escape(name)} ?\(", text), MAX_PLACES):
        end = closing_bracket(text, match.end() - 1)
        node = expression_in(text[match.start() : end]) if end else None
        before = text[: match.start()][-_LOOK_BACK_CHARS:].rpartition("\n")[2]
        if (
            not isinstance(node, ast.Call)
            or _DOUBT.search(before)
            or _OPERAND_BEFORE.search(before)
        ):
            continue
        rest = text[end:].removeprefix(")") if before.endswith("print(") else text[end:]
        if (call := as_value(node)) and (example := example_ending_with(call, rest)):
            yield example


def example_ending_with(call: str, rest: str) -> Example | None:
    """`rest` is what follows the call, such as ` == 4` or `# raises ValueError`."""
    if raises := _RAISES.match(rest):
        return Example(call, raises[1], Expectation.RAISES, is_prose=True)
    link = _LINK.match(rest)
    value = stated_value(rest[link.end() :]) if link else None
    return Example(call, value, is_prose=True) if value else None


def _arguments_then_results(text: str, parameters: list[str]) -> Iterator[tuple[str, str]]:
    for match in _INPUT_OUTPUT.finditer(text):
        arguments, rest = _leading_arguments(match[1], parameters)
        if arguments and not rest.strip("` .\t"):
            yield arguments, text[match.end() :]
    for match in islice(_FOR_ARGUMENTS.finditer(text), MAX_PLACES):
        arguments, rest = _leading_arguments(text[match.end() :], parameters)
        if arguments and (link := _RESULT_IS.match(rest)):
            yield arguments, rest[link.end() :]
    for match in islice(re.finditer(r"(?m)^[ \t]*+(?:[-*] )?(?=\S)", text), MAX_PLACES):
        arguments, rest = _leading_arguments(text[match.end() :], parameters)
        if arguments and (link := re.match(rf"`?[ \t]*{_ARROW}(?!.*{_ARROW})", rest)):
            yield arguments, rest[link.end() :]


def _leading_arguments(text: str, parameters: list[str]) -> tuple[str, str]:
    """Read `a = 1, b = 2` or `1, 2`. The arguments are empty unless every parameter has one."""
    values: dict[str, str] = {}
    for position, parameter in enumerate(parameters):
        lead = re.match(r"[`,\s]*(?:and\s+)?`?(?:(\w+)`?\s*=(?![=>])\s*)?", text)
        assert lead
        found = leading_value(text[lead.end() :])
        if not found or (lead[1] and lead[1] not in parameters and len(parameters) > 1):
            return "", text
        if position and not lead[0]:
            return "", text
        values[lead[1] if lead[1] in parameters else parameter], text = found
    if len(values) != len(parameters):
        return "", text
    return ", ".join(values[parameter] for parameter in parameters), text
