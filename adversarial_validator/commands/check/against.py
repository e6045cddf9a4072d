"""`check --against REF`: choosing the functions to compare, and finding their old versions."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from adversarial_validator.commands.gate.outputs import Outputs
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.account import Account
from adversarial_validator.project.git.capture import files_between
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.changed_functions import ChangesSinceRef
from adversarial_validator.project.git.exporting import export
from adversarial_validator.project.git.paired_functions import (
    ChangedFunction,
    altered_by,
    changed_functions,
    is_covered_by_caller,
)
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.project.git.users import altered_names
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.sandbox.temporary import temporary_folder
from adversarial_validator.settings import Settings
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.modules import Module, words_in
from adversarial_validator.source.targets import Target
from adversarial_validator.source.trees import is_test_code

if TYPE_CHECKING:
    from adversarial_validator.loop.revisions.checking import Earlier


class Against(ChangesSinceRef):
    """Selects the functions that changed since a commit, or whose helpers or constants did."""

    takes_any_named = True

    def __init__(self, ref: str, versions: Versions) -> None:
        super().__init__(ref)
        self._versions, self.notes = versions, versions.notes
        self._account: Account | None = None
        self._touched: list[ChangedFunction] = []
        """What the change touches. Finding that is slow, so it stays empty for a named function."""

    def files(self, folder: Path) -> dict[Path, bytes | None]:
        return {each.new.path: None for each in self._compared if each.new.path}

    def touched(self, module: Module, before: bytes | None) -> set[str]:
        return {each.new.name for each in self._compared if each.new.path == module.path}

    def earlier(self, target: Target, others: Sequence[Target]) -> "Earlier | None":
        """Return what `target` is compared with, or None if the function is new.

        `others` are the functions that the run compares.
        """
        # Imported late, because it loads the whole engine.
        from adversarial_validator.loop.revisions.checking import Earlier

        versions, touched = self._versions, self._paired(target)
        if touched.old is None:
            return None
        gaps = self._account_of(others or [target]).gaps_affecting(target)
        touched = replace(
            touched,
            altered=altered_by(versions, self._touched),
            apart=frozenset(each.name for each in others if each.path == target.path),
            unchecked=" ".join(f"{gap.file.path}: {gap.reason}" for gap in gaps),
        )
        assert target.path
        python = self._python_for(target.path)
        return Earlier(self.ref, replace(versions, files=(), python=python), touched)

    def beyond_functions(
        self, targets: Sequence[Target], is_asked: Callable[[Path], bool], seed: int
    ) -> list[Result]:
        """Compare the changes outside `targets`. A file is inconclusive if that cannot be done."""
        from adversarial_validator.loop.revisions.location import controlled_definition

        results, reasons = [], dict[str, list[str]]()
        gaps = self._account_of(targets).gaps
        for gap in list(gaps):
            if not is_asked(path := self._versions.after / gap.file.path):
                continue
            label = os.path.relpath(path)
            versions = replace(self._versions, python=self._python_for(path))
            compared = controlled_definition(versions, gap, self.ref, seed)
            if compared.findings:
                verdict = Verdict.BUG, f"It is not what it was at {self.ref}.", StopReason.NO_REPAIR
            elif compared.is_alike:
                verdict = Verdict.PASSED, f"It agreed with {self.ref}.", StopReason.PASSED
                gaps.remove(gap)
            else:
                reasons.setdefault(label, []).append(gap.reason)
                continue
            result = Result(f"{label}::{gap.name}", *verdict, findings=compared.findings)
            source, line = gap.file.new_text, gap.line or 1
            results.append(replace(result, source=source, first_line=line, last_line=line))
        return results + [
            Result(label, Verdict.INCONCLUSIVE, " ".join(own), StopReason.COVERAGE_PLATEAU)
            for label, own in reasons.items()
        ]

    def lies_within(self, targets: Sequence[Target]) -> bool:
        """Return whether the change only edits these functions, and adds new names for them."""
        versions, own = self._versions, {(each.path, each.name) for each in targets}
        if not all(gap.is_foreign for gap in self._account_of(targets).gaps):
            return False
        for file in (f for f in versions.files if f.is_python and not is_test_code(f.path)):
            others = {n for n in altered_names(file) if (versions.after / file.path, n) not in own}
            # A new method may override another, and a new name may hide a builtin.
            if any("." in name for name in others) or others & {"*", *words_in(file.old_text)}:
                return False
        return True

    def _python_for(self, path: Path) -> Path | None:
        return interpreter_for(path, str(self._versions.python or "") or None)

    def _account_of(self, targets: Sequence[Target]) -> Account:
        if self._account is None:
            paired = [self._paired(target) for target in targets]
            self._account = Account(self._versions, [p for p in paired if p.old], is_exact=True)
            # A new function has a result of its own, which says that it was skipped.
            new = {(p.new.path, p.new.name) for p in paired if not p.old}
            after, gaps = self._versions.after, self._account.gaps
            gaps[:] = [gap for gap in gaps if (after / gap.file.path, gap.name) not in new]
        return self._account

    def _paired(self, target: Target) -> ChangedFunction:
        namesake = self._namesake(target)
        # A function with no namesake may have moved here from another file.
        known = self._touched or ([] if namesake else changed_functions(self._versions, 0))
        for touched in known:
            if (touched.new.path, touched.new.name) == (target.path, target.name):
                return replace(touched, new=target)
        return ChangedFunction(target, namesake, is_changed=True)

    def is_new(self, target: Target) -> bool:
        return self._paired(target).old is None

    def as_new(self, target: Target) -> Result:
        reason = f"It is new since {self.ref}. To check it, drop --against."
        return Result(target.label, Verdict.SKIPPED, reason, StopReason.ERROR)

    @cached_property
    def _compared(self) -> list[ChangedFunction]:
        """Return the functions to compare. A private helper is compared through its callers."""
        self._touched = changed_functions(self._versions, max_users=None)
        return [each for each in self._touched if not is_covered_by_caller(each, self._touched)]

    def _namesake(self, target: Target) -> Target | None:
        """Return the function of the same name in the old version of the target's file."""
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
    """Export `ref` of the repository around `folder`, and yield the comparison with it."""
    repository = Repository.around(folder)
    if (commit := repository.commit(ref)) is None:
        raise InputError(
            f"{ref!r} is not a commit in {repository.root}. "
            "Give --against one branch, tag or commit, such as HEAD or origin/main."
        )
    tree = repository.tree_of(commit)
    outputs = Outputs(repository)
    checkout = outputs.snapshot(staged=False)
    files = files_between(repository, outputs.stripped(tree), outputs.stripped(checkout))
    # A tree holds a submodule's commit, while what runs is its working tree.
    modified = repository.fields("diff-files", "--name-only", "-z", "--ignore-submodules=untracked")
    for name in modified:
        if (repository.root / name / ".git").exists() and all(f.path != name for f in files):
            files += (FileChange(name, b"", b"", special="a submodule"),)
    with temporary_folder("advval-against-") as temporary:
        root = repository.root
        copy = temporary / root.name  # Code may use the name of its project's folder.
        notes = tuple(export(repository, tree, copy))
        python = Path(settings.python) if settings.python else None
        versions = Versions(copy, root, files, python, env=settings.env, notes=notes)
        yield Against(ref, replace(versions, working_tree=root, snapshot=checkout))
