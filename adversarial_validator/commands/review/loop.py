"""One review: the evidence, the panel, the audit, and the verdict that follows from them."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.commands.review.evidence import ReviewEvidence
from adversarial_validator.commands.review.findings import ChangeScope, identified, ranked, sifted
from adversarial_validator.commands.review.fixing import repairs_for
from adversarial_validator.commands.review.panel import Panel, readings_of
from adversarial_validator.commands.review.profiles import PANELS, RED_TEAM_ABOVE_LINES, can_be_run
from adversarial_validator.commands.review.proof.claims import run_claim
from adversarial_validator.commands.review.request import ReviewRequest, exported
from adversarial_validator.commands.review.requirement import (
    Audit,
    rated_by_requirement,
    unmet_finding,
)
from adversarial_validator.commands.workflow import CUT_SHORT, WorkflowRun
from adversarial_validator.errors import ModelError
from adversarial_validator.events import Listener, ReviewerAnswered, RoundStarted
from adversarial_validator.models.failover import ModelLists
from adversarial_validator.project.git.account import Gap
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.paired_functions import changed_functions
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.spec.criteria import criteria_in
from adversarial_validator.records import VALIDATOR_ROLES, Role
from adversarial_validator.records.reviewing import (
    APPENDIX_CONFIDENCE,
    UNCHECKED,
    Criterion,
    Level,
    Profile,
    Proof,
    Readiness,
    ReviewedFile,
    ReviewerReport,
    ReviewFinding,
    ReviewRepair,
    ReviewResult,
    Specialty,
)
from adversarial_validator.records.workflows import Ending
from adversarial_validator.reports.text import counted
from adversarial_validator.sandbox.reuse import reusing_workers
from adversarial_validator.settings import SECONDS_WITH_MODEL, WORKFLOW_SECONDS, Settings

REVIEWING_ROLES = (Role.REVIEWER, *VALIDATOR_ROLES)


def run_review(
    request: ReviewRequest,
    settings: Settings,
    model_lists: ModelLists,
    listeners: Sequence[Listener] = (),
) -> ReviewResult:
    """Review a change. With no models, evidence is still gathered, but no reviewer answers."""
    with exported(request, settings) as versions, reusing_workers():
        review = _ReviewLoop(request, versions, settings, model_lists, listeners)
        return review.run.conduct(review.loop, review.conclude)


class _ReviewLoop:
    def __init__(
        self,
        request: ReviewRequest,
        versions: Versions,
        settings: Settings,
        model_lists: ModelLists,
        listeners: Sequence[Listener],
    ) -> None:
        self._request, self._versions, self._has_model = request, versions, bool(model_lists)
        read = [file for file in versions.files if not self._unread(file)]
        readings = readings_of(read, request.requirement, request.traps)
        functions = len(changed_functions(versions, max_users=0))
        seconds = WORKFLOW_SECONDS * max(len(readings), 1) + SECONDS_WITH_MODEL * functions
        own = replace(settings, python=str(versions.python) if versions.python else None)
        self.run = WorkflowRun(own, model_lists, listeners, seconds)
        self.run.note(*request.notes)
        is_exact = request.profile is Profile.REFACTOR
        self._evidence = ReviewEvidence(self.run, versions, is_exact=is_exact)
        self._panel, self._scope = Panel(self.run, readings), ChangeScope(read)
        self._stated = criteria_in(request.requirement)
        self._claims: list[ReviewFinding] = []
        self._criteria: list[Criterion] = []
        self._other_reports: list[ReviewerReport] = []
        self._repairs: list[ReviewRepair] = []
        self._dropped = 0
        self._is_read = False
        """Whether a panel read the change, or the user chose a profile that vouches for it."""

    def loop(self) -> Ending:
        request = self._request
        self.run.emit(RoundStarted(0))
        self._evidence.gather()
        if request.requirement and self._has_model:
            self._weigh_differences()
        if specialties := self._specialties():
            self._ask_reviewers(specialties)
            is_large = request.change.changed_lines > RED_TEAM_ABOVE_LINES
            known = self._findings()
            if is_large or any(finding.severity is Level.HIGH for finding in known):
                self._ask_reviewers([Specialty.RED_TEAM], known)
            if request.profile is Profile.FULL:
                self._ask_reviewers([Specialty.META_REVIEW])
        self._is_read = bool(specialties) or request.profile in (Profile.TRIVIAL, Profile.RESEARCH)
        if foreign := [gap.file.path for gap in self._evidence.gaps if self._is_excused(gap)]:
            self.run.note(f"Not Python, so not run: {', '.join(foreign)}.")
        if self._stated:
            self._audit()
        elif request.requirement:
            self.run.note(
                "The requirement lists no acceptance criteria, so there was no audit. "
                "Put them in a list under the heading `Acceptance criteria`."
            )
        if request.wants_repairs:
            blockers = [finding for finding in self._findings() if finding.blocks]
            self._repairs += repairs_for(self.run, self._versions, self._evidence, blockers)
        return Ending.REVIEWED

    def _weigh_differences(self) -> None:
        found, requirement = self._evidence.findings, self._request.requirement
        try:
            found[:] = [rated_by_requirement(requirement, each, self.run.asker) for each in found]
        except ModelError as error:
            self.run.note(f"The differences were not held against the requirement. {error}")

    def _specialties(self) -> Sequence[Specialty]:
        request, evidence = self._request, self._evidence
        if not self._panel.readings:
            return ()
        if request.profile is not Profile.REFACTOR or request.is_evidence_enough:
            return PANELS.get(request.profile, ())
        if not evidence.adds_functions and can_be_run(request.change):
            return ()
        self.run.note("Running both versions did not cover the whole change, so it gets a panel.")
        return PANELS[Profile.FULL]

    def _ask_reviewers(
        self, specialties: Sequence[Specialty], known: Sequence[ReviewFinding] = ()
    ) -> None:
        if not self._has_model:
            failure = self._request.no_model_reason
            self._other_reports += [
                ReviewerReport(specialty, 0, failure) for specialty in specialties
            ]
            return
        observed = [f for f in self._evidence.findings if f.proof is Proof.PREVIOUS_VERSION]
        for reported in self._panel.ask(specialties, known, observed):
            claim = self._scope.place(reported)
            if claim and claim.call:
                claim = run_claim(self.run, self._versions, self._evidence.known_calls, claim)
            if claim:
                self._claims.append(claim)
            if claim is None or claim.confidence < APPENDIX_CONFIDENCE:
                self._dropped += 1

    def _audit(self) -> None:
        audit = Audit(self.run, self._versions)
        failure = "" if self._has_model else self._request.no_model_reason
        if not failure:
            try:
                for stated in self._stated:
                    self._criteria.append(audit.weigh(stated.text))
            except ModelError as error:
                failure = str(error)
        unmet = sum(not criterion.is_met for criterion in self._criteria)
        self._other_reports.append(ReviewerReport(Specialty.COMPLETION_AUDIT, unmet, failure))
        self.run.emit(ReviewerAnswered(self._other_reports[-1]))

    def _findings(self) -> list[ReviewFinding]:
        request = self._request
        unmet = [
            unmet_finding(stated, criterion, request.requirement_file)
            for stated, criterion in zip(self._stated, self._criteria, strict=False)
            if not criterion.is_met
        ]
        proven = [*self._evidence.findings, *unmet]
        found = [*identified(sifted(proven, self._claims, request.confidence_cap), request)]
        # Another seed or profile, or a dropped requirement, does not undo what was proven.
        standing = {
            finding.id: replace(finding, waiver=request.waivers.get(finding.id, ""))
            for review in request.earlier
            if review.base_tree == request.change.base_tree
            for finding in review.findings
            if finding.proof and replace(finding, waiver="").blocks
            if finding.proof is not Proof.AUDIT or not self._stated
        }
        new_ids = {finding.id for finding in found}
        if carried := [finding for id, finding in standing.items() if id not in new_ids]:
            ids = ", ".join(finding.id for finding in carried)
            self.run.note(f"An earlier review of the same content proved {ids}.")
        return ranked([*found, *carried])

    def conclude(self) -> ReviewResult:
        run, change = self.run, self._request.change
        reports = sorted([*self._panel.reports, *self._other_reports], key=_specialty_order)
        gaps = list(identified(self._gap_findings(), self._request))
        unfinished = [*_unanswered(reports), *self._evidence.unfinished]
        unfinished += [gap.as_unfinished for gap in gaps if not gap.waiver]
        if run.ending is not Ending.REVIEWED:
            unfinished.append(CUT_SHORT.get(run.ending, f"The review failed: {run.failure}"))
        findings = [*self._findings(), *gaps]
        blockers = sum(finding.blocks for finding in findings)
        return ReviewResult(
            target=change.root.name,
            verdict=Readiness.NOT_PUSH_READY if blockers or unfinished else Readiness.PUSH_READY,
            reason=_reason(blockers, unfinished),
            stop_reason=run.ending,
            profile=self._request.profile,
            base_tree=change.base_tree,
            tree=change.tree,
            files=tuple(map(self._listed, change.files)),
            findings=tuple(findings),
            dropped=self._dropped,
            unfinished=tuple(unfinished),
            reviewers=tuple(reports),
            criteria=tuple(self._criteria),
            functions=tuple(self._evidence.attacked),
            repairs=tuple(self._repairs),
        )

    def _is_excused(self, gap: Gap) -> bool:
        return gap.is_foreign and self._is_read

    def _gap_findings(self) -> list[ReviewFinding]:
        """Return the unchecked parts as findings, so that each gets an id and can be waived."""
        return [
            ReviewFinding(
                topic=Specialty.CORRECTNESS,
                severity=Level.LOW,
                confidence=APPENDIX_CONFIDENCE,
                file=gap.file.path,
                line=gap.line or 1,
                problem=gap.reason,
                fix="With --profile full, a panel reads it." if gap.is_foreign else "",
                rule=UNCHECKED,
            )
            for gap in self._evidence.gaps
            if not self._is_excused(gap)
        ]

    def _listed(self, file: FileChange) -> ReviewedFile:
        added, removed = len(file.added_lines), len(file.removed_lines)
        unread = self._unread(file)
        return ReviewedFile(file.path, file.status, added, removed, file.old_path, unread)

    def _unread(self, file: FileChange) -> str:
        """Return why no reviewer reads the file, or "" if they do."""
        if file.path in self._versions.ignored:
            return "excluded"
        return "binary" if file.is_binary else ""


def _specialty_order(report: ReviewerReport) -> int:
    return list(Specialty).index(report.seat)


def _unanswered(reports: Sequence[ReviewerReport]) -> list[str]:
    """Return one message for each reason why reviewers did not answer."""
    specialties: dict[str, list[str]] = {}
    for report in reports:
        if report.failure:
            specialties.setdefault(report.failure, []).append(report.seat.replace("_", " "))
    return [f"No answer from {', '.join(names)}. {why}" for why, names in specialties.items()]


def _reason(blockers: int, unfinished: Sequence[str]) -> str:
    blocked = f"{counted(blockers, 'finding blocks', 'findings block')} it"
    if blockers:
        return f"{blocked}, and the review is unfinished." if unfinished else f"{blocked}."
    return "The review is unfinished." if unfinished else "Nothing blocks it."
