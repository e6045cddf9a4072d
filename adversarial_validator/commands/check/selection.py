"""Expanding the targets that a user names into the functions to check."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.project.git.changed_functions import ChangesSinceRef
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.reports.pytest_file import MARK
from adversarial_validator.source.discovery import Patterns, files_below, is_excluded
from adversarial_validator.source.project import Project
from adversarial_validator.source.silencing import SILENCED
from adversarial_validator.source.targets import Target, label_of, pasted_targets, targets_in


@dataclass
class Selection:
    """The functions that one TARGET on the command line stands for."""

    targets: list[Target] = field(default_factory=list)
    skipped: list[Result] = field(default_factory=list)
    is_mistaken: bool = False
    """Whether the TARGET names something that does not exist."""

    @classmethod
    def pasted(cls, read_input: Callable[[], bytes], *, with_helpers: bool) -> "Selection":
        try:
            return cls(pasted_targets(read_input(), with_helpers=with_helpers))
        except InputError as error:
            selection = cls(is_mistaken=True)
            selection.skip("-", str(error))
            return selection

    @property
    def has_silenced(self) -> bool:
        return any(result.reason == SILENCED for result in self.skipped)

    def skip(self, label: str, reason: str, first_line: int = 0, last_line: int = 0) -> None:
        result = Result(label, Verdict.SKIPPED, reason, StopReason.ERROR)
        self.skipped.append(replace(result, first_line=first_line, last_line=last_line))


@dataclass(frozen=True)
class Selector:
    project: Project
    excludes: Sequence[Patterns] = ()
    changes: ChangesSinceRef | None = None
    force_exclude: bool = False
    allow_empty: bool = False

    def select(self, spec: str) -> Selection:
        """Expand one TARGET. An unusable file becomes a skipped result, so the rest still run."""
        selection = Selection()
        location, _, name = spec.partition("::")
        if name and self.changes and self.changes.takes_any_named:
            return replace(self, changes=None).select(spec)
        path = Path(location)
        if mistake := _mistake_in(location, name):
            selection.skip(spec, mistake)
            selection.is_mistaken = True
        elif not (self.force_exclude and is_excluded(path, self.excludes)):
            for file, before in self._files(path, selection).items():
                self._add(selection, file, name, before)
            if not (selection.targets or selection.skipped or self._is_a_filter):
                selection.skip(spec, f"There is no function in {path}. {_remedy_for(path)}")
        return selection

    def covers(self, spec: str, file: Path) -> bool:
        """Return whether the target `spec` includes the whole of `file`."""
        top = Path(os.path.realpath(spec))
        return file == top or (
            file.is_relative_to(top) and not is_excluded(file, self.excludes, top)
        )

    def requests(self, selections: Sequence[Selection]) -> list[list[str]]:
        """Return groups of labels. It is bad input if nothing in a group could be checked."""
        mistaken = [each for each in selections if each.is_mistaken]
        if self.allow_empty:
            groups = [[each] for each in mistaken]
        elif self._is_a_filter:
            groups = [[*selections], *([each] for each in mistaken)]
        else:
            groups = [[each] for each in selections]
        return [
            [target.label for each in group for target in each.targets]
            for group in groups
            if not any(each.has_silenced for each in group)
        ]

    @property
    def _is_a_filter(self) -> bool:
        """Return whether it is normal for a target to select nothing."""
        return bool(self.changes) or self.force_exclude or self.allow_empty

    def _files(self, path: Path, selection: Selection) -> dict[Path, bytes | None]:
        """Return the files at `path`. If only changes count, each comes with its old content."""

        def skip_folder(error: OSError) -> None:
            reason = f"Cannot read {error.filename}: {error.strerror}. Check its permissions."
            selection.skip(label_of(Path(error.filename)), reason)

        if not self.changes:
            if not path.is_dir():
                return {path: None}
            return dict.fromkeys(files_below(path, self.excludes, on_error=skip_folder))
        real = Path(os.path.realpath(path))
        if not real.is_dir():
            changed = self.changes.files(real.parent)
            return {path: changed[real]} if real in changed else {}
        return {
            path / file.relative_to(real): before
            for file, before in self.changes.files(real).items()
            if file.is_relative_to(real) and not is_excluded(file, self.excludes, real)
        }

    def _add(self, selection: Selection, path: Path, name: str, before: bytes | None) -> None:
        label = label_of(path) if os.path.isfile(path) else path.as_posix()  # noqa: PTH113
        module = None
        try:
            module = self.project.read(path)
            targets = targets_in(path, module.file, module.functions, name)
        except InputError as error:
            selection.skip(f"{label}::{name}" if name else label, str(error))
            selection.is_mistaken = module is not None
            return
        if not name and module.file.text.startswith(MARK):  # We wrote this file for our tests.
            return
        touched = self.changes.touched(module, before) if self.changes else module.functions
        for target in (target for target in targets if target.name in touched):
            definition = module.functions[target.name]
            if definition.is_silenced:
                selection.skip(target.label, SILENCED, definition.first_line, definition.last_line)
            elif name or not definition.is_declaration:
                selection.targets.append(target)


def _mistake_in(location: str, name: str) -> str | None:
    if not location:
        return "A target is empty. Name a file, file.py::name or a folder."
    path = Path(location)
    try:
        path.lstat()
        if path.is_dir() and name:
            return f"{path} is a folder. Name the file: {path / 'file.py'}::{name}"
    except OSError as error:
        return f"Cannot read {path}: {error.strerror}. Check the path."
    return None


def _remedy_for(path: Path) -> str:
    remedy = "Name a file that holds a `def`."
    if path.is_dir():
        remedy += " Tests, and what is excluded or git ignores, are left out."
    return remedy
