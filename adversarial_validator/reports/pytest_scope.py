"""The names in an emitted test file: which of ours it needs, kept clear of the user's."""

import ast
import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from adversarial_validator.sandbox.values import helper_names

_HELPER_FILES = (
    Path(__file__).with_name("pytest_helpers.py"),
    Path(__file__).parents[1] / "sandbox" / "worker" / "doctests.py",
    Path(__file__).parents[1] / "sandbox" / "worker" / "entering.py",
    Path(__file__).parents[1] / "sandbox" / "worker" / "fakes.py",
    Path(__file__).parents[1] / "sandbox" / "worker" / "omitting.py",
)
_THIRD_PARTY = ("hypothesis", "pytest")
_CONSTANTS = ("CODE", "MODULES", "PATHS", "VARIABLES")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Scope:
    """Hands out our names, and remembers the imports and helpers that they need.

    A tested function may be called `same`, `list` or `settings`; ours then becomes `same_`.
    """

    def __init__(self, imports: Iterable[str], parameters: Iterable[str]) -> None:
        self._theirs = {
            name: origin for line in imports for name, origin in _bindings(ast.parse(line))
        }
        self._taken = {*self._theirs, *parameters}
        source = "\n".join(path.read_text(encoding="utf-8") for path in _HELPER_FILES)
        tree = ast.parse(source)
        self._lines = source.splitlines()
        self._definitions = {n.name: n for n in tree.body if isinstance(n, _Definition)}
        self._importable = {n: of for n, of in _bindings(tree) if n not in self._definitions}
        self._imported: dict[str, tuple[str, str]] = {}
        self._helpers: dict[str, str] = {}
        self.substitutes: dict[str, str] = {}
        """Helpers to use in place of others."""

    @property
    def their_names(self) -> list[str]:
        return list(self._theirs)

    def free(self, name: str) -> str:
        """`name`, or a variant of it that hides nothing of the user's."""
        while name in self._taken:
            name += "_"
        return name

    def use(self, name: str) -> str:
        """What the file calls a helper, a builtin or one of the helpers' imports."""
        name = self.substitutes.get(name, name)
        if name in self._theirs and self._theirs[name] == self._importable.get(name):
            return name
        local = self.free(name)
        if name in self._importable:
            self._imported[local] = self._importable[name]
        elif name in self._definitions:
            if name not in self._helpers:
                self._helpers[name] = ""  # Helpers may call themselves.
                self._helpers[name] = self._copy(self._definitions[name])
        elif local != name and name not in _CONSTANTS:
            self._imported[local] = ("builtins", name)
        return local

    def localised(self, call: str) -> str:
        """`call`, with the helpers that it names under the file's names for them."""
        tree = ast.parse(call.strip(), mode="eval")
        names = helper_names(tree, self._theirs)
        for name in names:
            name.id = self.use(name.id)
        return ast.unparse(tree) if names else call

    def helpers(self) -> list[str]:
        return [self._helpers[name] for name in self._definitions if name in self._helpers]

    def import_blocks(self, theirs: Iterable[str], project: list[str]) -> list[list[str]]:
        """Imports from the standard library, from packages and from the project, each sorted."""
        bindings = [(local, origin) for local, origin in self._imported.items()]
        bindings += [binding for line in theirs for binding in _bindings(ast.parse(line))]
        blocks: list[list[str]] = [[], [], []]
        for module, statement in _statements(set(bindings)):
            package = module.partition(".")[0]
            is_ours = any(module == origin[0] for origin in self._imported.values())
            if package in sys.stdlib_module_names and (is_ours or package not in project):
                blocks[0].append(statement)
            else:
                blocks[1 if is_ours and package in _THIRD_PARTY else 2].append(statement)
        return blocks

    def _copy(self, definition: _Definition) -> str:
        lines = list(self._lines)
        names = [node for node in ast.walk(definition) if isinstance(node, ast.Name)]
        for node in sorted(names, key=lambda node: -node.col_offset):
            is_global = node.id in self._importable or node.id in self._definitions
            if is_global or node.id in _CONSTANTS or hasattr(builtins, node.id):
                line = lines[node.lineno - 1]
                lines[node.lineno - 1] = (
                    line[: node.col_offset] + self.use(node.id) + line[node.end_col_offset :]
                )
        start = definition.lineno - 1 - len(definition.decorator_list)
        text = "\n".join(lines[start : definition.end_lineno])
        return re.sub(
            rf"(def|class) {definition.name}\b", rf"\1 {self.free(definition.name)}", text
        )


def _bindings(tree: ast.Module) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each imported name, with its module and its name there ("" for a whole module)."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], (alias.name, "")
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, (node.module or "", alias.name)


def _statements(bindings: set[tuple[str, tuple[str, str]]]) -> Iterator[tuple[str, str]]:
    members: dict[tuple[str, str], list[str]] = defaultdict(list)
    for local, (module, name) in sorted(bindings, key=lambda binding: binding[1]):
        if not name:
            is_plain = local == module.partition(".")[0]
            yield module, f"import {module}" if is_plain else f"import {module} as {local}"
        elif local == name:
            members[module, ""].append(name)
        else:
            members[module, local].append(f"{name} as {local}")
    for (module, _), names in sorted(members.items()):
        yield module, f"from {module} import {', '.join(names)}"
