"""Public names that a change removes, or whose signatures it breaks, as griffe finds them."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import griffe
from griffe import Alias, Breakage, BreakageKind, Function, Module, Object, ParameterKind

from adversarial_validator.commands.review.proof.texts import is_code, line_now
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from adversarial_validator.sampling import grouped
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.trees import Tree, is_test_code

_RULES = {
    BreakageKind.OBJECT_REMOVED: ("removed-name", "is removed, renamed or moved"),
    BreakageKind.PARAMETER_REMOVED: ("removed-parameter", "no longer takes `{old.name}`"),
    BreakageKind.PARAMETER_ADDED_REQUIRED: ("new-required-parameter", "now requires `{new.name}`"),
    BreakageKind.PARAMETER_CHANGED_REQUIRED: (
        "new-required-parameter",
        "now requires `{new.name}`",
    ),
    BreakageKind.PARAMETER_MOVED: ("reordered-parameters", "takes `{old.name}` in another place"),
    BreakageKind.PARAMETER_CHANGED_KIND: ("keyword-only", "takes `{old.name}` as {new.kind.value}"),
    BreakageKind.CLASS_REMOVED_BASE: ("removed-base", "no longer derives from `{old[0]}`"),
}
"""The rule and wording of each breakage. A changed default or constant is found by running."""

# Griffe logs each file that it cannot parse, and the review reports those itself.
logging.getLogger("griffe").addHandler(logging.NullHandler())


def interface_findings(versions: Versions) -> Iterator[ReviewFinding]:
    before, after = versions.before.resolve(), versions.after.resolve()
    code = [file for file in versions.files if is_code(file) and not is_test_code(file.path_before)]
    old_places = {_package_of(before / file.path_before) for file in code if file.before}
    new_roots = [_package_of(after / file.path)[0] for file in code if file.after is not None]
    for root, name in sorted(old_places):
        if not root.is_relative_to(before) or (old := _load(name, [root])) is None:
            continue
        new = _load(name, [after / root.relative_to(before), *new_roots]) or Module(name)
        exported = _mark_exports(old)
        relevant = (each for each in griffe.find_breaking_changes(old, new) if each.kind in _RULES)
        for breakages in grouped(relevant, lambda each: each.obj.path).values():
            if not _is_harmless(breakages) and (finding := _finding(versions, breakages, exported)):
                yield finding


def _package_of(path: Path) -> tuple[Path, str]:
    root, module = module_location(path)
    return root, module.partition(".")[0]


def _load(name: str, roots: Sequence[Path]) -> Module | None:
    """Read the package as text. Without inspection, griffe imports nothing."""
    loader = griffe.GriffeLoader(search_paths=roots, allow_inspection=False)
    try:
        module = loader.load(name, try_relative_path=False)
    except (ImportError, griffe.GriffeError):
        return None
    loader.resolve_aliases(implicit=True, external=False)
    return module if isinstance(module, Module) else None


def _mark_exports(module: Module) -> dict[str, str]:
    """Return the module that exports each object, by `__all__` or by a package's import.

    Griffe takes only the first kind for public, so the second is marked here.
    """
    exported: dict[str, str] = {}
    for member in module.members.values():
        if isinstance(member, Module) and member.name[0] != "_":
            exported |= _mark_exports(member)
        elif isinstance(member, Alias) and module.is_init_module and module.exports is None:
            is_own = member.target_path.startswith(f"{module.path}.")
            member.public = is_own and member.name[0] != "_"
        if member.is_exported or member.public:
            exported[member.path] = module.path
            if isinstance(member, Alias) and member.resolved:
                exported[member.target_path] = module.path
    return exported


def _is_renaming(breakage: Breakage) -> bool:
    """Return whether a parameter was only renamed, which griffe reports as a removal."""
    if breakage.kind is not BreakageKind.PARAMETER_REMOVED:
        return False
    assert isinstance(breakage.obj, Function)
    return len(breakage.old_value.function.parameters) == len(breakage.obj.parameters)


def _is_harmless(breakages: Sequence[Breakage]) -> bool:
    """Return whether the breakages only rename positional-only parameters."""
    renamed = [each.old_value for each in breakages if _is_renaming(each)]
    kinds = {each.kind for each in breakages} - {BreakageKind.PARAMETER_ADDED_REQUIRED}
    is_nameless = all(each.kind is ParameterKind.positional_only for each in renamed)
    return bool(renamed) and is_nameless and len(kinds) == 1


def _rule_of(breakage: Breakage) -> str:
    if getattr(breakage.new_value, "kind", None) is ParameterKind.positional_only:
        return "positional-only"
    return "renamed-parameter" if _is_renaming(breakage) else _RULES[breakage.kind][0]


def _finding(
    versions: Versions, breakages: list[Breakage], exported: dict[str, str]
) -> ReviewFinding | None:
    obj: Object | Alias = breakages[0].obj
    is_removed = breakages[0].kind is BreakageKind.OBJECT_REMOVED
    holder = obj.parent if isinstance(obj, Alias) else obj
    tree = (versions.before if is_removed else versions.after).resolve()
    assert holder
    if not isinstance(holder.filepath, Path) or not holder.filepath.is_relative_to(tree):
        return None
    label = holder.filepath.relative_to(tree).as_posix()
    file = next((each for each in versions.files if label in (each.path, each.path_before)), None)
    if file is None or not Tree(file.new_text).parses:
        return None
    line = (obj.alias_lineno if isinstance(obj, Alias) else obj.lineno) or 1
    name = obj.path.removeprefix(f"{holder.module.path}.")
    exporter = exported.get(obj.path) or exported.get(obj.path.rpartition(".")[0])
    breakages.sort(key=lambda each: list(_RULES).index(each.kind))
    phrases = [_RULES[b.kind][1].format(old=b.old_value, new=b.new_value) for b in breakages]
    problem = f"`{name}` {', and '.join(phrases)}."
    if exporter:
        problem += f" Outside code may rely on it: `{exporter}` exports it."
    return ReviewFinding(
        topic=Specialty.API_CONTRACT,
        severity=Level.HIGH if exporter else Level.MEDIUM,
        confidence=8,
        file=file.path,
        line=line_now(file, line) if is_removed else line,
        problem=problem,
        fix="Keep the old form working beside the new, or announce the break to its users.",
        proof=Proof.SYNTAX_TREE,
        evidence="Griffe compared the public names of both versions.",
        rule=_rule_of(breakages[0]),
        function=name,
    )
