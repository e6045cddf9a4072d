"""Reads examples as people write them in prose.

An example counts only if its sentence is just the call, a link such as "returns", and a whole
value. Other words may qualify it or mark it as outdated, so such a sentence is left out and
reported.
"""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from adversarial_validator.project.spec.examples import Example, LeftOut
from adversarial_validator.project.spec.literals import (
    MAX_VALUE_CHARS,
    as_value,
    closing_bracket,
    leading_value,
    stated_value,
)
from adversarial_validator.records import Expectation
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.scripts import OUTPUT_LABEL

MAX_PLACES = 500
"""How many calls, and how many lines, are tried as the start of an example."""
_CONTEXT_CHARS = 300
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
_INTRODUCTION = (
    r"for (?:example|instance)|e\.g|i\.e|examples?(?: \d+)?|usage"
    r"|so|(?:so|note) that|thus|hence|such as|as in|like"
)
_MAY_PRECEDE = re.compile(
    rf"(?:^|\n|[.;!?]\s|\b(?:{_INTRODUCTION}))(?:\W|\d+[.)])*+(?:for )?(?<![-~])$", re.I
)
_SUMMARY = re.compile(r"[^.;\n]+(?::| [-\u2013\u2014]) `?")
_CONJUNCTION = re.compile(r"`?(?: \([^()]*\))?[,;\s]*(?:(?:and|while|but)\s+)?`?")
_NOT_AS_IT_SHOULD_BE = re.compile(
    r"\b(?:TODO|FIXME|currently|wrong(?:ly)?|incorrect(?:ly)?|bug(?:gy)?|used to|planned|future)\b",
    re.I,
)
_CORRECTION = re.compile(r"\b(?:should|expected|instead|for now)\b", re.I)
_CONDITION = re.compile(r"`* (?!(?:because|since|as|with|and|while|but)\b)[a-z]")
_WRAPPED = re.compile(r"( [a-z]+,?)\n *`?$")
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


def read_prose_examples(text: str, name: str, parameters: list[str]) -> Iterator[Example | LeftOut]:
    # A doctest is prose only if a comment, and no line of output, gives its result.
    text = re.sub(r"(?m)^[ \t]*>>>(?!.*\)[ \t]*#(?! *doctest:).*+(?!\n *[^\s>])).*$", "", text)
    candidates = [*_calls_then_results(text, name)]
    for start, arguments, rest in _arguments_then_results(text, parameters):
        if f"{name}(" not in arguments:
            candidates.append((start, f"{name}({arguments})", f" == {rest}"))
    last_end = -1
    for start, call, rest in sorted(candidates):
        example = example_ending_with(call, rest)
        continues = last_end >= 0 and _CONJUNCTION.fullmatch(text, last_end, start)
        if example and (continues or _opens_statement(text[:start], rest)):
            last_end = len(text) - len(_after_value(rest))
            yield example
        elif _LINK.match(rest) or _RAISES.match(rest):
            yield LeftOut(f"the example for {call}", "it does not plainly state an exact result")


def example_ending_with(call: str, rest: str) -> Example | None:
    """Read the result from `rest`, the text after the call: ` == 4` or `# raises ValueError`."""
    if raises := _RAISES.match(rest):
        example = Example(call, raises[1], Expectation.RAISES, is_prose=True)
        return None if _CONDITION.match(rest, raises.end()) else example
    link = _LINK.match(rest)
    value = stated_value(rest[link.end() :]) if link else None
    remark = re.split(r"\n|[.;]\s|\w\(", _after_value(rest))[0]
    if not value or _NOT_AS_IT_SHOULD_BE.search(remark) or _CORRECTION.search(remark):
        return None
    return Example(call, value, is_prose=True)


def _after_value(rest: str) -> str:
    link = _RAISES.match(rest) or _LINK.match(rest)
    rest = rest[link.end() :] if link else rest
    found = leading_value(rest)
    return found[1] if found else rest


def _opens_statement(before: str, rest: str) -> bool:
    """Tell whether an example may follow `before`. A summary may introduce one with a colon."""
    near = before[-_CONTEXT_CHARS:]
    if re.match(rf"`? {_VERB}", rest):
        near = _WRAPPED.sub(r"\1 ", near)  # The sentence began on the line above.
    sentence = re.split(r"(?<!e\.g)\.\s|\n\s*\n", near)[-1]
    is_open = _MAY_PRECEDE.search(near) or _SUMMARY.fullmatch(before)
    return bool(is_open) and not _NOT_AS_IT_SHOULD_BE.search(sentence)


def _calls_then_results(text: str, name: str) -> Iterator[tuple[int, str, str]]:
    """Yield where each call starts, its source, and the text after it."""
    pattern = rf"(?<![\w.])(print\(|assert (?:not )?)?({re.escape(name)} ?\()"
    for match in islice(re.finditer(pattern, text), MAX_PLACES):
        end = closing_bracket(text, match.end() - 1)
        node = expression_in(text[match.start(2) : end]) if end else None
        if not isinstance(node, ast.Call) or not (call := as_value(node)):
            continue
        lead, rest = match[1] or "", text[end:]
        if lead.startswith("assert") and re.match(r" *(?:\n|$|#)", rest):
            yield match.start(), f"bool({call})", f" == {'not' not in lead}{rest}"
        elif "not" not in lead:
            yield match.start(), call, rest.removeprefix(")" if lead == "print(" else "")


def _arguments_then_results(text: str, parameters: list[str]) -> Iterator[tuple[int, str, str]]:
    for match in _INPUT_OUTPUT.finditer(text):
        arguments, rest = _leading_arguments(match[1], parameters)
        if arguments and not rest.strip("` .\t"):
            yield match.start(), arguments, text[match.end() :]
    for match in islice(_FOR_ARGUMENTS.finditer(text), MAX_PLACES):
        arguments, rest = _leading_arguments(text[match.end() :], parameters)
        if arguments and (link := _RESULT_IS.match(rest)):
            yield match.start(), arguments, rest[link.end() :]
    for match in islice(re.finditer(r"(?m)^[ \t]*+(?:[-*] )?(?=\S)", text), MAX_PLACES):
        arguments, rest = _leading_arguments(text[match.end() :], parameters)
        if arguments and (link := re.match(rf"`?[ \t]*{_ARROW}(?!.*{_ARROW})", rest)):
            yield match.start(), arguments, rest[link.end() :]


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
