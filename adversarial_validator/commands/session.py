"""The interface between a command and its user, which also collects the command's results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from adversarial_validator.commands.configuration import Configuration
from adversarial_validator.errors import AdvvalError, ModelError
from adversarial_validator.events import Listener
from adversarial_validator.models import SetupDialog, open_model_lists
from adversarial_validator.models.failover import ModelLists
from adversarial_validator.records import Finding, Result, Role
from adversarial_validator.records.workflows import RunKind, WorkflowResult
from adversarial_validator.reports.run_log import RunLog


class Session(ABC):
    """Collects results as they come, so that the front end can report them even after an error."""

    def __init__(self, dialog: SetupDialog, *, as_json: bool, is_interactive: bool) -> None:
        self.dialog, self.as_json, self.is_interactive = dialog, as_json, is_interactive
        self.checked: dict[str, Result | None] = {}
        """The results by label, in report order. None stands for one that is still to come."""
        self.workflow_result: WorkflowResult | None = None
        self.saved: list[tuple[str, str]] = []
        self.suggestions: dict[str, str] = {}
        """Commands that the user may want to run next."""
        self.logs: dict[str, Path] = {}
        self.warnings: list[str] = []
        self.errors: list[AdvvalError] = []
        """Errors that ended the check of one function, while the others went on."""
        self.has_unused = False
        """Whether something that the user stated has no effect, which fails under --strict."""
        self.input_ended = False
        """Whether the user has stopped answering questions."""
        self.model_failure = ""
        """Why the model could not be opened, for a workflow that can run without one."""

    @property
    def results(self) -> list[Result]:
        return [result for result in self.checked.values() if result]

    def keep(self, result: Result) -> None:
        """Take `result` in place of any earlier one for its target, and show nothing."""
        self.checked[result.target] = result

    def mention(self, label: str, value: str | Path) -> None:
        """Add a line to the closing list of what was saved."""
        if (line := (label, str(value))) not in self.saved:
            self.saved.append(line)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def fail(self, label: str, error: AdvvalError) -> None:
        if str(error) not in map(str, self.errors):
            self.say(f"Error in {label}: {error}")
        self.errors.append(error)

    @contextmanager
    def workflow(
        self,
        kind: RunKind,
        label: str,
        configuration: Configuration,
        roles: Sequence[Role],
        deliver: Callable[[Any], None],
    ) -> Iterator[tuple[ModelLists, list[Listener]]]:
        """Yield a workflow's models and listeners. `deliver` gets the result, however it ends."""
        settings = configuration.settings
        log = RunLog(configuration.log_folder, settings, label, self.warn, kind=kind)
        try:
            with ExitStack() as stack:
                model_lists: ModelLists = {}
                try:
                    if roles:
                        model_lists = stack.enter_context(
                            open_model_lists(settings, roles, self.dialog)
                        )
                except ModelError as error:
                    if kind is not RunKind.REVIEW:
                        raise
                    self.model_failure = str(error)
                yield model_lists, [log, stack.enter_context(self.watching(label, kind))]
        finally:
            if isinstance(log.result, WorkflowResult):
                self.workflow_result = log.result
                deliver(log.result)
            if log.is_saved:
                self.logs[label] = log.path

    @abstractmethod
    def say(self, *lines: str) -> None: ...

    @abstractmethod
    def expect(self, labels: Sequence[str], *, strict: bool) -> None:
        """Set the order in which the results are reported."""

    @abstractmethod
    def add(self, result: Result, *, in_full: bool = False) -> None:
        """Keep a result, and show it if it tells the user something new."""

    @abstractmethod
    def watching(
        self, title: str, kind: RunKind = RunKind.VALIDATION, *, is_alone: bool = True
    ) -> AbstractContextManager[Listener]:
        """Yield the listener that shows one run's progress."""

    @abstractmethod
    def counting(self, title: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Yield a callback that advances a progress counter by one function."""

    @abstractmethod
    def ask(
        self, finding: Finding, name: str, waive: Callable[[Finding], None] | None = None
    ) -> str | None:
        """Return the user's answer as an example, or None. `waive` dismisses the question."""

    @abstractmethod
    def approves(self, result: Result, question: str) -> bool:
        """Show a repair, and return whether the user accepts it."""
