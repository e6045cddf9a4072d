"""Pairs each function that a change touches with its previous version."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.users import altered_names, users_of_change
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.source.modules import Module
from adversarial_validator.source.outline import Outline, functions_in, last_name
from adversarial_validator.source.targets import Target
from adversarial_validator.source.trees import is_test_code

MAX_USERS = 12


@dataclass(frozen=True)
class ChangedFunction:
    new: Target
    old: Target | None
    is_changed: bool
    """False if its text is the same, but it uses something that changed."""
    altered: frozenset[str] = frozenset()
    """The bare names of everything that the change alters, directly or not."""
    apart: frozenset[str] = frozenset()
    """The functions in its file that are compared separately."""
    unchecked: str = ""
    """A description of the changed code that it uses and that no comparison covers."""


def changed_functions(
    versions: Versions, max_users: int | None = MAX_USERS
) -> list[ChangedFunction]:
    """Return the changed functions in file order, then their unchanged users, nearest first."""
    files = _python_files(versions)
    moved = _moved(versions, files)
    changed = [touched for file in files for touched in _changed_in(versions, file, moved)]
    touched_functions = [*changed, *islice(_unchanged_users(versions), max_users)]
    covered = {touched.new.file_label for touched in touched_functions}
    rest = (file for file in files if file.path not in covered)
    return [*touched_functions, *islice(_one_per_changed_import(versions, rest), max_users)]


def altered_by(versions: Versions, touched: Iterable[ChangedFunction]) -> frozenset[str]:
    """Return the bare names of what the change alters, and of the functions that use those."""
    names = [name for file in _python_files(versions) for name in altered_names(file)]
    names += [each.new.name for each in touched]
    return frozenset(name.rpartition(".")[2] for name in names)


def is_private(name: str) -> bool:
    own = name.rpartition(".")[2]
    return own.startswith("_") and not own.endswith("__")


def is_covered_by_caller(helper: ChangedFunction, touched: Iterable[ChangedFunction]) -> bool:
    """Tell whether `helper` is private or a new top-level function, and has an older caller.

    The caller must be one of the `touched` functions, and in the same file.
    """
    is_new = helper.old is None and "." not in helper.new.name
    if not is_new and not is_private(helper.new.name):
        return False
    target, name = helper.new, helper.new.name.rpartition(".")[2]
    functions = functions_in(Outline(target.file.text, target.name).tree)
    older = {each.new.name for each in touched if each.old and each.new.path == target.path}
    callers = (functions[other] for other in older - {target.name})
    return any(last_name(node) == name for caller in callers for node in ast.walk(caller))


def _python_files(versions: Versions) -> list[FileChange]:
    code = (file for file in versions.files if file.path.endswith(".py"))
    return [f for f in code if f.path not in versions.ignored and not is_test_code(f.path)]


def _changed_in(
    versions: Versions, file: FileChange, moved: dict[str, Target]
) -> Iterator[ChangedFunction]:
    old, new = _modules(versions, file)
    if not new:
        return
    for name, now in new.functions.items():
        target = new.target(name, file.path)
        if not old or name not in old.functions:
            yield ChangedFunction(target, moved.get(name), True)
            continue
        then = old.functions[name]
        # A change cannot silence itself, and removing `# advval: ignore` asks for a check.
        if (then.is_silenced and not now.is_silenced) or (
            then.digest != now.digest and not then.is_silenced
        ):
            yield ChangedFunction(target, old.target(name, file.path_before), True)


def _moved(versions: Versions, files: list[FileChange]) -> dict[str, Target]:
    """Return the old version of each function that moved to exactly one other file, by name."""
    left: dict[str, list[Target]] = {}
    arrived: list[str] = []
    for file in files:
        old, new = _modules(versions, file)
        before, after = ({*module.functions} if module else set() for module in (old, new))
        arrived += after - before
        for name in before - after:
            assert old
            left.setdefault(name, []).append(old.target(name, file.path_before))
    return {name: olds[0] for name, olds in left.items() if len(olds) == arrived.count(name) == 1}


def _unchanged_users(versions: Versions) -> Iterator[ChangedFunction]:
    renamed = {file.path_before: file.path for file in versions.files}
    files = [
        f for f in versions.files if f.path not in versions.ignored and not is_test_code(f.path)
    ]
    for old, name in users_of_change(versions, files):
        old_label = old.path.relative_to(versions.before.resolve()).as_posix()
        label = renamed.get(old_label, old_label)
        new = versions.project.usable(versions.after / label)
        if not new or name not in new.functions or label in versions.ignored or is_test_code(label):
            continue
        then = old.functions[name]
        if then.digest == new.functions[name].digest and not then.is_silenced:
            yield ChangedFunction(new.target(name, label), old.target(name, old_label), False)


def _one_per_changed_import(
    versions: Versions, files: Iterable[FileChange]
) -> Iterator[ChangedFunction]:
    """Yield one function of each file whose import-time code changed. Any one depends on it."""
    for file in files:
        old, new = _modules(versions, file)
        if old and new and old.on_import.digest != new.on_import.digest:
            kept = (n for n in new.functions if n in old.functions)
            if name := next((n for n in kept if not old.functions[n].is_silenced), None):
                before = old.target(name, file.path_before)
                yield ChangedFunction(new.target(name, file.path), before, False)


def _modules(versions: Versions, file: FileChange) -> tuple[Module | None, Module | None]:
    return (
        None if file.before is None else _module(versions, versions.before, file.path_before),
        None if file.after is None else _module(versions, versions.after, file.path),
    )


def _module(versions: Versions, root: Path, label: str) -> Module | None:
    return None if (root / label).is_symlink() else versions.project.usable(root / label)
