"""A command's session at a terminal: progress, questions, the closing report and the exit code."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Self

from adversarial_validator.cli.dialog import TerminalDialog, ask_yes_or_no, is_interactive, say
from adversarial_validator.cli.progress import PlainProgress, ProgressCounter
from adversarial_validator.cli.questions import put_question
from adversarial_validator.cli.streams import without_bracket_commands
from adversarial_validator.commands.check.work import for_export
from adversarial_validator.commands.session import Session
from adversarial_validator.errors import AdvvalError, ExampleError, InputError
from adversarial_validator.events import Listener
from adversarial_validator.records import Finding, Result, Verdict
from adversarial_validator.records.reviewing import ReviewResult
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.grouping import by_file, file_of
from adversarial_validator.reports.json_data import document, fields_of
from adversarial_validator.reports.text import counted
from adversarial_validator.source.silencing import SILENCED

if TYPE_CHECKING:
    from adversarial_validator.cli.live import LiveProgress
    from adversarial_validator.reports.terminal import TerminalReport

NO_BUG, BUG = 0, 1
_VERBS = {
    RunKind.VALIDATION: "Checking",
    RunKind.WRITE: "Writing",
    RunKind.IMPROVE: "Improving",
    RunKind.REVIEW: "Reviewing the change in",
}


class TerminalSession(Session):
    """A context manager that prints the results so far, however the command ends."""

    def __init__(self, *, as_json: bool, assume_yes: bool, verbose: bool = False) -> None:
        dialog = TerminalDialog(assume_yes)
        super().__init__(dialog, as_json=as_json, is_interactive=is_interactive())
        self.printed = b""
        """The JSON document, once it has been printed."""
        self._verbose = verbose
        self._is_brief = self._strict = False
        self._counter: ProgressCounter | None = None
        self._live: LiveProgress | None = None
        self._started = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        logs = list(self.logs.values())
        if len(logs) > 1:
            self.mention("logs", f"{counted(len(logs), 'file')} in {logs[0].parent}")
        elif logs:
            self.mention("log", logs[0])
        if self.as_json:
            self._print_json(error)
        elif self.workflow_result and not isinstance(error, InputError):
            from adversarial_validator.reports.workflow_terminal import print_workflow

            print_workflow(self.workflow_result, [*self.saved, *self.suggestions.items()])
        elif results := self.results:
            if self._is_brief:
                self._report.overview(results, strict=self._strict)
            if len(results) > 1:
                self._report.totals(results, time.monotonic() - self._started)
            self._report.facts("Saved", self.saved)
        for warning in dict.fromkeys(self.warnings):
            say(f"Warning: {warning}")

    def exit_code(self, requests: Sequence[Sequence[str]], *, strict: bool) -> int:
        """Return the exit code. `requests` lists each TARGET's functions: one must be checked."""
        failure = max((error.exit_code for error in self.errors), default=NO_BUG)
        has_bad_example = any(isinstance(error, ExampleError) for error in self.errors)
        if failure == AdvvalError.exit_code or has_bad_example:
            return failure
        verdicts = {result.target: result.verdict for result in self.results}
        if any(result.has_bug for result in self.results):
            return BUG
        if strict and Verdict.INCONCLUSIVE in verdicts.values():
            return BUG
        skipped = (result for result in self.results if result.verdict is Verdict.SKIPPED)
        if strict and (self.has_unused or any(result.reason != SILENCED for result in skipped)):
            say("Error: --strict allows nothing skipped or unused. Mend it, or leave it out.")
            return InputError.exit_code
        for labels in requests:
            if all(verdicts.get(label) in (None, Verdict.SKIPPED) for label in labels):
                return InputError.exit_code
        return failure

    def say(self, *lines: str) -> None:
        self._clear_counter()
        say(*lines)

    def expect(self, labels: Sequence[str], *, strict: bool) -> None:
        """Note which functions will be checked. Of several, show only bugs as they come."""
        self.checked = dict.fromkeys(labels)
        self._is_brief, self._strict = len(labels) > 1 and not self._verbose, strict

    def add(self, result: Result, *, in_full: bool = False) -> None:
        earlier = self.checked.get(result.target)
        self.keep(result)
        is_new = not earlier or (earlier.verdict, earlier.patch) != (result.verdict, result.patch)
        if not self.as_json and (in_full or (is_new and (result.has_bug or not self._is_brief))):
            self._clear_counter()
            with_questions = in_full or not self._is_brief
            self._report.result(result, in_full=in_full, with_questions=with_questions)

    @contextmanager
    def watching(
        self, title: str, kind: RunKind = RunKind.VALIDATION, *, is_alone: bool = True
    ) -> Iterator[Listener]:
        if self._counter and not sys.stderr.isatty():  # In a CI log, the count says enough.
            yield lambda _: None
            return
        self._clear_counter()
        if sys.stderr.isatty():
            from adversarial_validator.cli.live import LiveProgress

            self._live = LiveProgress(keeps_steps=is_alone)
        progress = self._live or PlainProgress()
        try:
            with progress.showing(title, _VERBS[kind]):
                yield progress
        finally:
            self._live = None

    @contextmanager
    def counting(self, title: str, total: int) -> Iterator[Callable[[], None]]:
        self._counter = ProgressCounter(title, total)
        try:
            yield self._counter.advance
        finally:
            self._clear_counter()
            self._counter = None

    def ask(
        self, finding: Finding, name: str, waive: Callable[[Finding], None] | None = None
    ) -> str | None:
        if self.input_ended:
            return None
        example = None
        with self._live.paused() if self._live else nullcontext():
            try:
                example = put_question(finding, name, waive)
            except EOFError:
                self.input_ended = True
            say("")
        return example

    def approves(self, result: Result, question: str) -> bool:
        from adversarial_validator.reports.terminal import show_repair

        show_repair(result)
        return ask_yes_or_no(question, default=False)

    @cached_property
    def _report(self) -> "TerminalReport":
        from adversarial_validator.reports.terminal import TerminalReport

        return TerminalReport()

    def _clear_counter(self) -> None:
        if self._counter:
            self._counter.clear()

    def _print_json(self, error: BaseException | None) -> None:
        files = by_file(self.results)
        results: list[object] = [for_export(r, len(files[file_of(r)])) for r in self.results]
        if workflow := self.workflow_result:
            # A review has `files` of its own: those of the change.
            key = "saved" if isinstance(workflow, ReviewResult) else "files"
            results = [{**fields_of(workflow), key: dict(self.saved)}]
        message = "Interrupted." if isinstance(error, KeyboardInterrupt) else str(error or "")
        self.printed = without_bracket_commands(document(results=results, error=message or None))
        sys.stdout.buffer.write(self.printed)
        sys.stdout.flush()
        if not workflow:
            for label, value in self.saved:
                say(f"{label}: {value}")
