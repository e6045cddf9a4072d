"""Uses, anywhere in the new version, that no longer fit what they use."""

import ast
import builtins
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.calls import Calls, Misfit, heirs_of
from adversarial_validator.commands.review.proof.interfaces.contexts import (
    is_for_types_only,
    is_guarded,
)
from adversarial_validator.commands.review.proof.interfaces.meanings import (
    Meaning,
    Namespace,
    Vague,
    class_of,
    exists,
)
from adversarial_validator.commands.review.proof.interfaces.reach import files_to_read
from adversarial_validator.commands.review.proof.interfaces.resolving import Resolver
from adversarial_validator.commands.review.proof.interfaces.scopes import (
    Imported,
    Scope,
    imported_by,
)
from adversarial_validator.commands.review.proof.trees import brief
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


def caller_concerns(versions: Versions, old: Resolver, new: Resolver) -> Iterator[Concern]:
    earlier = {file.path: file.path_before for file in versions.files}
    for path in files_to_read(versions, old.version, new.version):
        before = old.version.scope(earlier.get(path, path))
        yield from _File(new.version.scope(path), before, old, new).concerns()


class _File:
    def __init__(self, scope: Scope, before: Scope, old: Resolver, new: Resolver) -> None:
        self._scope, self._before, self._old, self._new = scope, before, old, new
        self._tree = scope.tree
        self._calls = Calls(scope, before, old, new)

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
                file=self._scope.path,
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
            case ast.Name(id=name, ctx=ast.Load()) if "*" in self._scope.bindings:
                scope = self._scope.around(node)
                is_lost = self._new.meaning(node, scope) is Vague.MISSING
                if (
                    is_lost
                    and exists(self._old.meaning(node, scope))
                    and not hasattr(builtins, name)
                ):
                    return _missing(name, was_there=True)
        return None

    def _of_import(self, alias: ast.alias) -> Misfit | None:
        statement = self._tree.parents[alias]
        assert isinstance(statement, ast.Import | ast.ImportFrom)
        imported = imported_by(statement, alias)
        if self._new.imported(imported, self._scope) is not Vague.MISSING:
            return None
        if is_guarded(statement, self._tree, _IMPORT_ERRORS):
            return None
        whole = Imported(imported.module, imported.level)
        module, old = self._new.imported(whole, self._scope), self._old.imported(whole, self._scope)
        if module is Vague.MISSING:
            # A folder with no __init__.py may only have shared its name with a library.
            was_there = isinstance(old, Namespace) and old.path.endswith(".py")
            if not was_there or self._new.version.may_hold(whole):
                return None
            name = "." * whole.level + ".".join(whole.module)
            return _missing(name, was_there=True)._replace(rule="missing-module")
        before = self._old.imported(imported, self._scope)
        if isinstance(before, Namespace) and self._new.version.may_hold(Imported((alias.name,), 1)):
            return None
        return self._if_introduced(alias.name, module, before)

    def _of_attribute(self, node: ast.Attribute) -> Misfit | None:
        scope = self._scope.around(node)
        if self._new.meaning(node, scope) is not Vague.MISSING:
            return None
        is_probed = re.search(rf"(has|set)attr\(.*['\"]{node.attr}['\"]", self._tree.text)
        if is_probed or node.attr in self._scope.stores:
            return None
        if is_guarded(node, self._tree, {"AttributeError"}):
            return None
        holder = self._new.meaning(node.value, scope)
        if (owner := class_of(holder)) and not owner.is_exact:
            heirs = heirs_of(owner, self._new)
            if any(self._new.member(heir, node.attr) is not Vague.MISSING for heir in heirs):
                return None
        return self._if_introduced(node.attr, holder, self._old.meaning(node, scope))

    def _if_introduced(self, name: str, holder: Meaning, before: Meaning) -> Misfit | None:
        if exists(before):
            return _missing(name, was_there=True)
        if not isinstance(holder, Namespace) or name in self._old_words:
            return None
        # A package may gain modules as it is built, and a loose file may be a library's namesake.
        path = Path(holder.path)
        is_placed = (
            path.parent.name in ("", "src")
            or (self._new.version.root / path.with_name("__init__.py")).exists()
        )
        is_plain = (
            path.suffix == ".py" and path.stem != "__init__" and holder.path != self._scope.path
        )
        is_set = re.search(
            rf"\.{name} = ", "".join(map(self._new.version.text, self._new.version.paths))
        )
        return _missing(name, was_there=False) if is_plain and is_placed and not is_set else None

    @cached_property
    def _old_words(self) -> set[str]:
        return set(re.findall(r"\w+", self._before.tree.text))


def _missing(name: str, *, was_there: bool) -> Misfit:
    return Misfit(
        "missing-name",
        10 if was_there else 9,
        f"`{name}` is used here, but {'the change removes it' if was_there else 'does not exist'}.",
        "Use the name that it has now, or keep the old one as an alias.",
        "it is defined before the change, and not after." if was_there else "its module lacks it.",
    )
