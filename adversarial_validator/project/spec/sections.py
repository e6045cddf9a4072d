"""Turns Google, NumPy and Sphinx docstring sections into sentences that the other readers know."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import names_used

_HEADING = "(?:Args|Arguments|Parameters|Params|Keyword Args|Returns|Raises)"
_STYLES: dict[Literal["google", "numpy", "sphinx"], re.Pattern[str]] = {
    "sphinx": re.compile(r"(?m)^\s*:(?:param|type|rtype|raises?)\b"),
    "numpy": re.compile(rf"(?m)^ *{_HEADING}\n *-{{3,}}"),
    "google": re.compile(rf"(?m)^ *{_HEADING}:\n"),
}
_LIMIT = re.compile(
    r"(?:^|\b(?:must|should|has to) be (?:an? \w+ )?|^(?:\w+ ){1,3}(?=between|from|in ))"
    r"(?P<limit>(?:an? )?(?:positive|non-?negative|non-?empty)"
    r"(?: (?:integer|int|number|float|list|array|string))?"
    r"|(?:between \S+ and|from \S+ to|in (?:the )?range (?:of )?\[\S+,) -?[\w.,]+\]?"
    r"|(?:at (?:least|most)|[<>]=?) ?-?[\w.,]+|\d+ ?(?:-|to|\.\.) ?\d+)(?: inclusive)?$",
    re.I,
)
_NO_LIMIT = re.compile(
    r"\b(?:if|when|whether|unless|otherwise|or|not|for|usual\w*|typical\w*|ideal\w*|often"
    r"|recommend\w*|defaults?|exclusive|strictly|clamp\w*|clip\w*|e\.g)\b",
    re.I,
)
_TYPE_WORDS = {"string": "str", "integer": "int", "boolean": "bool", "dictionary": "dict"}
_BUILT_IN_TYPES = {*_TYPE_WORDS.values(), "float", "bytes", "list", "tuple", "set"}


@dataclass(frozen=True)
class Sections:
    """What a docstring's sections say about parameters, exceptions and the result."""

    sentences: str = ""
    refused: str = ""
    """The conditions under which the function raises. A comparison here is not a precondition."""
    types: Mapping[str, ast.expr] = field(default_factory=dict)
    """The stated type of each parameter."""
    returns: ast.expr | None = None


def read_sections(text: str, parameters: list[str]) -> Sections:
    style = next((name for name, pattern in _STYLES.items() if pattern.search(text)), None)
    if style is None:
        return Sections()
    import griffe  # Slow to import, and most docstrings have no sections.

    # griffe wants a summary, and a blank line before each heading, which authors leave out.
    spaced = re.sub(rf"(?m)^(?= *{_HEADING}(?::\n|\n *---))", "\n", f"Summary.\n\n{text}")
    if ":rtype:" in text and not re.search(":returns?:", text):
        spaced = spaced.replace(":rtype:", ":returns:\n:rtype:")
    options = {"returns_named_value": False} if style == "google" else {}
    sentences: list[str] = []
    refused, types, returns = [], {}, None
    for section in griffe.Docstring(spaced).parse(style, warnings=False, **options):
        kind = section.kind.value
        for item in section.value if kind in ("parameters", "other parameters") else ():
            if item.name in parameters:
                sentences += _preconditions(item.name, _plain(item.description))
                if annotation := _annotation(item.annotation) or _type_in(item.description):
                    types[item.name] = annotation
        for item in section.value if kind == "raises" else ():
            refused.append(_plain(item.description))
            sentences += _raising_rules(_plain(str(item.annotation)), refused[-1])
        if kind == "returns" and section.value:
            first, *others = section.value
            words = " ".join(item.description for item in section.value)
            has_another = re.search(r"\b(?:False|otherwise|else)\b", words, re.I)
            if not has_another and not any(_annotation(other.annotation) for other in others):
                returns = _annotation(first.annotation)
    return Sections("\n\n".join(sentences), "\n\n".join(refused), types, returns)


def _plain(text: str) -> str:
    return " ".join(re.sub(r"(?::\w+)+:(?=`)|`~?", "", text).split())


def _preconditions(name: str, description: str) -> Iterator[str]:
    """Restate preconditions: "Day number, between 0 and 6." gives "n is between 0 and 6"."""
    for sentence in re.split(r"(?<!e\.g)[.;](?:\s+|$)", description):
        if _NO_LIMIT.search(sentence):
            continue
        for part in re.split(r", (?!-?\d\S*\])|[()]", sentence):
            if match := _LIMIT.search(part.strip()):
                limit = match["limit"].lower()
                if limit[0].isdigit():
                    yield f"{name} ({limit})"
                else:
                    yield f"{name} is {limit}" if limit[0].isalpha() else f"{name} {limit}"


def _raising_rules(exception: str, description: str) -> Iterator[str]:
    """Restate when it raises: "If a or b is negative." gives a sentence for each of the two."""
    condition = re.split(r"\.(?:\s|$)", description)[0]
    condition = re.sub(r"(?i)^(?:raised )?(?:if|when) ", "", condition)
    condition = re.sub(
        r"(?:is )?(?:<|less than|below) (?:0|zero)\b(?!\.)", "is negative", condition
    )
    condition = re.sub(r"(?:==|is|equals) 0\b(?!\.)", "is zero", condition)
    condition = re.sub(r"^(?:either )?(\w+) or (\w+) (is \w+)$", r"\1 \3 or \2 \3", condition)
    if not re.search(r"\b(?:and|but|unless|except|while)\b", condition):
        for part in re.split(r",? or (?:if |when )?", condition):
            yield f"Raises {exception} if {part}"


def _type_in(description: str) -> ast.expr | None:
    """Return the built-in type that opens or closes a description, as in "str, the name"."""
    parts = re.split(r" *[,.;] *| - ", _plain(description).rstrip("."))
    for part in (parts[0], parts[-1]):
        node = _annotation(re.sub(r"(?i)^an? ", "", part))
        if node and names_used(node) and names_used(node) <= _BUILT_IN_TYPES:
            return node
    return None


def _annotation(stated: object) -> ast.expr | None:
    """Read a type in words: "list of str, optional" gives `list[str]`."""
    text = re.sub(r",? *\(?\b(?:optional|default)\b.*", "", _plain(str(stated or "")))
    options = []
    for option in re.split(r",? or ", text):
        words = [_TYPE_WORDS.get(word.lower(), word) for word in option.split(" of ")]
        words[1:] = [
            _TYPE_WORDS.get(word[:-1], re.sub(r"(?<=int|oat|str)s$", "", word))
            for word in words[1:]
        ]
        closing = ", ...]" if words[0].lower() == "tuple" else "]"
        options.append("[".join(words) + closing * (len(words) - 1))
    node = expression_in(" | ".join(options))
    is_type = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.BinOp)
    return node if is_type else None
