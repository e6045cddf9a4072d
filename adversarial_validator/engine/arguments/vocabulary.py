"""Collects the numbers and strings that appear in a function's code and docstring."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from adversarial_validator.engine.arguments.parts import is_number
from adversarial_validator.source.outline import Outline

MAX_WORDS = 40
MAX_WORD_CHARS = 40


@dataclass(frozen=True)
class Vocabulary:
    numbers: tuple[float, ...] = ()
    strings: tuple[str, ...] = ()

    def __add__(self, other: "Vocabulary") -> "Vocabulary":
        return vocabulary_of([*self.numbers, *other.numbers, *self.strings, *other.strings])

    def boundaries(self) -> list[float]:
        """Return the numbers worth trying: each with its neighbours, multiples and products."""
        near = [number + step for number in self.numbers for step in (0, -1, 1)]
        whole = [number for number in self.numbers if isinstance(number, int) and number > 1][:8]
        products = [a * b for a, b in combinations(whole, 2)] + [n * n for n in whole]
        multiples = [number * factor for number in whole for factor in (2, 3)]
        return list(dict.fromkeys([0, 1, 2, -1, *near, *multiples, *products]))


def vocabulary_of(values: Iterable[object]) -> Vocabulary:
    given = list(values)
    numbers = [value for value in given if is_number(value) and abs(value) < 1e15]
    strings = [value for value in given if isinstance(value, str) and len(value) <= MAX_WORD_CHARS]
    return Vocabulary(
        tuple(dict.fromkeys(numbers))[:MAX_WORDS], tuple(dict.fromkeys(strings))[:MAX_WORDS]
    )


def code_vocabulary(outline: Outline) -> Vocabulary:
    values: list[object] = []
    pending: list[ast.AST] = [outline.function, *outline.dependencies]
    for node in pending:
        match node:
            case ast.Constant(value=value):
                values.append(value)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=value)) if is_number(value):
                values.append(-value)
            case ast.Expr(value=ast.Constant()) | ast.Raise():
                pass  # Docstrings and error messages are not data.
            case _:
                pending += ast.iter_child_nodes(node)
    return vocabulary_of(values)


def prose_vocabulary(text: str) -> Vocabulary:
    """Return the numbers and quoted strings in the lines of `text` that are not examples."""
    prose = re.sub(
        r"(?m)^[ \t]*>>>.*(?:\n.*)?|^.*(?:\w\(.*\)|Input:|Output:|\bFor \w+ =).*$", "", text
    )
    ungrouped = re.sub(r"(?<=\d),(?=\d{3}\b)", "", prose)  # 1,000 becomes 1000.
    numbers = re.findall(r"(?<![\w.])-?\d{1,15}(?:\.\d+)?", ungrouped)
    quoted = re.findall(r""""([^"\n]*)"|(?<!\w)'([^'\n]*)'(?!\w)""", prose)
    return vocabulary_of(
        [*(float(n) if "." in n else int(n) for n in numbers), *(a or b for a, b in quoted)]
    )
