"""Public names that a change removes, or whose signatures it breaks."""

import ast
from collections.abc import Iterator
from pathlib import Path

from adversarial_validator.commands.review.proof.interfaces.differences import differences
from adversarial_validator.commands.review.proof.interfaces.inference import Inference
from adversarial_validator.commands.review.proof.interfaces.scopes import (
    Class,
    File,
    Meaning,
    Receiver,
    Routine,
    Vague,
    class_in,
)
from adversarial_validator.commands.review.proof.interfaces.signatures import signature_of
from adversarial_validator.commands.review.proof.texts import brief, is_code, line_now
from adversarial_validator.git.change import FileChange
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat
from adversarial_validator.source.outline import Function, names_used
from adversarial_validator.source.trees import is_test_code


def promise_concerns(versions: Versions, old: Inference, new: Inference) -> Iterator[Concern]:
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
    def __init__(
        self, versions: Versions, file: FileChange, old: Inference, new: Inference
    ) -> None:
        self._file, self._old, self._new = file, old, new
        self._changed = {each.path for each in versions.files}
        self._module = old.version.file(file.path_before)

    def concerns(self) -> Iterator[Concern]:
        gone: dict[str, list[str]] = {}
        for name in self._module.names:
            doors = list(self._doors(name))
            if not doors and not self._is_public(name):
                continue
            path, alias = doors[0] if doors else (self._module.path, name)
            promise = f"{path} exports it" if doors else ""
            after = self._now(path, alias)
            if after is Vague.PRESENT and path not in self._changed:
                # The package still imports it from here.
                after = self._now(self._module.path, name)
            if after is Vague.MISSING:
                gone.setdefault(promise, []).append(name)
            else:
                before = self._old.member(self._module, name)
                yield from self._compare(name, before, after, promise)
        for promise, names in gone.items():
            yield self._removal(names, self._module, names[0], promise)

    def _now(self, path: str, name: str) -> Meaning:
        """Under the same dotted name, although a module may have become a package."""
        place, version = Path(path.removesuffix(".py")), self._new.version
        place = place.parent if place.name == "__init__" else place
        module = (
            version.module(place.name, [version.root / place.parent])
            if place.name
            else version.file(path)
        )
        # The whole tree may have moved into `src`, or out of it.
        dotted = ".".join(part for part in place.parts if part != "src")
        module = module or version.module(dotted, [version.root, version.root / "src"])
        return self._new.member(module, name) if module else Vague.MISSING

    def _is_public(self, name: str) -> bool:
        if (
            name.startswith("_")
            or _is_private(self._module.path)
            or self._module.exports is not None
        ):
            return False
        node = self._module.names[name][0]
        is_assigned = isinstance(self._module.tree.parents[node], ast.Assign | ast.AnnAssign)
        return (is_assigned and name.isupper()) or isinstance(node, Function | ast.ClassDef)

    def _doors(self, name: str) -> Iterator[tuple[str, str]]:
        """The modules that promised the name to outsiders, outermost first, with its name there."""
        own = self._module
        for folder in reversed(Path(own.path).parents):
            package = self._old.version.file((folder / "__init__.py").as_posix())
            if package is own or _is_private(package.path):
                continue
            for alias in (*package.names, *([name] if "*" in package.names else [])):
                if self._leads_here(package, alias, name) and self._is_exported(package, alias):
                    yield package.path, alias
        if not _is_private(own.path) and self._is_exported(own, name):
            yield own.path, name

    def _leads_here(self, package: File, alias: str, name: str) -> bool:
        meaning = self._old.member(self._module, name)
        if isinstance(meaning, Receiver | Routine):
            return self._old.member(package, alias) == meaning
        return f"{self._module.name}.{name}" in package.bindings.get(alias, ())

    def _is_exported(self, module: File, name: str) -> bool:
        if module.exports is not None:
            return name in module.exports
        if name.startswith(("_", "*")) or not module.is_package or name in module.units:
            return False
        # What an `__init__` imports for its own use is no promise.
        bound = name if name in module.names else "*"
        is_from = isinstance(module.tree.parents[module.names[bound][0]], ast.ImportFrom)
        is_own = f"{module.bindings[bound][0]}.".startswith(f"{module.name}.")
        return is_from and is_own and name not in names_used(module.tree.module)

    def _compare(
        self, name: str, before: Meaning, after: Meaning, promise: str
    ) -> Iterator[Concern]:
        old, new = signature_of(before, self._old), signature_of(after, self._new)
        if old and new and (found := list(differences(old, new))):
            is_there = new.file.path in self._changed
            yield _concern(
                promise if any(each.is_certain for each in found) else "",
                file=new.file.path if is_there else self._file.path,
                line=new.node.lineno if is_there else 1,
                problem=f"`{name}` {', and '.join(each.words for each in found)}.",
                evidence=f"Before: {name}{old}. After: {name}{new}.",
                rule=min(found, key=lambda each: not each.is_certain).rule,
                function=new.file.tree.name_at(new.node) or name,
            )
        if not (old_class := class_in(before)) or not (new_class := class_in(after)):
            return
        gone = []
        for member in old_class.names:
            if member.startswith("_") and member != "__call__":
                continue
            now = self._new.member(Receiver(new_class, is_instance=True), member)
            if now is not Vague.MISSING:
                was = self._old.member(Receiver(old_class, is_instance=True), member)
                if isinstance(was, Routine):
                    yield from self._compare(f"{name}.{member}", was, now, promise)
            elif not (old and new and member in old.named):
                gone.append(member)
        if gone:
            yield self._removal([f"{name}.{each}" for each in gone], old_class, gone[0], promise)

    def _removal(self, names: list[str], holder: File | Class, first: str, promise: str) -> Concern:
        node = holder.names[first][0]
        is_here = node in self._module.tree.parents and not isinstance(node, ast.alias)
        line = getattr(node, "lineno", 1) if is_here else 1
        listed = brief(", ".join(f"`{name}`" for name in names), 400)
        return _concern(
            promise,
            file=self._file.path,
            line=line_now(self._file, line),
            problem=f"{listed} {'are' if names[1:] else 'is'} removed, renamed or moved.",
            evidence=f"It could be had from {self._module.path} before the change, and cannot now.",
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
