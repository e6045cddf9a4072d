"""Which tests of a file always run, and on nothing but what they state."""

import ast
import builtins
import copy
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path

from adversarial_validator.source.imports import bindings_of, module_location
from adversarial_validator.source.outline import (
    Function,
    dotted_name,
    is_main_guard,
    last_name,
    local_names,
    parameters_of,
)
from adversarial_validator.source.project import Place
from adversarial_validator.spec.assertions import Assertion, is_literal, read_assertions

_MOST_ROWS = 100
_SET_UP = {"setup", "setupclass", "setupmodule", "setupmethod", "setupfunction", "asyncsetup"}
_SET_UP |= {"run", "init", "loadtests", "pytestgeneratetests"}
_PATH_EDITS = {"sys.path.insert", "sys.path.append"}
_HARMLESS_CALLS = ("pathlib.", "os.path.", "re.compile", "pytest.param", "pytest.mark.")
_UNSAFE_MARKS = {"skip", "skipif", "xfail", "usefixtures", "filterwarnings"}
Row = dict[str, ast.expr]


class PlainTests:
    def __init__(
        self, path: Path, tree: ast.Module, resolve: Callable[[str, bool], Place | None]
    ) -> None:
        """`resolve` is given a dotted name, and whether this file edits `sys.path`."""
        self._path, self._tree, self._resolve = path, tree, resolve
        self._module = module_location(path)[1]
        self._imports: dict[str, str] = {}
        self._stars: list[str] = []
        self._own: set[str] = set()
        self._constants: dict[str, ast.expr] = {}
        self._edits_path = False

    def assertions(self) -> Iterator[Assertion]:
        if not all(map(self._take_in, self._tree.body)) or _sets_up(self._tree.body):
            return
        for node in _last_definitions(self._tree.body):
            if not isinstance(node, ast.ClassDef):
                yield from self._from_test(node, [], is_method=False)
            elif self._is_plain_class(node):
                for member in _last_definitions(node.body):
                    yield from self._from_test(member, node.decorator_list, is_method=True)

    def imported(self, name: str) -> str:
        head, dot, rest = name.partition(".")
        return self._imports[head] + dot + rest if head in self._imports else ""

    def is_builtin(self, name: str) -> bool:
        is_bound = name in self._own or name in self._imports
        return hasattr(builtins, name) and not is_bound and not self.definition(name)

    def definition(self, name: str) -> Place | None:
        if not name or name.partition(".")[0] in self._own:
            return None
        meanings = [self.imported(name), *(f"{source}.{name}" for source in self._stars)]
        places = {self._resolve(meaning, self._edits_path) for meaning in meanings if meaning}
        places.discard(None)
        is_certain = len(places) == 1 and (len(self._stars) < 2 or self.imported(name))
        return places.pop() if is_certain else None

    def _take_in(self, node: ast.stmt) -> bool:
        """Note what a top-level statement binds. False if it may do more than that."""
        match node:
            case ast.Import() | ast.ImportFrom():
                is_package = self._path.stem == "__init__"
                for name, meaning in bindings_of(node, self._module, is_package=is_package):
                    if name == "*":
                        self._stars.append(meaning)
                    elif self._imports.setdefault(name, meaning) != meaning:
                        self._bind(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._bind(node.name)
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                self._bind(name, value)
                if name == "pytestmark":
                    return all(map(self._is_label, getattr(value, "elts", [value])))
                return name != "__test__" and self._is_harmless(value)
            case ast.Expr(value=ast.Call(func=function)):
                self._edits_path = True
                return self.imported(dotted_name(function)) in _PATH_EDITS
            case _:
                return _is_docstring(node) or is_main_guard(node)
        return True

    def _bind(self, name: str, value: ast.expr | None = None) -> None:
        self._constants.pop(name, None)
        if value and name not in self._own:  # Bound twice, it may differ from test to test.
            self._constants[name] = value
        self._own.add(name)
        self._imports.pop(name, None)

    def _is_harmless(self, value: ast.expr) -> bool:
        calls = (part.func for part in ast.walk(value) if isinstance(part, ast.Call))
        return all(
            self.imported(name := dotted_name(call)).startswith(_HARMLESS_CALLS)
            or name in ("float", "set", "str")
            or self.imported(name) == "pytest.approx"
            or last_name(call) == "resolve"
            for call in calls
        )

    def _is_label(self, mark: ast.expr) -> bool:
        """A mark such as `slow`, which changes nothing about the run."""
        kind, _, name = self.imported(dotted_name(mark)).rpartition(".")
        return kind == "pytest.mark" and name not in _UNSAFE_MARKS

    def _is_plain_class(self, node: ast.ClassDef) -> bool:
        bases = [self.imported(dotted_name(base)) for base in node.bases]
        is_collected = bases == ["unittest.TestCase"] or (not bases and node.name[:4] == "Test")
        has_only_methods = all(isinstance(n, Function) or _is_docstring(n) for n in node.body)
        return is_collected and has_only_methods and not node.keywords and not _sets_up(node.body)

    def _from_test(
        self, test: ast.stmt, inherited: Sequence[ast.expr], *, is_method: bool
    ) -> Iterator[Assertion]:
        if not isinstance(test, ast.FunctionDef) or not test.name.startswith("test"):
            return
        marks = [*inherited, *test.decorator_list]
        tables = [self._table(mark) for mark in marks if not self._is_label(mark)]
        parameters = {parameter.arg for parameter in parameters_of(test)[is_method:]}
        imports = [node for node in test.body if isinstance(node, ast.Import | ast.ImportFrom)]
        names = self._with_imports(imports, local_names(test))
        body = [node for node in test.body if node not in imports]
        constants = {n: v for n, v in self._constants.items() if isinstance(v, ast.Constant)}
        for rows in islice(product(*tables), _MOST_ROWS):
            values = {name: value for row in rows for name, value in row.items()}
            if values.keys() == parameters:  # Any other parameter is a fixture.
                yield from read_assertions(body, constants | values, names)

    def _with_imports(self, imports: Sequence[ast.stmt], local: Sequence[str]) -> "PlainTests":
        """The names as one test sees them."""
        names = copy.copy(self)
        names._imports = {n: meaning for n, meaning in self._imports.items() if n not in local}
        names._own, names._constants = set(self._own), {}
        for node in imports:
            names._take_in(node)
        names._own = (names._own | set(local)) - names._imports.keys()
        return names

    def _table(self, mark: ast.expr) -> list[Row]:
        """The rows of a `parametrize`. Any other decorator has none, so its test is left out."""
        match mark:
            case ast.Call(func=function, args=[header, table], keywords=options) if (
                self.imported(dotted_name(function)) == "pytest.mark.parametrize"
                and all(option.arg == "ids" for option in options)
                and is_literal(header)
            ):
                given = ast.literal_eval(header)
                names = given.replace(",", " ").split() if isinstance(given, str) else given
                table = self._constants.get(dotted_name(table), table)
                if isinstance(table, ast.List | ast.Tuple) and isinstance(names, list | tuple):
                    is_bare = isinstance(given, str) and len(names) == 1
                    rows = (self._cells(row, is_bare) for row in table.elts)
                    return [dict(zip(names, r, strict=True)) for r in rows if len(r) == len(names)]
        return []

    def _cells(self, row: ast.expr, is_bare: bool) -> list[ast.expr]:
        if isinstance(row, ast.Call) and self.imported(dotted_name(row.func)) == "pytest.param":
            return row.args if all(option.arg == "id" for option in row.keywords) else []
        if is_bare:
            return [row]
        return row.elts if isinstance(row, ast.List | ast.Tuple) else []


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _last_definitions(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """A test that a later one of its name replaces never runs."""
    return list({n.name: n for n in body if isinstance(n, Function | ast.ClassDef)}.values())


def _sets_up(body: Sequence[ast.stmt]) -> bool:
    return any(
        node.name.replace("_", "").lower() in _SET_UP
        or any("autouse" in ast.unparse(decorator) for decorator in node.decorator_list)
        for node in body
        if isinstance(node, Function)
    )
