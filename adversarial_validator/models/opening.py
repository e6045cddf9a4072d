"""The way in: settings to ready models."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from adversarial_validator.models.failover import ModelLists
from adversarial_validator.models.protocols import Model, SetupDialog
from adversarial_validator.models.server import open_server
from adversarial_validator.records import Role
from adversarial_validator.settings import Settings


@contextmanager
def open_models(settings: Settings, dialog: SetupDialog) -> Iterator[Mapping[Role, Model]]:
    """A model for each role, set up as far as `dialog` agrees; else a `ModelError`.

    No model is loaded until it is first asked something that the cache cannot answer.
    """
    with open_server(settings.host, dialog) as server:
        # Imported late, so that a run with no Ollama does not wait for its package.
        from adversarial_validator.models.client import OllamaClient
        from adversarial_validator.models.provision import models_for

        yield models_for(
            OllamaClient(server.url, settings.threads or server.threads), settings, dialog
        )


@contextmanager
def open_model_lists(
    settings: Settings, roles: Sequence[Role], dialog: SetupDialog
) -> Iterator[ModelLists]:
    """Like `open_models`, where a setting may list several models with commas between them."""
    with open_server(settings.host, dialog) as server:
        from adversarial_validator.models.client import OllamaClient
        from adversarial_validator.models.provision import model_lists_for

        yield model_lists_for(
            OllamaClient(server.url, settings.threads or server.threads), settings, roles, dialog
        )
