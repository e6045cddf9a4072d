"""Following a module's imports to the project's other files, without running anything."""

import ast
from pathlib import Path


def module_file(root: Path, module: str) -> Path | None:
    """The file below `root` that holds the dotted `module`."""
    base = root.joinpath(*module.split("."))
    candidates = (base / "__init__.py", base.parent / f"{base.name}.py") if module else ()
    return next((path for path in candidates if path.is_file()), None)


def imported_module(node: ast.ImportFrom, importer: str, *, is_package: bool) -> str:
    """The absolute name after `from`, as the module called `importer` would resolve it."""
    if not node.level:
        return node.module or ""
    parts = importer.split(".")
    package = parts[: max(len(parts) + is_package - node.level, 0)]
    return ".".join([*package, *filter(None, [node.module])])
