"""A review, laid out for a person at a terminal."""

from rich.console import Console
from rich.text import Text

from adversarial_validator.records.reviewing import Concern, Level, Readiness, ReviewResult
from adversarial_validator.reports import review_words as words
from adversarial_validator.reports.terminal import TerminalReport
from adversarial_validator.reports.text import printable

_COLOURS = {Level.HIGH: "red", Level.MEDIUM: "yellow", Level.LOW: "cyan"}


def print_review(console: Console, result: ReviewResult) -> None:
    facts = TerminalReport(console).facts
    verdict = words.verdict_in_words(result).upper()
    colour = "green" if result.verdict is Readiness.PUSH_READY else "red"
    badge = (f" {verdict} " if console.color_system else verdict, f"bold reverse {colour}")
    console.print(Text.assemble("\n", badge, " ", (words.extent(result), "bold")))
    for line in (result.reason, *result.unfinished):
        console.print(Text(printable(line)))
    for title, findings in words.sections(result):
        console.print(Text(f"\n{title}", "bold"))
        for finding in findings:
            _print_finding(console, finding)
    brief = [(_place(f), f"{f.problem} {f.call}".rstrip()) for f in words.appendix(result)]
    for title, rows in (
        ("Appendix (confidence 3 or 4)", brief),
        ("Acceptance criteria", words.criterion_rows(result)),
        ("Review", words.coverage_rows(result)),
    ):
        facts(title, [(printable(label), printable(text)) for label, text in rows])


def _print_finding(console: Console, finding: Concern) -> None:
    style = _COLOURS[finding.severity] if finding.proof or finding.blocks else "dim"
    head = [(f"  {finding.severity:<6} ", style), (_place(finding), "bold")]
    tail = f"  {words.tags(finding)}" + f"  id {finding.id}" * finding.blocks
    console.print(Text.assemble(*head, (tail, "dim")))
    console.print(Text(f"{'':9}{printable(finding.problem)}"))
    for label, text in words.details(finding):
        console.print(Text.assemble((f"{'':9}{label:<9}", "dim"), printable(text)))


def _place(finding: Concern) -> str:
    return printable(f"{finding.file}:{finding.line}")
