"""The steps of a run in words, as they happen or from a log."""

from collections.abc import Iterator

from adversarial_validator import events
from adversarial_validator.records import Role
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.records.writing import Draft
from adversarial_validator.reports.measures import value_in_words
from adversarial_validator.reports.python_text import on_one_line
from adversarial_validator.reports.run_log import LoggedRun
from adversarial_validator.reports.text import counted, percent, printable, source_lines

_LONGEST_LINE = 160


def step_in_words(event: events.Event) -> tuple[Role, str] | None:
    """Return the agent and a line about the event, or None if it deserves no lasting line."""
    match event:
        case events.ModelAnswered(role, _, reply, usable):
            words = f"wrote {counted(reply.tokens, 'token')}"
            if reply.cached:
                words += " (from the cache)"
            elif reply.seconds:
                words += f" in {reply.seconds:.1f} s, {reply.tokens / reply.seconds:.1f} tokens/s"
            return role, words if usable else f"{words}; the reply was unusable"
        case events.InputsTried(role, count, _, coverage) if count:
            reached = f", branch coverage {percent(coverage.percent)}" if coverage.branches else ""
            return role, f"tried {counted(count, 'input')}{reached}"
        case events.FindingMade(finding):
            verb = f"found a {finding.grade} bug" if finding.is_bug else "has a question"
            return Role.ADVERSARY, f"{verb}: {brief_line(on_one_line(finding.call))}"
        case events.RepairMade(repair):
            return Role.REFINER, f"repaired it: {brief_line(repair.description)}"
    return _workflow_step(event)


def _workflow_step(event: events.Event) -> tuple[Role, str] | None:
    match event:
        case events.ModelFailedOver(failover):
            words = f"moved from {failover.failed} to {failover.successor}. {failover.reason}"
            return failover.role, brief_line(words)
        case events.DraftWritten(number):
            return Role.WRITER, f"finished draft {number}"
        case events.CritiqueMade(critique):
            issues = counted(len(critique.issues), "issue")
            if dropped := sum(bool(issue.dropped) for issue in critique.issues):
                issues += f", {dropped} dropped"
            return Role.CRITIC, f"says {critique.decision}, with {issues}"
        case events.DraftJudged(draft):
            return Role.WRITER, f"draft {draft.number}: {draft_in_words(draft)}"
        case events.BaselineMeasured(metric, value):
            words = f"starts from {value_in_words(metric, value)}: {metric.name}"
            return Role.WORKER, brief_line(words)
        case events.StepJudged(step):
            return Role.WORKER, brief_line(f"{step.fate.replace('_', ' ')}: {step.reason}")
        case events.FeedbackGiven(_, feedback):
            words = f"{feedback.issue_type}, {feedback.severity}: {feedback.fix_suggestion}"
            return Role.REVIEWER, brief_line(words)
        case events.ReviewerAnswered(report):
            words = report.failure or f"reported {counted(report.findings, 'finding')}"
            return Role.REVIEWER, brief_line(f"{report.seat.replace('_', ' ')}: {words}")
    return None


def draft_in_words(draft: Draft) -> str:
    parts = [f"repaired ({repair.method.replace('_', ' ')})" for repair in draft.repairs]
    if draft.examples:
        parts.append(f"meets {draft.examples_met} of {counted(draft.examples, 'example')}")
    if draft.bugs:
        parts.append(counted(len(draft.bugs), "failing call"))
    if (poll := draft.poll).asked:
        parts.append(
            f"of {counted(poll.asked, 'independent implementation')}, "
            f"{poll.agreeing} for and {poll.dissenting} against"
        )
    if draft.issues:
        parts.append(f"{counted(len(draft.issues), 'objection')} by the Critic")
    return "; ".join([*parts, "approved" if draft.is_approved else "not approved"])


def brief_line(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}...")


def replay(run: LoggedRun, *, with_prompts: bool) -> Iterator[str]:
    version = run.versions.get("adversarial_validator", "unknown")
    method = f"preset {run.settings.preset}" if run.kind is RunKind.VALIDATION else run.kind
    yield printable(
        f"Run of {run.target or 'a function'} on {run.started:%Y-%m-%d at %H:%M %Z} "
        f"(advval {version}, {method}, seed {run.settings.seed})"
    )
    for round_ in run.rounds:
        for timed in round_.events:
            if line := step_in_words(timed.event):
                role, words = line
                yield f"{timed.at:7.1f} s  round {round_.number}  {role.title():<9}  {words}"
            if with_prompts and isinstance(timed.event, events.ModelAnswered):
                yield from _exchange(timed.event)
    if run.result is None:
        yield "This log is partial, with no verdict: the run is still going, or was killed."


def _exchange(event: events.ModelAnswered) -> Iterator[str]:
    turns = [(message.role, message.content) for message in event.prompt.messages]
    for speaker, content in [*turns, ("reply", event.reply.text)]:
        yield printable(f"    {speaker}:")
        yield from (f"    | {printable(line.expandtabs(4))}" for line in source_lines(content))
