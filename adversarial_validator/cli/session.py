"""Running jobs for a command: models, progress, logs, the report and the exit code."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from adversarial_validator.cli.configuration import Configuration
from adversarial_validator.cli.dialog import TerminalDialog, say
from adversarial_validator.cli.jobs import Job
from adversarial_validator.cli.questions import Questioner
from adversarial_validator.errors import AdvvalError, InputError, ModelError, PromptTooLargeError
from adversarial_validator.events import Event, RunFinished
from adversarial_validator.orchestrator import run_validation
from adversarial_validator.records import Result, Role, Verdict
from adversarial_validator.reports.json_data import results_document
from adversarial_validator.reports.progress import open_progress
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.reports.text import counted
from adversarial_validator.settings import Settings

if TYPE_CHECKING:
    from adversarial_validator.models import Model
    from adversarial_validator.reports.terminal import TerminalReport

NO_BUG, BUG = 0, 1


class Session:
    """A context that prints what was gathered however the command ends."""

    def __init__(self, *, as_json: bool, assume_yes: bool) -> None:
        self.results: list[Result] = []
        self._as_json = as_json
        self._assume_yes = assume_yes
        self._saved: list[tuple[str, str]] = []
        self._logs: list[Path] = []
        self._warnings: list[str] = []
        self._failure_code = 0

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if len(self._logs) > 1:
            self.mention("logs", f"{counted(len(self._logs), 'file')} in {self._logs[0].parent}")
        elif self._logs:
            self.mention("log", str(self._logs[0]))
        if self._as_json:
            message = "Interrupted." if isinstance(error, KeyboardInterrupt) else str(error or "")
            sys.stdout.buffer.write(results_document(self.results, message or None))
            sys.stdout.flush()
            for label, value in self._saved:
                say(f"{label}: {value}")
        elif self.results:
            if len(self.results) > 1:
                self._report.totals(self.results)
            self._report.facts("Saved", self._saved)
        for warning in dict.fromkeys(self._warnings):
            say(f"Warning: {warning}")

    def mention(self, label: str, value: str) -> None:
        """Add a line to the closing list of what was saved."""
        self._saved.append((label, value))

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def add(self, result: Result, *, in_full: bool = False) -> None:
        self.results.append(result)
        if not self._as_json:
            self._report.result(result, in_full=in_full)

    def run(self, jobs: Sequence[Job], configuration: Configuration, *, asks: bool = False) -> None:
        with self._models(configuration.settings) as models:
            for job in jobs:
                try:
                    self._run_job(job, configuration, models, asks, is_alone=len(jobs) == 1)
                except (InputError, PromptTooLargeError) as error:
                    if len(jobs) == 1:
                        raise
                    say(f"Error in {job.target.label}: {error}")
                    self._failure_code = max(self._failure_code, error.exit_code)

    def exit_code(self, requests: Sequence[Sequence[str]], *, strict: bool) -> int:
        """`requests` holds, for each TARGET, the labels of its functions: one must be checked."""
        if self._failure_code == AdvvalError.exit_code:
            return self._failure_code
        verdicts = {result.target: result.verdict for result in self.results}
        if any(result.has_bug for result in self.results):
            return BUG
        if strict and Verdict.INCONCLUSIVE in verdicts.values():
            return BUG
        for labels in requests:
            if all(verdicts.get(label) in (None, Verdict.SKIPPED) for label in labels):
                return InputError.exit_code
        return self._failure_code or NO_BUG

    @cached_property
    def _report(self) -> "TerminalReport":
        from adversarial_validator.reports.terminal import TerminalReport

        return TerminalReport()

    @contextmanager
    def _models(self, settings: Settings) -> Iterator[Mapping[Role, "Model"]]:
        with ExitStack() as stack:
            models: Mapping[Role, Model] = {}
            if settings.use_model:
                from adversarial_validator.models import open_models

                try:
                    dialog = TerminalDialog(self._assume_yes)
                    models = stack.enter_context(open_models(settings, dialog))
                except ModelError as error:
                    if settings.requires_model:
                        raise
                    say(f"{error}\nGoing on with no model: only the model-free checks will run.")
            yield models

    def _run_job(
        self,
        job: Job,
        configuration: Configuration,
        models: Mapping[Role, "Model"],
        asks: bool,
        *,
        is_alone: bool,
    ) -> None:
        log = RunLog(configuration.log_folder, configuration.settings, job.target.label, self.warn)
        progress = open_progress(keeps_steps=is_alone)
        finished: list[Result] = []

        def keep_result(event: Event) -> None:
            if isinstance(event, RunFinished):
                finished.append(event.result)

        try:
            with progress.showing(job.target.label):
                run_validation(
                    job.target,
                    configuration.settings,
                    brief=job.brief,
                    models=models,
                    listeners=[log, keep_result, progress],
                    settle=Questioner(job.target.name, progress.paused) if asks else None,
                )
        finally:
            if log.is_saved:
                self._logs.append(log.path)
            for result in finished:
                self.add(result, in_full=is_alone)
