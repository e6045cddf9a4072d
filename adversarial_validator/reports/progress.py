"""Shows what the agents are doing, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from adversarial_validator.events import (
    AgentStarted,
    BaselineMeasured,
    CritiqueMade,
    DraftJudged,
    DraftWritten,
    Event,
    FeedbackGiven,
    FindingMade,
    InputsTried,
    ModelAnswered,
    ModelFailedOver,
    RepairMade,
    ReviewerAnswered,
    RoundStarted,
    StepJudged,
    TokensWritten,
)
from adversarial_validator.records import Role
from adversarial_validator.records.writing import Draft
from adversarial_validator.reports.measures import value_in_words
from adversarial_validator.reports.python_text import on_one_line
from adversarial_validator.reports.text import counted, percent, printable

if TYPE_CHECKING:
    from rich.text import Text

_LONGEST_LINE = 160
_COLOURS = {
    Role.GENERATOR: "cyan",
    Role.ADVERSARY: "magenta",
    Role.REFINER: "green",
    Role.WRITER: "blue",
    Role.CRITIC: "yellow",
    Role.WORKER: "blue",
    Role.REVIEWER: "yellow",
    Role.JUDGE: "cyan",
}


def outcome(event: Event) -> tuple[Role, str] | None:
    """Return the agent and a line about the event, or None if it deserves no lasting line."""
    match event:
        case ModelAnswered(role, _, reply, usable):
            words = f"wrote {counted(reply.tokens, 'token')}"
            if reply.cached:
                words += " (from the cache)"
            elif reply.seconds:
                words += f" in {reply.seconds:.1f} s, {reply.tokens / reply.seconds:.1f} tokens/s"
            return role, words if usable else f"{words}; the reply was unusable"
        case InputsTried(role, count, _, coverage) if count:
            reached = f", branch coverage {percent(coverage.percent)}" if coverage.branches else ""
            return role, f"tried {counted(count, 'input')}{reached}"
        case FindingMade(finding):
            verb = f"found a {finding.grade} bug" if finding.is_bug else "has a question"
            return Role.ADVERSARY, f"{verb}: {_one_line(on_one_line(finding.call))}"
        case RepairMade(repair):
            return Role.REFINER, f"repaired it: {_one_line(repair.description)}"
    return _workflow_outcome(event)


def _workflow_outcome(event: Event) -> tuple[Role, str] | None:
    match event:
        case ModelFailedOver(failover):
            words = f"moved from {failover.failed} to {failover.successor}. {failover.reason}"
            return failover.role, _one_line(words)
        case DraftWritten(number):
            return Role.WRITER, f"finished draft {number}"
        case CritiqueMade(critique):
            issues = counted(len(critique.issues), "issue")
            if dropped := sum(bool(issue.dropped) for issue in critique.issues):
                issues += f", {dropped} dropped"
            return Role.CRITIC, f"says {critique.decision}, with {issues}"
        case DraftJudged(draft):
            return Role.WRITER, f"draft {draft.number}: {draft_in_words(draft)}"
        case BaselineMeasured(metric, value):
            words = f"starts from {value_in_words(metric, value)}: {metric.name}"
            return Role.WORKER, _one_line(words)
        case StepJudged(step):
            return Role.WORKER, _one_line(f"{step.fate.replace('_', ' ')}: {step.reason}")
        case FeedbackGiven(_, feedback):
            words = f"{feedback.issue_type}, {feedback.severity}: {feedback.fix_suggestion}"
            return Role.REVIEWER, _one_line(words)
        case ReviewerAnswered(report):
            words = report.failure or f"reported {counted(report.findings, 'finding')}"
            return Role.REVIEWER, _one_line(f"{report.seat.replace('_', ' ')}: {words}")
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


def _one_line(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}...")


class PlainProgress:
    """A line for each step, for a pipe or a CI log."""

    def __init__(self) -> None:
        self._round = 0

    def __call__(self, event: Event) -> None:
        if isinstance(event, RoundStarted):
            self._round = event.number
        elif isinstance(event, AgentStarted):
            self._write(event.role, _one_line(event.activity))
        elif line := outcome(event):
            self._write(*line)

    @contextmanager
    def showing(self, target: str, verb: str = "Checking") -> Iterator[None]:
        print(f"{verb} {printable(target)}", file=sys.stderr, flush=True)
        yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        yield

    def _write(self, role: Role, words: str) -> None:
        print(f"  round {self._round}  {role.title():<9}  {words}", file=sys.stderr, flush=True)


class LiveProgress:
    """One moving line for the agent at work, below the steps that are done."""

    def __init__(self, *, keeps_steps: bool) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        self._keeps_steps = keeps_steps
        self._target = self._activity = self._speed = ""
        self._role, self._round = Role.GENERATOR, 0
        self._began = time.monotonic()
        self._console = Console(stderr=True)
        self._spinner = Spinner("line" if self._console.options.ascii_only else "dots")
        self._live = Live(
            console=self._console,
            get_renderable=self._status,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
        )

    def __call__(self, event: Event) -> None:
        if isinstance(event, RoundStarted):
            self._round = event.number
        elif isinstance(event, AgentStarted):
            self._role, self._activity, self._speed = event.role, _one_line(event.activity), ""
        elif isinstance(event, TokensWritten):
            writing = f"{event.tokens} tokens, {event.tokens_per_second:.1f} tokens/s, "
            self._speed = writing if event.tokens > 1 else "waiting for the model, "
        elif line := outcome(event):
            self._speed = ""
            if self._keeps_steps:
                self._console.print(self._step(" ", *line), no_wrap=True, overflow="ellipsis")

    @contextmanager
    def showing(self, target: str, verb: str = "Checking") -> Iterator[None]:
        from rich.text import Text

        self._target, self._activity = printable(target), "starting"
        self._began = time.monotonic()
        if self._keeps_steps:
            self._console.print(Text.assemble(f"{verb} ", (self._target, "bold")))
        with self._live:
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Give the terminal back while the user answers a question."""
        self._live.stop()
        try:
            yield
        finally:
            self._live.start()

    def _step(self, mark: str, role: Role, words: str) -> "Text":
        from rich.text import Text

        agent = (f"{role.title():<9}", _COLOURS[role])
        return Text.assemble(f"{mark} ", (f"round {self._round}  ", "dim"), agent, "  ", words)

    def _status(self) -> "Text":
        seconds = time.monotonic() - self._began
        frame = self._spinner.frames[int(seconds * 8) % len(self._spinner.frames)]
        words = self._activity if self._keeps_steps else f"{self._target}: {self._activity}"
        figures = f"  {self._speed}{seconds:.0f} s"
        line = self._step(frame, self._role, words)
        line.truncate(max(self._console.width - len(figures) - 1, 1), overflow="ellipsis")
        return line.append(figures, "dim")


def open_progress(*, keeps_steps: bool) -> PlainProgress | LiveProgress:
    """Return the display that suits stderr. Without `keeps_steps`, a terminal erases each step."""
    return LiveProgress(keeps_steps=keeps_steps) if sys.stderr.isatty() else PlainProgress()
