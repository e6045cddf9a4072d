"""The functions that a change touches, each beside its previous version."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from adversarial_validator.commands.review.proof.trees import is_test_code
from adversarial_validator.commands.review.proof.users import users_of_change
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.git.change import FileChange
from adversarial_validator.source.modules import Module
from adversarial_validator.source.targets import Target
from adversarial_validator.spec.examples import Recorded

MAX_USERS = 12


@dataclass(frozen=True)
class ChangedFunction:
    new: Target
    old: Target | None
    is_changed: bool
    """If not, its text is as it was, but it uses something that changed."""
    recorded: Recorded = field(default_factory=dict, compare=False)
    """The calls that the tests make of the new version."""


def changed_functions(versions: Versions) -> list[ChangedFunction]:
    """The changed functions in file order, then their unchanged users, nearest first."""
    files = [
        file for file in versions.files if file.path.endswith(".py") and _counts(versions, file)
    ]
    departed = _departed(versions, files)
    changed = [touched for file in files for touched in _changed_in(versions, file, departed)]
    touched_functions = [*changed, *islice(_unchanged_users(versions, files), MAX_USERS)]
    covered = {touched.new.file_label for touched in touched_functions}
    rest = (file for file in files if file.path not in covered)
    return [*touched_functions, *islice(_stand_ins(versions, rest), MAX_USERS)]


def _counts(versions: Versions, file: FileChange) -> bool:
    return file.path not in versions.ignored and not is_test_code(file.path)


def _changed_in(
    versions: Versions, file: FileChange, departed: dict[str, Target]
) -> Iterator[ChangedFunction]:
    old, new = _versions(versions, file)
    for name, now in new.functions.items() if new else ():
        assert new
        target = new.target(name, file.path)
        if not old or name not in old.functions:
            yield ChangedFunction(target, departed.get(name), True)
            continue
        then = old.functions[name]
        # A change cannot silence itself, and one that takes the mark away asks for a check.
        if (then.is_silenced and not now.is_silenced) or (
            then.digest != now.digest and not then.is_silenced
        ):
            yield ChangedFunction(target, old.target(name, file.path_before), True)


def _departed(versions: Versions, files: list[FileChange]) -> dict[str, Target]:
    """The functions that left one file for one other, by name."""
    left: dict[str, list[Target]] = {}
    arrived: list[str] = []
    for file in files:
        old, new = _versions(versions, file)
        before, after = ({*module.functions} if module else set() for module in (old, new))
        arrived += after - before
        for name in before - after:
            assert old
            left.setdefault(name, []).append(old.target(name, file.path_before))
    return {name: olds[0] for name, olds in left.items() if len(olds) == arrived.count(name) == 1}


def _unchanged_users(versions: Versions, files: list[FileChange]) -> Iterator[ChangedFunction]:
    renamed = {file.path_before: file.path for file in versions.files}
    for old, name in users_of_change(versions, files):
        old_label = old.path.relative_to(versions.before.resolve()).as_posix()
        label = renamed.get(old_label, old_label)
        new = versions.project.usable(versions.after / label)
        if not new or name not in new.functions or label in versions.ignored or is_test_code(label):
            continue
        then = old.functions[name]
        if then.digest == new.functions[name].digest and not then.is_silenced:
            yield ChangedFunction(new.target(name, label), old.target(name, old_label), False)


def _stand_ins(versions: Versions, files: Iterable[FileChange]) -> Iterator[ChangedFunction]:
    """Every function depends on what its module does as it is imported. One can show that."""
    for file in files:
        old, new = _versions(versions, file)
        if old and new and old.on_import.digest != new.on_import.digest:
            names = (n for n in new.functions if n in old.functions)
            for name in islice((n for n in names if not old.functions[n].is_silenced), 1):
                before = old.target(name, file.path_before)
                yield ChangedFunction(new.target(name, file.path), before, False)


def _versions(versions: Versions, file: FileChange) -> tuple[Module | None, Module | None]:
    return (
        None if file.before is None else _module(versions, versions.before, file.path_before),
        None if file.after is None else _module(versions, versions.after, file.path),
    )


def _module(versions: Versions, root: Path, label: str) -> Module | None:
    return None if (root / label).is_symlink() else versions.project.usable(root / label)
