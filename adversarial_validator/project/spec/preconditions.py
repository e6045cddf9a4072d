"""Reads the preconditions that a docstring or an assertion puts on arguments, as bounds."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, takewhile

from adversarial_validator.source.outline import Function, body_of, walk_body


@dataclass(frozen=True)
class Quantity:
    """A parameter's number, each number inside it, or its length."""

    parameter: str
    is_length: bool = False

    def __str__(self) -> str:
        return f"len({self.parameter})" if self.is_length else self.parameter


@dataclass(frozen=True)
class Bound:
    """`low <= high`, or `low < high` if strict."""

    low: Quantity | float
    high: Quantity | float
    strict: bool = False

    def __str__(self) -> str:
        return f"{self.low} {'<' if self.strict else '<='} {self.high}"

    @property
    def parameters(self) -> set[str]:
        return {side.parameter for side in (self.low, self.high) if isinstance(side, Quantity)}


MAX_CLAUSE_CHARS = 1_000
_DIGITS = (
    r"-?(?:\d{1,3}(?:[,_]\d{3}){1,9}|\d{1,30})(?:\.\d{1,30})?"
    r"(?:(?:[eE]\+?|\^|\*\*)-?\d{1,2})?"
)
# A prefix of a number is a different number, so one that continues in any way is not read.
_NUMBER = (
    rf"{_DIGITS}(?![\w^]|\.\d|,\d{{3}}| ?\*\*| ?[-+*/\u00d7] ?\d| ?[+*/] ?\w"
    r"| (?:hundred|thousand|million|billion))"
)
_TERM = rf"(?:len\(\w+\)|[A-Za-z_]\w*(?:\.length)?|{_NUMBER})"
_CHAIN = re.compile(
    rf"(?<![\w.)\]^])(?!(?<=\d,)\d{{3}}){_TERM}(?:\s*[<>]=?\s*{_TERM})+"
    r"(?![\w(\[]|\s*[-+*/%]\s*\w)"
)
# A comparison in such a clause describes what the function does, not what it may be given.
_BEHAVIOUR = re.compile(
    r"\b(?:if|when|whether|unless|while|until|otherwise|else|raises?|true|false|which|that)\b", re.I
)
_CONSEQUENCE = re.compile(r"\s*(?::|->|=>|,?\s*(?:returns?|gives?|means|yields?|is|are)\b)", re.I)
# A condition with a value before it, or with an alternative after it, is one case of several.
_VALUE_FOR = re.compile(r"""(?:\b(?:\d+|None|zero)|["'\]]) (?:for|on) (?:\w+ )?$""")
_ALTERNATIVE = re.compile(r"(?:(?!\b(?:if|when|whether|for)\b).)*?\b(?:else|otherwise)\b", re.I)
_DEMAND = re.compile(r"\b(?:must|should|requires?|given|takes|accepts)\b", re.I)
_ORDERINGS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SIGNS = r"(?P<sign>positive|non-?negative|non-?empty)"
_KIND = r"(?:(?:whole|real|floating point) )?(?:integer|int|number|float|list|array|string)s?"


def read_bounds(text: str, parameters: list[str]) -> list[Bound]:
    text = text.replace("≤", "<=").replace("≥", ">=").replace("\u2212", "-").replace("`", "")
    text = re.sub(r"(?i)[.;]\s+(?=else\b|otherwise\b)", ", ", text)
    bounds: list[Bound] = []
    for clause in clauses(text):
        bounds += _comparisons(clause, parameters)
        for parameter in parameters:
            # The patterns for a parameter are slow to compile, and most clauses cannot match.
            if re.search(r"\d", clause):
                bounds += _ranges(clause, parameter, is_only=len(parameters) == 1)
            if re.search(_SIGNS, clause, re.I):
                bounds += _signs(clause, parameter, parameters, text)
    return list(dict.fromkeys(bounds))


def leading_asserts(function: Function) -> list[ast.expr]:
    """Return the conditions that the function asserts before it does any work."""
    opening = takewhile(lambda s: isinstance(s, ast.Assert) or _is_guard(s), body_of(function))
    return [statement.test for statement in opening if isinstance(statement, ast.Assert)]


def later_asserts(function: Function) -> list[ast.Assert]:
    leading = leading_asserts(function)
    return [n for n in walk_body(function) if isinstance(n, ast.Assert) and n.test not in leading]


def _is_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(body=[ast.Raise()], orelse=[]) | ast.Import() | ast.ImportFrom():
            return True
    return False


def bounds_in(test: ast.expr, parameters: list[str]) -> Iterator[Bound]:
    """Yield as much of a Python condition as bounds can express."""
    match test:
        case ast.BoolOp(op=ast.And(), values=parts):
            yield from (bound for part in parts for bound in bounds_in(part, parameters))
        case ast.Name(id=name) | ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)]):
            if name in parameters:
                yield Bound(1, Quantity(name, is_length=True))
        case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() | ast.ListComp() as each]):
            yield from _bounds_on_items(each, parameters)
        case ast.Compare(left=first, ops=signs, comparators=rest):
            terms = [ast.unparse(node).replace(" ** ", "^") for node in (first, *rest)]
            yield from _chain(terms, [_ORDERINGS.get(type(s), "") for s in signs], parameters)


def _chain(terms: Sequence[str], signs: Sequence[str], parameters: list[str]) -> Iterator[Bound]:
    """Read comparisons such as `1 <= k < len(xs)`. An empty sign is one that sets no bound."""
    sides = pairwise(_term(term, parameters) for term in terms)
    for (left, right), sign in zip(sides, signs, strict=True):
        if sign and left is not None and right is not None:
            low, high = (left, right) if "<" in sign else (right, left)
            if (bound := Bound(low, high, strict="=" not in sign)).parameters:
                yield bound


def _bounds_on_items(
    each: ast.GeneratorExp | ast.ListComp, parameters: list[str]
) -> Iterator[Bound]:
    """Read `x > 0 for x in xs` as a bound on `xs`."""
    match each.generators:
        case [ast.comprehension(ast.Name(id=item), ast.Name(id=name), [])] if name in parameters:
            for bound in bounds_in(each.elt, [item]):
                sides = (bound.low, bound.high)
                if Quantity(item) in sides:
                    low, high = (Quantity(name) if s == Quantity(item) else s for s in sides)
                    yield Bound(low, high, bound.strict)


def clauses(text: str) -> list[str]:
    """Split `text` into sentences and list items. Doctests and very long parts are dropped."""
    text = re.sub(r"(?m)^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", "", text)
    parts = re.split(r"[.;](?:\s+|$)|\n\s*\n|\n(?=\s*(?:[-*@:]|\d|[A-Z]|\w+(?: \(.*\))?:))", text)
    tidied = (" ".join(part.split()) for part in parts)
    return [clause for clause in tidied if 0 < len(clause) <= MAX_CLAUSE_CHARS]


def _describes_behaviour(clause: str, match: re.Match[str]) -> bool:
    before = re.split(r"\(|, (?:where|with|given|assuming)\b", clause[: match.start()])[-1]
    is_rule = _BEHAVIOUR.search(before) or _CONSEQUENCE.match(clause, match.end())
    return bool(is_rule) or _is_one_case(clause, match)


def _is_one_case(clause: str, match: re.Match[str]) -> bool:
    is_demand = _DEMAND.search(clause, 0, match.end())
    has_alternative = _ALTERNATIVE.match(clause, match.end()) and not is_demand
    return bool(has_alternative or _VALUE_FOR.search(clause, 0, match.start()))


def _number(text: str) -> float:
    base, _, power = text.replace(",", "").replace("**", "^").partition("^")
    number = Fraction(base)
    if power and number:
        # As in mathematics, -10^4 is negative.
        number = abs(number) ** int(power) * (1 if number > 0 else -1)
    if number.denominator == 1 and ("." not in base or power):
        return int(number)
    return float(number) if abs(number) < sys.float_info.max else round(number)


def _term(text: str, parameters: list[str]) -> Quantity | float | None:
    if re.fullmatch(_NUMBER, text):
        return _number(text)
    name = text.removeprefix("len(").removesuffix(")").removesuffix(".length")
    return Quantity(name, is_length=name != text) if name in parameters else None


def _comparisons(clause: str, parameters: list[str]) -> Iterator[Bound]:
    # "size (>= 1)" is short for "size >= 1". With one parameter, any noun means that one.
    def spell_out(match: re.Match[str]) -> str:
        return f"({parameters[0] if len(parameters) == 1 else match[1]} {match[2]})"

    clause = re.sub(rf"\b(\w+) \(([<>]=? ?{_NUMBER})\)", spell_out, clause)
    for match in _CHAIN.finditer(clause):
        follows_operator = re.search(r"[-+*/%] ?$", clause[2 : match.start()])
        if follows_operator or _describes_behaviour(clause, match):
            continue
        if re.search(r"\bfor $", clause[: match.start()]) and match.start() > len("for "):
            continue
        pieces = re.split(r"\s*([<>]=?)\s*", match[0])
        yield from _chain(pieces[::2], pieces[1::2], parameters)


def _ranges(clause: str, parameter: str, *, is_only: bool) -> Iterator[Bound]:
    quantity = Quantity(parameter)
    name = rf"\b{re.escape(parameter)}\b(?: \(\w+\))?:?"
    lead = rf"{name}(?:,| is| must be| should be)?(?: an? {_KIND})?,? "
    span = (
        rf"(?:\(?from ({_DIGITS}) to|\(?between ({_DIGITS}) and|in (?:the )?range (?:of )?"
        rf"\[({_DIGITS}),|\(({_DIGITS}) ?(?:-|to|\.\.)) ?({_NUMBER})"
    )
    if is_only:
        lead = rf"(?:{lead}|\b(?:given|takes) an? {_KIND} )"
    for match in re.finditer(lead + span, clause, re.I):
        # "Rate a score from 0 to 9: ..." opens a list of cases, and is not one of them.
        opens_cases = re.fullmatch(r"\w+ (?:an?|the) ", clause[: match.start()])
        if opens_cases or "(" in match[0] or not _describes_behaviour(clause, match):
            low, high = (_number(group) for group in match.groups() if group)
            if low < high:
                yield from (Bound(low, quantity), Bound(quantity, high))
    for match in re.finditer(rf"{lead}at (least|most) ({_NUMBER})(?! ?\w)", clause):
        if not _describes_behaviour(clause, match):
            limit = _number(match[2])
            yield Bound(limit, quantity) if match[1] == "least" else Bound(quantity, limit)


def _signs(clause: str, parameter: str, parameters: list[str], text: str) -> Iterator[Bound]:
    any_name = "|".join(map(re.escape, parameters))
    names = rf"(?P<names>\b(?:{any_name})\b(?:(?:,| and|, and) (?:{any_name})\b){{0,20}})"
    patterns = [
        rf"{_SIGNS} (?:{_KIND} (?:of {_KIND} )?)?{names}",
        rf"{names}(?: \(\w+\))?(?::| is| are| must be| should be)(?: an?| both)? {_SIGNS}",
        rf"^(?:all (?:the )?)?(?:arguments|inputs|numbers|values|quantities) "
        rf"(?:are|must be) {_SIGNS}",
        rf"\b(?:given|takes|accepts|with) (?:an?|these|two|three|an? \w+ of) {_SIGNS}"
        + (rf"(?! (?:{_KIND} (?:of {_KIND} )?)?(?:{any_name})\b)" if len(parameters) > 1 else ""),
    ]
    for match in (found for pattern in patterns for found in re.finditer(pattern, clause, re.I)):
        named = match.groupdict().get("names")
        if named and parameter not in re.findall(r"\w+", named):
            continue
        before = clause[: match.start()].replace("function that", "")
        if _BEHAVIOUR.search(before) or _is_one_case(clause, match):
            continue
        sign = match["sign"].lower()
        opposite = r"(?<!non-)(?<!no )\b" + ("empty" if "empty" in sign else "negative")
        if re.search(opposite, text, re.I):
            continue
        if sign.endswith("empty"):
            yield Bound(1, Quantity(parameter, is_length=True))
        else:
            yield Bound(0, Quantity(parameter), strict=sign == "positive")
