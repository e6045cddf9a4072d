"""Wraps a file's syntax tree, so that each node's parents can be found."""

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import read_source, tree_of
from adversarial_validator.source.outline import Function
from adversarial_validator.source.targets import is_test


class Tree:
    def __init__(self, text: str) -> None:
        """A text that does not parse gives an empty tree."""
        self.text = text
        parsed = tree_of(text)
        self.module, self.parses = parsed or ast.Module([], []), parsed is not None

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        nodes = ast.walk(self.module)
        return {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def name_at(self, node: ast.AST) -> str:
        """Return the qualified name of the function or method that holds `node`."""
        names: list[str] = []
        for outer in reversed([node, *self.above(node)]):
            if isinstance(outer, Function):
                return ".".join([*names, outer.name])
            if isinstance(outer, ast.ClassDef):
                names.append(outer.name)
        return ""

    def is_in_annotation(self, node: ast.AST) -> bool:
        return any(
            inner in (getattr(outer, "annotation", None), getattr(outer, "returns", None))
            for inner, outer in zip([node, *self.above(node)], self.above(node), strict=False)
        )


def text_of(path: Path) -> str:
    """Return the text of a Python file, or "" if it cannot be read."""
    try:
        return read_source(path).text
    except InputError:
        return ""


def is_test_code(path: str) -> bool:
    file = Path(path)
    in_folder = any(is_test(folder, True) or folder.name == "test" for folder in file.parents)
    return in_folder or is_test(file, False) or file.name == "tests.py"
