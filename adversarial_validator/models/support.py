"""Finds the other statements of a reply that a function needs in order to run."""

import ast
import builtins
import symtable
import warnings

from adversarial_validator.models.fragments import Fragment, compiles

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def with_support(function: Fragment, name: str, fragments: list[Fragment]) -> list[Fragment]:
    """Return the function and every statement that it depends on, with the imports first."""
    usable = {f: _names_set(f.node) for f in fragments if _could_support(f, name)}
    chosen = {function}
    wanted = _globals_read(function) | {"*"}
    while found := [f for f, names in usable.items() if names & wanted and f not in chosen]:
        chosen.update(found)
        wanted.update(*map(_globals_read, found))
    # Imports lead, since a reply may give them after the code.
    ordered = [fragment for fragment in fragments if fragment in chosen]
    if function not in ordered:
        ordered.append(function)
    return sorted(ordered, key=lambda f: not isinstance(f.node, ast.Import | ast.ImportFrom))


def _could_support(fragment: Fragment, name: str) -> bool:
    if name in _names_set(fragment.node) or not compiles(fragment.source):
        return False
    if isinstance(fragment.node, (*_DEFINITIONS, ast.Import, ast.ImportFrom)):
        return True
    is_usage = bool(_globals_read(fragment) & {name, "print", "input"})
    return not is_usage and not _names_set(fragment.node) & vars(builtins).keys()


def _names_set(statement: ast.stmt) -> set[str]:
    """Return the names that a statement binds or mutates. A star import binds `*`."""
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    names = _names_changed(statement)
    for node in ast.walk(statement):
        match node:
            case ast.alias(name=imported, asname=alias):
                names.add(alias or imported.partition(".")[0])
            case ast.Name(id=name, ctx=ast.Store()):
                names.add(name)
            case ast.For() if _names_changed(node) & _variables_in(node.target):
                names |= _variables_in(node.iter)  # Changing each row changes the table.
    return names


def _names_changed(statement: ast.stmt) -> set[str]:
    """Return the names that are mutated, like `t` in `t[0].size = 1` or `t[0].append(1)`."""
    names = set()
    for node in ast.walk(statement):
        match node:
            case (
                ast.Subscript(value=owner, ctx=ast.Store())
                | ast.Attribute(value=owner, ctx=ast.Store())
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)))
            ):
                while isinstance(owner, ast.Subscript | ast.Attribute):
                    owner = owner.value
                if isinstance(owner, ast.Name):
                    names.add(owner.id)
    return names


def _variables_in(node: ast.expr) -> set[str]:
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return names - vars(builtins).keys()


def _globals_read(fragment: Fragment) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        try:
            scopes = [symtable.symtable(fragment.source, "<reply>", "exec")]
        except SyntaxError:  # It is in the syntax of the project's newer Python.
            scopes = [symtable.symtable(ast.unparse(fragment.node), "<reply>", "exec")]
    names: set[str] = set()
    while scopes:
        scope = scopes.pop()
        scopes.extend(scope.get_children())
        names.update(
            symbol.get_name()
            for symbol in scope.get_symbols()
            if symbol.is_global() and (symbol.is_referenced() or symbol.is_declared_global())
        )
    return names
