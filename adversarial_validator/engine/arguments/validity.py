"""Rates how sure we are that the author meant the function to take an input.

Fitting an annotation is not enough: invalid inputs are the main cause of false alarms.
"""

import re
import string
from collections.abc import Sequence, Sized
from enum import IntEnum
from itertools import combinations, pairwise

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.parts import contents, is_number, numbers_in
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.project.spec.statement import Statement
from adversarial_validator.sandbox.values import holds_code

_NEGATIVE = r"(?<!non-)(?<!no )negatives?"
_ZERO = r"zero|non-?negative"
_SORTED = (
    r"(?<!whether )(?<!if )(?:given|in|of|from|two|takes|is|are|be) (?:an? |the )?"
    r"(?:already[ -])?sorted"
)
_DISTINCT = r"(?:of|contains|with|are|has) (?:unique|distinct|different) \w+"
_SAME_LENGTH = r"(?:same|equal)[ -](?:length|size)s?"
_ASCENDING_PAIR = r"start (?:<|<=|before) end|intervals?|ranges?"
_STAND_INS = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "0" * 10)


class Validity(IntEnum):
    DOUBTFUL = 0
    """An edge that the docstring leaves open: empty, zero, negative, or oddly formed."""
    PLAIN = 1
    """Ordinary values of the right types."""
    FAMILIAR = 2
    """Plain, and within what the user's examples span."""
    STATED = 3
    """One of the user's examples, or inside a stated range for every parameter."""


class ValidityRater:
    """Rates scenarios. Call it with a scenario to get that scenario's validity."""

    def __init__(self, domain: Domain, statement: Statement, words: Vocabulary) -> None:
        self._domain = domain
        self._profiles = {
            name: _OrdinaryValues(name, domain, statement, words) for name in domain.shapes
        }
        self._same_length = statement.mentions(_SAME_LENGTH) and all(
            map(_has_equal_lengths, domain.examples)
        )
        self._known = {example.call: Validity.STATED for example in domain.examples}

    def __call__(self, candidate: Scenario) -> Validity:
        candidate = candidate.origin
        if candidate.call not in self._known:
            self._known[candidate.call] = self._assess(candidate)
        return self._known[candidate.call]

    def _assess(self, candidate: Scenario) -> Validity:
        pairs = [(self._profiles[name], value) for name, value in candidate.values.items()]
        if self._domain.sets_fields(candidate) or not all(p.is_plain(v) for p, v in pairs):
            return Validity.DOUBTFUL
        if self._same_length and not _has_equal_lengths(candidate):
            return Validity.DOUBTFUL
        dates = [profile for profile, _ in pairs if profile.shape == shapes.DATE]
        if len(dates) < 2 and all(profile.is_stated for profile, _ in pairs):
            return Validity.STATED
        is_familiar = all(profile.is_familiar(value) for profile, value in pairs)
        return Validity.FAMILIAR if is_familiar and self._keeps_order(candidate) else Validity.PLAIN

    def _keeps_order(self, candidate: Scenario) -> bool:
        """Tell whether the arguments' sizes are ordered as they are in some example."""
        return any(_order(candidate) == _order(example) for example in self._domain.examples)


class _OrdinaryValues:
    """What is ordinary for one parameter."""

    def __init__(self, name: str, domain: Domain, statement: Statement, words: Vocabulary) -> None:
        self.shape = domain.shapes[name]
        self._shown = [each.values[name] for each in domain.examples if name in each.values]
        seen = [*self._shown, *([domain.defaults[name]] if name in domain.defaults else [])]
        parts = [part for value in seen for part in contents(value)]
        self._numbers = [part for part in parts if is_number(part)]
        self._strings = [part for part in parts if isinstance(part, str)]
        self._lengths = [len(part) for part in parts if isinstance(part, list | tuple | set | dict)]
        self._words = {*words.strings, *domain.known_texts}
        self._shows_odd_spaces = any(map(_is_oddly_spaced, self._strings))
        self._file_texts = domain.file_texts
        # Whether "c" stands for the documented "C" is open, unless the docstring speaks of case.
        keywords = words.strings if not statement.mentions(r"\w*case\w*|capital\w*") else ()
        self._keywords = {word.lower() for word in keywords}

        bounded = domain.is_bounded_below(name)
        self._negative = (
            bounded or min(self._numbers, default=0) < 0 or statement.mentions(_NEGATIVE)
        )
        self._zero = self._negative or 0 in self._numbers or statement.mentions(_ZERO)
        self._empty = (
            0 in self._lengths or "" in self._strings or statement.mentions("(?<!non-)empty")
        )
        self._alphabet = {*_pattern("".join(self._strings))} if self._shown else {*"aA "}
        if not self._shown:
            self._alphabet |= {*_pattern("".join(w for w in words.strings if len(w) == 1))}
            if statement.mentions("digits?|alphanumeric"):
                self._alphabet.add("0")
        is_structured = self._shown and all(re.search(r"[^\w\s]", t) for t in self._strings if t)
        self._format = set().union(*map(_joints, self._strings)) if is_structured else set()
        self._rules = [
            rule
            for pattern, rule in (
                (_SORTED, _is_sorted),
                (_DISTINCT, _is_distinct),
                (_ASCENDING_PAIR, _has_ascending_pairs),
            )
            if statement.mentions(pattern) and all(map(rule, self._shown))
        ]
        self.is_stated = all(
            (isinstance(option, shapes.Enumerated) and not holds_code(option.options))
            or option == shapes.DATE
            or (option in (shapes.INT, shapes.FLOAT) and bounded)
            for option in shapes.options_of(self.shape)
        )

    def is_plain(self, value: object) -> bool:
        has_plain_parts = all(map(self._is_plain_part, contents(value)))
        return has_plain_parts and all(rule(value) for rule in self._rules)

    def _is_plain_part(self, part: object) -> bool:
        if is_number(part):
            is_modest = abs(part) < 1e13 and part == round(part, 4)
            return is_modest and (part > 0 or (self._zero if part == 0 else self._negative))
        if isinstance(part, str) and part:
            is_word = part in self._words and (part.isalpha() or not self._format)
            is_word |= part in self._file_texts
            return is_word or part in self._strings or self._is_plain_text(part)
        return not isinstance(part, Sized) or len(part) > 0 or self._empty

    def _is_plain_text(self, text: str) -> bool:
        if text.lower() in self._keywords or (self._format and _joints(text) - self._format):
            return False
        has_usual_spaces = self._shows_odd_spaces or not _is_oddly_spaced(text)
        return has_usual_spaces and self._alphabet.issuperset(_pattern(text))

    def is_familiar(self, value: object) -> bool:
        return bool(self._shown) and all(map(self._is_familiar_part, contents(value)))

    def _is_familiar_part(self, part: object) -> bool:
        if is_number(part):
            return _within(part, self._numbers)
        if isinstance(part, str):
            characters = {*"".join(self._strings)}
            return (
                {*part} <= characters
                and _within(len(part), [len(text) for text in self._strings])
                and _skeleton(part) in map(_skeleton, self._strings)
            )
        return not isinstance(part, Sized) or _within(len(part), self._lengths)


def _within(number: float, seen: Sequence[float]) -> bool:
    return bool(seen) and min(seen) <= number <= max(seen)


def _is_oddly_spaced(text: str) -> bool:
    return text != " ".join(text.split())


def _pattern(text: str) -> str:
    """Return the text with one stand-in for each class of character: "Ab-12" gives "Aa-00"."""
    return text.translate(_STAND_INS)


def _joints(text: str) -> set[tuple[str, str]]:
    """Return the pairs of adjacent tokens, such as (word, dot) and (dot, word) in "1.20"."""
    return set(pairwise(["start", *re.sub(r"[^\W_]+", "w", text), "end"]))


def _skeleton(text: str) -> str:
    return re.sub("[A-Za-z]+", "a", re.sub("[1-9][0-9]*", "1", text))


def _order(candidate: Scenario) -> list[int]:
    sizes = [
        len(value) if isinstance(value, Sized) else value
        for value in candidate.values.values()
        if is_number(value) or isinstance(value, Sized)
    ]
    return [(a > b) - (a < b) for a, b in combinations(sizes, 2)]


def _has_equal_lengths(candidate: Scenario) -> bool:
    return len({len(v) for v in candidate.values.values() if isinstance(v, Sized)}) <= 1


def _is_sorted(value: object) -> bool:
    if not isinstance(value, list) or len({isinstance(item, str) for item in value}) > 1:
        return True
    comparable = [item for item in value if isinstance(item, int | float | str)]
    return comparable == sorted(comparable)


def _is_distinct(value: object) -> bool:
    return not isinstance(value, list) or len({*map(repr, value)}) == len(value)


def _has_ascending_pairs(value: object) -> bool:
    return all(
        a < b
        for part in contents(value)
        if isinstance(part, tuple) and len(part) == 2
        for a, b in pairwise(numbers_in(part))
    )
