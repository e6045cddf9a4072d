"""The Ollama that the studio's runs share, and what it can offer. Nothing is downloaded."""

import threading
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlsplit

from adversarial_validator.errors import AdvvalError, InputError, ModelError
from adversarial_validator.models import SilentDialog
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.exchange import ServerError
from adversarial_validator.models.hosts import is_listening
from adversarial_validator.models.importing import source_of
from adversarial_validator.models.provision import models_for
from adversarial_validator.models.server import Server, open_server
from adversarial_validator.records import VALIDATOR_ROLES
from adversarial_validator.settings import Settings

_SWITCHED_OFF = "The studio was started with no model. Start it again without --no-model."


@dataclass(frozen=True)
class Offer:
    """The models that the page can list, and what is wrong if the usual one is not ready."""

    configured: str | None = None
    """The name of the model that the flags choose, if it is ready."""
    others: tuple[str, ...] = ()
    problem: str | None = None
    is_off: bool = False


class Ollama:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._server = ExitStack()
        self._current: Server | None = None

    def close(self) -> None:
        with self._lock:
            self._server.close()
            self._current = None

    def server(self) -> Server:
        """Return the server. One of our own is kept between runs, to load its model only once."""
        if not self._settings.use_model:
            raise ModelError(_SWITCHED_OFF)
        with self._lock:
            if self._current is None:
                opening = open_server(self._settings.host, SilentDialog())
                self._current = self._server.enter_context(opening)
            return self._current

    def offer(self) -> Offer:
        if not self._settings.use_model:
            return Offer(problem=_SWITCHED_OFF, is_off=True)
        installed: dict[str, str] = {}
        try:
            installed = self._installed()
            self._require_imported(installed)
            models = models_for(self.server(), self._settings, SilentDialog()).values()
        except AdvvalError as error:
            return Offer(others=tuple(installed), problem=str(error))
        ready = {model.identity.digest: model.identity.name for model in models}
        others = tuple(name for name, digest in installed.items() if digest not in ready)
        return Offer(", ".join(ready.values()), others)

    def require_installed(self, name: str) -> None:
        """Refuse an unlisted name, which would otherwise reach the importer and its folders."""
        if name not in self._installed() or source_of(name):
            raise InputError(f"Ollama does not list {name!r}. Choose a model from the list.")

    def _require_imported(self, installed: Collection[str]) -> None:
        """Refuse a model that needs importing, as opening a page must not start minutes of work."""
        for name in filter(None, map(self._settings.named_model, VALIDATOR_ROLES)):
            if (source := source_of(name)) and source.ollama_name not in installed:
                raise ModelError(f"Ollama does not have {name}. Run `advval setup --model {name}`.")

    def _installed(self) -> dict[str, str]:
        """Return the digest of each local model, by name."""
        client = OllamaClient(self.server().url)
        try:
            return {each.name: each.digest for each in client.installed() if not each.remote_host}
        except ServerError:
            if not (self._settings.host or is_listening(urlsplit(client.url).port or 0)):
                self.close()  # The next try looks for a server afresh.
            raise
