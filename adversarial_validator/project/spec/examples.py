"""Defines an example, a call with its stated result, and parses those that the user passes in."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from adversarial_validator.errors import InputError
from adversarial_validator.records import Expectation
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import called_name, last_name


@dataclass(frozen=True)
class Doctest:
    """A `>>>` example as it is to be run."""

    lines: tuple[str, ...]
    """The statements before it, and then its own."""
    shown: str | None
    """Its output as written, or None if any output will do."""
    raises: str = ""
    flags: tuple[str, ...] = ()
    may_elide: bool = False
    """Whether the output has dots, and no flag says if they are an ellipsis."""

    @property
    def source(self) -> str:
        return self.lines[-1]

    @property
    def states_result(self) -> bool:
        return self.shown is not None or bool(self.raises)


@dataclass(frozen=True)
class Example:
    call: str
    """The call's source. It is empty for a doctest that no single expression can stand for."""
    expected: str = ""
    """The result or exception. With no expectation, it is the crash that was seen, if any."""
    expectation: Expectation | None = Expectation.EQUALS
    """None for a call that is shown with no result that we can read."""
    is_prose: bool = False
    """It was read from a sentence or a comment, which may round numbers and drop quotes."""
    is_tentative: bool = False
    """The text may be a remark and not a result, so it counts only if the code agrees."""
    is_borrowed: bool = False
    """It is not from the function's own docstring, so it may be about another of the same name."""
    doctest: Doctest | None = None
    sketch: str = ""
    """The call with its variables' first values put in, which shows the arguments' types."""
    place: str = ""
    """Where the user wrote it, if not in the docstring, such as `tests/test_tax.py:12`."""
    given_as: str = ""
    """The text of an example that was passed in directly."""
    imports: tuple[tuple[str, str], ...] = ()
    """Each name that it uses and the module may lack, with the statement that binds it."""
    is_recorded: bool = False
    """It was recorded from a test. We wrote its text, so a fault in that is not the user's."""


@dataclass(frozen=True)
class LeftOut:
    """Something that looks like an example, and cannot be used as one."""

    what: str
    reason: str

    def __str__(self) -> str:
        return f"{self.what}: {self.reason}"


Recorded: TypeAlias = Mapping[str, tuple[Example, ...]]
"""The calls that the project's tests made, by function, for all the functions of one module."""


def mentions(node: ast.AST, name: str) -> bool:
    short_name = called_name(name).rpartition(".")[2]
    return any(
        isinstance(part, ast.Name | ast.Attribute) and last_name(part) == short_name
        for part in ast.walk(node)
    )


def example_from_assertion(node: ast.expr, name: str) -> Example | None:
    """Read `f(2) == 4`, `4 == f(2)` or `f(2) is None`."""
    match node:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
            if mentions(left, name) != mentions(right, name):
                call, value = (left, right) if mentions(left, name) else (right, left)
                return Example(ast.unparse(call), ast.unparse(value))
    return None


def parse_given_example(text: str, name: str) -> Example:
    """Read an example from `--example` or the answer to a question.

    It may end with a comment that says where it was written.
    """
    claim, place = split_place(text)
    example = _read_given(claim, called_name(name))
    return replace(example, place=place) if place else replace(example, given_as=text)


def split_place(text: str) -> tuple[str, str]:
    """Split off the `file:line` comment that may end an example or a property."""
    placed = re.fullmatch(r"(.*)  # ([^'\"]+:\d+)", text.strip(), re.S)
    return (placed[1], placed[2]) if placed else (text, "")


def _read_given(text: str, name: str) -> Example:
    claim = text.strip().removeprefix("assert ")
    call_text, raises, exception = claim.rpartition(" raises ")
    call = expression_in(call_text) if raises and exception.isidentifier() else None
    if call and mentions(call, name):
        return Example(ast.unparse(call), exception, Expectation.RAISES)
    if printing := re.fullmatch(r"(.*?[)\]]) prints (.+)", claim):
        match expression_in(printing[1]), expression_in(printing[2]):
            case ast.expr() as call, ast.Constant(str(output)) if mentions(call, name):
                return Example(ast.unparse(call), repr(output), Expectation.PRINTS)
    node = expression_in(claim) or expression_in(claim.replace("->", "==").replace("=>", "=="))
    if node and mentions(node, name):
        if example := example_from_assertion(node, name):
            return example
        if isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp):
            return Example(ast.unparse(node), "True")
    raise InputError(
        f"Cannot read the example {text!r}. "
        f"Write it as `{name}(2) == 4` or `{name}(-1) raises ValueError`."
    )
