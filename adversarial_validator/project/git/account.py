"""Accounts for each part of a change: it has no effect, it was run, or it is a gap to report."""

import ast
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.paired_functions import ChangedFunction, is_private
from adversarial_validator.project.git.users import (
    DefinedName,
    code_of,
    is_inert,
    names_set,
    parts_of,
    readers_in,
)
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.sandbox.package_data import data_files
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.outline import Function, Outline, functions_in, last_name
from adversarial_validator.source.targets import Target, is_test
from adversarial_validator.source.trees import is_test_code

_NEVER_RUN = (".pyi", ".pyc", ".gitignore", "advval-answers.toml")
_BRANCHING = ast.If | ast.ExceptHandler | ast.Match


@dataclass(frozen=True)
class Gap:
    """A part of a change that no run covers."""

    file: FileChange
    reason: str
    """Why it is not covered, as a whole sentence."""
    name: str = ""
    """A top-level name or `Class.method`."""
    line: int = 0
    is_foreign: bool = False
    """Whether the file is not Python, and no Python code is known to use it."""


class Account:
    """Finds the gaps in a change, given the functions that were checked."""

    def __init__(
        self,
        versions: Versions,
        ran: Sequence[ChangedFunction],
        *,
        is_exact: bool,
        imported: Collection[str] = (),
    ) -> None:
        """`ran` holds the functions that were checked, with the helpers in their files.

        With `is_exact`, it is not enough that a changed line ran: it must have been compared.
        `imported` holds the files that were imported successfully, besides those of `ran`.
        """
        self._versions, self._is_exact = versions, is_exact
        self._imported = {self._place(name) for name in imported} | {e.new.path for e in ran}
        self._own = {(t.path, t.name) for each in ran for t in (each.new, each.old) if t}
        self._reached = {n for e in ran for t in (e.new, e.old) if t for n in self._reach(t)}
        self._traced = {(each.new.path, line) for each in ran for line in _traced(each.new)}
        self.gaps = [gap for file in versions.files for gap in self._gaps_in(file)]

    def gaps_affecting(self, target: Target) -> list[Gap]:
        """Return the gaps in the code and data that `target` uses."""
        reached = self._reach(target)

        def is_used(gap: Gap) -> bool:
            place = self._place(gap.file.path)
            if gap.file.points_elsewhere:
                return any(path.is_relative_to(place) for path, _ in reached)
            if not gap.file.is_python:
                return self._is_read(gap.file, reached)
            owner, _, member = gap.name.partition(".")
            # We know which methods the target uses only within its own file.
            is_named = member and place == target.path and not member.endswith("__")
            return (place, member if is_named else owner) in reached

        return list(filter(is_used, self.gaps))

    def _gaps_in(self, file: FileChange) -> Iterator[Gap]:
        path = file.path
        if path in self._versions.ignored or path.endswith(_NEVER_RUN):
            return
        is_sample = is_test_code(path) and not is_test(Path(path), False)
        if file.is_python and file.after and not file.points_elsewhere and not is_sample:
            try:
                self._versions.project.read(self._place(path))
            except InputError as error:
                yield Gap(file, str(error).replace(f"{self._versions.after.resolve()}/", ""))
                return
        if is_test_code(path):  # Tests are not part of the behaviour, and a review runs them.
            return
        if file.points_elsewhere:
            yield Gap(file, f"It is {file.special}, and what changed behind it was not traced.")
        elif file.is_python:
            yield from self._gaps_in_code(file)
        elif self._is_read(file, self._reached):
            root, module = module_location(self._place(path))
            is_shown = self._place(path) in data_files(root, module.partition(".")[0])
            if self._is_exact or not is_shown:
                yield Gap(file, "It is data, and no call shows that all that changed was used.")
        elif file.is_document and not (path.endswith(".txt") and self._is_in_package(file)):
            return
        else:
            reason = "It is not Python, and no function that ran is known to read it."
            yield Gap(file, reason, is_foreign=not self._is_in_package(file))

    def _gaps_in_code(self, file: FileChange) -> Iterator[Gap]:
        place = self._place(file.path)
        if file.old_path and place not in self._imported:
            yield Gap(file, f"It was {file.old_path}, and was not imported under its new name.")
        old, new = parts_of(file.old_text), parts_of(file.new_text)
        for name in new | old:
            before, after = old.get(name, []), new.get(name, [])
            if name in old and name in new and [*map(code_of, before)] == [*map(code_of, after)]:
                continue
            added, removed = _lacking(after, before), _lacking(before, after)
            what = f"`{name}`" if name else "code"
            how = "compared" if self._is_exact else "run"
            fresh = added if added or removed else after  # Otherwise only the order changed.
            if unrun := [n for n in fresh if not self._is_run(file, name, n, old.get(name))]:
                line = getattr(unrun[0], "lineno", 0)
                yield Gap(file, f"The change to {what} at line {line} was not {how}.", name, line)
            elif self._is_exact and not all(self._is_spare(file, name, n, added) for n in removed):
                part = "a part of " if name and name in new else ""
                yield Gap(file, f"The removal of {part}{what} was not compared.", name)

    def _is_run(
        self, file: FileChange, name: str, node: ast.AST, before: list[ast.AST] | None
    ) -> bool:
        """Tell whether a run covers the added `node`. `before` is the earlier code of `name`."""
        place, project = self._place(file.path), self._versions.project
        if isinstance(node, Function):
            old = project.usable(self._versions.before / file.path_before)
            is_silenced = old and name in old.functions and old.functions[name].is_silenced
            now = project.read(place).functions.get(name)
            if is_silenced or (now and now.is_declaration) or (place, node.lineno) in self._traced:
                return True
        if isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING" and not node.orelse:
            return True
        # Importing a module runs neither the bodies of its functions nor every branch.
        parts, is_used = list(ast.walk(node)), (place, name) in self._reached
        if any(isinstance(part, _BRANCHING) or _has_body(part) for part in parts):
            return False
        if any(isinstance(part, ast.Lambda) for part in parts):
            return is_used and before is None
        if not self._is_exact or (name and before is None):
            return is_used or place in self._imported
        if name in project.read(place).classes and not is_private(name):
            # Code anywhere can see a public class's bases and its public attributes.
            own, members = set(names_set(node)), {n for e in before or () for n in names_set(e)}
            is_hidden = all(is_private(each) or each not in members for each in own)
            return bool(own) and is_hidden and all((place, each) in self._reached for each in own)
        return is_used

    def _is_spare(
        self, file: FileChange, name: str, node: ast.AST, added: Sequence[ast.AST]
    ) -> bool:
        """Tell whether comparing the users of the removed `node` shows that none needs it."""
        place = Path(os.path.realpath(self._versions.before / file.path_before))
        is_used = (place, name.rpartition(".")[2]) in self._reached
        if (place, name) in self._own or (added and isinstance(node, Function)):
            return True
        if isinstance(node, Function):  # A private method may have overridden another.
            return is_private(name) and (is_used or "." not in name)
        if isinstance(node, ast.Constant):  # An import, which a package may offer to others.
            return bool(added) or (place.name != "__init__.py" and name != "*")
        if name in self._versions.project.read(place).classes and not is_private(name):
            own = set(names_set(node))
            return bool(own) and all(map(is_private, own))
        return is_used or (is_private(name) and not added)

    def _reach(self, target: Target) -> set[DefinedName]:
        """Return the names that `target` may use anywhere, and the attributes in its own file."""
        assert target.path
        project, head = self._versions.project, target.name.partition(".")[0]
        code = Outline(target.file.text, target.name)
        nodes = (node for part in (*code.own_parts, *code.dependencies) for node in ast.walk(part))
        words = {last_name(node) for node in nodes if not _is_defined(node)} - {""}
        reached = project.reach(project.read(target.path), [head])
        own = {(target.path, word) for word in (*words, head, target.name)}
        return own | {(module.path, name) for module, name in reached}

    def _is_read(self, file: FileChange, reached: Collection[DefinedName]) -> bool:
        return any(
            (path, name.partition(".")[0]) in reached
            for path in {path for path, _ in reached}
            for name in readers_in(self._versions.project.read(path).file.saved_text, file)
        )

    def _is_in_package(self, file: FileChange) -> bool:
        folders = Path(file.path).parents[:-1]
        return any((self._versions.after / each / "__init__.py").exists() for each in folders)

    def _place(self, name: str) -> Path:
        return Path(os.path.realpath(self._versions.after / name))


def _traced(target: Target) -> set[int]:
    """Return the first line of each function whose changes a comparison of `target` must run."""
    code = Outline(target.file.text, target.name)
    used = {*code.own_parts, *code.dependencies}
    return {each.lineno for each in functions_in(code.tree).values() if each in used}


def _lacking(nodes: Sequence[ast.AST], others: Sequence[ast.AST]) -> list[ast.AST]:
    known = set(map(code_of, others))
    return [node for node in nodes if code_of(node) not in known]


def _has_body(node: ast.AST) -> bool:
    return isinstance(node, Function) and not all(map(is_inert, node.body))


def _is_defined(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
