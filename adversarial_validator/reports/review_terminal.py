"""A review, laid out for a person at a terminal."""

from rich.console import Console
from rich.text import Text

from adversarial_validator.records.reviewing import Level, Readiness, ReviewFinding, ReviewResult
from adversarial_validator.reports import review_words as words
from adversarial_validator.reports.screen import headline, print_facts
from adversarial_validator.reports.text import printable

_COLOURS = {Level.HIGH: "red", Level.MEDIUM: "yellow", Level.LOW: "cyan"}


def print_review(console: Console, result: ReviewResult) -> None:
    colour = "green" if result.verdict is Readiness.PUSH_READY else "red"
    console.line()
    console.print(headline(console, words.verdict_in_words(result), colour, words.extent(result)))
    for line in (result.reason, *result.unfinished):
        console.print(Text(printable(line)))
    for title, findings in words.sections(result):
        console.print(Text(f"\n{title}", "bold"))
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
