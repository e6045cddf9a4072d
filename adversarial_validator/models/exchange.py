"""Calls of the `ollama` package that can be dropped at any moment.

A blocked read cannot watch a clock, so a thread reads while the caller keeps the deadline.
"""

import math
import os
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import httpx

from adversarial_validator.errors import ModelError, OutOfTimeError
from adversarial_validator.models.transport import Transport


@contextmanager
def _network_variables_hidden() -> Iterator[None]:
    """Importing `ollama` builds a client from these, and crashes on values such as `::1`."""
    names = [
        name
        for name in os.environ
        if name.upper().endswith("_PROXY") or name.startswith(("OLLAMA_", "SSL_CERT_"))
    ]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


with _network_variables_hidden():
    import ollama

Chunk = TypeVar("Chunk")
_TICK_SECONDS = 0.5
_CONNECT_SECONDS = 5.0


class ServerError(ModelError):
    """A request failed. `status` is None unless the server refused it with an HTTP status."""

    def __init__(self, url: str, detail: str, status: int | None = None) -> None:
        super().__init__(
            f"Ollama at {url} failed: {detail.rstrip('.')}. "
            "Check that `ollama serve` runs there, or run `advval doctor`."
        )
        self.detail = detail
        self.status = status

    @property
    def is_transient(self) -> bool:
        """Whether the same request might succeed later."""
        return self.status is None or self.status == 429 or self.status >= 500


class OllamaCall:
    """One API call on its own connection. `additions` are extra fields for the request body."""

    def __init__(self, url: str, **additions: object) -> None:
        self._url = url
        self.transport = Transport(url, additions)

    def stream(
        self,
        send: Callable[[ollama.Client], Iterable[Chunk]],
        deadline: float = math.inf,
        on_wait: Callable[[], None] | None = None,
    ) -> Generator[Chunk, None, None]:
        """Yield the chunks of the answer as they arrive. Closing the generator disconnects."""
        received: queue.SimpleQueue[Chunk | Exception | None] = queue.SimpleQueue()

        def read() -> None:
            try:
                with self._client() as client:
                    for chunk in send(client):
                        received.put(chunk)
            except Exception as error:
                received.put(self._explained(error))
            else:
                received.put(None)

        try:
            threading.Thread(target=read, name="ollama-request", daemon=True).start()
            while (remaining := deadline - time.monotonic()) > 0:
                try:
                    item = received.get(timeout=min(remaining, _TICK_SECONDS))
                except queue.Empty:
                    if on_wait:
                        on_wait()
                    continue
                if item is None:
                    return
                if isinstance(item, Exception):
                    raise item
                yield item
        finally:
            self.transport.hang_up()
        raise OutOfTimeError("The time ran out while waiting for the model. Raise --time-budget.")

    def _client(self) -> ollama.Client:
        return ollama.Client(
            self._url,
            transport=self.transport,
            # Code goes to the chosen host only: no proxy, and no redirect.
            trust_env=False,
            follow_redirects=False,
            # Keeps the package from reading OLLAMA_API_KEY. The transport drops the header.
            headers={"Authorization": "none"},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        )

    def _explained(self, error: Exception) -> Exception:
        match error:
            case ollama.ResponseError(error=message, status_code=status):
                detail = " ".join(str(message).split())[:500] or f"HTTP {status}"
                return ServerError(self._url, detail, status if status > 0 else None)
            case ConnectionError():
                return ServerError(self._url, "no connection could be made")
            case httpx.HTTPError() | httpx.InvalidURL() | UnicodeError():
                return ServerError(self._url, str(error) or type(error).__name__)
            # The package takes any answer to be a JSON object.
            case ValueError() | TypeError() | AttributeError():
                start = bytes(self.transport.answer[:60])
                return ServerError(self._url, f"it gave an unexpected answer, {start!r}")
        return error
