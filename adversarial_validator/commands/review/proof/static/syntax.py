"""Findings for changed files that no longer parse."""

from collections.abc import Iterator
from pathlib import Path

from adversarial_validator.commands.review.proof.static.tools import Hit, run_ruff
from adversarial_validator.commands.review.proof.texts import is_code
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from adversarial_validator.source.parsing import parse_quietly
from adversarial_validator.source.targets import is_test
from adversarial_validator.source.trees import is_test_code

_RULE = "syntax-error"


def syntax_findings(versions: Versions) -> Iterator[ReviewFinding]:
    broken = [file for file in versions.files if is_code(file) and _error(file.new_text)]
    # Ruff knows the syntax of Pythons that are newer than ours.
    for file in broken:
        old, new = (
            list(filter(_is_invalid_anywhere, run_ruff({file.path: text}, ["F821"])))
            for text in (file.old_text, file.new_text)
        )
        if new and not (old and _error(file.old_text)):
            is_sample = _may_be_a_sample(file)
            yield ReviewFinding(
                topic=Specialty.CORRECTNESS,
                severity=Level.MEDIUM if is_sample else Level.HIGH,
                confidence=5 if is_sample else 10,
                file=file.path,
                line=min(new[0].line, file.new_text.rstrip("\n").count("\n") + 1),
                problem=f"The file does not parse: {new[0].message}.",
                fix="Mend the syntax.",
                proof=Proof.SYNTAX_TREE,
                evidence=f"Python says: {_error(file.new_text)}",
                rule=_RULE,
            )


def _is_invalid_anywhere(hit: Hit) -> bool:
    return hit.code == "invalid-syntax" and "added in Python" not in hit.message


def _error(text: str) -> str:
    try:
        parse_quietly(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return str(error).replace("<unknown>, ", "") or type(error).__name__
    return ""


def _may_be_a_sample(file: FileChange) -> bool:
    """Return whether the file is a new template or test data, which need not be valid Python."""
    is_data = is_test_code(file.path) and not is_test(Path(file.path), False)
    is_template = "{{" in file.path or "templates" in Path(file.path).parts
    return file.before is None and (is_data or is_template)
