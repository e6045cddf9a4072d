"""The results of `write`, `improve` and `review`, laid out for a person at a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from adversarial_validator.records import Finding
from adversarial_validator.records.improving import ImproveResult, Progress, Severity
from adversarial_validator.records.reviewing import ReviewResult
from adversarial_validator.records.workflows import WorkflowResult
from adversarial_validator.records.writing import Approval, Category, Draft, Issue, WriteResult
from adversarial_validator.reports.measures import value_in_words
from adversarial_validator.reports.progress import draft_in_words
from adversarial_validator.reports.review_terminal import print_review
from adversarial_validator.reports.terminal import TerminalReport
from adversarial_validator.reports.text import counted, printable, shortened, source_lines

Rows = Iterator[tuple[str, str]]
_LONGEST_VALUE = 200


class WorkflowReport:
    def __init__(self) -> None:
        self._console = Console(soft_wrap=True)
        self.facts = TerminalReport(self._console).facts

    def result(self, result: WorkflowResult) -> None:
        if isinstance(result, WriteResult):
            self._writing(result)
        elif isinstance(result, ImproveResult):
            self._improving(result)
        elif isinstance(result, ReviewResult):
            print_review(self._console, result)
        self._section("Run", _run_rows(result))

    def _writing(self, result: WriteResult) -> None:
        self._headline(result, result.verdict, result.verdict is Approval.APPROVED)
        if best := result.best:
            self._code(f"Code (draft {best.number})", best.source, "python")
            self._section("Findings", _finding_rows(best))
            self._section("Critic", _rubric_rows(best))
        self._section("Drafts", ((str(d.number), draft_in_words(d)) for d in result.drafts))

    def _improving(self, result: ImproveResult) -> None:
        self._headline(result, result.verdict, result.verdict is Progress.IMPROVED)
        if result.patch:
            self._code("Patch", result.patch.split("\n", 2)[2], "diff")
        steps = ((f"{s.number:>2} {s.fate.replace('_', ' ')}", s.reason) for s in result.steps)
        self._section("Steps", steps)
        self._section("Metric", _metric_rows(result))
        self._section("Reviewer (a model's opinion, which decides nothing)", _review_rows(result))

    def _headline(self, result: WorkflowResult, verdict: str, is_good: bool) -> None:
        label = f" {verdict.upper()} " if self._console.color_system else verdict.upper()
        badge = (label, f"bold reverse {'green' if is_good else 'yellow'}")
        self._console.print(Text.assemble("\n", badge, " ", (printable(result.target), "bold")))
        self._console.print(Text(printable(result.reason)))

    def _code(self, title: str, source: str, language: str) -> None:
        code = "\n".join(printable(line.expandtabs(4)) for line in source_lines(source))
        syntax = Syntax("", language, theme="ansi_dark", background_color="default")
        self._console.print(Text(f"\n{title}", "bold"))
        for line in syntax.highlight(code).split("\n"):
            self._console.print(Text.assemble("  " if line else "", line))

    def _section(self, title: str, rows: Rows) -> None:
        self.facts(title, [(label, printable(words)) for label, words in rows])


def _finding_rows(draft: Draft) -> Rows:
    for finding in draft.findings:
        yield f"{finding.grade} bug" if finding.is_bug else "question", _call_in_words(finding)
    for finding in draft.questions:
        yield "left open", f"{shortened(finding.call, _LONGEST_VALUE)} {finding.actual}"
    for finding in draft.mended:
        yield "repaired", _call_in_words(finding)


def _call_in_words(claim: Finding | Issue) -> str:
    call, expected, actual = (
        shortened(text, _LONGEST_VALUE) for text in (claim.call, claim.expected, claim.actual)
    )
    return f"{call}: expected {expected or 'a result'}, got {actual}"


def _rubric_rows(draft: Draft) -> Rows:
    if draft.critique is None:
        return
    yield "verdict", draft.critique.decision
    for category in Category:
        label = category.replace("_", " ")
        issues = [issue for issue in draft.critique.issues if issue.category is category]
        for issue in issues:
            claim = f" ({_call_in_words(issue)})" if issue.actual else ""
            fate = f" Dropped: {issue.dropped}" if issue.dropped else ""
            yield label, f"{issue.problem}{claim}{fate}"
        if not issues:
            yield label, "no issue"


def _metric_rows(result: ImproveResult) -> Rows:
    metric = result.metric
    yield metric.name, metric.description
    for workload in result.workloads:
        yield "timed on", shortened(workload, _LONGEST_VALUE)
    if held := result.held_out:
        old, new = (
            "none" if v is None else value_in_words(metric, v) for v in (held.before, held.after)
        )
        yield "held out", f"from {old} to {new}, on data that played no part in the loop"


def _review_rows(result: ImproveResult) -> Rows:
    given = [step.feedback for step in result.steps if step.feedback]
    if not given:
        return
    yield "issue types", _tally([feedback.issue_type for feedback in given])
    yield "severities", _tally(sorted((f.severity for f in given), key=list(Severity).index))
    if patterns := [feedback.pattern_detected for feedback in given if feedback.pattern_detected]:
        yield "patterns", _tally(patterns)
    latest = given[-1]
    yield "latest", f"{latest.fix_suggestion} (confidence {latest.confidence:.2g})"
    if latest.condensed_steps:
        yield "condensed", f"It saw the first {counted(latest.condensed_steps, 'step')} in summary."


def _tally(names: Sequence[str]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in Counter(names).items())


def _run_rows(result: WorkflowResult) -> Rows:
    names = ", ".join(dict.fromkeys(identity.name for identity in result.models.values()))
    calls = counted(sum(result.model_calls.values()), "call")
    cached = f", {result.cached_calls} from the cache" if result.cached_calls else ""
    used = f"{names}: {calls}, {counted(result.tokens_generated, 'token')}{cached}"
    yield "model", used if names else "none"
    roles = defaultdict(list)
    for each in result.failovers:
        roles[each.failed, each.successor, each.reason].append(each.role)
    for (failed, successor, reason), moved in roles.items():
        yield "failover", f"From {failed} to {successor} ({', '.join(moved)}). {reason}"
    yield "time", f"{result.seconds:.1f} s"
    for note in result.notes:
        yield "note", note
