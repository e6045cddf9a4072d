"""A result, laid out for a person at a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from adversarial_validator.records import Fault, Finding, RepairMethod, Result, StopReason, Verdict
from adversarial_validator.reports.findings import place_of, title_of
from adversarial_validator.reports.grouping import ranked_questions
from adversarial_validator.reports.measures import model_use
from adversarial_validator.reports.python_text import on_one_line, statements_of
from adversarial_validator.reports.reasons import doubt_of, reason_of
from adversarial_validator.reports.screen import headline, highlighted, print_facts, safe
from adversarial_validator.reports.text import counted, percent, printable, shortened, source_lines
from adversarial_validator.sampling import grouped

_LONGEST_VALUE = 300
_MOST_FINDINGS = 3
_MOST_LINES = 20
_MOST_NAMES = 3
_MOST_QUESTIONS = 5
_MOST_SOURCE_LINES = 60
_WIDTH_WHEN_PIPED = 100_000

_REUSED = "Reused from an earlier run, as nothing has changed. --no-cache checks it afresh."

_VERDICT_COLOURS = {
    Verdict.PASSED: "green",
    Verdict.FIXED: "yellow",
    Verdict.BUG: "red",
    Verdict.INCONCLUSIVE: "blue",
    Verdict.SKIPPED: "white",
}
_METHODS = {
    RepairMethod.SMALL_EDIT: "a small edit",
    RepairMethod.MODEL: "a fix by the model",
    RepairMethod.ADAPTED: "the lines of a reference that make the difference",
    RepairMethod.REWRITE: "a whole rewrite, so read it with care",
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}
_EARLY_STOPS = {
    StopReason.COVERAGE_PLATEAU: "coverage stopped growing",
    StopReason.STALLED: "no more progress",
    StopReason.MAX_ROUNDS: "round limit reached (--max-rounds)",
    StopReason.TIME_BUDGET: "time budget used up (--time-budget)",
    StopReason.INTERRUPTED: "interrupted",
    StopReason.ERROR: "an error ended the run",
}


class TerminalReport:
    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console()
        if console is None and not self._console.is_terminal:
            self._console.width = _WIDTH_WHEN_PIPED  # Whole lines suit grep and CI logs.

    def result(self, result: Result, *, in_full: bool = True, with_questions: bool = True) -> None:
        """Print one result. Without `in_full`, only a bug gets a listing and figures."""
        colour = _VERDICT_COLOURS[result.verdict]
        title = headline(self._console, result.verdict, colour, result.target)
        _print(self._console, [Text(), title, safe(reason_of(result))])
        if result.reused:
            _print(self._console, [Text(_REUSED, "dim")])
        sections = [*_findings(result, with_questions), _notes(result), _repair(result)]
        if (in_full or result.has_bug) and result.verdict is not Verdict.SKIPPED:
            sections += [self._listing(result), _figures(result)]
        for section in filter(None, map(list, sections)):
            _print(self._console, [Text(), *section])

    def overview(self, results: Sequence[Result], *, strict: bool = False) -> None:
        """Show the likeliest question in full, and then the rest of the results with no bug."""
        rest = [result for result in results if not result.has_bug]
        shown = ranked_questions(rest)[:_MOST_QUESTIONS]
        if shown:
            _print(self._console, [Text(), *_finding(*shown[0])])
        lines = [_question_line(*each) for each in shown[1:]]
        if more := sum(not f.is_bug for result in results for f in result.findings) - len(shown):
            count = counted(more, "more question" if shown else "question")
            lines.append(Text(f"{count}; see --verbose.", "dim"))
        self._section(lines, "")
        for verdict in (Verdict.SKIPPED, Verdict.INCONCLUSIVE, Verdict.PASSED):
            own = [result for result in rest if result.verdict is verdict]
            if strict and verdict is not Verdict.PASSED:  # These fail the run.
                self._section([_verdict_line([result]) for result in own], "", len(own))
            elif len(rest) <= _MOST_LINES:
                self._section([_verdict_line([result]) for result in own], "")
            elif verdict is not Verdict.PASSED:
                alike = sorted(grouped(own, doubt_of).values(), key=len, reverse=True)
                self._section(list(map(_verdict_line, alike)), "reasons")

    def _section(self, lines: list[Text], noun: str, most: int = _MOST_LINES) -> None:
        if len(lines) > most:
            lines[most:] = [Text(f"{len(lines) - most:,} more {noun}; see --verbose.", "dim")]
        if lines:
            self._console.print(Text(), soft_wrap=True)
        for line in lines:
            self._console.print(line, soft_wrap=True)

    def totals(self, results: Sequence[Result], seconds: float) -> None:
        counts = Counter(result.verdict for result in results)
        parts = [
            Text(f"{counts[verdict]} {verdict}", f"bold {colour}")
            for verdict, colour in _VERDICT_COLOURS.items()
            if counts[verdict]
        ]
        reused = sum(result.reused for result in results)
        ending = f" in {seconds:.1f} s" + (f" ({reused} reused)" if reused else "")
        _print(self._console, [Text(), Text.assemble(Text(", ").join(parts), ending)])

    def facts(self, title: str, rows: Sequence[tuple[str, str]]) -> None:
        print_facts(self._console, title, rows)

    def _listing(self, result: Result) -> Iterator[RenderableType]:
        lines = source_lines(result.fixed_source or result.source)
        numbers = range(max(result.first_line, 1), min(result.last_line, len(lines)) + 1)
        if not numbers:
            return
        missed = {branch.line for branch in result.missed_branches}
        code = highlighted(self._console, [_code(lines[number - 1]) for number in numbers])
        is_long = len(numbers) > _MOST_SOURCE_LINES
        table = _grid()
        shown = numbers[0] - 1
        for number, line in zip(numbers, code, strict=True):
            near_a_miss = any(abs(number - other) <= 2 for other in missed)
            if is_long and number != numbers[0] and not near_a_miss:
                continue
            if number != shown + 1:
                table.add_row("", Text("...", "dim"))
            shown = number
            mark, style = ("!", "bold yellow") if number in missed else (" ", "dim")
            table.add_row(Text(f"{mark} {number:>{len(str(numbers[-1]))}}", style), line)
            for branch in result.missed_branches:
                if branch.line == number:
                    margin = " " * (len(line.plain) - len(line.plain.lstrip()))
                    words = branch.description.removeprefix(f"line {number}: ")
                    table.add_row("", safe(f"{margin}^ missed: {words}", "yellow"))
        if shown != numbers[-1]:
            table.add_row("", Text("...", "dim"))
        yield Text("Repaired code" if result.fixed_source else "Code", "bold")
        yield _indented(table)


def show_repair(result: Result) -> None:
    """Print a repair on standard error, where the user is about to be asked about it."""
    _print(Console(stderr=True), [Text(), safe(result.target, "bold"), *_repair(result)])


def show_proposal(patch: str) -> None:
    _print(Console(stderr=True), _proposal(patch))


def _print(console: Console, items: Iterable[RenderableType]) -> None:
    """Print without the spaces with which Rich pads the lines of a table."""
    for item in items:
        for segments in console.render_lines(item, pad=False):
            line = Text.assemble(*((part.text, part.style or "") for part in segments))
            line.rstrip()
            console.print(line, soft_wrap=True)


def _code(line: str) -> str:
    return printable(shortened(line, _LONGEST_VALUE).expandtabs(4))


def _grid(rows: Iterable[tuple[str, Text]] = ()) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in rows:
        table.add_row(Text(label, "dim"), value)
    return table


def _indented(item: RenderableType) -> RenderableType:
    return Padding(item, (0, 0, 0, 2), expand=False)


def _findings(result: Result, with_questions: bool) -> Iterator[Iterable[RenderableType]]:
    bugs = [finding for finding in result.findings if finding.is_bug]
    yield from (_finding(result, bug) for bug in bugs[:_MOST_FINDINGS])
    if rest := bugs[_MOST_FINDINGS:]:
        yield [Text(f"{counted(len(rest), 'more failing call')} in the log.", "dim")]
    yield from (_finding(result, f) for f in result.findings if with_questions and not f.is_bug)


def _heading(result: Result, finding: Finding) -> Text:
    title = title_of(finding), "bold red" if finding.is_bug else "bold blue"
    return Text.assemble(safe(f"{place_of(result, finding)}: ", "bold"), title)


def _question_line(result: Result, finding: Finding) -> Text:
    call = shortened(on_one_line(finding.call), _LONGEST_VALUE)
    actual = shortened(finding.actual, _LONGEST_VALUE // 3)
    is_value = finding.fault is Fault.WRONG_VALUE and not actual.startswith("raises ")
    verb = "gives " if is_value else ""
    return _heading(result, finding) + safe(f": {call} {verb}{actual}")


def _verdict_line(alike: Sequence[Result]) -> Text:
    first = alike[0]
    verdict = Text(first.verdict, _VERDICT_COLOURS[first.verdict])
    names = ", ".join(result.target for result in alike[:_MOST_NAMES])
    more = f" and {len(alike) - _MOST_NAMES:,} more" if len(alike) > _MOST_NAMES else ""
    why = "" if first.verdict is Verdict.PASSED else f": {doubt_of(first)}"
    return Text.assemble(verdict, " ", safe(names + more, "bold"), safe(why))


def _finding(result: Result, finding: Finding) -> Iterator[RenderableType]:
    yield _heading(result, finding)
    expected_label = "expected" if finding.is_bug else "perhaps"
    expected_style, actual_style = ("green", "red") if finding.is_bug else ("", "")
    steps = [safe(step, "bold", _LONGEST_VALUE) for step in statements_of(finding.call)]
    rows = (
        ("calls" if len(steps) > 1 else "call", Text("\n").join(steps)),
        (expected_label, safe(finding.expected, expected_style, _LONGEST_VALUE)),
        ("actual", safe(finding.actual, actual_style, _LONGEST_VALUE)),
        ("why", safe(finding.basis)),
    )
    yield _indented(_grid((f"{label:<8}", value) for label, value in rows))
    if finding.patch:
        yield from _proposal(finding.patch)


def _proposal(patch: str) -> Iterator[RenderableType]:
    yield _indented(Text("If so, this repairs it:", "dim"))
    yield from _diff(patch)


def _notes(result: Result) -> Iterator[RenderableType]:
    if result.notes:
        yield _grid(("note", safe(note)) for note in result.notes)


def _repair(result: Result) -> Iterator[RenderableType]:
    if not result.patch:
        return
    methods = ", then ".join(_METHODS[repair.method] for repair in result.repairs)
    yield Text.assemble(("Repair", "bold"), f" ({methods})" if methods else "")
    yield from _diff(result.patch)


def _diff(patch: str) -> Iterator[RenderableType]:
    in_hunk = False
    for line in source_lines(patch):
        in_hunk = in_hunk or line.startswith("@@")
        if in_hunk:
            yield _indented(Text(line[:1] + _code(line[1:]), _DIFF_STYLES.get(line[:1], "")))


def _figures(result: Result) -> Iterator[RenderableType]:
    yield Text("Evidence", "bold")
    yield _indented(_grid((label, safe(words)) for label, words in _figure_rows(result)))


def _figure_rows(result: Result) -> Iterator[tuple[str, str]]:
    trusted = counted(result.trusted_values, "trusted value")
    yield "inputs", f"{result.inputs_tried:,} tried, {trusted}"
    yield "coverage", _coverage(result)
    suite = result.suite
    if tests := len(suite.checks) + len(suite.properties):
        killed = f", {suite.mutants_killed} of {counted(suite.mutants, 'mutant')} killed"
        yield "tests", f"{tests}{killed if suite.mutants else ''}"
    yield "model", model_use(result)
    waited = f", {result.model_seconds:.1f} s of it in the model" if result.models else ""
    yield "time", f"{result.seconds:.1f} s{waited}"
    if stop := _EARLY_STOPS.get(result.stop_reason):
        yield "stopped", stop


def _coverage(result: Result) -> str:
    if result.branches:
        taken = result.branches - len(result.missed_branches)
        branches = counted(result.branches, "branch", "branches")
        words = f"{percent(result.branch_coverage)}, {taken} of {branches}"
    else:
        words = "no branches" if result.branch_coverage else "not measured"
    return words if result.guided else f"{words} (guidance off)"
