"""An httpx transport that lets the `ollama` package hang up, and send and see extra fields."""

import contextlib
import json
import socket
import ssl
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

_LONGEST_LINE = 32 * 2**20
# httpx ends a line at each of these, even within a JSON string.
_ESCAPES = {mark.encode(): json.dumps(mark)[1:-1].encode() for mark in "\x85\u2028\u2029"}


class Transport(httpx.HTTPTransport):
    """Carries one request, on a connection that another thread can drop."""

    def __init__(self, url: str, additions: Mapping[str, object]) -> None:
        """`additions` are the request's fields for which the package has no argument."""
        # Loading certificates is slow, and plain HTTP has no use for them.
        super().__init__(verify=ssl.create_default_context() if url.startswith("https:") else False)
        self.answer = bytearray()
        """The raw response body, including the fields that the package discards."""
        self._additions = additions
        self._socket: socket.socket | None = None
        self._abandoned = False

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.headers.pop("Authorization", None)
        request.extensions["trace"] = self._note_socket
        if self._additions:
            body = json.dumps(json.loads(request.read()) | self._additions).encode()
            request.stream = httpx.ByteStream(body)
            request.headers["Content-Length"] = str(len(body))
        response = super().handle_request(request)
        return httpx.Response(response.status_code, content=self._lines_of(response))

    def hang_up(self) -> None:
        self._abandoned = True
        if self._socket is not None:
            # Unlike close, shutdown wakes the blocked reader and tells Ollama to stop.
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._abandoned:
                self.hang_up()

    def _lines_of(self, response: httpx.Response) -> Iterator[bytes]:
        unfinished = b""
        for block in response.iter_bytes():
            self.answer += block
            *lines, unfinished = (unfinished + block).split(b"\n")
            yield from map(_escaped, filter(bytes.strip, lines))
            if len(unfinished) > _LONGEST_LINE:
                raise httpx.ReadError("its answer does not end")
        if unfinished.strip():
            yield _escaped(unfinished)


def _escaped(line: bytes) -> bytes:
    for mark, escape in _ESCAPES.items():
        line = line.replace(mark, escape)
    return line + b"\n"
