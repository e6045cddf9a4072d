"""Makes sample strings in the formats that a function parses."""

import ast
import datetime
import random
import re
import string
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from adversarial_validator.source.outline import last_name

TEXTS_FOR_EACH = 8
MAX_CHARS = 80
_MOMENTS = (
    datetime.datetime(2024, 3, 5, 9, 7, 30, tzinfo=datetime.UTC),
    datetime.datetime(2024, 2, 29, 0, 0, tzinfo=datetime.UTC),
    datetime.datetime(2023, 12, 31, 23, 59, 59, tzinfo=datetime.UTC),
    datetime.datetime(2025, 1, 31, 12, 30, tzinfo=datetime.UTC),
)
_ISO_LAYOUTS = {
    "date.fromisoformat": "%Y-%m-%d",
    "time.fromisoformat": "%H:%M:%S",
    "datetime.fromisoformat": "%Y-%m-%dT%H:%M:%S",
}
_NUMBERS = {
    "int": ("7", "12", "0", "-3", "007", "250"),
    **dict.fromkeys(("float", "Decimal"), ("1.5", "12", "0.05", "-0.50", "1000.25")),
}
_MATCHERS = ("compile", "match", "fullmatch", "search", "findall", "finditer")
_SPLITTERS = ("split", "rsplit", "partition", "rpartition")
_CHARACTERS = string.ascii_letters + string.digits + " " + string.punctuation
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def formatted_texts(code: Iterable[ast.AST]) -> list[str]:
    """Return strings that match the regular expressions and date formats in the code."""
    nodes = [node for part in code for node in ast.walk(part)]
    constants = {
        last_name(target): node.value.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        for target in node.targets
    }
    found: list[str] = []
    for call in (node for node in nodes if isinstance(node, ast.Call) and node.args):
        name, owner = last_name(call), last_name(getattr(call.func, "value", call))
        given = [getattr(each, "value", constants.get(last_name(each))) for each in call.args]
        if owner == "re" and name in _MATCHERS and isinstance(given[0], str):
            is_verbose = bool({"X", "VERBOSE"} & set(map(last_name, ast.walk(call))))
            found += matching_texts(given[0], re.VERBOSE if is_verbose else 0)
        layout = given[-1] if name == "strptime" else _ISO_LAYOUTS.get(f"{owner}.{name}")
        if isinstance(layout, str):
            with suppress(ValueError):
                found += [moment.strftime(layout) for moment in _MOMENTS]
    return [
        text for text in dict.fromkeys(found) if re.search(r"\w", text) and text == text.strip()
    ]


def joined_texts(code: Iterable[ast.AST]) -> list[str]:
    """Guess strings from the separators that the code splits at and the numbers it converts."""
    calls = [node for part in code for node in ast.walk(part) if isinstance(node, ast.Call)]
    calls.sort(key=lambda call: (call.lineno, call.col_offset))
    separators = [
        text
        for call in calls
        if last_name(call) in _SPLITTERS and call.args
        if isinstance(text := getattr(call.args[0], "value", None), str) and text
    ]
    converted = {last_name(part) for call in calls for part in (call, *call.args)}
    numbers = [text for name, texts in _NUMBERS.items() if name in converted for text in texts]
    order = list(dict.fromkeys(separators))[:3]
    rng, found = random.Random(0), list(numbers)

    def joined(inner: list[str], atoms: list[str]) -> str:
        if not inner:
            return rng.choice(atoms)
        return inner[0].join(joined(inner[1:], atoms) for _ in range(rng.choice((2, 2, 2, 3, 1))))

    for atoms in filter(None, (["a", "b", "key"], numbers[:2], numbers, numbers and ["a", "7"])):
        for inner in (order, order[::-1], *([each] for each in order)):
            found += [joined(inner, atoms) for _ in range(3) if inner]
    return [text for text in dict.fromkeys(found) if len(text) <= MAX_CHARS]


@lru_cache(maxsize=256)
def matching_texts(pattern: str, flags: int = 0) -> tuple[str, ...]:
    """Return strings built from a pattern. It is never matched, since that can take for ever."""
    rng, found = random.Random(0), []
    with suppress(re.error, IndexError, RecursionError, OverflowError):
        with warnings.catch_warnings(action="ignore"):
            parsed = _parser.parse(pattern, flags)
        found = [_text_for(parsed, rng, {}) for _ in range(2 * TEXTS_FOR_EACH)]
    return tuple(dict.fromkeys(filter(None, found)))[:TEXTS_FOR_EACH]


def _text_for(parsed: Any, rng: random.Random, groups: dict[int, str]) -> str:
    text = ""
    for operation, argument in parsed:
        match str(operation):
            case "LITERAL":
                text += chr(argument)
            case "ANY" | "NOT_LITERAL":
                text += rng.choice([c for c in "abcx" if ord(c) != argument])
            case "IN":
                allowed = list(_members(argument))
                text += rng.choice([c for c in allowed if c.isalnum()] * 3 + allowed[:8])
            case "BRANCH":
                text += _text_for(rng.choice(argument[1]), rng, groups)
            case "SUBPATTERN":
                groups[argument[0]] = _text_for(argument[-1], rng, groups)
                text += groups[argument[0]]
            case "GROUPREF":
                text += groups.get(argument, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, inner = argument
                count = rng.randint(min(least, MAX_CHARS + 1), min(most, least + 2, MAX_CHARS + 1))
                text += "".join(_text_for(inner, rng, groups) for _ in range(count))
        if len(text) > MAX_CHARS:
            raise OverflowError
    return text


def _members(items: Any) -> Iterator[str]:
    """Return the printable ASCII characters that a pattern's `[...]` allows."""

    def holds(character: str, operation: object, argument: Any) -> bool:
        if str(operation) == "CATEGORY":
            is_inside = re.match(_CATEGORIES[str(argument).rpartition("_")[2]], character)
            return bool(is_inside) != ("NOT" in str(argument))
        low, high = argument if str(operation) == "RANGE" else (argument, argument)
        return low is not None and bool(low <= ord(character) <= high)

    is_negated = str(items[0][0]) == "NEGATE"
    return (c for c in _CHARACTERS if any(holds(c, *item) for item in items) != is_negated)
