"""Listing a project's tests from their syntax trees."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from adversarial_validator.project.testing.configuration import configuration_for
from adversarial_validator.sampling import grouped
from adversarial_validator.source.files import split_lines
from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.imports import imports_in, module_file, module_name
from adversarial_validator.source.outline import Function, first_line, last_line, last_name
from adversarial_validator.source.targets import python_files
from adversarial_validator.source.trees import Tree, is_test_code, text_of

_ASSERTS = re.compile(r"assert(_\w+|[A-Z]\w*)|raises|warns|deprecated_call|fail")
_Located = tuple[Function, Path, Tree]


@dataclass(frozen=True)
class ProjectTest:
    node_id: str
    file: str
    line: int
    source: str
    """The test's source, with its decorators."""
    has_assertion: bool
    """Whether the test, or a helper that it calls, checks something that could be false."""


def tests_in(root: Path) -> list[ProjectTest]:
    return [test for file in files_of_tests(root) for test in tests_of(root, file)]


tests_in.__test__ = False  # type: ignore[attr-defined]


def files_of_tests(root: Path) -> list[str]:
    settings = cache(partial(configuration_for, root))
    files = python_files(root)
    return [f.relative_to(root).as_posix() for f in files if settings(f.parent).is_test_file(f)]


def tests_of(root: Path, file: str) -> list[ProjectTest]:
    tree = Tree(text_of(root / file))
    lines, helpers = split_lines(tree.text), _Helpers(root)
    # As at run time, the last definition of a name wins.
    return [
        ProjectTest(
            f"{file}::{name}",
            file,
            node.lineno,
            "".join(lines[first_line(node) - 1 : last_line(node)]),
            helpers.asserts(node, root / file, tree),
        )
        for name, node in dict(_tests(tree.module.body, tree.module)).items()
    ]


def _tests(body: list[ast.stmt], module: ast.Module) -> Iterator[tuple[str, Function]]:
    for node in body:
        if isinstance(node, Function) and node.name.startswith("test"):
            if "fixture" not in map(last_name, node.decorator_list):
                yield node.name, node
        elif isinstance(node, ast.ClassDef):
            family = _family(node, module)
            bases = [last_name(base) for each in family for base in each.bases]
            if node.name.startswith("Test") or any(base.endswith("TestCase") for base in bases):
                members = [member for each in reversed(family) for member in each.body]
                own = [m for m in members if m in node.body or isinstance(m, Function)]
                yield from ((f"{node.name}::{name}", test) for name, test in _tests(own, module))


def _family(node: ast.ClassDef, module: ast.Module) -> list[ast.ClassDef]:
    """Return the class, and the classes of the same file from which it inherits."""
    earlier = {
        each.name: each
        for each in module.body
        if isinstance(each, ast.ClassDef) and each.lineno < node.lineno
    }
    bases = [earlier[name] for name in map(last_name, node.bases) if name in earlier]
    return [node, *(each for base in bases for each in _family(base, module))]


class _Helpers:
    """Follows calls through a test's own file, and through the test code that it imports."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._tree = cache(lambda path: Tree(text_of(path)))
        self._functions = cache(_functions_by_name)
        self._neighbours = cache(self._find_neighbours)

    def asserts(self, test: Function, path: Path, tree: Tree) -> bool:
        reached = reachable([(test, path, tree)], lambda place: self._called(*place))
        return any(_is_assertion(node) for function, *_ in reached for node in ast.walk(function))

    def _called(self, caller: Function, path: Path, tree: Tree) -> Iterator[_Located]:
        names = {last_name(node) for node in ast.walk(caller) if isinstance(node, ast.Call)}
        for place, other in [(path, tree), *self._neighbours(path, tree)]:
            yield from ((f, place, other) for n in names for f in self._functions(other).get(n, []))

    def _find_neighbours(self, path: Path, tree: Tree) -> list[tuple[Path, Tree]]:
        folders = [folder for folder in path.parents if folder.is_relative_to(self._root)]
        own = module_name(path, self._root)
        imports = imports_in(ast.walk(tree.module), own, is_package=path.stem == "__init__")
        meanings = {"conftest"}.union(*imports)
        files = {module_file(folder, meaning) for folder in folders for meaning in meanings}
        return [
            (file, self._tree(file))
            for file in files
            if file and file != path and is_test_code(file.relative_to(self._root).as_posix())
        ]


def _functions_by_name(tree: Tree) -> dict[str, list[Function]]:
    functions = (node for node in ast.walk(tree.module) if isinstance(node, Function))
    return grouped(functions, lambda function: function.name)


def _is_assertion(node: ast.AST) -> bool:
    match node:
        case ast.Assert(test=ast.Constant(value=value)):
            return not value  # `assert False` marks a line that must not be reached.
        case ast.Assert(test=test):
            return not _is_vacuous(test)
        case ast.Raise(exc=ast.expr() as error):
            return last_name(error) == "AssertionError"
        case ast.Call(args=arguments) if _ASSERTS.fullmatch(name := last_name(node)):
            if not re.match("assert[A-Z]", name) or name.startswith(("assertRaises", "assertLogs")):
                return True
            is_same = len(arguments) > 1 and _is_same(*arguments[:2])
            return not is_same and not (arguments and all(map(_is_vacuous, arguments)))
    return False


def _is_vacuous(test: ast.expr) -> bool:
    match test:
        case ast.Tuple(elts=[_, *_]):
            return True
        case ast.BoolOp(op=ast.Or(), values=values):
            if any(isinstance(value, ast.Constant) and value.value for value in values):
                return True
        case ast.Compare(left=left, comparators=[right]) if _is_same(left, right):
            return True
    return not any(isinstance(node, ast.Name) for node in ast.walk(test))


def _is_same(left: ast.expr, right: ast.expr) -> bool:
    """Return whether both are the same expression. Calls never are, as their results may differ."""
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(left))
    return not has_call and ast.dump(left) == ast.dump(right)
