"""Works out, from the text alone, what importing or calling a module can reach."""

import ast
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import parse_module, read_source
from adversarial_validator.source.imports import imports_in, module_file, with_packages
from adversarial_validator.source.outline import Function, is_main_guard, last_name, names_used

# This is an allow list, so an unknown module counts as able to do anything.
_PURE_MODULES = frozenset(
    {"__future__", "abc", "array", "bisect", "calendar", "cmath", "collections", "copy"}
    | {"dataclasses", "datetime", "decimal", "difflib", "enum", "fractions", "functools"}
    | {"graphlib", "hashlib", "heapq", "itertools", "json", "math", "numbers", "operator"}
    | {"queue", "random", "re", "statistics", "string", "struct", "textwrap", "time", "typing"}
    | {"collections.abc", "unicodedata", "base64", "contextlib", "html", "types", "zoneinfo"}
)
_IMPURE_BUILTINS = {"__builtins__", "__import__", "breakpoint", "eval", "exec", "help", "open"}
_CHOICES = (
    *(ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.For, ast.While, ast.comprehension),
    *(ast.Try, ast.TryStar, ast.With),
)


@dataclass(frozen=True)
class Reach:
    project_names: tuple[str, ...]
    """The top-level names of the project's modules that may be imported."""
    is_pure: bool
    """None of the code has a means of changing files, starting processes or using the network."""
    is_import_plain: bool
    """No top-level statement makes a choice or calls the project's own code."""


def reach_of(
    module: str,
    root: Path | None,
    texts: Iterable[str],
    calls: Collection[str] = (),
    *,
    is_package: bool,
) -> Reach:
    """`texts` are the versions of `module` and what is imported with it. `calls` run later."""
    texts = [*texts, *calls]
    seen, names, is_pure = {module}, {module.partition(".")[0]}, True
    own_import = f"import {module}" if "." in module else ""  # It loads the packages above.
    waiting: list[tuple[str, str | Path, bool]]
    waiting = [(module, text, is_package) for text in (own_import, *texts)]
    trees, is_readable = [], True
    while waiting:
        importer, code, is_package = waiting.pop()
        try:
            tree = parse_module(code if isinstance(code, str) else read_source(code).text)
        except InputError:
            is_pure = is_readable = False
            continue
        if code not in calls:
            trees.append(tree)
        nodes = [node for part in tree.body if not is_main_guard(part) for node in ast.walk(part)]
        is_pure &= not any(isinstance(n, ast.Name) and n.id in _IMPURE_BUILTINS for n in nodes)
        imports = list(imports_in(nodes, importer, is_package=is_package))
        modules = {name for source, _ in imports for name in with_packages(source)}
        for name in sorted(modules | {asked for _, asked in imports}):
            top = name.partition(".")[0]
            is_standard = top in sys.stdlib_module_names and top not in names
            file = root and module_file(root, name)
            if file and not is_standard:
                names.add(top)
            if file and name not in seen:
                seen.add(name)
                waiting.append((name, file, file.name == "__init__.py"))
            is_known = name in seen or (is_standard and name in _PURE_MODULES)
            is_pure &= is_known or (name not in modules and not _is_compiled(root, name))
    return Reach(tuple(sorted(names)), is_pure, is_readable and _load_plainly(trees))


def _load_plainly(trees: list[ast.Module]) -> bool:
    own = {n.name for tree in trees for n in tree.body if isinstance(n, Function | ast.ClassDef)}

    def is_plain(node: ast.AST) -> bool:
        match node:
            case ast.If(test=test) if is_main_guard(node) or last_name(test) == "TYPE_CHECKING":
                return True
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return not own & set(map(last_name, node.decorator_list))
            case ast.Call(func=callee) if own & {last_name(callee), *names_used(callee)}:
                return False
        return not isinstance(node, _CHOICES) and all(map(is_plain, ast.iter_child_nodes(node)))

    return all(map(is_plain, trees))


def _is_compiled(root: Path | None, module: str) -> bool:
    pattern = f"{module.strip('.*').replace('.', '/')}.*so"
    return root is not None and any(root.glob(pattern))
