"""Turns the name that a user gave into a model that is ready on the server."""

import contextlib
import os
import re
from collections.abc import Callable, Sequence
from functools import cache

from adversarial_validator.errors import ModelError
from adversarial_validator.models import wire
from adversarial_validator.models.cache import CachedModel
from adversarial_validator.models.chat import FIXED_OPTIONS, OllamaModel
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.failover import Missing, ModelLists
from adversarial_validator.models.importing import HubSource, import_model, source_of
from adversarial_validator.models.locations import cache_root, replies_folder
from adversarial_validator.models.protocols import Model, SetupDialog, SilentDialog
from adversarial_validator.models.pulling import PullFailedError, pull
from adversarial_validator.models.server import Server
from adversarial_validator.models.traits import Traits
from adversarial_validator.records import VALIDATOR_ROLES, ModelIdentity, Role
from adversarial_validator.settings import DEFAULT_MODEL, Settings

FALLBACK = HubSource("HuggingFaceTB/SmolLM2-1.7B-Instruct")
FALLBACK_MODEL = f"hf:{FALLBACK.repository}"
_FALLBACK_MARKER = "accepted-fallback"
_CLOUD_NAME = re.compile(r":(.*-)?cloud$", re.IGNORECASE)


def models_for(server: Server, settings: Settings, dialog: SetupDialog) -> dict[Role, Model]:
    """Return a model for each validator role. Roles that name the same model share one object."""
    open_model = _opener(server, settings, dialog)
    return {role: open_model(settings.named_model(role)) for role in VALIDATOR_ROLES}


def model_lists_for(
    server: Server, settings: Settings, roles: Sequence[Role], dialog: SetupDialog
) -> ModelLists:
    """Return each role's list of models. A role that names none shares the first role's list."""
    open_model = _opener(server, settings, dialog)
    open_installed = _opener(server, settings, SilentDialog())

    def installed_or_missing(name: str) -> Model | Missing:
        try:
            return open_installed(name)
        except ModelError as error:
            return Missing(name, str(error))

    @cache
    def open_list(choice: str | None) -> Sequence[Model | Missing]:
        names = _names_in(choice or "")
        listed = [*map(installed_or_missing, names)] if len(names) > 1 else []
        if any(not isinstance(model, Missing) for model in listed):
            return listed
        # A download is offered only when nothing on the list is there.
        return [open_model(next(iter(names), None))]

    shared = settings.named_model(roles[0])
    return {role: open_list(settings.named_model(role) or shared) for role in roles}


def _names_in(choice: str) -> list[str]:
    parts = [choice] if os.path.isdir(choice) else choice.split(",")  # noqa: PTH112 - never raises
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _opener(
    server: Server, settings: Settings, dialog: SetupDialog
) -> Callable[[str | None], Model]:
    """Return a function that opens each name once. None stands for the default model."""
    client = OllamaClient(server.url, settings.threads or server.threads)

    @cache
    def open_model(name: str | None) -> Model:
        model = _open_named(client, name, dialog) if name else _open_default(client, dialog)
        return CachedModel(model, replies_folder(), FIXED_OPTIONS) if settings.cache else model

    return open_model


def _open_named(client: OllamaClient, name: str, dialog: SetupDialog) -> Model:
    if _CLOUD_NAME.search(name.strip()):
        raise _not_local(name, "Ollama's cloud")
    source = source_of(name)
    ollama_name = source.ollama_name if source else name
    listed = client.find(ollama_name)
    if listed is None:
        if source:
            import_model(client, source, dialog)
        else:
            pull(client, name, dialog)
        listed = client.find(ollama_name)
    if listed is None:
        raise ModelError(f"Ollama does not list {name}. Give --model a name from `ollama list`.")
    return _open_listed(client, name, listed)


def _open_default(client: OllamaClient, dialog: SetupDialog) -> Model:
    """Open the default model, and offer the weaker fallback if it cannot be pulled."""
    needs_fallback = _fallback_was_accepted() and not client.find(DEFAULT_MODEL)
    if needs_fallback and (listed := client.find(FALLBACK.ollama_name)):
        dialog.say(
            f"Using {FALLBACK_MODEL}, the weaker model that you accepted earlier. "
            f"For better results, run `advval setup --model {DEFAULT_MODEL}`."
        )
        return _open_listed(client, FALLBACK_MODEL, listed)
    try:
        return _open_named(client, DEFAULT_MODEL, dialog)
    except PullFailedError as failure:
        dialog.say(str(failure))
    if not dialog.confirm(
        f"Use {FALLBACK_MODEL} instead (3.4 GB from huggingface.co, and a few minutes to "
        "convert)? It is a much weaker model: it finds and repairs fewer bugs."
    ):
        raise ModelError("There is no model to use. Run `advval setup`, or give --model.")
    if not client.find(FALLBACK.ollama_name):
        import_model(client, FALLBACK, dialog, agreed=True)
    _remember_fallback()
    return _open_named(client, FALLBACK_MODEL, dialog)


def _open_listed(client: OllamaClient, name: str, listed: wire.ListedModel) -> Model:
    # The listing is checked first, since even `show` is forwarded for some remote models.
    if listed.remote_host:
        raise _not_local(name, listed.remote_host)
    details = client.show(listed.name)
    if details.remote_host:
        raise _not_local(name, details.remote_host)
    if details.capabilities and "completion" not in details.capabilities:
        raise ModelError(f"{name} cannot write text. Give --model a chat model.")
    identity = ModelIdentity(name, listed.digest, client.version)
    return OllamaModel(client, listed.name, identity, Traits(details, client.version))


def _not_local(name: str, place: str) -> ModelError:
    return ModelError(f"{name} would send your code to {place}. Give --model a local model.")


def _fallback_was_accepted() -> bool:
    try:
        return (cache_root() / _FALLBACK_MARKER).read_bytes() == FALLBACK_MODEL.encode()
    except OSError:
        return False


def _remember_fallback() -> None:
    marker = cache_root() / _FALLBACK_MARKER
    with contextlib.suppress(OSError):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.write_bytes(FALLBACK_MODEL.encode())
