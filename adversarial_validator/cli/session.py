"""Running jobs for a command: models, progress, logs, the report and the exit code."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from adversarial_validator.cli.configuration import Configuration
from adversarial_validator.cli.dialog import TerminalDialog, say
from adversarial_validator.cli.questions import Questioner
from adversarial_validator.commands.check.work import Job, for_export
from adversarial_validator.errors import (
    AdvvalError,
    ExampleError,
    InputError,
    ModelError,
    PromptTooLargeError,
)
from adversarial_validator.events import Event, RunFinished
from adversarial_validator.records import Result, Role, Verdict
from adversarial_validator.reports.json_data import results_document
from adversarial_validator.reports.progress import open_progress
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.reports.text import counted
from adversarial_validator.settings import Settings
from adversarial_validator.source.silencing import SILENCED

if TYPE_CHECKING:
    from adversarial_validator.models import Model
    from adversarial_validator.reports.terminal import TerminalReport

NO_BUG, BUG = 0, 1


class Session:
    """A context that prints what was gathered however the command ends."""

    def __init__(self, *, as_json: bool, assume_yes: bool) -> None:
        self.as_json = as_json
        self._assume_yes = assume_yes
        self._results: dict[str, Result | None] = {}
        self._saved: list[tuple[str, str]] = []
        self._logs: dict[str, Path] = {}
        self._warnings: list[str] = []
        self._has_unused = False
        self._errors: set[str] = set()
        self._failure_code = 0
        self._has_bad_example = False
        self._is_brief = self._strict = False
        self._started = time.monotonic()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        results, logs = self.results, list(self._logs.values())
        if len(logs) > 1:
            self.mention("logs", f"{counted(len(logs), 'file')} in {logs[0].parent}")
        elif logs:
            self.mention("log", str(logs[0]))
        if self.as_json:
            message = "Interrupted." if isinstance(error, KeyboardInterrupt) else str(error or "")
            sys.stdout.buffer.write(results_document(_exported(results), message or None))
            sys.stdout.flush()
            for label, value in self._saved:
                say(f"{label}: {value}")
        elif results:
            if self._is_brief:
                self.report.overview(results, strict=self._strict)
            if len(results) > 1:
                self.report.totals(results, time.monotonic() - self._started)
            self.report.facts("Saved", self._saved)
        for warning in dict.fromkeys(self._warnings):
            say(f"Warning: {warning}")

    @property
    def results(self) -> list[Result]:
        return [result for result in self._results.values() if result]

    def result_of(self, label: str) -> Result | None:
        return self._results.get(label)

    def expect(self, labels: Sequence[str], *, is_brief: bool, strict: bool) -> None:
        """Fix the order of the results. With `is_brief`, only bugs are shown as they come."""
        self._results = dict.fromkeys(labels)
        self._is_brief, self._strict = is_brief, strict

    def mention(self, label: str, value: str) -> None:
        """Add a line to the closing list of what was saved."""
        if (label, value) not in self._saved:
            self._saved.append((label, value))

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def warn_unused(self, message: str) -> None:
        """Something that the user stated has no effect, which --strict does not let pass."""
        self._has_unused = True
        self.warn(message)

    def fail(self, label: str, error: AdvvalError) -> None:
        """An error that ends one function's check, and not the others'."""
        if str(error) not in self._errors:
            say(f"Error in {label}: {error}")
        self._errors.add(str(error))
        self._has_bad_example |= isinstance(error, ExampleError)
        self._failure_code = max(self._failure_code, error.exit_code)

    def keep(self, result: Result) -> None:
        """Take `result` in place of any earlier one for its target, and show nothing."""
        self._results[result.target] = result

    def add(self, result: Result, *, in_full: bool = False) -> None:
        earlier = self.result_of(result.target)
        self.keep(result)
        is_news = earlier is None or _gist(earlier) != _gist(result)
        if not self.as_json and (in_full or (is_news and (result.has_bug or not self._is_brief))):
            self.report.result(result, in_full=in_full)

    def add_log(self, label: str, path: Path) -> None:
        """A function that is checked again keeps only its last log."""
        if earlier := self._logs.get(label):
            with suppress(OSError):
                earlier.unlink()
        self._logs[label] = path

    def run(self, jobs: Sequence[Job], configuration: Configuration, *, asks: bool = False) -> None:
        """One after another, in this process."""
        with self.models(configuration.settings) as models:
            for job in jobs:
                try:
                    self.watch(job, configuration, models, asks=asks, is_alone=len(jobs) == 1)
                except (InputError, PromptTooLargeError) as error:
                    if len(jobs) == 1:
                        raise
                    self.fail(job.target.label, error)

    def exit_code(self, requests: Sequence[Sequence[str]], *, strict: bool) -> int:
        """`requests` holds, for each TARGET, the labels of its functions: one must be checked."""
        if self._failure_code == AdvvalError.exit_code or self._has_bad_example:
            return self._failure_code
        verdicts = {result.target: result.verdict for result in self.results}
        if any(result.has_bug for result in self.results):
            return BUG
        if strict and Verdict.INCONCLUSIVE in verdicts.values():
            return BUG
        skipped = (result for result in self.results if result.verdict is Verdict.SKIPPED)
        if strict and (self._has_unused or any(result.reason != SILENCED for result in skipped)):
            say("Error: --strict allows nothing skipped or unused. Mend it, or leave it out.")
            return InputError.exit_code
        for labels in requests:
            if all(verdicts.get(label) in (None, Verdict.SKIPPED) for label in labels):
                return InputError.exit_code
        return self._failure_code or NO_BUG

    @cached_property
    def report(self) -> "TerminalReport":
        from adversarial_validator.reports.terminal import TerminalReport

        return TerminalReport()

    @contextmanager
    def models(self, settings: Settings) -> Iterator[Mapping[Role, "Model"]]:
        with ExitStack() as stack:
            models: Mapping[Role, Model] = {}
            if settings.use_model:
                from adversarial_validator.models import open_models

                with tolerating_no_model(settings):
                    dialog = TerminalDialog(self._assume_yes)
                    models = stack.enter_context(open_models(settings, dialog))
            yield models

    def watch(
        self,
        job: Job,
        configuration: Configuration,
        models: Mapping[Role, "Model"],
        *,
        asks: bool = False,
        is_alone: bool = True,
        amend: Callable[[Result], Result] = lambda result: result,
    ) -> Result:
        """Check one function with live progress. `amend` shapes the result that is shown."""
        from adversarial_validator.orchestrator import run_validation

        log = RunLog(configuration.log_folder, configuration.settings, job.target.label, self.warn)
        progress = open_progress(keeps_steps=is_alone)
        finished: list[Result] = []

        def keep_result(event: Event) -> None:
            if isinstance(event, RunFinished):
                finished.append(event.result)

        try:
            with progress.showing(job.target.label):
                return run_validation(
                    job.target,
                    configuration.settings,
                    brief=job.brief,
                    models=models,
                    listeners=[log, keep_result, progress],
                    settle=Questioner(job.target.name, progress.paused) if asks else None,
                )
        finally:
            if log.is_saved:
                self.add_log(job.target.label, log.path)
            for result in finished:
                self.add(amend(result), in_full=is_alone)


@contextmanager
def tolerating_no_model(settings: Settings) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        if settings.requires_model:
            raise
        say(str(error), "Going on with no model: only the model-free checks will run.")


def _gist(result: Result) -> tuple[object, ...]:
    return result.verdict, result.patch


def _exported(results: Sequence[Result]) -> list[Result]:
    files = [result.target.rpartition("::")[0] for result in results]
    copies = Counter(files)
    return [for_export(result, copies[file]) for result, file in zip(results, files, strict=True)]
