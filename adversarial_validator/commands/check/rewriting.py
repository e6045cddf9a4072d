"""`advval check --write`: choosing the repairs, and putting them into the user's own files."""

import os
from collections.abc import Iterator, Sequence

from adversarial_validator.commands.check.merging import merge_repairs
from adversarial_validator.commands.session import Session
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.records import Grade, Result
from adversarial_validator.reports.text import counted
from adversarial_validator.sampling import grouped
from adversarial_validator.source.files import SourceFile, parse_module
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target
from adversarial_validator.storage import write_atomically

Repaired = tuple[Target, Result]


def apply_repairs(
    session: Session, targets: Sequence[Target], project: Project, *, also_likely: bool
) -> None:
    """Write the repairs. Skipping one is a warning, and failing to write a file is an error."""
    results = ((target, session.checked.get(target.label)) for target in targets)
    repaired = [(target, result) for target, result in results if result and result.fixed_source]
    independent = _independent(session, repaired, project)
    wanted = [pair for pair in independent if _is_wanted(session, pair[1], also_likely)]
    for chosen in grouped(wanted, lambda pair: pair[0].path).values():
        target = chosen[0][0]
        repair = merge_repairs([result for _, result in chosen])
        if not repair:
            continue
        try:
            rewrite(target, repair.source)
        except AdvvalError as error:
            session.fail(target.file_label, error)
            continue
        for label in repair.left_out:
            _skip(session, label, "another changes the same lines. Check again")
        written = counted(len(chosen) - len(repair.left_out), "repair")
        session.mention("repaired", f"{target.file_label} ({written})")


def _independent(
    session: Session, repaired: Sequence[Repaired], project: Project
) -> Iterator[Repaired]:
    """Yield the repairs of functions that use no other repaired one. In a cycle the first wins."""
    targets = [target for target, _ in repaired]
    for place, (target, result) in enumerate(repaired):
        for other_place, other in enumerate(targets):
            if other is target or not _may_use(target, other, project):
                continue
            if other_place < place or not _may_use(other, target, project):
                why = f"it uses {other.label}, which has a bug too. Repair that, then check again"
                _skip(session, target.label, why)
                break
        else:
            yield target, result


def _is_wanted(session: Session, result: Result, also_likely: bool) -> bool:
    grade = "confirmed" if _is_confirmed(result) else "likely"
    if session.is_interactive:
        return session.approves(result, f"Write this repair of a {grade} bug?")
    if grade == "likely" and not also_likely:
        _skip(session, result.target, "its bug is only likely. Add --write-likely")
        return False
    if any(repair.rests_on_one_sentence for repair in result.repairs):
        why = "it rests on one example in prose. If that is right, give it with --example"
        _skip(session, result.target, why)
        return False
    return True


def _skip(session: Session, label: str, why: str) -> None:
    session.warn(f"The repair of {label} was not written, as {why}.")


def _is_confirmed(result: Result) -> bool:
    """Return whether a bug is confirmed. Several repairs come as one, so then all bugs must be."""
    confirmed = [f.grade is Grade.CONFIRMED for f in result.findings if f.is_bug]
    return any(confirmed) and (len(result.repairs) < 2 or all(confirmed))


def _may_use(target: Target, other: Target, project: Project) -> bool:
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
