"""A review as Markdown, for a pull request, and as SARIF, for code scanning."""

from collections.abc import Iterator

from adversarial_validator.records.reviewing import Level, ReviewFinding, ReviewResult, Showing
from adversarial_validator.reports import review_words as words
from adversarial_validator.reports import sarif
from adversarial_validator.reports.text import code_span, printable

MARKDOWN_MARK = "<!-- advval review -->"


def review_markdown(result: ReviewResult) -> bytes:
    return "".join(f"{line}\n" for line in _markdown_lines(result)).encode()


def _markdown_lines(result: ReviewResult) -> Iterator[str]:
    yield MARKDOWN_MARK
    yield f"## Review: {words.verdict_in_words(result)}\n"
    yield f"{result.reason} {words.extent(result)}."
    if result.unfinished:
        yield ""
        yield from (f"- {_literal(line)}" for line in result.unfinished)
    for title, findings in words.sections(result):
        yield f"\n### {title}\n"
        for finding in findings:
            yield from _markdown_finding(finding)
    for title, rows in (
        ("Acceptance criteria", words.criterion_rows(result)),
        ("Extent", [*words.coverage_rows(result), *(("note", note) for note in result.notes)]),
    ):
        if lines := [f"- {label}: {_literal(text)}" for label, text in rows]:
            yield f"\n### {title}\n"
            yield from lines
    if unsure := words.appendix(result):
        yield "\n<details><summary>Appendix (confidence 3 or 4)</summary>\n"
        for finding in unsure:
            yield from _markdown_finding(finding)
        yield "\n</details>"


def _markdown_finding(finding: ReviewFinding) -> Iterator[str]:
    place = _literal(f"{finding.file}:{finding.line}")
    yield f"- **{finding.severity}** {place} ({words.tags(finding)}; id `{finding.id}`)"
    for label, text in [("problem", finding.problem), *words.details(finding)]:
        yield f"  - {label}: {_literal(text)}"


def _literal(text: str) -> str:
    return code_span(printable(text))


def review_sarif(result: ReviewResult) -> bytes:
    """Return the findings as SARIF, without the appendix and the waived ones."""
    listed = [f for f in result.findings if f.showing is not Showing.APPENDIX and not f.waiver]
    place = result.files[0].path if result.files else "."
    notices = [sarif.Notice("error", line, place) for line in result.unfinished]
    notices += [
        sarif.Notice("note", f"It was not read: {file.unread}.", file.path)
        for file in result.files
        if file.unread
    ]
    # GitHub discards the whole file of a failed run, so unchecked code must not count as failure.
    has_failed = result.left_undone({finding.id for finding in result.findings})
    return sarif.sarif_log([*map(_alert, listed)], notices, finished=not has_failed)


def _alert(finding: ReviewFinding) -> sarif.Alert:
    topic = words.specialty_name(finding.topic)
    rule = sarif.Rule(
        f"{finding.topic}/{finding.rule or 'reviewer'}",
        f"{topic[0].upper()}{topic[1:]}: {finding.rule or 'reported by a reviewer'}",
        "A finding of advval review. Its message gives the evidence, if there is any.",
        finding.topic.replace("_", "-"),
    )
    is_minor = finding.severity is Level.LOW or finding.showing is Showing.VERIFY
    lines = [f"{finding.severity}: {finding.problem} ({words.tags(finding)}; id {finding.id})"]
    lines += [f"{label}: {text}" for label, text in words.details(finding)]
    return sarif.Alert(
        rule,
        "error" if finding.blocks else "note" if is_minor else "warning",
        "\n".join(lines),
        finding.file,
        finding.line,
        finding.function,
    )
