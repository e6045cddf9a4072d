"""Checking one function on behalf of another program, with no prompts and no printing."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from adversarial_validator.commands.check.work import Job
from adversarial_validator.commands.models import Models, tolerating_no_model, wanted_models
from adversarial_validator.errors import InputError
from adversarial_validator.events import Listener
from adversarial_validator.models import SilentDialog
from adversarial_validator.records import Result
from adversarial_validator.settings import Settings
from adversarial_validator.source.outline import called_name
from adversarial_validator.source.targets import Target, find_targets

_MOST_NAMES = 30


class SilentChecker(ExitStack):
    """Keeps its models open until it is closed, so that a private Ollama loads them only once."""

    def __init__(self) -> None:
        super().__init__()
        self._models: Models = {}

    def check(self, job: Job, settings: Settings, listeners: Sequence[Listener]) -> Result:
        notes = [*job.target.notes]
        if not self._models and not job.earlier:
            with tolerating_no_model(settings, lambda e: notes.append(f"Ran without a model. {e}")):
                self._models = self.enter_context(wanted_models(settings, SilentDialog()))
        noted = replace(job, target=replace(job.target, notes=tuple(notes)))
        return noted.run(settings, self._models, listeners)


def is_path(code: str) -> bool:
    """Return whether `code` is `file.py` or `file.py::name`, and not source text."""
    return "\n" not in code and code.partition("::")[0].endswith(".py")


def only_function(targets: Sequence[Target], remedy: str, preferred: str = "") -> Target:
    targets = [target for target in targets if target.name == preferred] or targets
    if {called_name(target.name) for target in targets} == {targets[0].name}:
        targets = targets[:1]  # A singledispatch function, with its bodies.
    if len(targets) > 1:
        names = ", ".join(target.name for target in targets[:_MOST_NAMES])
        raise InputError(f"There are {len(targets)} functions here. {remedy}: {names}.")
    return targets[0]


def named_function(spec: str) -> Target:
    first, *others = find_targets(spec)
    if any(called_name(other.name) != first.name for other in others):
        raise InputError(f"{spec} holds {len(others) + 1} functions. Name one, as in {first.label}")
    return first
