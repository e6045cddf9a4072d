"""Findings for a module that fails to import, and that is new or used to import."""

import re
from contextlib import AbstractContextManager

from adversarial_validator.commands.review.proof.differences import (
    MAY_LACK_SOMETHING,
    Ruling,
    high,
    medium,
)
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.loop.revisions.stand_ins import probe_of
from adversarial_validator.loop.revisions.tree_version import TreeVersion, open_version
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import Proof, ReviewFinding, Specialty
from adversarial_validator.source.imports import module_file
from adversarial_validator.source.modules import Module
from adversarial_validator.source.targets import Target

IMPORT_SECONDS = 60.0
_FAILURE = re.compile(
    r"(?P<verb>fails|exits|was stopped) on import(?:, line (?P<line>\d+))?: (?P<cause>.*?)\. "
    r"(?:Mend that|The interpreter in use|The sandbox lets|Move work)",
    re.S,
)
_ACCIDENTS = {
    *("AttributeError", "TypeError", "ValueError", "IndexError", "KeyError", "ZeroDivisionError"),
    *("error", "PatternError"),
}


def try_import(versions: Versions, module: Module, label: str) -> tuple[str, ReviewFinding | None]:
    """Import the module. Return why that fails, or "", and the finding for it, if any."""
    with _opened(versions, module, label) as new:
        failure = new.load_failure()
        return failure, broken_import(module.target("", label), new, failure)


def broken_import(target: Target, new: TreeVersion, failure: str) -> ReviewFinding | None:
    """Return the finding for a failed import, or None if the old module failed as well."""
    if not (match := _FAILURE.search(failure)):
        return None
    versions, label = new.versions, target.file_label
    file = next((file for file in versions.files if file.path == label), None)
    old = versions.project.usable(versions.before / (file.path_before if file else label))
    if old:
        with _opened(versions, old, label) as earlier:
            if earlier.load_failure():
                return None
            earlier.runner.budget.check()
    cause, line = match["cause"], int(match["line"] or 1)
    ruling = _ruling(new, match["verb"], cause, line)
    fails = "no longer imports" if old else "does not import"
    history = "Only the previous version loads." if old else "The module is new."
    return ReviewFinding(
        topic=ruling.topic if file else Specialty.INTEGRATION,
        severity=ruling.severity,
        confidence=ruling.confidence,
        file=label,
        line=line,
        problem=f"`{target.module}` {fails}: {cause}.",
        fix="Mend what fails, or move it into the function that needs it.",
        proof=Proof.PREVIOUS_VERSION,
        evidence=f"{history} {ruling.reason}".strip(),
        rule="import-fails",
        call=f"import {target.module}",
        expected="it imports",
        actual=cause,
    )


def _ruling(new: TreeVersion, verb: str, cause: str, line: int) -> Ruling:
    if verb != "fails":
        reason = "The sandbox may be stricter than its real home."
        return medium(reason, Specialty.OPERATIONAL, confidence=5)
    exception, root = cause.partition(": ")[0], new.subject.program.import_root
    if root and (missing := re.match(r"ModuleNotFoundError: No module named '(\w+)", cause)):
        earlier = new.versions.before / root.relative_to(new.versions.after.resolve())
        if any(module_file(folder, missing[1]) for folder in (root, earlier)):
            reason = "The module that it lacks is the project's own."
            return high(reason, Specialty.INTEGRATION, confidence=9)
    if exception == "ImportError":
        return high(topic=Specialty.INTEGRATION, confidence=9)
    if exception in ("NameError", "SyntaxError", "IndentationError"):
        return high(confidence=9)
    source = new.subject.original.source
    is_refusal = "".join(source.split("\n")[line - 1 : line]).lstrip().startswith("raise ")
    if is_refusal or re.search("environ|getenv", source) or exception not in _ACCIDENTS:
        return MAY_LACK_SOMETHING
    return high(confidence=9)


def _opened(versions: Versions, module: Module, label: str) -> AbstractContextManager[TreeVersion]:
    return open_version(versions, probe_of(module.target("", label)), Budget(IMPORT_SECONDS))
