"""One version of a project: its files, each parsed only when asked for, and its modules."""

import re
import sys
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.scopes import Imported, Scope
from adversarial_validator.commands.review.proof.trees import Tree, text_of
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.targets import python_files

_NOT_PYTHON = (".pyx", ".pyi", ".so", ".pyd", ".c")


class Version:
    """A module goes by the path of its file, or of its folder if it has no `__init__.py`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.text = cache(lambda path: text_of(self.root / path))
        self.scope = cache(self._scope)
        self.submodule = cache(self._submodule)
        self._roots = cache(self._find_roots)

    @cached_property
    def paths(self) -> list[str]:
        files = python_files(self.root, lambda _path, _is_folder: False)
        return [file.relative_to(self.root).as_posix() for file in files]

    def mentioning(self, names: Collection[str]) -> list[str]:
        if not names:
            return []
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
        return [path for path in self.paths if pattern.search(self.text(path))]

    def locate(self, imported: Imported, importer: str) -> str | None:
        parts = imported.module
        if imported.level:
            folders = Path(importer).parents
            if imported.level > len(folders):
                return None
            starts = [self._package(folders[imported.level - 1])]
        elif parts[0] in sys.stdlib_module_names:
            return None
        else:
            tops = [self.submodule(root, parts[0]) for root in self._roots(importer)]
            # A folder with no __init__.py comes last, and may be continued under another root.
            found = [top for top in tops if top]
            starts, parts = [top for top in found if top.endswith(".py")][:1] or found, parts[1:]
        for start in starts:
            place: str | None = start
            for part in parts:
                place = place and self.submodule(place, part)
            if place:
                return place
        return None

    def may_hold(self, imported: Imported) -> bool:
        """Whether a module that was not found could be compiled, or lie under an unknown root."""
        parts = [*imported.module]
        if not parts:
            return True
        if any(file.name.endswith(_NOT_PYTHON) for file in self.root.rglob(f"{parts[-1]}.*")):
            return True
        for path in [] if imported.level else self.paths:
            own = Path(path.removesuffix(".py").removesuffix("/__init__")).parts
            is_top = not self.root.joinpath(*own[: -len(parts)], "__init__.py").exists()
            if list(own[-len(parts) :]) == parts and is_top:
                return True
        return False

    def _scope(self, path: str) -> Scope:
        tree = Tree(self.text(path) if path.endswith(".py") else "")
        return Scope(path, tree, tree.module)

    def _submodule(self, package: str, name: str) -> str | None:
        if package.endswith(".py") and Path(package).name != "__init__.py":
            return None
        base = (Path(package).parent if package.endswith(".py") else Path(package)) / name
        for file in (base / "__init__.py", base.with_name(f"{name}.py")):
            if (self.root / file).is_file():
                return file.as_posix()
        return base.as_posix() if (self.root / base).is_dir() else None

    def _package(self, folder: Path) -> str:
        file = folder / "__init__.py"
        return (file if (self.root / file).is_file() else folder).as_posix()

    def _find_roots(self, importer: str) -> list[str]:
        file = self.root / importer
        projects = [
            folder
            for folder in file.parents
            if folder.is_relative_to(self.root)
            and (folder == self.root or (folder / "pyproject.toml").exists())
        ]
        roots = [module_location(file)[0], *(p / part for p in projects for part in ("", "src"))]
        inside = (root for root in dict.fromkeys(roots) if root.is_relative_to(self.root))
        return [root.relative_to(self.root).as_posix() for root in inside]
