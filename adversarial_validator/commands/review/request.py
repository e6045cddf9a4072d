"""What a review is asked to do.

Its rules are read from before the change, so that the change cannot set its own.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.commands.configuration import Configuration, Pyproject
from adversarial_validator.commands.gate.store import Store
from adversarial_validator.commands.review.profiles import choose_profile
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.change import Change
from adversarial_validator.project.git.exporting import export
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import UNPROVEN_CAP, Profile, ReviewResult
from adversarial_validator.sandbox.temporary import temporary_folder
from adversarial_validator.settings import Settings
from adversarial_validator.source.discovery import Patterns
from adversarial_validator.source.files import decode_prose
from adversarial_validator.source.interpreter import interpreter_for

Configure: TypeAlias = Callable[[Pyproject | None], Configuration]
"""Combines a project's settings with the user's own, which take precedence."""

USUAL_TRAPS = "TECH.md"
MAX_REQUIREMENT_BYTES = 1_000_000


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


def _interpreter_of(change: Change, chosen: str | None) -> Path | None:
    code = (change.root / file.path for file in change.files if file.is_python)
    return interpreter_for(next(code, change.root / "any.py"), chosen)


@contextmanager
def exported(request: ReviewRequest, settings: Settings) -> Iterator[Versions]:
    """Export the trees before and after the change to a temporary folder, and yield them."""
    change = request.change
    repository = Repository(change.root)
    interpreter = _interpreter_of(change, settings.python)
    # A file that moves into an excluded folder is still reviewed, this once.
    ignored = frozenset(
        file.path
        for file in change.files
        if request.leaves_out(file.path) and request.leaves_out(file.path_before)
    )
    with temporary_folder("advval-review-") as folder:
        # The paths are alike, since code may use the name of its project's folder.
        before, after = (folder / side / change.root.name for side in ("old", "new"))
        notes = export(repository, change.base_tree, before)
        notes += export(repository, change.tree, after)
        yield Versions(
            before,
            after,
            change.files,
            interpreter,
            ignored,
            env=settings.env,
            notes=tuple(notes),
            working_tree=change.root,
        )


def request_for(
    change: Change, asked: Profile | None, requirement: Path | None, configure: Configure
) -> tuple[ReviewRequest, Configuration]:
    repository = Repository(change.root)
    project = _project_before(repository, change)
    configuration = configure(project)
    _interpreter_of(change, configuration.settings.python)  # The profile needs the code parsed.
    is_enough = bool(project and project.opts_into_evidence)
    profile, note = choose_profile(change, asked, is_evidence_enough=is_enough)
    home = project.path.parent if project else change.root
    traps_name, traps = _traps(repository, change, home, configuration.traps)
    store = Store(repository)
    request = ReviewRequest(
        change=change,
        profile=profile,
        is_evidence_enough=is_enough,
        traps=traps,
        excludes=[Patterns.from_user(home, project.excludes)] if project else [],
        confidence_cap=configuration.confidence_cap,
        waivers=store.waivers(),
        waived_problems=store.waived_problems(),
        earlier=store.earlier(change.tree),
        notes=tuple(filter(None, [note, *_rule_changes(change, traps_name)])),
    )
    return _with_requirement(request, requirement) if requirement else request, configuration


def _project_before(repository: Repository, change: Change) -> Pyproject | None:
    here = Path.cwd().resolve()
    for folder in (here, *here.parents):
        if folder.is_relative_to(change.root):
            path = folder / "pyproject.toml"
            name = path.relative_to(change.root).as_posix()
            if (content := repository.file_at(change.base_tree, name)) is not None:
                return Pyproject(path, content)
    return None


def _traps(
    repository: Repository, change: Change, home: Path, configured: str | None
) -> tuple[str, str]:
    """Return the traps file's path from the repository's root, and its text before the change."""
    path = Path(os.path.normpath(home / (configured or USUAL_TRAPS)))
    if not path.is_relative_to(change.root):
        raise InputError(f"traps is {configured!r}. Name a file inside the repository.")
    names = [path.relative_to(change.root).as_posix(), *([] if configured else [USUAL_TRAPS])]
    for name in names:
        if (content := repository.file_at(change.base_tree, name)) is not None:
            return name, decode_prose(content)
    if configured and names[0] not in (file.path for file in change.files):
        raise InputError(f"traps names {names[0]}, which is not committed. Commit it first.")
    return names[0], ""


def _rule_changes(change: Change, traps_name: str) -> list[str]:
    def advval_table(content: bytes | None, name: str) -> object:
        try:
            return Pyproject(Path(name), content or b"").table
        except InputError:
            return None

    return [
        f"The change edits the review's rules in {file.path}. The earlier rules applied."
        for file in change.files
        if file.path == traps_name
        or (
            file.path.rpartition("/")[2] == "pyproject.toml"
            and advval_table(file.before, file.path) != advval_table(file.after, file.path)
        )
    ]


def _with_requirement(request: ReviewRequest, path: Path) -> ReviewRequest:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_REQUIREMENT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check --requirement.") from None
    text = decode_prose(content)
    if len(content) > MAX_REQUIREMENT_BYTES or "\0" in text or not text.strip():
        raise InputError(
            f"{path} is empty, binary or over {MAX_REQUIREMENT_BYTES:,} bytes. "
            "Give --requirement a text or Markdown file."
        )
    change, real = request.change, path.resolve()
    name = real.relative_to(change.root).as_posix() if change.root in real.parents else path.name
    notes = request.notes
    if any(file.path == name and file.before for file in change.files):
        notes += (f"The change edits its own requirement, {name}.",)
    return replace(request, requirement=text, requirement_file=name, notes=notes)
