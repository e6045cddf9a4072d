"""`advval check --write`: choosing the repairs that go into the user's files."""

from collections.abc import Iterator, Sequence

from adversarial_validator.commands.check.merging import merge_repairs
from adversarial_validator.commands.check.rewriting import is_confirmed, may_use, rewrite
from adversarial_validator.commands.session import Session
from adversarial_validator.errors import AdvvalError
from adversarial_validator.records import Result
from adversarial_validator.reports.grouping import grouped
from adversarial_validator.reports.text import counted
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target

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
            if other is target or not may_use(target, other, project):
                continue
            if other_place < place or not may_use(other, target, project):
                why = f"it uses {other.label}, which has a bug too. Repair that, then check again"
                _skip(session, target.label, why)
                break
        else:
            yield target, result


def _is_wanted(session: Session, result: Result, also_likely: bool) -> bool:
    grade = "confirmed" if is_confirmed(result) else "likely"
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
