"""Rebuilds a newer Python's tree from our own nodes, with positions, so `ast.unparse` takes it."""

import ast
from typing import Any

_TYPE_PARAMETERS = {
    kind: type(kind, (ast.AST,), {}) for kind in ("TypeVar", "TypeVarTuple", "ParamSpec")
}


def rebuild(data: Any, field: str = "") -> Any:
    """Undo `server.flatten`. Raise `SyntaxError` for a node that has no equivalent here."""
    if isinstance(data, list):
        return [rebuild(part) for part in data]
    if not isinstance(data, tuple):
        return data
    name, fields = data[0], {key: rebuild(part, key) for key, part in data[1].items()}
    if name == "TypeAlias" and not hasattr(ast, name):
        name, fields["targets"], fields["type_comment"] = "Assign", [fields.pop("name")], None
    kind: Any = getattr(ast, name, None) or _TYPE_PARAMETERS.get(name)
    if not kind:
        problem = f"advval reads a {name} only if it is installed under that Python itself"
        raise SyntaxError(problem, ("<unknown>", fields.get("lineno"), None, None))
    node = kind.__new__(kind)
    vars(node).update(fields)
    # Walks and dumps then see what our nodes lack, such as type parameters. `unparse` drops it.
    known = kind._fields + ast.stmt._attributes
    if extra := [key for key, part in fields.items() if part and key not in known]:
        node._fields = (*kind._fields, *extra)
    if name == "JoinedStr" and field != "format_spec" and not _is_spellable(node):
        return _as_format_call(node)
    return node


def _is_spellable(node: ast.JoinedStr) -> bool:
    """Tell whether our Python can write this f-string. Before 3.12, some could not be written."""
    try:
        ast.parse(ast.unparse(node))
    except (SyntaxError, ValueError):
        return False
    return True


def _as_format_call(node: ast.JoinedStr) -> ast.expr:
    arguments: list[ast.expr] = []

    def template(part: ast.expr | None) -> str:
        match part:
            case ast.Constant(value=str(text)):
                return text.replace("{", "{{").replace("}", "}}")
            case ast.JoinedStr(values=values):
                return "".join(map(template, values))
            case ast.FormattedValue(value=value, conversion=conversion, format_spec=spec):
                arguments.append(value)
                converter = f"!{chr(conversion)}" if conversion > 0 else ""
                return f"{{{converter}:{template(spec)}}}"
        return ""

    method = ast.Attribute(ast.Constant(template(node)), "format", ast.Load())
    return ast.fix_missing_locations(ast.copy_location(ast.Call(method, arguments, []), node))
