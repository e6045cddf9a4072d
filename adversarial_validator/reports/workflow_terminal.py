"""The results of `write`, `improve` and `review`, laid out for a person at a terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from adversarial_validator.records import Finding
from adversarial_validator.records.improving import ImprovementVerdict, ImproveResult, Severity
from adversarial_validator.records.reviewing import Level, Readiness, ReviewFinding, ReviewResult
from adversarial_validator.records.workflows import WorkflowResult
from adversarial_validator.records.writing import Approval, Category, Draft, Issue, WriteResult
from adversarial_validator.reports import review_words as words
from adversarial_validator.reports.findings import title_of
from adversarial_validator.reports.measures import model_use, value_in_words
from adversarial_validator.reports.review_words import Rows
from adversarial_validator.reports.screen import headline, highlighted, print_facts
from adversarial_validator.reports.steps import draft_in_words
from adversarial_validator.reports.text import counted, printable, shortened, source_lines
from adversarial_validator.sampling import grouped

_LONGEST_VALUE = 200
_COLOURS = {Level.HIGH: "red", Level.MEDIUM: "yellow", Level.LOW: "cyan"}


def print_workflow(result: WorkflowResult, saved: Sequence[tuple[str, str]] = ()) -> None:
    console = Console(soft_wrap=True)
    if isinstance(result, WriteResult):
        _print_writing(console, result)
    elif isinstance(result, ImproveResult):
        _print_improving(console, result)
    elif isinstance(result, ReviewResult):
        _print_review(console, result)
    print_facts(console, "Run", _run_rows(result))
    print_facts(console, "Saved", saved)


def _print_writing(console: Console, result: WriteResult) -> None:
    colour = "green" if result.verdict is Approval.APPROVED else "yellow"
    _print_opening(console, headline(console, result.verdict, colour, result.target), result.reason)
    if best := result.best:
        _print_code(console, f"Code (draft {best.number})", best.source, "python")
        print_facts(console, "Findings", _finding_rows(best))
        print_facts(console, "Critic", _rubric_rows(best))
    print_facts(console, "Drafts", ((str(d.number), draft_in_words(d)) for d in result.drafts))


def _print_improving(console: Console, result: ImproveResult) -> None:
    colour = "green" if result.verdict is ImprovementVerdict.IMPROVED else "yellow"
    _print_opening(console, headline(console, result.verdict, colour, result.target), result.reason)
    if result.patch:
        _print_code(console, "Patch", result.patch.split("\n", 2)[2], "diff")
    steps = ((f"{s.number:>2} {s.fate.replace('_', ' ')}", s.reason) for s in result.steps)
    print_facts(console, "Steps", steps)
    print_facts(console, "Metric", _metric_rows(result))
    title = "Reviewer (a model's opinion, which decides nothing)"
    print_facts(console, title, _feedback_rows(result))


def _print_review(console: Console, result: ReviewResult) -> None:
    colour = "green" if result.verdict is Readiness.PUSH_READY else "red"
    title = headline(console, words.verdict_in_words(result), colour, words.extent(result))
    _print_opening(console, title, result.reason, *result.unfinished)
    for heading, findings in words.sections(result):
        console.print(Text(f"\n{heading}", "bold"))
        for finding in findings:
            _print_finding(console, finding)
    brief = [(_place(f), f"{f.problem} {f.call}".rstrip()) for f in words.appendix(result)]
    print_facts(console, "Appendix (confidence 3 or 4)", brief)
    print_facts(console, "Acceptance criteria", words.criterion_rows(result))
    print_facts(console, "Review", words.coverage_rows(result))


def _print_finding(console: Console, finding: ReviewFinding) -> None:
    style = _COLOURS[finding.severity] if finding.proof or finding.blocks else "dim"
    head = [(f"  {finding.severity:<6} ", style), (_place(finding), "bold")]
    tail = f"  {words.tags(finding)}"
    if finding.blocks:
        tail += f"  id {finding.id}"
    console.print(Text.assemble(*head, (tail, "dim")))
    console.print(Text(f"{'':9}{printable(finding.problem)}"))
    for label, text in words.details(finding):
        console.print(Text.assemble((f"{'':9}{label:<9}", "dim"), printable(text)))


def _place(finding: ReviewFinding) -> str:
    return printable(f"{finding.file}:{finding.line}")


def _print_opening(console: Console, title: Text, *sentences: str) -> None:
    console.line()
    console.print(title)
    for sentence in sentences:
        console.print(Text(printable(sentence)))


def _print_code(console: Console, title: str, source: str, language: str) -> None:
    lines = [printable(line.expandtabs(4)) for line in source_lines(source)]
    console.print(Text(f"\n{title}", "bold"))
    for line in highlighted(console, lines, language):
        console.print(Text.assemble("  " if line else "", line))


def _finding_rows(draft: Draft) -> Rows:
    for finding in draft.findings:
        yield title_of(finding), _call_in_words(finding)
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


def _feedback_rows(result: ImproveResult) -> Rows:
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
    yield "model", model_use(result)
    alike = grouped(result.failovers, lambda each: (each.failed, each.successor, each.reason))
    for (failed, successor, reason), moves in alike.items():
        roles = ", ".join(move.role for move in moves)
        yield "failover", f"From {failed} to {successor} ({roles}). {reason}"
    yield "time", f"{result.seconds:.1f} s"
    for note in result.notes:
        yield "note", note
