"""Running one workflow for a command: its models, progress, log, files and report."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Self

from adversarial_validator.cli.configuration import Configuration
from adversarial_validator.cli.dialog import TerminalDialog, say
from adversarial_validator.commands.check.outputs import PASTE_FOLDER
from adversarial_validator.errors import InputError, ModelError
from adversarial_validator.events import Listener
from adversarial_validator.models import open_lineup
from adversarial_validator.models.failover import Lineup
from adversarial_validator.records import Role
from adversarial_validator.records.workflows import RunKind, WorkflowResult
from adversarial_validator.reports.json_data import FORMAT, fields_of, to_json
from adversarial_validator.reports.progress import open_progress
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.source.targets import Target, find_targets
from adversarial_validator.storage import make_ignored_folder, write_atomically

_VERBS = {
    RunKind.WRITE: "Writing",
    RunKind.IMPROVE: "Improving",
    RunKind.REVIEW: "Reviewing the change in",
}


class WorkflowSession:
    """A context that saves and prints what was gathered, however the command ends."""

    def __init__(self, kind: RunKind, out: Path | None, *, as_json: bool, assume_yes: bool) -> None:
        self.printed = b""
        """The JSON document, once it is out."""
        self.model_failure = ""
        """Why a run that can do without a model has none."""
        self._kind, self._out = kind, out
        self._as_json, self._assume_yes = as_json, assume_yes
        self._result: WorkflowResult | None = None
        self._folder: Path | None = None
        self._files: dict[str, Path] = {}
        self._commands: dict[str, str] = {}
        self._warnings: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        files = {label: str(path) for label, path in self._files.items()}
        if self._as_json:
            message = "Interrupted." if isinstance(error, KeyboardInterrupt) else str(error or "")
            # A review has `files` of its own: those of the change.
            key = "saved" if self._kind is RunKind.REVIEW else "files"
            results = [{**fields_of(self._result), key: files}] if self._result else []
            document = {"format": FORMAT, "results": results, "error": message or None}
            self.printed = to_json(document)
            sys.stdout.buffer.write(self.printed)
            sys.stdout.flush()
        elif self._result and not isinstance(error, InputError):
            from adversarial_validator.reports.workflow_terminal import WorkflowReport

            report = WorkflowReport()
            report.result(self._result)
            commands = [(label, line) for label, line in self._commands.items() if line]
            report.facts("Saved", [*files.items(), *commands])
        for warning in dict.fromkeys(self._warnings):
            say(f"Warning: {warning}")

    @contextmanager
    def running(
        self,
        label: str,
        configuration: Configuration,
        roles: Sequence[Role],
        deliver: Callable[[Any], None],
        *,
        needs_model: bool = True,
    ) -> Iterator[tuple[Lineup, list[Listener]]]:
        """`deliver` gets the result, also after Ctrl-C or a failure."""
        self._check_folder()
        settings = configuration.settings
        log = RunLog(
            configuration.log_folder, settings, label, self._warnings.append, kind=self._kind
        )
        progress = open_progress(keeps_steps=True)
        try:
            with ExitStack() as stack:
                lineup: Lineup = {}
                try:
                    if roles:
                        dialog = TerminalDialog(self._assume_yes)
                        lineup = stack.enter_context(open_lineup(settings, roles, dialog))
                except ModelError as error:
                    if needs_model:
                        raise
                    self.model_failure = str(error)
                with progress.showing(label, _VERBS[self._kind]):
                    yield lineup, [log, progress]
        finally:
            if isinstance(log.result, WorkflowResult):
                self._result = log.result
                deliver(log.result)
            if log.is_saved:
                self._files["log"] = log.path

    def save(self, name: str, files: Mapping[str, tuple[str, bytes]]) -> Path | None:
        """Write, for each label, a file's name and content. A later call replaces them."""
        try:
            if self._folder is None:
                self._folder = self._free_folder(name, [file for file, _ in files.values()])
            for label, (file, content) in files.items():
                if content:
                    write_atomically(self._folder / file, content)
                    self._files[label] = self._folder / file
        except OSError as error:
            self._warnings.append(
                f"Cannot save the files in {self._out or PASTE_FOLDER}: {error.strerror}. "
                "The log holds the result. Choose another --out."
            )
            return None
        return self._folder

    def mention(self, label: str, path: Path) -> None:
        self._files[label] = path

    def warn(self, warning: str) -> None:
        self._warnings.append(warning)

    def suggest(self, label: str, command: str) -> None:
        self._commands[label] = command

    def _check_folder(self) -> None:
        if self._out:
            folder = self._out.absolute()
            holder = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
            if not holder.is_dir() or not os.access(holder, os.W_OK):
                raise InputError(f"Cannot write in {holder}. Give --out another folder.")

    def _free_folder(self, name: str, files: Sequence[str]) -> Path:
        if self._out is None:
            make_ignored_folder(PASTE_FOLDER)
        else:
            self._out.mkdir(parents=True, exist_ok=True)
            if not any(os.path.lexists(self._out / file) for file in files):
                return self._out
        names = (f"{name}_{number}" if number > 1 else name for number in count(1))
        parent = self._out or PASTE_FOLDER
        folder = next(path for path in map(parent.joinpath, names) if not os.path.lexists(path))
        folder.mkdir()
        return folder


def one_function(spec: str) -> Target:
    first, *others = find_targets(spec)
    if others:
        raise InputError(f"{spec} holds {len(others) + 1} functions. Name one, as in {first.label}")
    return first
