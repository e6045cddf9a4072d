"""What the code around a use says about it."""

import ast
import re

from adversarial_validator.source.outline import last_name
from adversarial_validator.source.trees import Tree

_BY_PLATFORM = re.compile(r"version|platform|os\.name|hasattr|find_spec|\bPY\d|isinstance")


def is_guarded(node: ast.AST, tree: Tree, errors: set[str]) -> bool:
    """Whether the code expects one of `errors` here, or first asks if this line can work."""
    inner = node
    for outer in tree.above(node):
        match outer:
            case ast.Try(body=body, handlers=handlers) if inner in body:
                caught = [handler.type or ast.Name("Exception") for handler in handlers]
                if any(last_name(part) in errors for each in caught for part in ast.walk(each)):
                    return True
            case ast.With(items=items):
                for text in map(ast.unparse, items):
                    if re.search("[rR]aises", text) or errors & set(re.findall(r"\w+", text)):
                        return True
            case ast.If(test=test) | ast.IfExp(test=test) if inner is not test:
                if _BY_PLATFORM.search(ast.unparse(test)) and _may_decide(test, node):
                    return True
            case ast.ExceptHandler() if "ImportError" in errors:
                return True
        inner = outer
    return False


def _may_decide(test: ast.expr, node: ast.AST) -> bool:
    """A test of a type or an attribute says nothing of a use that it does not name."""
    calls = [
        part
        for part in ast.walk(test)
        if isinstance(part, ast.Call) and last_name(part) in ("isinstance", "hasattr") and part.args
    ]
    if not calls:
        return bool(re.search(r"sys\.|platform\.|os\.name|find_spec|\bPY\d", ast.unparse(test)))
    return any(ast.unparse(node).startswith(ast.unparse(call.args[0]) + ".") for call in calls)


def is_for_types_only(node: ast.AST, tree: Tree) -> bool:
    return tree.is_in_annotation(node) or any(
        isinstance(outer, ast.If) and last_name(outer.test) == "TYPE_CHECKING"
        for outer in tree.above(node)
    )


def is_taken_as_value(node: ast.expr, tree: Tree) -> bool:
    """Whether it is dropped, or used in a way in which no coroutine can be."""
    match parent := tree.parents[node]:
        case ast.Expr() | ast.BinOp() | ast.UnaryOp() | ast.Subscript() | ast.FormattedValue():
            return True
        case ast.Compare(ops=[operator]):
            return not isinstance(operator, ast.Is | ast.IsNot)
        case ast.If() | ast.While() | ast.For() | ast.Assert() | ast.AugAssign():
            return True
        case ast.comprehension(iter=source):
            return source is node
        case ast.Attribute(attr=name):
            return name not in ("close", "send", "throw") and not name.startswith(("cr_", "__"))
        case ast.Call(func=ast.Name(id="len" | "sum" | "sorted" | "list" | "int" | "float")):
            return True
        case ast.Assign(targets=[ast.Tuple()]):
            return True
        case ast.Assign(targets=[ast.Name(id=name)]) if isinstance(node, ast.Call):
            uses = [
                each
                for each in ast.walk(tree.function_of(parent) or tree.module)
                if isinstance(each, ast.Name) and each.id == name and each.lineno > parent.lineno
            ]
            first = min(
                uses, key=lambda use: (use.lineno, isinstance(use.ctx, ast.Store)), default=None
            )
            return bool(
                first and isinstance(first.ctx, ast.Load) and is_taken_as_value(first, tree)
            )
    return False
