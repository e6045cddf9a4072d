"""Defines an edit as a span of source text, so that the comments and layout around it survive."""

import ast
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Function, Outline, body_of, local_names

Span: TypeAlias = tuple[int, int]
_LOOSE = (ast.BinOp, ast.BoolOp, ast.Compare, ast.UnaryOp, ast.IfExp, ast.Lambda, ast.NamedExpr)


class Rank(IntEnum):
    """How often people make the mistake that an edit undoes."""

    COMMON = 1
    OCCASIONAL = 2
    RARE = 3


@dataclass(frozen=True)
class Edit:
    start: int
    stop: int
    text: str
    line: int
    rank: Rank
    is_mutant: bool = False

    def applied_to(self, outline: Outline) -> str:
        return outline.source[: self.start] + self.text + outline.source[self.stop :]

    def overlay(self, outline: Outline) -> str:
        """Return only the edited top-level statement, which loads faster than the whole module."""
        statement = outline.statement_at(self.line)
        start, stop = outline.line_span(statement)
        edited = outline.source[start : self.start] + self.text + outline.source[self.stop : stop]
        return "".join([edited, *map(outline.whole_lines, outline.registrations(statement))])


class EditScope:
    """One function's nodes, and the means to edit them."""

    def __init__(self, outline: Outline, function: Function, words: Vocabulary) -> None:
        self.outline, self.function, self.words = outline, function, words
        self.text, self.span = outline.text, outline.span
        self.variables = local_names(function)
        self.parents: dict[ast.AST, ast.AST] = dict.fromkeys(body_of(function), function)
        self.nodes: list[ast.AST] = list(self.parents)
        for node in self.nodes:
            # Messages do not change behaviour, and positions inside f-strings are unreliable.
            if not isinstance(node, ast.Raise | ast.JoinedStr):
                annotation = getattr(node, "annotation", None)
                children = [each for each in ast.iter_child_nodes(node) if each is not annotation]
                self.parents.update(dict.fromkeys(children, node))
                self.nodes += children

    def replace(self, node: ast.expr, text: str, rank: Rank, *, is_mutant: bool = False) -> Edit:
        start, stop = self.span(node)
        if self._needs_brackets(node, text):
            text = f"({text})"
        return Edit(start, stop, text, node.lineno, rank, is_mutant)

    def swap(self, first: Span, second: Span, line: int, rank: Rank) -> Edit:
        """Exchange two spans of the source, and keep what is between them."""
        (a, b), (c, d), source = first, second, self.outline.source
        return Edit(a, d, source[c:d] + source[b:c] + source[a:b], line, rank)

    def swap_operator(
        self, left: ast.expr, right: ast.expr, text: str, rank: Rank, *, is_mutant: bool = False
    ) -> Edit:
        start, stop = self.span(left)[1], self.span(right)[0]
        between = self.outline.source[start:stop]
        between = re.sub("#.*", lambda comment: " " * len(comment[0]), between)
        operator = re.search(r"[^\s()\\](?:.*[^\s()\\])?", between)
        assert operator
        if text[0].isalpha() and operator.start() == 0:
            text = f" {text} "
        start, stop = start + operator.start(), start + operator.end()
        return Edit(start, stop, text, left.lineno, rank, is_mutant)

    def operand(self, node: ast.expr) -> str:
        """Return the node's text, bracketed if need be to stand before a dot or by an operator."""
        return f"({self.text(node)})" if isinstance(node, _LOOSE) else self.text(node)

    def _needs_brackets(self, node: ast.expr, text: str) -> bool:
        parent = self.parents.get(node)
        start, stop = self.span(node)
        if self.outline.source[start - 1] == "(" and self.outline.source[stop : stop + 1] == ")":
            return False
        if "\n" in text and expression_in(text) is None:
            return True
        if isinstance(parent, ast.Attribute | ast.Subscript | ast.Call):
            is_base = node is (parent.func if isinstance(parent, ast.Call) else parent.value)
            return is_base and isinstance(expression_in(text), _LOOSE)
        if not isinstance(parent, _LOOSE) or text.isidentifier() or text.lstrip("-").isdigit():
            return False
        return _precedence(expression_in(text)) <= _precedence(parent)


def _precedence(node: ast.AST | None) -> int:
    match node:
        case ast.IfExp() | ast.Lambda() | ast.NamedExpr():
            return 0
        case ast.BoolOp():
            return 1
        case ast.UnaryOp(op=ast.Not()):
            return 2
        case ast.Compare():
            return 3
        case ast.BinOp() | ast.UnaryOp():
            return 4
    return 5
