"""Refusing a proposal that could rig its measurement, which runs in the same process."""

import ast
import re
from collections.abc import Iterator

from adversarial_validator.source.outline import Outline, local_names, walk_body

_PURE_MODULES = frozenset(
    "array base64 binascii bisect calendar cmath collections copy dataclasses datetime decimal "  # noqa: SIM905
    "difflib enum fractions functools graphlib hashlib heapq ipaddress itertools json math numbers "
    "operator queue random re statistics string struct textwrap typing unicodedata zlib".split()
)
_INTROSPECTION = frozenset(
    "attrgetter breakpoint builtins ctypes delattr eval exec gc get_type_hints getattr globals "  # noqa: SIM905
    "importlib inspect locals methodcaller open os setattr sys threading update_wrapper vars "
    "wraps cr_frame f_back f_builtins f_globals f_locals gi_frame tb_frame".split()
)
_MUTATORS = frozenset({"add", "append", "clear", "extend", "insert", "pop", "setdefault", "update"})


def overreach(original: Outline, proposal: Outline) -> str | None:
    """Describe how the proposal reaches beyond its arguments where the original does not."""
    allowed = {*_reaches(original), *(f"imports {name}" for name in _imported(original.tree))}
    return next((reach for reach in _reaches(proposal) if reach not in allowed), None)


def _reaches(code: Outline) -> Iterator[str]:
    own = set(local_names(code.function)) - set(_imported(code.function))
    for name in _imported(code.function):
        if name not in _PURE_MODULES:
            yield f"imports {name}"
    for node in walk_body(code.function):
        match node:
            case ast.Global(names=names):
                yield from (f"rebinds the global {name}" for name in names)
            case ast.Attribute(attr=name, ctx=ast.Store() | ast.Del()):
                yield f"sets the attribute {name}"
            case ast.Attribute(attr=name) | ast.alias(name=name) if (
                name.startswith("_") or name in _INTROSPECTION
            ):
                yield f"uses {name}"
            case ast.Name(id=name) if name.startswith(("__", "_advval")) or (
                name in _INTROSPECTION and name not in own
            ):
                yield f"uses {name}"
            case ast.Constant(value=str(name)) if re.fullmatch("__[a-z]+__", name):
                yield f"uses {name}"
            case ast.ClassDef():
                yield "defines a class"  # Its instances could claim to equal anything.
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store() | ast.Del()) if (
                name not in own
            ):
                yield f"changes the module's {name}"
            case ast.Attribute(value=ast.Name(id=name), attr=method) if (
                method in _MUTATORS
                and name not in own
                and isinstance(code.definitions.get(name), ast.Assign | ast.AnnAssign)
            ):
                yield f"changes the module's {name}"
            case ast.Attribute(attr="seed" | "setstate") | ast.alias(name="seed" | "setstate"):
                yield "reseeds random"


def _imported(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "").partition(".")[0]
