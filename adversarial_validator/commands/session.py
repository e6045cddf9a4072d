"""What a command gathers as it runs, and the ways in which it reaches its user."""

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
    """The front end reports what is here at the end, so that an error loses none of it."""

    def __init__(self, dialog: SetupDialog, *, as_json: bool, is_interactive: bool) -> None:
        self.dialog, self.as_json, self.is_interactive = dialog, as_json, is_interactive
        self.checked: dict[str, Result | None] = {}
        """By label, in the order in which to report them. None for one that is still to come."""
        self.workflow_result: WorkflowResult | None = None
        self.saved: list[tuple[str, str]] = []
        self.suggestions: dict[str, str] = {}
        """Commands that the user may want to run next."""
        self.logs: dict[str, Path] = {}
        self.warnings: list[str] = []
        self.errors: list[AdvvalError] = []
        """Each ended one function's check, and not the others'."""
        self.has_unused = False
        """Something that the user stated has no effect, which --strict does not let pass."""
        self.input_ended = False
        """The user will answer no more questions."""
        self.model_failure = ""
        """Why a workflow that can do without a model has none."""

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
        """Yields a workflow's models and listeners. `deliver` gets the result however it ends."""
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
        """Fix the order of the results."""

    @abstractmethod
    def add(self, result: Result, *, in_full: bool = False) -> None:
        """Keep a result, and show it if it is news."""

    @abstractmethod
    def watching(
        self, title: str, kind: RunKind = RunKind.VALIDATION, *, is_alone: bool = True
    ) -> AbstractContextManager[Listener]:
        """Yields the listener that shows one run's progress."""

    @abstractmethod
    def counting(self, title: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Yields what to call as each of many functions is finished."""

    @abstractmethod
    def ask(
        self, finding: Finding, name: str, waive: Callable[[Finding], None] | None = None
    ) -> str | None:
        """The answer as an example, or None. With `waive`, it may be left open for good."""

    @abstractmethod
    def approves(self, result: Result, question: str) -> bool:
        """Show a repair, and ask about it."""
