"""Opening a run's models, either in this process or on a worker."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Generic, TypeAlias, TypeVar

from adversarial_validator.errors import AdvvalError, ModelError
from adversarial_validator.models import Model, SetupDialog, SilentDialog, open_models
from adversarial_validator.records import Role
from adversarial_validator.settings import Settings

Models: TypeAlias = Mapping[Role, Model]
Digests: TypeAlias = tuple[str, ...]
Opened = TypeVar("Opened")


def wanted_models(settings: Settings, dialog: SetupDialog) -> AbstractContextManager[Models]:
    return open_models(settings, dialog) if settings.use_model else nullcontext({})


@contextmanager
def available_models(
    settings: Settings, dialog: SetupDialog, on_missing: Callable[[ModelError], None]
) -> Iterator[Models]:
    """Yield the models, or none if they cannot be opened and the user did not require one."""
    with ExitStack() as stack:
        models: Models = {}
        with tolerating_no_model(settings, on_missing):
            models = stack.enter_context(wanted_models(settings, dialog))
        yield models


@contextmanager
def tolerating_no_model(
    settings: Settings, on_missing: Callable[[ModelError], None]
) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        if settings.requires_model:
            raise
        on_missing(error)


def digests_of(models: Models) -> Digests:
    return tuple(model.identity.digest for model in models.values())


def require_same_code(planned_digest: str, own_digest: str) -> None:
    if planned_digest != own_digest:
        raise AdvvalError("A worker has another version of advval. Install the same on each.")


@dataclass(frozen=True)
class WorkerModels(Generic[Opened]):
    """Opens models on a worker. Without a `host`, the worker uses its own OLLAMA_HOST."""

    open: Callable[[Settings, SetupDialog], AbstractContextManager[Opened]]
    digests_of: Callable[[Opened], Digests]

    def digests(self, settings: Settings, host: str | None = None) -> Digests:
        with self._served(settings, host) as models:
            return self.digests_of(models)

    @contextmanager
    def matching(
        self, digests: Digests, settings: Settings, host: str | None = None
    ) -> Iterator[Opened]:
        """Yield the worker's models, after checking that they have the planned digests."""
        with self._served(settings, host) as models:
            if self.digests_of(models) != digests:
                raise AdvvalError(
                    "The model's digest differs between servers. Pull the same on each."
                )
            yield models

    def _served(self, settings: Settings, host: str | None) -> AbstractContextManager[Opened]:
        served = replace(settings, host=host or os.environ.get("OLLAMA_HOST") or None)
        return self.open(served, SilentDialog())


VALIDATOR_MODELS = WorkerModels(wanted_models, digests_of)
