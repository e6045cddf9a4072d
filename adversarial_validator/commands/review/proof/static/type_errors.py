"""Findings for the type errors that a change introduces anywhere in the project, using ty."""

import re
from collections.abc import Iterator
from pathlib import Path

from adversarial_validator.commands.review.proof.static.tools import (
    Hit,
    is_on_changed_line,
    new_hits,
    run_ty,
)
from adversarial_validator.commands.review.proof.texts import is_code
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.targets import python_files
from adversarial_validator.source.trees import text_of

_CERTAIN = {
    "missing-argument": "call-does-not-bind",
    "too-many-positional-arguments": "call-does-not-bind",
    "unknown-argument": "call-does-not-bind",
    "parameter-already-assigned": "call-does-not-bind",
    "positional-only-parameter-as-kwarg": "call-does-not-bind",
    "missing-module-member": "missing-name",
    "missing-attribute": "missing-name",
    "unresolved-reference": "missing-name",
    "import-not-found": "missing-module",
    "unused-coroutine": "not-awaited",
    "invalid-await": "awaited-plain-call",
}
"""Ty's rules for code that fails whatever its input, with the names that our findings give them."""
_POSSIBLE = (
    "missing-union-attribute",
    "invalid-argument-type",
    "unsupported-operator",
    "not-iterable",
    "not-subscriptable",
)
"""Ty's rules for code that fails only if the annotations are right."""
_MISSING_MODULE = re.compile(r"module `(\w*)")


def type_findings(versions: Versions) -> Iterator[ReviewFinding]:
    if not any(map(is_code, versions.files)):
        return
    old, new = _sources(versions.before), _sources(versions.after)
    rules = (*_CERTAIN, *_POSSIBLE)
    own = {part for name in (*old, *new) for part in Path(name).with_suffix("").parts}
    after = run_ty(new, new, _roots(versions, versions.after), rules)
    after = [hit for hit in after if hit.code in rules and not _is_left_to_others(hit, own)]
    earlier = {file.path: file.path_before for file in versions.files}
    flagged = {earlier.get(hit.file, hit.file) for hit in after} | {*earlier.values()}
    checked = sorted(flagged & old.keys()) if after else []
    before = run_ty(old, checked, _roots(versions, versions.before), rules)
    for hit in new_hits(versions, before, after):
        severity, confidence = _rating_of(hit, is_on_changed_line(versions, hit))
        yield ReviewFinding(
            topic=Specialty.INTEGRATION,
            severity=severity,
            confidence=confidence,
            file=hit.file,
            line=hit.line,
            problem=f"{hit.message}.",
            fix="Adapt this use to the change, or keep the old form working.",
            proof=Proof.SYNTAX_TREE,
            evidence=f"Ty's {hit.code} flags this line, and did not before the change.",
            rule=_CERTAIN.get(hit.code, hit.code),
            function=hit.function,
        )


def _rating_of(hit: Hit, is_new_code: bool) -> tuple[Level, int]:
    """Return the severity and confidence. New code is rated lower, as it may be soundly dynamic."""
    if hit.may_not_fail:
        return Level.LOW, 4
    is_dynamic = hit.code in ("missing-attribute", "unresolved-reference", "import-not-found")
    if hit.code in _CERTAIN and not (is_dynamic and is_new_code):
        return Level.HIGH, 9
    return (Level.LOW, 4) if is_new_code else (Level.MEDIUM, 6)


def _is_left_to_others(hit: Hit, own: set[str]) -> bool:
    if hit.code == "unresolved-reference":  # Ruff reports these, unless a star import hides them.
        return "import *" not in hit.tree.text
    # Ty is shown no libraries. Whether one is installed shows when the module is imported.
    named = _MISSING_MODULE.search(hit.message) if hit.code == "import-not-found" else None
    return bool(named and named[1] and named[1] not in own)


def _sources(root: Path) -> dict[str, str]:
    files = [*python_files(root), *root.rglob("*.pyi")]
    return {file.relative_to(root).as_posix(): text_of(file) for file in files}


def _roots(versions: Versions, tree: Path) -> list[str]:
    """Return the folders from which the changed modules are imported, in one version."""
    names = {name for f in versions.files if is_code(f) for name in (f.path, f.path_before)}
    sides = (versions.before.resolve(), versions.after.resolve())
    roots = {
        root.relative_to(side).as_posix()
        for side in sides
        for name in names
        if (side / name).is_file()
        if (root := module_location(side / name)[0]).is_relative_to(side)
    }
    return sorted(root for root in roots if any((tree / root).rglob("*.py")))
