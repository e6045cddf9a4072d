"""Follows a module's imports to the project's other files, without running anything."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.files import read_source

_IMPORT = re.compile(r"^(?:from|import) +(\.*)([\w.]*)(?: +import[ (]+(\w+))?", re.M)


def module_location(path: Path) -> tuple[Path, str]:
    """Return the import root and the dotted name of the file at the absolute `path`."""
    root = min([path.parent, *_roots_implied_by(path)], key=lambda folder: len(folder.parts))
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    return root, module_name(path, root)


def module_name(path: Path, root: Path) -> str:
    return ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def _roots_implied_by(path: Path) -> Iterator[Path]:
    """Yield the roots that the file's imports imply, since a package needs no `__init__.py`."""
    packages = []
    for folder in path.parents:
        if not folder.name.isidentifier() or (folder / "pyproject.toml").exists():
            break
        packages.append(folder)
    with suppress(InputError):
        for dots, module, name in _IMPORT.findall(read_source(path).text):
            if dots:
                yield from (folder.parent for folder in packages[: len(dots)])
            elif not module_file(path.parent, top := module.partition(".")[0]):
                inner = module if "." in module else f"{module}.{name}"
                roots = (folder.parent for folder in packages if folder.name == top)
                yield from [root for root in roots if module_file(root, inner)][:1]


def module_file(root: Path, module: str) -> Path | None:
    """Return the file below `root` that holds the dotted `module`."""
    base = root.joinpath(*module.split("."))
    candidates = (base / "__init__.py", base.parent / f"{base.name}.py") if module else ()
    return next((path for path in candidates if path.is_file()), None)


def imported_module(node: ast.ImportFrom, importer: str, *, is_package: bool) -> str:
    """Return the absolute name after `from`, as the module called `importer` would resolve it."""
    if not node.level:
        return node.module or ""
    parts = importer.split(".")
    levels_up = node.level - 1 if is_package else node.level
    package = parts[: max(len(parts) - levels_up, 0)]
    return ".".join([*package, *filter(None, [node.module])])


def bindings_of(
    node: ast.Import | ast.ImportFrom, importer: str, *, is_package: bool
) -> Iterator[tuple[str, str]]:
    """Yield each name that an import binds, and the dotted name that it stands for."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)
        else:
            source = imported_module(node, importer, is_package=is_package)
            meaning = source if alias.name == "*" else f"{source}.{alias.name}".lstrip(".")
            yield alias.asname or alias.name, meaning


def imports_in(
    nodes: Iterable[ast.AST], importer: str, *, is_package: bool
) -> Iterator[tuple[str, str]]:
    """Yield each imported module with the dotted name that is asked for: `os` with `os.path`."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = imported_module(node, importer, is_package=is_package)
            for _, meaning in bindings_of(node, importer, is_package=is_package):
                yield module, meaning


def with_packages(module: str) -> list[str]:
    """Return the module and its packages: `a`, `a.b` and `a.b.c` for `a.b.c`."""
    return list(accumulate(module.split("."), "{}.{}".format))
