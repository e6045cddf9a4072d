"""One version of a project: its files, each parsed only when asked for."""

import ast
import re
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.scopes import (
    Class,
    File,
    Meaning,
    Receiver,
)
from adversarial_validator.source.outline import last_name
from adversarial_validator.source.resolver import Resolver
from adversarial_validator.source.targets import python_files
from adversarial_validator.source.trees import Tree, text_of

_NOT_PYTHON = (".pyx", ".pyi", ".so", ".pyd", ".c")


class Version(Resolver[File]):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root.resolve()
        self.text = cache(lambda path: text_of(self.root / path))
        self.file = cache(lambda path: File(self.root, path, Tree(self.text(path))))
        self._roots = cache(self._find_roots)

    @cached_property
    def paths(self) -> list[str]:
        files = python_files(self.root)
        return [file.relative_to(self.root).as_posix() for file in files]

    def mentioning(self, names: Collection[str]) -> list[str]:
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
        return [path for path in self.paths if names and pattern.search(self.text(path))]

    def roots(self, module: File) -> tuple[Path, ...]:
        return self._roots(module)

    def _find_roots(self, module: File) -> tuple[Path, ...]:
        folders = (self.root / folder for folder in Path(module.path).parents)
        projects = [f for f in folders if f == self.root or (f / "pyproject.toml").exists()]
        roots = (project / part for project in projects for part in ("", "src"))
        return tuple(dict.fromkeys([(self.root / module.start).resolve(), *roots]))

    def _read(self, path: Path) -> File | None:
        is_inside = path.is_relative_to(self.root)
        return self.file(path.relative_to(self.root).as_posix()) if is_inside else None

    def imported(self, module: str, importer: File) -> File | None:
        return self.module(module, self.roots(importer))

    def may_hold(self, module: str, importer: File) -> bool:
        """Whether a module with no file could be a folder, compiled, or under an unknown root."""
        parts = module.split(".")
        if not module or any(root.joinpath(*parts).is_dir() for root in self.roots(importer)):
            return True
        if any(file.name.endswith(_NOT_PYTHON) for file in self.root.rglob(f"{parts[-1]}.*")):
            return True
        places = (Path(p.removesuffix(".py").removesuffix("/__init__")).parts for p in self.paths)
        roots = (place[: -len(parts)] for place in places if [*place[-len(parts) :]] == parts)
        return any(not self.root.joinpath(*root, "__init__.py").exists() for root in roots)

    def heirs(self, receiver: Meaning | None) -> list[Receiver]:
        """The subclasses that it may be, or be of."""
        if not isinstance(receiver, Receiver) or receiver.is_exact:
            return []
        found = [receiver.of]
        for name in (each.node.name for each in found):
            for file in map(self.file, self.mentioning([name])):
                nodes = (node for node in file.tree.parents if isinstance(node, ast.ClassDef))
                heirs = (Class(file, node) for node in nodes if name in map(last_name, node.bases))
                found += [heir for heir in heirs if heir not in found]
        return [Receiver(heir, receiver.is_instance) for heir in found[1:]]
