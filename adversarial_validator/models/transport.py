"""HTTP requests that can be dropped at any moment.

A blocked read cannot watch a clock, so a thread reads while the caller keeps the deadline.
"""

import contextlib
import math
import queue
import socket
import ssl
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import httpx

from adversarial_validator.errors import ModelError, OutOfTimeError

_TICK_SECONDS = 0.5
_CONNECT_SECONDS = 5.0
_LONGEST_LINE = 32 * 2**20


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
    def may_pass(self) -> bool:
        return self.status is None or self.status == 429 or self.status >= 500


def stream_lines(
    url: str,
    path: str,
    body: bytes | Iterable[bytes] | None = None,
    *,
    deadline: float = math.inf,
    on_wait: Callable[[], None] | None = None,
) -> Generator[bytes, None, None]:
    """GET `path`, or POST `body` to it, and yield the answer's lines. Closing disconnects."""
    exchange = _Exchange(url, path, body)
    try:
        exchange.start()
        while (remaining := deadline - time.monotonic()) > 0:
            try:
                item = exchange.received.get(timeout=min(remaining, _TICK_SECONDS))
            except queue.Empty:
                if on_wait:
                    on_wait()
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item
        raise OutOfTimeError("The time ran out while waiting for the model. Raise --time-budget.")
    finally:
        exchange.hang_up()


class _Exchange(threading.Thread):
    """One request on a connection of its own. `received` ends with None or an exception."""

    def __init__(self, url: str, path: str, body: bytes | Iterable[bytes] | None) -> None:
        super().__init__(name="ollama-request", daemon=True)
        self.received: queue.SimpleQueue[bytes | Exception | None] = queue.SimpleQueue()
        self._url = url
        self._path = path
        self._body = body
        self._socket: socket.socket | None = None
        self._abandoned = False

    def run(self) -> None:
        try:
            self._exchange()
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            self.received.put(ServerError(self._url, str(error) or type(error).__name__))
        except Exception as error:
            self.received.put(error)
        else:
            self.received.put(None)

    def hang_up(self) -> None:
        self._abandoned = True
        if self._socket is not None:
            # Unlike close, shutdown wakes the blocked reader and tells Ollama to stop.
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _exchange(self) -> None:
        client = httpx.Client(
            # Code goes to the chosen host only: no proxy, and no redirect.
            trust_env=False,
            follow_redirects=False,
            # Loading certificates is slow, and plain HTTP has no use for them.
            verify=ssl.create_default_context() if self._url.startswith("https:") else False,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        )
        request = client.stream(
            "GET" if self._body is None else "POST",
            self._url + self._path,
            content=self._body,
            headers={"Content-Type": "application/json"} if isinstance(self._body, bytes) else {},
            extensions={"trace": self._note_socket},
        )
        with client, request as response:
            if not response.is_success:
                raise ServerError(self._url, _refusal_in(response), response.status_code)
            for line in self._lines_of(response):
                if line.strip():
                    self.received.put(line)

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._abandoned:
                self.hang_up()

    def _lines_of(self, response: httpx.Response) -> Iterator[bytes]:
        # httpx's own splitter also breaks at U+0085, which Ollama sends unescaped.
        unfinished = b""
        for block in response.iter_bytes():
            *lines, unfinished = (unfinished + block).split(b"\n")
            yield from lines
            if len(unfinished) > _LONGEST_LINE:
                raise ServerError(self._url, "its answer does not end")
        yield unfinished


def _refusal_in(response: httpx.Response) -> str:
    response.read()
    try:
        return str(response.json()["error"])
    except (ValueError, TypeError, KeyError):
        return f"HTTP {response.status_code} {response.reason_phrase}"
