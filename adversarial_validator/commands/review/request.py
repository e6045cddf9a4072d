"""What a review is asked to do, and the rules under which it works."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.project.git.change import Change
from adversarial_validator.project.git.exporting import export
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import UNPROVEN_CAP, Profile, ReviewResult
from adversarial_validator.sandbox.temporary import temporary_folder
from adversarial_validator.source.discovery import Patterns
from adversarial_validator.source.interpreter import interpreter_for


@dataclass(frozen=True, kw_only=True)
class ReviewRequest:
    change: Change
    profile: Profile
    is_evidence_enough: bool = False
    """Whether the repository had opted out of the panel before this change."""
    requirement: str = ""
    requirement_file: str = ""
    traps: str = ""
    excludes: Sequence[Patterns] = ()
    confidence_cap: int = UNPROVEN_CAP
    """The highest confidence that a finding with no evidence can have."""
    waivers: Mapping[str, str] = field(default_factory=dict)
    waived_problems: Mapping[str, str] = field(default_factory=dict)
    earlier: Sequence[ReviewResult] = ()
    """Reviews of the same content, whose proven blockers still stand."""
    wants_repairs: bool = False
    notes: tuple[str, ...] = ()
    no_model_reason: str = "No model was given. Drop --no-model."
    """The explanation to give if there is no model."""

    def __post_init__(self) -> None:
        if not UNPROVEN_CAP <= self.confidence_cap <= 10:
            raise InputError(
                f"confidence-cap is {self.confidence_cap}. Give a number from {UNPROVEN_CAP} to 10."
            )

    def leaves_out(self, name: str) -> bool:
        root = self.change.root
        return any(patterns.match(root / name, False) for patterns in self.excludes)


def interpreter_of(change: Change, chosen: str | None) -> Path | None:
    code = (change.root / file.path for file in change.files if file.is_python)
    return interpreter_for(next(code, change.root / "any.py"), chosen)


@contextmanager
def exported(request: ReviewRequest, python: str | None) -> Iterator[Versions]:
    """Export the trees before and after the change to a temporary folder, and yield them."""
    change = request.change
    repository = Repository(change.root)
    interpreter = interpreter_of(change, python)
    # A file that moves into an excluded folder is still reviewed, this once.
    ignored = frozenset(
        file.path
        for file in change.files
        if request.leaves_out(file.path) and request.leaves_out(file.path_before)
    )
    with temporary_folder("advval-review-") as folder:
        before, after = folder / "before", folder / "after"
        notes = export(repository, change.base_tree, before)
        notes += export(repository, change.tree, after)
        yield Versions(
            before,
            after,
            change.files,
            interpreter,
            ignored,
            notes=tuple(notes),
            working_tree=change.root,
        )
