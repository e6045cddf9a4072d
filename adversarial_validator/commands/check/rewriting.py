"""Putting repairs into the user's own files."""

import os

from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.records import Grade, Result
from adversarial_validator.source.files import SourceFile, parse_module
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target
from adversarial_validator.storage import write_atomically


def is_confirmed(result: Result) -> bool:
    """Return whether a bug is confirmed. Several repairs come as one, so then all bugs must be."""
    confirmed = [f.grade is Grade.CONFIRMED for f in result.findings if f.is_bug]
    return any(confirmed) and (len(result.repairs) < 2 or all(confirmed))


def may_use(target: Target, other: Target, project: Project) -> bool:
    """Return whether `target` may use `other`, so that its repair may only mask `other`'s bug."""
    assert target.path
    assert other.path
    reached = project.reach(project.read(target.path), [target.name.partition(".")[0]])
    holder, _, method = other.name.partition(".")
    if (project.read(other.path), holder) not in reached:
        return False
    texts = (owner.file.saved_text for owner in {owner for owner, _ in reached})
    return not method or any(f".{method}" in text for text in texts)


def rewrite(target: Target, repaired: str) -> None:
    """Replace the file that `target` was read from, if it is still as it was then."""
    assert target.path
    path, label, file = target.path, target.file_label, target.file
    try:
        parse_module(SourceFile(repaired).text)
    except InputError:
        raise AdvvalError(
            f"The repairs of {label} do not fit together. Write them one function at a time."
        ) from None
    try:
        if path.read_bytes() != file.saved_text.encode(file.encoding):
            raise AdvvalError(
                f"{label} has changed since it was checked, so it is left alone. Check it again."
            )
        if not os.access(path, os.W_OK):
            raise AdvvalError(f"{label} is read-only, so it is left alone. Use --patch-out.")
        write_atomically(path, repaired.encode(file.encoding), like=path.stat())
    except OSError as error:
        raise AdvvalError(f"Cannot write {label}: {error.strerror}. Use --patch-out.") from None
