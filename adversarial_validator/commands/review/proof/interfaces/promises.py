"""Public names that a change removes, or whose signatures it breaks."""

import ast
from collections.abc import Iterator
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.differences import differences
from adversarial_validator.commands.review.proof.interfaces.meanings import (
    Class,
    Instance,
    Meaning,
    Namespace,
    Routine,
    Vague,
)
from adversarial_validator.commands.review.proof.interfaces.resolving import Resolver
from adversarial_validator.commands.review.proof.interfaces.scopes import Imported, Scope
from adversarial_validator.commands.review.proof.interfaces.signatures import signature_of
from adversarial_validator.commands.review.proof.trees import brief, is_code, is_test_code, line_now
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.git.change import FileChange
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat


def promise_concerns(versions: Versions, old: Resolver, new: Resolver) -> Iterator[Concern]:
    files = [
        f for f in versions.files if is_code(f) and f.before and not is_test_code(f.path_before)
    ]
    seen: set[tuple[object, ...]] = set()
    found = [c for file in files for c in _Comparison(versions, file, old, new).concerns()]
    # One definition may be reached from its own file and from a package that exports it.
    for concern in sorted(found, key=lambda concern: concern.severity is not Level.HIGH):
        is_removal = concern.rule == "removed-name"
        key = (concern.problem,) if is_removal else (concern.file, concern.line, concern.problem)
        if key not in seen:
            seen.add(key)
            yield concern


class _Comparison:
    def __init__(self, versions: Versions, file: FileChange, old: Resolver, new: Resolver) -> None:
        self._file, self._old, self._new = file, old, new
        self._changed = {each.path for each in versions.files}
        self._scope = old.version.scope(file.path_before)

    def concerns(self) -> Iterator[Concern]:
        gone: dict[str, list[str]] = {}
        for name in self._scope.bindings:
            doors = list(self._doors(name))
            if not doors and not self._is_public(name):
                continue
            path, alias = doors[0] if doors else (self._scope.path, name)
            promise = f"{path} exports it" if doors else ""
            after = self._now(path, alias)
            if after is Vague.PRESENT and path not in self._changed:
                after = self._now(self._scope.path, name)  # The package still imports it from here.
            if after is Vague.MISSING:
                gone.setdefault(promise, []).append(name)
            else:
                before = self._old.member(Namespace(self._scope.path), name)
                yield from self._compare(name, before, after, promise)
        for promise, names in gone.items():
            yield self._removal(names, self._scope, names[0], promise)

    def _now(self, path: str, name: str) -> Meaning:
        """Under the same dotted name, although a module may have become a package."""
        version, place = self._new.version, Path(path.removesuffix(".py"))
        place = place.parent if place.name == "__init__" else place
        module = version.submodule(place.parent.as_posix(), place.name) if place.name else path
        if module is None:  # The whole tree may have moved into `src`, or out of it.
            parts = [part for part in place.parts if part != "src"]
            module = version.locate(Imported(tuple(parts)), "any.py") if parts else None
        return self._new.member(Namespace(module), name) if module else Vague.MISSING

    def _is_public(self, name: str) -> bool:
        if name.startswith("_") or _is_private(self._scope.path) or self._scope.exports is not None:
            return False
        binding = self._scope.bindings[name][0]
        is_constant = isinstance(binding, ast.Assign | ast.AnnAssign) and name.isupper()
        return is_constant or isinstance(
            binding, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
        )

    def _doors(self, name: str) -> Iterator[tuple[str, str]]:
        """The modules that promised the name to outsiders, outermost first, with its name there."""
        own, version = self._scope, self._old.version
        meaning = self._old.member(Namespace(own.path), name)
        for folder in reversed(Path(own.path).parents):
            package = version.scope((folder / "__init__.py").as_posix())
            if package is own or _is_private(package.path) or not package.bindings:
                continue
            for alias in (*package.bindings, *([name] if "*" in package.bindings else [])):
                if isinstance(meaning, Class | Routine):
                    leads_here = self._old.member(Namespace(package.path), alias) == meaning
                else:
                    leads_here = self._imports(package, alias, name)
                if leads_here and self._is_exported(package, alias):
                    yield package.path, alias
        if not _is_private(own.path) and self._is_exported(own, name):
            yield own.path, name

    def _imports(self, package: Scope, alias: str, name: str) -> bool:
        return any(
            isinstance(binding, Imported)
            and binding.name == name
            and self._old.version.locate(binding, package.path) == self._scope.path
            for binding in package.bindings.get(alias, [])
        )

    def _is_exported(self, module: Scope, name: str) -> bool:
        if module.exports is not None:
            return name in module.exports
        if name.startswith(("_", "*")) or Path(module.path).name != "__init__.py":
            return False
        binding = module.bindings.get(name, module.bindings.get("*", [None]))[0]
        if not isinstance(binding, Imported) or (name in module.bindings and not binding.name):
            return False
        # What an `__init__` imports for its own use is no promise.
        is_used = any(isinstance(n, ast.Name) and n.id == name for n in module.tree.parents)
        source = self._old.version.locate(binding, module.path)
        return not is_used and bool(
            source and Path(source).is_relative_to(Path(module.path).parent)
        )

    def _compare(
        self, name: str, before: Meaning, after: Meaning, promise: str
    ) -> Iterator[Concern]:
        old, new = signature_of(before, self._old), signature_of(after, self._new)
        if old and new and (found := list(differences(old, new))):
            is_there = new.scope.path in self._changed
            yield _concern(
                promise if any(each.is_certain for each in found) else "",
                file=new.scope.path if is_there else self._file.path,
                line=getattr(new.scope.node, "lineno", 1) if is_there else 1,
                problem=f"`{name}` {', and '.join(each.words for each in found)}.",
                evidence=f"Before: {name}{old}. After: {name}{new}.",
                rule=min(found, key=lambda each: not each.is_certain).rule,
                function=new.scope.tree.name_at(new.scope.node) or name,
            )
        if not isinstance(before, Class) or not isinstance(after, Class):
            return
        gone = []
        for member in before.scope.bindings:
            if member.startswith("_") and member != "__call__":
                continue
            now = self._new.member(Instance(after), member)
            if now is not Vague.MISSING:
                was = self._old.member(Instance(before), member)
                if isinstance(was, Routine):
                    yield from self._compare(f"{name}.{member}", was, now, promise)
            elif not (old and new and member in old.named):
                gone.append(member)
        if gone:
            yield self._removal([f"{name}.{each}" for each in gone], before.scope, gone[0], promise)

    def _removal(self, names: list[str], holder: Scope, first: str, promise: str) -> Concern:
        node = holder.bindings[first][0]
        line = getattr(node, "lineno", 1) if holder.path == self._scope.path else 1
        listed = brief(", ".join(f"`{name}`" for name in names), 400)
        return _concern(
            promise,
            file=self._file.path,
            line=line_now(self._file, line),
            problem=f"{listed} {'are' if names[1:] else 'is'} removed, renamed or moved.",
            evidence=f"It could be had from {self._scope.path} before the change, and cannot now.",
            rule="removed-name",
            function="" if names[1:] else names[0],
        )


def _is_private(path: str) -> bool:
    return any(part.startswith("_") and part != "__init__.py" for part in Path(path).parts)


def _concern(
    promise: str, *, file: str, line: int, problem: str, evidence: str, rule: str, function: str
) -> Concern:
    return Concern(
        topic=Seat.API_CONTRACT,
        severity=Level.HIGH if promise else Level.MEDIUM,
        confidence=8,
        file=file,
        line=line,
        problem=f"{problem} Outside code may rely on it: {promise}." if promise else problem,
        fix="Keep the old form working beside the new, or announce the break to its users.",
        proof=Proof.SYNTAX_TREE,
        evidence=evidence,
        rule=rule,
        function=function,
    )
