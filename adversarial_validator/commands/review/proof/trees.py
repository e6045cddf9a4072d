"""A file's syntax tree, with the way up from each node."""

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.git.change import FileChange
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

    def function_of(self, node: ast.AST) -> Function | None:
        return next((outer for outer in self.above(node) if isinstance(outer, Function)), None)

    def name_at(self, node: ast.AST) -> str:
        """Of the function or method that holds `node`."""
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
    """Empty if it cannot be read."""
    try:
        return read_source(path).text
    except InputError:
        return ""


def is_test_code(path: str) -> bool:
    file = Path(path)
    in_folder = any(is_test(folder, True) or folder.name == "test" for folder in file.parents)
    return in_folder or is_test(file, False) or file.name == "tests.py"


def is_code(file: FileChange) -> bool:
    """Python that runs, unlike a stub or a link."""
    return file.is_python and not file.path.endswith(".pyi") and "link" not in file.special


def line_now(file: FileChange, old_line: int) -> int:
    """Where a line of the old version was, counted in the new."""
    if file.after is None:
        return old_line
    line = old_line
    for hunk in file.hunks:
        if old_line in hunk.old:
            line = hunk.new.start
        elif hunk.old.stop <= old_line:
            line = old_line + hunk.new.stop - hunk.old.stop
    return max(1, min(line, file.new_text.rstrip("\n").count("\n") + 1))


def brief(text: str, most: int = 160) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 3] + "..."
