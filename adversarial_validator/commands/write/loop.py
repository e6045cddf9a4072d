"""The loop that takes a description to an approved function, or says why it could not."""

import difflib
from collections.abc import Sequence
from typing import Any

from adversarial_validator.agents.writer import Writer
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.commands.write.description import WriteRequest
from adversarial_validator.commands.write.draft_checks import DraftChecks
from adversarial_validator.errors import UnusableReplyError
from adversarial_validator.events import (
    DraftJudged,
    DraftWritten,
    Listener,
    RoundStarted,
    WritingStarted,
)
from adversarial_validator.models.failover import ModelLists
from adversarial_validator.records import VALIDATOR_ROLES, Finding, Role
from adversarial_validator.records.workflows import Ending
from adversarial_validator.records.writing import Approval, Draft, Issue, WriteResult
from adversarial_validator.sandbox import Sandbox
from adversarial_validator.settings import Settings
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.outline import Outline, body_of
from adversarial_validator.source.patches import make_patch
from adversarial_validator.source.targets import Target, pasted_targets

WRITING_ROLES = (Role.WRITER, Role.CRITIC, *VALIDATOR_ROLES)
STALL_SIMILARITY = 0.98
FRESH_STARTS = 3

_NO_DRAFT = "The model wrote nothing usable. Try another --seed, or another --writer-model."
_ENDINGS = {
    Ending.STALLED: "The Writer repeated its draft.",
    Ending.MAX_ROUNDS: "The rounds ran out. Raise --max-rounds, or try another --seed.",
    Ending.NO_USABLE_REPLY: "The Writer gave no usable revision. Try another --writer-model.",
}


def run_writing(
    request: WriteRequest,
    settings: Settings,
    model_lists: ModelLists,
    listeners: Sequence[Listener] = (),
) -> WriteResult:
    run = WorkflowRun(settings, model_lists, listeners)
    loop = _WritingLoop(request, run)
    return run.conduct(loop.run, loop.conclude)


class _WritingLoop:
    def __init__(self, request: WriteRequest, run: WorkflowRun) -> None:
        self._request, self._run = request, run
        self._writer = Writer(run.asker)
        self._drafts: list[Draft] = []
        self._target: Target | None = None

    def run(self) -> Ending:
        request, reference = self._request, self._request.reference
        self._run.emit(RoundStarted(1))
        self._run.emit(WritingStarted(request.description, request.examples, request.rounds))
        signature = request.signature or self._writer.signature(request.text, request.name)
        if signature is None:
            raise UnusableReplyError(_NO_DRAFT)
        stub = request.stub(signature)
        [self._target] = pasted_targets(stub.source, stub.name)
        roots = [reference.import_root] if reference and reference.import_root else []
        python = interpreter_for(None, self._run.settings.python)
        env = self._run.settings.env
        with Sandbox(readable=roots, python=python, env=env, public=[request.text]) as sandbox:
            checks = DraftChecks(request, self._run, sandbox, self._target)
            return self._rounds(stub, checks)

    def conclude(self) -> WriteResult:
        best = max(self._drafts, key=_merit, default=None)
        is_approved = best is not None and best.is_approved
        return WriteResult(
            target=self._target.label if self._target else "",
            verdict=Approval.APPROVED if is_approved else Approval.UNAPPROVED,
            reason=self._reason(best),
            stop_reason=self._run.ending,
            description=self._request.text,
            source=best.source if best else "",
            findings=best.findings if best else (),
            chosen=best.number if best else None,
            drafts=tuple(self._drafts),
        )

    def _rounds(self, stub: Outline, checks: DraftChecks) -> Ending:
        code = self._writer.draft(stub)
        if code is None:
            raise UnusableReplyError(_NO_DRAFT)
        code = checks.tidied(code)
        while True:
            draft = self._judged(code, checks)
            if draft.is_approved:
                return Ending.APPROVED
            # A repaired draft gets another round, as the repair may fit the examples by luck.
            if not draft.is_disputed and not draft.mended:
                return Ending.UNPROVEN
            if draft.number >= self._request.rounds:
                return Ending.MAX_ROUNDS
            self._run.emit(RoundStarted(draft.number + 1))
            revised = self._revision(stub, draft, checks)
            if isinstance(revised, Ending):
                return revised
            code = revised

    def _judged(self, code: Outline, checks: DraftChecks) -> Draft:
        run, drafts = self._run, self._drafts
        diff = make_patch(drafts[-1].source, code.source, checks.file_label) if drafts else ""
        number, source = len(drafts) + 1, code.source
        drafts.append(Draft(number, source, source, diff, run.tokens, run.seconds_uncached))
        run.emit(DraftWritten(number, source, diff))
        for known_so_far in checks.stages(drafts[-1]):
            drafts[-1] = known_so_far  # So that an interruption loses nothing.
        run.emit(DraftJudged(drafts[-1]))
        return drafts[-1]

    def _revision(self, stub: Outline, draft: Draft, checks: DraftChecks) -> Outline | Ending:
        """Return the best of a few revisions, by the examples met and the objections addressed."""
        findings = draft.findings if draft.is_disputed else draft.mended
        code = Outline(draft.source if draft.is_disputed else draft.written, stub.name)
        draft_run = checks.draft_run(code.source)
        objections: list[Finding | Issue] = [*findings, *draft.issues]
        calls = [each.call for each in objections if each.actual and each.call]
        is_wrong = any(finding.is_bug for finding in findings)
        ranked: list[tuple[tuple[Any, ...], Outline | Ending]] = []
        fresh_starts = FRESH_STARTS if findings else 0
        for attempt in range(1 + fresh_starts):
            if attempt:
                new = self._writer.start_afresh(stub)
            else:
                new = self._writer.revise(stub, code, findings, draft.issues)
            if new is None:
                continue
            new = checks.tidied(new)
            is_new = not self._repeats_a_draft(new, checks)
            met, heeded = draft_run.examples_met_by(new), draft_run.calls_changed_by(new, calls)
            if is_new and met == draft_run.examples and (heeded or not calls):
                return new
            # Anything new beats a draft with a bug, but a mere doubt is no reason to get worse.
            rank = (is_new and is_wrong, met, is_new, heeded)
            ranked.append((rank, new if is_new else Ending.STALLED))
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else Ending.NO_USABLE_REPLY

    def _repeats_a_draft(self, new: Outline, checks: DraftChecks) -> bool:
        for source in dict.fromkeys(s for d in self._drafts for s in (d.written, d.source)):
            old = Outline(source, new.name)
            matcher = difflib.SequenceMatcher(None, _body(old), _body(new), autojunk=False)
            if source == new.source:
                return True
            if matcher.ratio() > STALL_SIMILARITY:
                draft_run = checks.draft_run(source)
                if not draft_run.calls_changed_by(new, draft_run.calls):
                    return True
        return False

    def _reason(self, best: Draft | None) -> str:
        ending = self._run.ending_in_words(_ENDINGS)
        if best is None:
            return ending
        if best.is_approved:
            return f"No objection stands, and {_support(best, self._request)}."
        if best.bugs:
            state = "The best draft has a bug."
        elif best.findings:
            state = "Independent implementations disagree with the best draft."
        elif best.issues:
            state = "The Critic's objections stand."
        else:
            state = f"The best draft is unconfirmed. {best.doubt}"
        return f"{state} {ending}".strip()


def _body(code: Outline) -> str:
    """Return the function's body without the docstring, which all drafts share."""
    return code.source[code.span(body_of(code.function)[0])[0] :]


def _merit(draft: Draft) -> tuple[Any, ...]:
    """Rank a draft. The earliest wins a tie, since a change without evidence is only a risk."""
    return (
        draft.is_approved,
        draft.examples_met,
        not draft.bugs,
        not draft.findings,
        draft.poll.agreeing > 0,
        not draft.repairs,
        -len(draft.issues),
    )


def _support(draft: Draft, request: WriteRequest) -> str:
    if request.reference:
        return "it matches your reference"
    if draft.poll.agreeing == 1:
        return "an independent implementation agrees with it"
    if draft.poll.agreeing:
        return f"{draft.poll.agreeing} independent implementations agree with it"
    return f"it meets your {draft.examples} examples"
