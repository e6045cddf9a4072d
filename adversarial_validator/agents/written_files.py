"""Replaces the files that a model's test writes by `on_disk(...)` arguments."""

import ast
from collections.abc import Sequence
from typing import cast

from adversarial_validator.sandbox.values import ON_DISK
from adversarial_validator.source.outline import last_name, strings_in


def with_files_inlined(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Turn `p = tmp_path / "a.csv"; p.write_text("1"); f(p)` into `f(on_disk("a.csv", "1"))`."""
    files, kept = _FileInliner(), []
    for statement in body:
        if not files.read(statement):
            kept.append(cast(ast.stmt, files.visit(statement)))
    return kept


class _FileInliner(ast.NodeTransformer):
    def __init__(self) -> None:
        self._values: dict[str, ast.expr] = {}
        self._contents: dict[str, str] = {}
        """The text written to each file, by file name."""

    def read(self, statement: ast.stmt) -> bool:
        """Note what the statement does, and return whether it only makes or removes a file."""
        match statement:
            case ast.Assign([ast.Name(variable)], value):
                self._values[variable] = value
                return not isinstance(value, ast.Constant) and bool(self._name_in(value))
            case ast.With([ast.withitem(ast.Call(args=[path, mode, *_]) as call)], inner):
                texts = [self._written_by(each) for each in inner]
                is_writing = last_name(call) == "open" and "w" in self._text_in(mode)
                return is_writing and all(texts) and self._write(path, "".join(texts))
            case ast.Expr(ast.Call(ast.Attribute(path, "write_text" | "write"))):
                return self._write(path, self._written_by(statement))
            case ast.Expr(ast.Call() as call) if last_name(call) in ("remove", "unlink"):
                return any(self._name_in(part) in self._contents for part in call.args)
        return False

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.expr) and (name := self._name_in(node)):
            is_made = name in self._contents or not isinstance(self._value(node), ast.Constant)
            if is_made:
                arguments: list[ast.expr] = [*map(ast.Constant, (name, self._contents.get(name)))]
                return ast.Call(ast.Name(ON_DISK), arguments, [])
        return self.generic_visit(node)

    def _write(self, path: ast.expr, text: str) -> bool:
        if name := self._name_in(path):
            self._contents[name] = text
        return bool(name)

    def _written_by(self, statement: ast.stmt) -> str:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="write" | "write_text"), [text, *_])):
                return self._text_in(text)
        return ""

    def _value(self, node: ast.expr) -> ast.expr:
        is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        return self._values.get(last_name(node), node) if is_read else node

    def _text_in(self, node: ast.expr) -> str:
        return "".join(strings_in([self._value(node)]))

    def _name_in(self, node: ast.expr) -> str:
        """Return the file name in a literal path such as `tmp_path / "a.csv"`, or else ""."""
        match self._value(node):
            case ast.Constant(str(text)):
                return text if text.replace(".", "_").replace("-", "_").isidentifier() else ""
            case ast.BinOp(ast.Name("tmp_path" | "tmpdir"), ast.Div(), last):
                return self._name_in(last)
            case ast.Call(ast.Attribute(ast.Name("tmp_path" | "tmpdir")), [last]):
                return self._name_in(last)
            case ast.Call(ast.Name("str"), [path]):
                return "" if isinstance(self._value(path), ast.Constant) else self._name_in(path)
        return ""
