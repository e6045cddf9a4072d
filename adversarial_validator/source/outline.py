"""Describes one function within its module: its parts, and the code that it depends on."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, chain, takewhile
from typing import TypeAlias

from adversarial_validator.source.files import parse_module, split_lines, tree_of
from adversarial_validator.source.graphs import reachable

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Located: TypeAlias = ast.stmt | ast.expr | ast.keyword | ast.arg
CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
SETTER = "[setter]"
"""The suffix that turns a property's name into the name of its setter."""
_DISPATCHERS = {"singledispatch", "singledispatchmethod"}


def functions_in(tree: ast.Module) -> dict[str, Function]:
    """Map qualified names to functions and methods. As at run time, the last definition wins."""
    found: dict[str, Function] = {}
    for node in tree.body:
        if isinstance(node, Function):
            found[_own_name(node, tree)] = node
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                if isinstance(member, Function) and "deleter" not in decorators(member):
                    suffix = SETTER if "setter" in decorators(member) else ""
                    found[f"{node.name}.{_own_name(member, node)}{suffix}"] = member
    return found


def called_name(name: str) -> str:
    """Return `size` for `size[list]` or `size[setter]`, which have no name of their own."""
    return name.partition("[")[0]


def registered_types(function: Function) -> list[ast.expr]:
    """Return the types given to `@size.register(...)`, or else the annotation to dispatch on."""
    marks = [mark for mark in function.decorator_list if _registry_in(mark)]
    given = [mark.args[0] for mark in marks if isinstance(mark, ast.Call) and mark.args]
    annotations = [p.annotation for p in parameters_of(function) if p.annotation]
    return given or (annotations[:1] if marks else [])


def _registry_in(decorator: ast.expr) -> str:
    match decorator.func if isinstance(decorator, ast.Call) else decorator:
        case ast.Attribute(value=ast.Name(id=name), attr="register"):
            return name
    return ""


def _dispatcher_of(function: Function, scope: ast.Module | ast.ClassDef) -> str:
    """Return the singledispatch function that `function` is registered with, or ""."""
    name = next(filter(None, map(_registry_in, function.decorator_list)), "")
    for node in scope.body if name and registered_types(function) else ():
        if isinstance(node, Function) and node.name == name and decorators(node) & _DISPATCHERS:
            return name
        # Many things have a `register`, but only singledispatch bodies are named `_`.
        if isinstance(node, ast.ImportFrom) and name in names_bound(node) and function.name == "_":
            return name
    return ""


def _own_name(function: Function, scope: ast.Module | ast.ClassDef) -> str:
    if not (dispatcher := _dispatcher_of(function, scope)):
        return function.name
    namesakes = sum(getattr(node, "name", "") == function.name for node in scope.body)
    if namesakes == 1 and function.name != "_":
        return function.name
    types = (re.sub(r"\w+\.|[^\w|]", "", ast.unparse(each)) for each in registered_types(function))
    return f"{dispatcher}[{'|'.join(types)}]"


def decorators(node: Function | ast.ClassDef) -> set[str]:
    return {last_name(decorator) for decorator in node.decorator_list}


def last_name(node: ast.AST) -> str:
    """Return `c` for `c`, `a.b.c`, `a.b.c(...)` and `a.b.c[...]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def dotted_name(node: ast.AST) -> str:
    """Return "a.b.c" for that expression, and "" for any other kind of node."""
    if isinstance(node, ast.Attribute) and (owner := dotted_name(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def is_main_guard(node: ast.stmt) -> bool:
    if not isinstance(node, ast.If) or node.orelse:
        return False
    return ast.unparse(node.test) == "__name__ == '__main__'"


def has_assertion(node: ast.AST) -> bool:
    return any(
        isinstance(part, ast.Assert) or re.match(r"assert[A-Z]|raises$", last_name(part))
        for part in ast.walk(node)
    )


def is_test_definition(node: ast.stmt) -> bool:
    name = getattr(node, "name", "")
    return bool(re.match(r"test_|Test|\w+Tests?$", name)) and has_assertion(node)


def names_used(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def globals_used(node: ast.AST) -> set[str]:
    """Return the names that `node` uses, except where they are a function's own parameters."""
    if not isinstance(node, Function | ast.ClassDef):
        return names_used(node)
    hidden = {each.arg for each in parameters_of(node)} if isinstance(node, Function) else set()
    parts = ((part, globals_used(part)) for part in ast.iter_child_nodes(node))
    return {n for part, names in parts for n in names if not (n in hidden and part in node.body)}


def parameters_of(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


def defaults_of(arguments: ast.arguments) -> dict[str, ast.expr]:
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}


def mutable_defaults(function: Function) -> dict[str, ast.expr]:
    mutable = ast.List | ast.Dict | ast.Set | ast.Call
    return {name: d for name, d in defaults_of(function.args).items() if isinstance(d, mutable)}


def strings_in(nodes: Iterable[ast.AST]) -> list[str]:
    return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def statement_starts(function: Function) -> dict[int, int]:
    """Map each line of the body to the line by which coverage.py knows its statement."""
    statements = (node for node in walk_body(function) if isinstance(node, ast.stmt))
    return {
        line: node.lineno
        for node in sorted(statements, key=lambda node: node.lineno)
        for line in range(node.lineno, last_line(node) + 1)
        if not isinstance(node, Function | ast.ClassDef)
    }


def local_names(function: Function) -> list[str]:
    """Return every name bound inside the function, once each."""
    names = []
    for node in ast.walk(function):
        match node:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                names.append(name)
            case ast.alias():
                names += names_bound(node)
    return list(dict.fromkeys(names))


def body_of(function: Function) -> list[ast.stmt]:
    """Return the statements after the docstring."""
    return function.body[:] if ast.get_docstring(function) is None else function.body[1:]


def walk_body(function: Function) -> Iterator[ast.AST]:
    for statement in body_of(function):
        yield from ast.walk(statement)


def returns_value(function: Function) -> bool:
    return any(isinstance(n, ast.Return | ast.Yield) and n.value for n in walk_body(function))


def only_prints(function: Function) -> bool:
    return not returns_value(function) and "print" in map(last_name, walk_body(function))


def comment_in(lines: Iterable[str]) -> str:
    """Return the text of the comment that `lines` begin with."""
    comments = takewhile(lambda line: line.startswith("#"), map(str.strip, lines))
    return "\n".join(line.lstrip("# ") for line in comments)


def is_generator(function: Function) -> bool:
    pending: list[ast.AST] = [*function.body]
    for node in pending:
        if not isinstance(node, Function | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in pending)


def body_lines(function: Function) -> set[int]:
    return set(range(function.body[0].lineno, last_line(function) + 1))


def first_line(node: Located) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def last_line(node: Located) -> int:
    return node.end_lineno or node.lineno


_shared_tree = lru_cache(maxsize=8)(parse_module)
"""The outlines of one module's functions share its tree, so it must not be changed."""


class Outline:
    """One function, with its module's source and syntax tree."""

    def __init__(self, source: str, name: str) -> None:
        self.source = source
        self.name = name
        self.tree = _shared_tree(source)
        self.called = called_name(name)
        """The name that calls use."""
        functions = functions_in(self.tree)
        # In a model's version, a registered body is asked for by the name after its `def`.
        self.function = ({f.name: f for n, f in functions.items() if "[" in n} | functions)[name]
        self.lines = split_lines(source)
        self._line_starts = [0, *accumulate(map(len, self.lines))]

    @cached_property
    def definitions(self) -> dict[str, ast.stmt]:
        """The top-level statement that binds each name."""
        return {name: node for node in self.tree.body for name in names_bound(node)}

    @cached_property
    def holder(self) -> ast.stmt:
        """The top-level statement that holds the function: itself, or its class."""
        return self.statement_at(self.function.lineno)

    @property
    def enclosing(self) -> list[ast.ClassDef | ast.Module]:
        return [self.holder, self.tree] if isinstance(self.holder, ast.ClassDef) else [self.tree]

    @property
    def is_context_manager(self) -> bool:
        return bool(decorators(self.function) & {"contextmanager", "asynccontextmanager"})

    @cached_property
    def dispatcher(self) -> str:
        """The qualified name of the singledispatch function that this is or belongs to, or ""."""
        if decorators(self.function) & _DISPATCHERS:
            return self.name
        name, owner = _dispatcher_of(self.function, self.enclosing[0]), self.name.rpartition(".")[0]
        return f"{owner}.{name}" if name and owner else name

    @cached_property
    def other_bodies(self) -> dict[str, Function]:
        """The other bodies among which its dispatcher chooses, including the default."""
        scope, short_name = self.enclosing[0], self.dispatcher.rpartition(".")[2]
        return {
            name: node
            for name, node in (functions_in(self.tree).items() if short_name else ())
            if node is not self.function and node in scope.body
            if name == self.dispatcher or _dispatcher_of(node, scope) == short_name
        }

    @property
    def docstring(self) -> str:
        return ast.get_docstring(self.function) or ""

    @cached_property
    def description(self) -> str:
        """The docstring, or else the comment that opens the body, without any code or pragma."""
        above = self.lines[self.function.lineno : first_line(self.function.body[0]) - 1]
        comment = comment_in(filter(str.strip, reversed(above))).split("\n")[::-1]
        words = [line for line in comment if f"{self.function.name}(" in line or not tree_of(line)]
        return self.docstring or "\n".join(words)

    @cached_property
    def own_parts(self) -> list[ast.AST]:
        """The function and, for a method, everything in its class but the methods it never uses."""
        if not isinstance(self.holder, ast.ClassDef):
            return [self.function]
        members = list(ast.iter_child_nodes(self.holder))
        parts = [m for m in members if not isinstance(m, Function) or m.name in CONSTRUCTORS]
        return list(reachable([*parts, self.function], self._methods_used))

    @cached_property
    def dependencies(self) -> list[ast.stmt]:
        """Top-level statements that the function uses or its docstring names, in file order."""
        in_docstring = set(re.findall(r"\w+_\w+", self.docstring))
        wanted = in_docstring.union(*map(globals_used, self.own_parts))
        nodes = {name: node for name, node in self.definitions.items() if node is not self.holder}
        names = reachable(wanted, lambda name: globals_used(nodes[name]) if name in nodes else ())
        found = set(map(nodes.get, names))
        return [node for node in self.tree.body if node in found]

    @cached_property
    def helpers(self) -> list[Function]:
        """The module's functions, and its class's methods, that the function calls by name."""
        used = names_used(self.function)
        functions = [n for n in self.dependencies if isinstance(n, Function) and n.name in used]
        functions += self.other_bodies.values() if self.name == self.dispatcher else ()
        return functions + [m for m in self._methods_used(self.function) if m is not self.function]

    def _methods_used(self, user: ast.AST) -> list[Function]:
        used = {
            node.attr
            for node in ast.walk(user)
            if isinstance(node, ast.Attribute) and last_name(node.value) in ("self", "cls")
        }
        members = self.holder.body if isinstance(self.holder, ast.ClassDef) else []
        return [m for m in members if isinstance(m, Function) and m.name in used]

    def registrations(self, statement: ast.stmt) -> list[Function]:
        """Return the bodies that a top-level singledispatch function loses if it is redefined."""
        functions = (node for node in self.tree.body if isinstance(node, Function))
        name = getattr(statement, "name", None)
        return [node for node in functions if _dispatcher_of(node, self.tree) == name]

    def statement_at(self, line: int) -> ast.stmt:
        return next(node for node in self.tree.body if line <= last_line(node))

    def line_start(self, line: int) -> int:
        return self._line_starts[line - 1]

    def span(self, node: Located) -> tuple[int, int]:
        return (
            self._offset(node.lineno, node.col_offset),
            self._offset(last_line(node), node.end_col_offset or 0),
        )

    def line_span(self, node: ast.stmt) -> tuple[int, int]:
        """Return the offsets of a statement's whole lines, decorators included."""
        return self.line_start(first_line(node)), self.line_start(last_line(node) + 1)

    def text(self, node: Located) -> str:
        return self.source[slice(*self.span(node))]

    def whole_lines(self, node: ast.stmt) -> str:
        return self.source[slice(*self.line_span(node))]

    def indent(self, node: ast.stmt) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def starts_line(self, node: ast.stmt) -> bool:
        return len(self.indent(node)) == node.col_offset

    def _offset(self, line: int, byte_column: int) -> int:
        return self.line_start(line) + len(self.lines[line - 1].encode()[:byte_column].decode())


def names_bound(node: ast.AST) -> Iterator[str]:
    """Yield the names that `node` binds in its own scope, except under a main guard."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.Name(ctx=ast.Store()):
            yield node.id
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()])):
            yield from chain(*map(names_bound, node.orelse))
        case _ if not isinstance(node, ast.comprehension):
            yield from chain(*map(names_bound, ast.iter_child_nodes(node)))
