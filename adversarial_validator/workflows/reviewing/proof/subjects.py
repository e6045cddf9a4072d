"""The functions that a change touches, each beside its previous version."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from adversarial_validator.checking.modules import Module
from adversarial_validator.source.change import FileChange
from adversarial_validator.source.targets import Target
from adversarial_validator.workflows.reviewing.proof.trees import is_test_code
from adversarial_validator.workflows.reviewing.proof.users import users_of_change
from adversarial_validator.workflows.reviewing.stage import Stage

MAX_USERS = 12


@dataclass(frozen=True)
class Subject:
    new: Target
    old: Target | None
    is_changed: bool
    """If not, its text is as it was, but it uses something that changed."""


def subjects_of(stage: Stage) -> list[Subject]:
    """The changed functions in file order, then their unchanged users, nearest first."""
    files = [file for file in stage.files if file.path.endswith(".py") and _counts(stage, file)]
    departed = _departed(stage, files)
    changed = [subject for file in files for subject in _changed_in(stage, file, departed)]
    subjects = [*changed, *islice(_unchanged_users(stage, files), MAX_USERS)]
    covered = {subject.new.file_label for subject in subjects}
    rest = (file for file in files if file.path not in covered)
    return [*subjects, *islice(_stand_ins(stage, rest), MAX_USERS)]


def _counts(stage: Stage, file: FileChange) -> bool:
    return file.path not in stage.ignored and not is_test_code(file.path)


def _changed_in(stage: Stage, file: FileChange, departed: dict[str, Target]) -> Iterator[Subject]:
    old, new = _versions(stage, file)
    for name, now in new.functions.items() if new else ():
        assert new
        target = _target(new, name, file.path)
        if not old or name not in old.functions:
            yield Subject(target, departed.get(name), True)
            continue
        then = old.functions[name]
        # A change cannot silence itself, and one that takes the mark away asks for a check.
        if (then.is_silenced and not now.is_silenced) or (
            then.digest != now.digest and not then.is_silenced
        ):
            yield Subject(target, _target(old, name, file.path_before), True)


def _departed(stage: Stage, files: list[FileChange]) -> dict[str, Target]:
    """The functions that left one file for one other, by name."""
    left: dict[str, list[Target]] = {}
    arrived: list[str] = []
    for file in files:
        old, new = _versions(stage, file)
        before, after = ({*module.functions} if module else set() for module in (old, new))
        arrived += after - before
        for name in before - after:
            assert old
            left.setdefault(name, []).append(_target(old, name, file.path_before))
    return {name: olds[0] for name, olds in left.items() if len(olds) == arrived.count(name) == 1}


def _unchanged_users(stage: Stage, files: list[FileChange]) -> Iterator[Subject]:
    renamed = {file.path_before: file.path for file in stage.files}
    for old, name in users_of_change(stage, files):
        old_label = old.path.relative_to(stage.before.resolve()).as_posix()
        label = renamed.get(old_label, old_label)
        new = stage.library.usable(stage.after / label)
        if not new or name not in new.functions or label in stage.ignored or is_test_code(label):
            continue
        then = old.functions[name]
        if then.digest == new.functions[name].digest and not then.is_silenced:
            yield Subject(_target(new, name, label), _target(old, name, old_label), False)


def _stand_ins(stage: Stage, files: Iterable[FileChange]) -> Iterator[Subject]:
    """Every function depends on what its module does as it is imported. One can show that."""
    for file in files:
        old, new = _versions(stage, file)
        if old and new and old.on_import.digest != new.on_import.digest:
            names = (n for n in new.functions if n in old.functions)
            for name in islice((n for n in names if not old.functions[n].is_silenced), 1):
                before = _target(old, name, file.path_before)
                yield Subject(_target(new, name, file.path), before, False)


def _versions(stage: Stage, file: FileChange) -> tuple[Module | None, Module | None]:
    return (
        None if file.before is None else _module(stage, stage.before, file.path_before),
        None if file.after is None else _module(stage, stage.after, file.path),
    )


def _module(stage: Stage, root: Path, label: str) -> Module | None:
    return None if (root / label).is_symlink() else stage.library.usable(root / label)


def _target(module: Module, name: str, label: str) -> Target:
    return Target(module.file, name, label, module.name, module.path, module.root)
