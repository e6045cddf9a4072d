"""Tells a change of behaviour from a difference that only the two versions' locations make.

The earlier version runs in a copy, which has another path, no `.git` and no ignored files. Code
that looks at those may differ with no edit at all. As a control, the new version is compared with
a copy of itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from adversarial_validator.engine.compare.changes import BehaviourChange
from adversarial_validator.loop.revisions.changed_pair import ChangedPair, Known, open_pair
from adversarial_validator.loop.revisions.definitions import Compared, compare_definition
from adversarial_validator.project.git.account import Gap
from adversarial_validator.project.git.exporting import export
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.sandbox.temporary import temporary_folder

DUE_TO_LOCATION = "That version ran in a copy, and in a copy your code does not do this either."


def controlled_changes(
    pair: ChangedPair, changes: Sequence[BehaviourChange], known: Known
) -> list[BehaviourChange]:
    """Return the changes, with a doubt on each call that differs between the code and its copy."""
    versions, target = pair.new.versions, pair.touched.new
    suspects = [each for each in changes if not each.doubt and _may_see_location(pair, each)]
    if not (suspects and target.path):
        return list(changes)
    with _copy_of_working_tree(versions) as copy:
        both_new = replace(versions, before=copy)
        module = both_new.project.usable(copy / target.path.relative_to(versions.after))
        if not module or target.name not in module.functions:  # Git ignores its file.
            return list(changes)
        touched = replace(pair.touched, old=module.target(target.name, target.file_label))
        with open_pair(both_new, touched, pair.new.runner.budget, known, is_exact=True) as control:
            runs = control.run(change.run.scenario for change in suspects)
    moved = {run.call for run in runs if run.differs}
    return [
        replace(change, doubt=DUE_TO_LOCATION) if change.run.call in moved else change
        for change in changes
    ]


def controlled_definition(versions: Versions, gap: Gap, earlier: str, seed: int) -> Compared:
    """Compare a class or a constant. A difference must show between two copies as well."""
    compared = compare_definition(versions, gap, earlier, seed)
    if not compared.findings:
        return compared
    with _copy_of_working_tree(versions) as copy:
        control = compare_definition(replace(versions, after=copy), gap, earlier, seed)
    return compared if control.findings else Compared()


@contextmanager
def _copy_of_working_tree(versions: Versions) -> Iterator[Path]:
    with temporary_folder("advval-against-") as folder:
        copy = folder / versions.after.name
        export(Repository(versions.after), versions.snapshot, copy)
        yield copy


def _may_see_location(pair: ChangedPair, change: BehaviourChange) -> bool:
    """Return whether the control is worth its time."""
    outcomes = change.run.before, change.run.after
    has_looked = any(each.outside_use or each.import_has_effects for each in outcomes)
    return has_looked or "__file__" in pair.new.subject.code.source
