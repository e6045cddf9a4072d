"""Local models through Ollama. Importing this package loads no HTTP or model library."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from adversarial_validator.models.failover import ModelLists
from adversarial_validator.models.protocols import Model, SetupDialog, SilentDialog
from adversarial_validator.models.server import open_server
from adversarial_validator.records import Role
from adversarial_validator.settings import Settings

__all__ = ["Model", "SetupDialog", "SilentDialog", "open_model_lists", "open_models"]


@contextmanager
def open_models(settings: Settings, dialog: SetupDialog) -> Iterator[Mapping[Role, Model]]:
    """Yield a model for each role, or raise `ModelError`. `dialog` must agree to any download.

    No model is loaded until it is first asked something that the cache cannot answer.
    """
    with open_server(settings.host, dialog) as server:
        # Imported late, so that a run with no Ollama does not wait for its package.
        from adversarial_validator.models.provision import models_for

        yield models_for(server, settings, dialog)


@contextmanager
def open_model_lists(
    settings: Settings, roles: Sequence[Role], dialog: SetupDialog
) -> Iterator[ModelLists]:
    """Yield a list of models for each role, from settings that name several with commas."""
    with open_server(settings.host, dialog) as server:
        from adversarial_validator.models.provision import model_lists_for

        yield model_lists_for(server, settings, roles, dialog)
