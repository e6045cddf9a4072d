"""One run of `advval review`, from the repository to the record and the reports."""

from dataclasses import dataclass, replace
from pathlib import Path

from adversarial_validator.commands.check.rewriting import rewrite
from adversarial_validator.commands.files import check_destination, refuse_same_names, write_output
from adversarial_validator.commands.gate.outputs import remember_output, reviewable
from adversarial_validator.commands.gate.store import Store
from adversarial_validator.commands.review.loop import REVIEWING_ROLES, run_review
from adversarial_validator.commands.review.profiles import PANELS
from adversarial_validator.commands.review.request import Configure, request_for
from adversarial_validator.commands.session import Session
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.project.git.change import Change
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.records.reviewing import Profile, ReviewRepair, ReviewResult
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.review_documents import review_markdown, review_sarif
from adversarial_validator.reports.text import source_lines
from adversarial_validator.source.files import decode_source, read_source
from adversarial_validator.source.patches import as_saved
from adversarial_validator.source.targets import Target


@dataclass(frozen=True)
class ReviewOptions:
    """The flags of `review` that are not settings."""

    staged: bool
    base: str | None
    profile: Profile | None
    requirement: Path | None
    fix: bool
    markdown: Path | None
    sarif: Path | None
    configure: Configure

    @property
    def reports(self) -> dict[str, Path]:
        named = {"--markdown": self.markdown, "--sarif": self.sarif}
        return {flag: path for flag, path in named.items() if path}


def review_change(session: Session, request: ReviewOptions, repository: Repository) -> ReviewResult:
    if request.fix and request.staged:
        raise InputError("--fix edits the working tree, which --staged does not review. Drop one.")
    refuse_same_names(request.reports.values())
    for flag, path in request.reports.items():
        check_destination(path, flag)
    command = _ReviewCommand(request, repository, session)
    result = command.review(wants_repairs=request.fix)
    return command.review(wants_repairs=False) if command.apply(result.repairs) else result


class _ReviewCommand:
    def __init__(self, request: ReviewOptions, repository: Repository, session: Session) -> None:
        self._request, self._repository, self._session = request, repository, session
        self._change = self._capture()
        if not self._change.files:
            raise InputError(_why_nothing(request))
        self._notes: tuple[str, ...] = ()

    def review(self, *, wants_repairs: bool) -> ReviewResult:
        asked, session = self._request, self._session
        request, configuration = request_for(
            self._change, asked.profile, asked.requirement, asked.configure
        )
        has_work = request.profile in (*PANELS, Profile.REFACTOR) or asked.requirement is not None
        has_work |= any(file.is_python for file in self._change.files)
        roles = REVIEWING_ROLES if has_work and configuration.settings.use_model else ()
        label = self._change.root.name
        running = session.workflow(RunKind.REVIEW, label, configuration, roles, self._deliver)
        with running as (model_lists, listeners):
            notes = (*self._notes, *request.notes)
            if failure := session.model_failure:
                request = replace(request, no_model_reason=failure)
                if request.profile not in PANELS:
                    notes += (f"The validator had no model. {failure}",)
            request = replace(request, wants_repairs=wants_repairs, notes=notes)
            return run_review(request, configuration.settings, model_lists, listeners)

    def apply(self, repairs: tuple[ReviewRepair, ...]) -> bool:
        """Write the repairs to the working tree, and return whether any file changed."""
        written = set()
        for name, source in {repair.file: repair.source for repair in repairs}.items():
            try:
                self._rewrite(name, source)
            except AdvvalError as error:
                self._session.warn(str(error))
            else:
                written.add(name)
        for repair in (repair for repair in repairs if repair.file in written):
            self._notes += (f"--fix edited {repair.file}, for: {repair.problem}",)
            self._session.say(*(line.expandtabs(4) for line in source_lines(repair.patch)))
        if written:
            self._change = self._capture()
        if written and not self._change.files:
            raise InputError("The repair undid the whole change, so nothing is left to review.")
        return bool(written)

    def _capture(self) -> Change:
        return reviewable(self._repository, staged=self._request.staged, base=self._request.base)

    def _rewrite(self, name: str, source: str) -> None:
        path = self._change.root / name
        # Compared as text, as git may store other line ends than the working tree has.
        file = read_source(path)
        reviewed = self._repository.file_at(self._change.tree, name) or b""
        if path.is_symlink() or file.text != decode_source(reviewed, name).text:
            raise AdvvalError(f"{name} changed during the review, so it is left alone. Run again.")
        rewrite(Target(file, "", name, "", path), as_saved(file, source))

    def _deliver(self, result: ReviewResult) -> None:
        Store(self._repository).save(result)
        for flag, path in self._request.reports.items():
            content = review_sarif(result) if flag == "--sarif" else review_markdown(result)
            remember_output(self._repository, content)
            write_output(path, flag, content)
            self._session.mention(flag.removeprefix("--"), path)
        waive = "advval gate waive ID --reason 'why it is false'"
        self._session.suggestions = {"to waive": waive} if result.blockers else {}


def _why_nothing(request: ReviewOptions) -> str:
    if request.staged:
        return "Nothing is staged, so there is nothing to review. Run `git add`, or drop --staged."
    if request.base:
        return f"Nothing has changed since {request.base}, so there is nothing to review."
    return (
        "There is no change to review. For work that is already committed, "
        "give --base, as in `advval review --base origin/main`."
    )
