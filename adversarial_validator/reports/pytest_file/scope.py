"""Tracks the names in an emitted test file, so that ours never clash with the user's."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from adversarial_validator.sandbox.values import helper_names

_HELPER_FILES = (
    Path(__file__).with_name("helpers.py"),
    Path(__file__).with_name("borrowing.py"),
    *(
        Path(__file__).parents[2] / "sandbox" / "worker" / f"{name}.py"
        for name in ("doctests", "entering", "fakes", "files", "omitting", "pausing", "summaries")
    ),
)
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class FileScope:
    """Hands out our names, and remembers the imports and helpers that they need.

    A tested function may be called `same`, `list` or `settings`; ours then becomes `same_`.
    """

    def __init__(self, imports: Iterable[str], parameters: Iterable[str], shared: str = "") -> None:
        """`shared` is the module from which helpers are imported. With none, they are copied."""
        self._shared = shared
        self._theirs = {
            name: origin for line in imports for name, origin in _bindings(ast.parse(line))
        }
        self._taken = {*self._theirs, *parameters}
        self._lines, self._definitions, self._importable = _library()
        self._imported: dict[str, tuple[str, str]] = {}
        self._helpers: dict[str, str] = {}

    @property
    def their_names(self) -> list[str]:
        return list(self._theirs)

    def free(self, name: str) -> str:
        """Return `name`, with underscores added until it hides nothing of the user's."""
        while name in self._taken:
            name += "_"
        return name

    def local(self, name: str) -> str:
        """Return a name for a test's own variable that hides no import and no helper."""
        is_taken = any(name in each for each in (self._theirs, self._importable, self._definitions))
        return self.local(f"{name}_") if is_taken or name == "list" else name

    def use(self, name: str) -> str:
        """Add a helper, a builtin or an import to the file, and return its name there."""
        if name in self._theirs and self._theirs[name] == self._importable.get(name):
            return name
        local = self.free(name)
        if name in self._importable:
            self._imported[local] = self._importable[name]
        elif name in self._definitions and self._shared:
            self._imported[local] = (self._shared, name)
        elif name in self._definitions:
            if name not in self._helpers:
                self._helpers[name] = ""  # Helpers may call themselves.
                self._helpers[name] = self._copy(self._definitions[name])
        elif local != name:
            self._imported[local] = ("builtins", name)
        return local

    def localised(self, call: str) -> str:
        """Return `call` with each helper under the name that this file gives it."""
        tree = ast.parse(call.strip(), mode="eval")
        names = helper_names(tree, self._theirs)
        for name in names:
            name.id = self.use(name.id)
        return ast.unparse(tree) if names else call

    def helpers(self) -> list[str]:
        return [self._helpers[name] for name in self._definitions if name in self._helpers]

    def own_imports(self) -> list[str]:
        return list(_statements(set(self._imported.items())))

    def their_imports(self, wanted: Callable[[str], bool]) -> list[str]:
        """Return the user's imports from the top-level packages that are `wanted`."""
        theirs = self._theirs.items()
        return list(_statements({(n, of) for n, of in theirs if wanted(of[0].partition(".")[0])}))

    def _copy(self, definition: Definition) -> str:
        """Return a helper's source, renamed for this file, and add whatever it uses."""
        lines = list(self._lines)
        own = {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)}
        names = [node for node in ast.walk(definition) if isinstance(node, ast.Name)]
        for node in sorted(names, key=lambda node: -node.col_offset):
            is_global = node.id in self._importable or node.id in self._definitions
            is_global = is_global and node.id not in own
            if is_global or hasattr(builtins, node.id):
                line = lines[node.lineno - 1]
                lines[node.lineno - 1] = (
                    line[: node.col_offset] + self.use(node.id) + line[node.end_col_offset :]
                )
        start = definition.lineno - 1 - len(definition.decorator_list)
        text = "\n".join(lines[start : definition.end_lineno])
        name = definition.name
        return re.sub(rf"(def|class) {name}\b", rf"\1 {self.free(name)}", text)


def is_helper(name: str) -> bool:
    return name in _library()[1]


@cache
def _library() -> tuple[list[str], dict[str, Definition], dict[str, tuple[str, str]]]:
    """Return the lines of the helpers' files, their definitions, and the names that they import."""
    source = "\n".join(path.read_text(encoding="utf-8") for path in _HELPER_FILES)
    tree = ast.parse(source)
    definitions = {node.name: node for node in tree.body if isinstance(node, Definition)}
    importable = {name: origin for name, origin in _bindings(tree) if name not in definitions}
    return source.splitlines(), definitions, importable


def _bindings(tree: ast.Module) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each imported name, with its module and its name there ("" for a whole module)."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], (alias.name, "")
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, (node.module or "", alias.name)


def _statements(bindings: set[tuple[str, tuple[str, str]]]) -> Iterator[str]:
    members: dict[tuple[str, str], list[str]] = defaultdict(list)
    for local, (module, name) in sorted(bindings, key=lambda binding: binding[1]):
        if not name:
            is_plain = local == module.partition(".")[0]
            yield f"import {module}" if is_plain else f"import {module} as {local}"
        elif local == name:
            members[module, ""].append(name)
        else:
            members[module, local].append(f"{name} as {local}")
    for (module, _), names in sorted(members.items()):
        yield f"from {module} import {', '.join(names)}"
