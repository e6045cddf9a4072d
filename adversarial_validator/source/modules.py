"""Summarises what a check needs to know about one file, without keeping its syntax tree."""

import ast
import builtins
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from adversarial_validator.source.files import SourceFile, parse_module, split_lines
from adversarial_validator.source.imports import bindings_of, module_location
from adversarial_validator.source.outline import (
    Function,
    body_of,
    decorators,
    dotted_name,
    first_line,
    functions_in,
    is_main_guard,
    last_line,
    last_name,
    local_names,
    names_bound,
    strings_in,
)
from adversarial_validator.source.silencing import Marks
from adversarial_validator.source.targets import Target

# These neither call what they are given nor hand it to anyone else.
_QUIET_DECORATORS = {
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "overload", "final"),
    *("dataclass", "total_ordering", "unique", "runtime_checkable"),
}
_QUIET_BASES = {"ABC", "Generic", "NamedTuple", "Protocol", "TypedDict", *vars(builtins)}
_MUTATORS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem"),
    *("popleft", "put", "remove", "reverse", "set", "setdefault", "sort", "update"),
}
# In prose, a word is taken for a name only if it is written like code.
_CODE_WORD = re.compile(r"\b(?:\w+(?=[(\[]|\.\w)|\w*[_A-Z]\w*)|(?<=`)\w+")
_DOCTEST_IMPORT = re.compile(r">>> (?:from|import) (\w[\w.]*)")
_FILE_NAME = re.compile(r"\w[\w./-]{0,100}\.[a-z]\w{0,6}")


def digest_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def words_in(text: str) -> set[str]:
    return set(_CODE_WORD.findall(text))


@dataclass(frozen=True)
class FunctionSummary:
    first_line: int
    last_line: int
    digest: str
    is_silenced: bool
    is_declaration: bool
    """Whether it is a protocol's or an abstract method, with no code of its own."""


@dataclass
class Unit:
    """Code that is depended on as a whole."""

    digest: str = ""
    uses: set[str] = field(default_factory=set)
    """The names that it uses, each with the attributes that follow it: `rates.FREE`."""

    def add(self, text: str, uses: set[str]) -> None:
        self.digest = digest_of(self.digest, text)
        self.uses |= uses


class Module:
    """One file's functions, imports and state, and the names that each part uses."""

    def __init__(self, path: Path, file: SourceFile, label: str = "") -> None:
        """Raise `InputError` if the file does not parse."""
        self.path, self.file = path, file
        self.root, self.name = module_location(path)
        self.digest = digest_of(file.saved_text)
        self.units: dict[str, Unit] = {}
        """The code of each top-level name."""
        self.on_import = Unit()
        self.imports: set[str] = set()
        """The dotted names that it imports, some of which are modules."""
        self.bindings: dict[str, set[str]] = defaultdict(set)
        """What each imported name stands for. `*` holds the modules that are imported whole."""
        self.state: set[str] = set()
        """The top-level names whose values may change between calls."""
        self.file_names: set[str] = set()
        """Strings that look like the names of data files."""
        self._looked_up: set[str] = set()
        """Names in annotations and defaults, which only have to exist for the import to work."""

        text = file.text
        tree = parse_module(text, label or str(path))
        lines = split_lines(text)
        self.classes = {node.name for node in tree.body if isinstance(node, ast.ClassDef)}
        self.functions = _definitions(tree, lines, Marks(text))
        docstring = ast.get_docstring(tree) or ""
        self.doctest_words = words_in(docstring) if ">>>" in docstring else set()
        self.imports.update(_DOCTEST_IMPORT.findall(text))
        self.has_dynamic_imports = bool(re.search("import_module|__import__|spec_from_file", text))
        tracks_subclasses = bool(re.search("__subclasses__|__init_subclass__", text))
        for node in tree.body:
            if not is_main_guard(node):
                self._read(node, _text_of(node, lines), tracks_subclasses)
        self.on_import.add(repr(sorted(self._looked_up)), set())

    def target(self, name: str, label: str) -> Target:
        return Target(self.file, name, label, self.name, self.path, self.root)

    def _read(self, node: ast.stmt, text: str, tracks_subclasses: bool) -> None:
        parts, is_package = list(ast.walk(node)), self.path.name == "__init__.py"
        uses = _names_in(parts)
        strings = strings_in(parts)
        self.file_names.update(filter(_FILE_NAME.fullmatch, strings))
        for part in parts:
            if isinstance(part, ast.Import | ast.ImportFrom):
                for name, meaning in bindings_of(part, self.name, is_package=is_package):
                    self.bindings[name].add(meaning)
                    self.imports.add(meaning)
                if isinstance(part, ast.Import):
                    self.imports.update(alias.name for alias in part.names)
            elif isinstance(part, Function):
                self.state.update(_changed_by(part, getattr(node, "name", part.name)))
        if isinstance(node, Function | ast.ClassDef):
            self.units.setdefault(node.name, Unit()).add(text, uses.union(*map(words_in, strings)))
            if self._may_be_registered(node, tracks_subclasses):
                self.on_import.add("", {node.name})
            for part in _run_by_defining(node):
                used = _names_in(list(ast.walk(part))) - _QUIET_BASES
                if _calls(part):
                    self.on_import.add(ast.dump(part), used)
                else:
                    self._looked_up |= used
            return
        self.on_import.add(text, uses)
        for part in parts:
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                self.units.setdefault(part.id, Unit()).uses.update(uses)
                value = getattr(node, "value", None)
                if isinstance(value, ast.Call) and last_name(value) in self.classes:
                    self.state.add(part.id)
            elif isinstance(part, Function | ast.ClassDef):
                self.units.setdefault(part.name, Unit()).uses.update(uses)

    def _may_be_registered(self, node: Function | ast.ClassDef, tracks_subclasses: bool) -> bool:
        """Tell whether defining it may register it where code can reach it without its name."""
        if decorators(node) - _QUIET_DECORATORS:
            return True
        if isinstance(node, Function):
            return False
        bases = set(map(last_name, node.bases)) - _QUIET_BASES
        return bool(node.keywords or bases - self.classes or (bases and tracks_subclasses))


def changed_variables(tree: ast.Module) -> set[str]:
    """Return the top-level names, other than those of definitions, that a function changes."""
    functions = ((node, part) for node in tree.body for part in ast.walk(node))
    changed = {
        name
        for node, part in functions
        if isinstance(part, Function)
        for name in _changed_by(part, getattr(node, "name", part.name))
    }
    assigned = (node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign))
    return changed & {name for node in assigned for name in names_bound(node)}


def _definitions(tree: ast.Module, lines: list[str], marks: Marks) -> dict[str, FunctionSummary]:
    silenced = {n.name for n in tree.body if isinstance(n, ast.ClassDef) and marks.silence(n)}
    classes = (node for node in tree.body if isinstance(node, ast.ClassDef))
    protocols = {node.name for node in classes if "Protocol" in map(last_name, node.bases)}
    return {
        name: FunctionSummary(
            first_line(node),
            last_line(node),
            digest_of(_text_of(node, lines)),
            marks.silence(node) or name.rpartition(".")[0] in silenced,
            _is_declaration(node, in_protocol=name.rpartition(".")[0] in protocols),
        )
        for name, node in functions_in(tree).items()
    }


def _is_declaration(function: Function, *, in_protocol: bool) -> bool:
    if not in_protocol and "abstractmethod" not in decorators(function):
        return False
    body = body_of(function)
    return all(isinstance(s, ast.Pass | ast.Raise) or ast.unparse(s) == "..." for s in body)


def _text_of(node: ast.stmt, lines: list[str]) -> str:
    return "".join(lines[first_line(node) - 1 : last_line(node)]).rstrip()


def _names_in(parts: list[ast.AST]) -> set[str]:
    return set(filter(None, map(dotted_name, parts)))


def _calls(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _run_by_defining(node: ast.stmt) -> Iterator[ast.AST]:
    """Yield the code that runs on definition: defaults, annotations, bases and class bodies."""
    if isinstance(node, Function):
        for part in ast.iter_child_nodes(node.args):
            if expression := part.annotation if isinstance(part, ast.arg) else part:
                yield expression
        yield from [*node.decorator_list, *filter(None, [node.returns])]
    elif isinstance(node, ast.ClassDef):
        yield from node.bases
        for member in node.body:
            yield from _run_by_defining(member)
    else:
        yield node


def _changed_by(function: Function, holder: str) -> Iterator[str]:
    """Yield the top-level names whose values a call may change."""
    changed: list[ast.expr] = []
    for node in ast.walk(function):
        match node:
            case ast.Global(names=names):
                yield from names
            case ast.Nonlocal():
                yield holder
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                changed.append(node.value)
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _MUTATORS:
                changed.append(owner)
            case ast.Call(func=ast.Name(id="next"), args=[iterator, *_]):
                changed.append(iterator)
    own = local_names(function) if changed else []
    for owner in changed:
        while isinstance(owner, ast.Attribute | ast.Subscript):
            owner = owner.value
        if isinstance(owner, ast.Name) and (owner.id == "cls" or owner.id not in own):
            yield holder if owner.id == "cls" else owner.id
