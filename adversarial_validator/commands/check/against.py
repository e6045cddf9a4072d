"""`check --against REF`: which functions to compare, and with what."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from adversarial_validator.errors import InputError
from adversarial_validator.git.capture import files_between
from adversarial_validator.git.changed_functions import Changes
from adversarial_validator.git.exporting import export
from adversarial_validator.git.paired_functions import (
    ChangedFunction,
    altered_by,
    changed_functions,
    is_spoken_for,
    removed_functions,
)
from adversarial_validator.git.repository import Repository
from adversarial_validator.git.snapshot import snapshot
from adversarial_validator.git.versions import Versions
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.sandbox.temporary import temporary_folder
from adversarial_validator.settings import Settings
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.modules import Module
from adversarial_validator.source.targets import Target

if TYPE_CHECKING:
    from adversarial_validator.comparison import Earlier


class Against(Changes):
    """The functions that changed, and those whose helpers or constants did."""

    takes_any_named = True

    def __init__(self, ref: str, versions: Versions) -> None:
        super().__init__(ref)
        self._versions = versions

    def files(self, folder: Path) -> dict[Path, bytes | None]:
        return {each.new.path: None for each in self._compared if each.new.path}

    def touched(self, module: Module, before: bytes | None) -> set[str]:
        return {each.new.name for each in self._compared if each.new.path == module.path}

    @property
    def removed(self) -> list[str]:
        return removed_functions(self._versions)

    def earlier(self, target: Target, others: Sequence[Target]) -> "Earlier | None":
        """None for a new function. `others` are compared too."""
        from adversarial_validator.comparison import Earlier  # It loads the whole engine.

        versions, assumed = self._versions, ChangedFunction(target, self._namesake(target), True)
        # Following the uses of a large change is slow, and a named function needs none of it.
        known = vars(self).get("_touched", ())
        touched = next((each for each in known if _is(each.new, target)), assumed)
        if touched.old is None:
            moved = changed_functions(versions, most_users=0)
            touched = next((each for each in moved if _is(each.new, target)), assumed)
        if touched.old is None:
            return None
        apart = frozenset(each.name for each in others if each.path == target.path)
        touched = replace(touched, new=target, altered=altered_by(versions, known), apart=apart)
        python = interpreter_for(target.path, str(versions.python or "") or None)
        return Earlier(self.ref, replace(versions, files=(), python=python), touched)

    def as_new(self, target: Target) -> Result:
        reason = f"It is new since {self.ref}. To check it, drop --against."
        return Result(target.label, Verdict.SKIPPED, reason, StopReason.ERROR)

    @cached_property
    def _touched(self) -> list[ChangedFunction]:
        return changed_functions(self._versions, most_users=None)

    @cached_property
    def _compared(self) -> list[ChangedFunction]:
        """A private helper may change as it likes, so its callers are compared in its place."""
        return [each for each in self._touched if not is_spoken_for(each, self._touched)]

    def _namesake(self, target: Target) -> Target | None:
        assert target.path
        versions = self._versions
        if not target.path.is_relative_to(versions.after):
            raise InputError(
                f"{target.file_label} is outside {versions.after}. Check one repository at a time."
            )
        label = target.path.relative_to(versions.after).as_posix()
        label = next((file.path_before for file in versions.files if file.path == label), label)
        module = versions.project.usable(versions.before / label)
        if module is None or target.name not in module.functions:
            return None
        return module.target(target.name, label)


@contextmanager
def open_against(ref: str, folder: Path, settings: Settings) -> Iterator[Against]:
    """For the repository around `folder`."""
    repository = Repository.around(folder)
    if (commit := repository.commit(ref)) is None:
        raise InputError(
            f"{ref!r} is not a commit in {repository.root}. "
            "Give --against one branch, tag or commit, such as HEAD or origin/main."
        )
    tree = repository.tree_of(commit)
    files = files_between(repository, tree, snapshot(repository))
    with temporary_folder("advval-against-") as copy:
        export(repository, tree, copy)
        python = Path(settings.python) if settings.python else None
        yield Against(ref, Versions(copy, repository.root, files, python, env=settings.env))


def _is(one: Target, other: Target) -> bool:
    return (one.path, one.name) == (other.path, other.name)
