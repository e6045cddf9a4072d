"""Uses, anywhere in the new version, that no longer fit what they use."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.calls import Calls, Misfit
from adversarial_validator.commands.review.proof.interfaces.contexts import (
    is_for_types_only,
    is_guarded,
)
from adversarial_validator.commands.review.proof.interfaces.inference import Inference
from adversarial_validator.commands.review.proof.interfaces.reach import files_to_read
from adversarial_validator.commands.review.proof.interfaces.scopes import (
    File,
    Meaning,
    Vague,
    exists,
)
from adversarial_validator.commands.review.proof.texts import brief
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat
from adversarial_validator.source.imports import imported_module

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


def caller_concerns(versions: Versions, old: Inference, new: Inference) -> Iterator[Concern]:
    earlier = {file.path: file.path_before for file in versions.files}
    for path in files_to_read(versions, old.version, new.version):
        before = old.version.file(earlier.get(path, path))
        yield from _Uses(new.version.file(path), before, old, new).concerns()


class _Uses:
    def __init__(self, file: File, before: File, old: Inference, new: Inference) -> None:
        self._file, self._before, self._old, self._new = file, before, old, new
        self._tree = file.tree
        self._calls = Calls(file, before, old, new)

    def concerns(self) -> Iterator[Concern]:
        for node in self._tree.parents:
            if not isinstance(node, ast.expr | ast.alias) or not (misfit := self._misfit(node)):
                continue
            shown = self._tree.parents[node] if isinstance(node, ast.alias) else node
            is_harmless = is_for_types_only(node, self._tree)
            yield Concern(
                topic=Seat.INTEGRATION,
                severity=Level.MEDIUM if is_harmless else Level.HIGH,
                confidence=misfit.confidence,
                file=self._file.path,
                line=getattr(shown, "lineno", 1)
                if misfit.rule == "missing-module"
                else node.lineno,
                problem=misfit.problem,
                fix=misfit.fix,
                proof=Proof.SYNTAX_TREE,
                evidence=f"`{brief(ast.unparse(shown))}`: {misfit.evidence}",
                rule=misfit.rule,
                function=self._tree.name_at(node),
            )

    def _misfit(self, node: ast.expr | ast.alias) -> Misfit | None:
        match node:
            case ast.alias():
                return self._of_import(node)
            case ast.Call():
                return self._calls.misfit(node)
            case ast.Attribute(ctx=ast.Load()):
                return self._of_attribute(node)
            # Ruff finds any other undefined name, but cannot see through `import *`.
            case ast.Name(id=name, ctx=ast.Load()) if "*" in self._file.bindings:
                is_lost = self._new.meaning(node, self._file) is Vague.MISSING
                is_lost = is_lost and not hasattr(builtins, name)
                if is_lost and exists(self._old.meaning(node, self._file)):
                    return _missing(name, was_there=True)
        return None

    def _of_import(self, alias: ast.alias) -> Misfit | None:
        statement = self._tree.parents[alias]
        is_from = isinstance(statement, ast.ImportFrom)
        written = ast.unparse(statement).split()[1] if is_from else alias.name
        if written.partition(".")[0] in sys.stdlib_module_names:
            return None
        if is_guarded(statement, self._tree, _IMPORT_ERRORS):
            return None
        now, then = (
            imported_module(statement, file.name, is_package=file.is_package)
            if isinstance(statement, ast.ImportFrom)
            else written
            for file in (self._file, self._before)
        )
        if self._is_lost(now, then):
            return _missing(written, was_there=True)._replace(rule="missing-module")
        if not is_from or alias.name == "*":
            return None
        module = self._new.version.imported(now, self._file)
        if module and self._new.member(module, alias.name) is not Vague.MISSING:
            return None
        old = self._old.version.imported(then, self._before)
        before = self._old.member(old or Vague.UNKNOWN, alias.name)
        if module and not isinstance(before, File):
            return self._if_introduced(alias.name, module, before)
        is_lost = self._is_lost(f"{now}.{alias.name}", f"{then}.{alias.name}")
        return _missing(alias.name, was_there=True) if is_lost else None

    def _is_lost(self, now: str, then: str) -> bool:
        """Whether a module is gone. A relative import has two names if its file has moved."""
        if self._new.version.imported(now, self._file):
            return False
        was_there = self._old.version.imported(then, self._before)
        return bool(was_there) and not self._new.version.may_hold(now, self._file)

    def _of_attribute(self, node: ast.Attribute) -> Misfit | None:
        holder = self._new.meaning(node.value, self._file)
        if self._new.member(holder, node.attr) is not Vague.MISSING:
            return None
        if any(
            self._new.member(h, node.attr) is not Vague.MISSING
            for h in self._new.version.heirs(holder)
        ):
            return None
        is_probed = re.search(rf"(has|set)attr\(.*['\"]{node.attr}['\"]", self._tree.text)
        if is_probed or node.attr in self._file.stores:
            return None
        if is_guarded(node, self._tree, {"AttributeError"}):
            return None
        return self._if_introduced(node.attr, holder, self._old.meaning(node, self._file))

    def _if_introduced(self, name: str, holder: Meaning, before: Meaning) -> Misfit | None:
        if exists(before):
            return _missing(name, was_there=True)
        if not isinstance(holder, File) or re.search(rf"\b{name}\b", self._before.tree.text):
            return None
        # A package may gain modules as it is built, and a loose file may be a library's namesake.
        folder = Path(holder.path).parent
        is_placed = (
            folder.name in ("", "src") or (self._new.version.root / folder / "__init__.py").exists()
        )
        is_plain = not holder.is_package and holder is not self._file
        is_set = any(
            f".{name} = " in self._new.version.text(path) for path in self._new.version.paths
        )
        return _missing(name, was_there=False) if is_plain and is_placed and not is_set else None


def _missing(name: str, *, was_there: bool) -> Misfit:
    return Misfit(
        "missing-name",
        10 if was_there else 9,
        f"`{name}` is used here, but {'the change removes it' if was_there else 'does not exist'}.",
        "Use the name that it has now, or keep the old one as an alias.",
        "it is defined before the change, and not after." if was_there else "its module lacks it.",
    )
