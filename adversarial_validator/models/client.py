"""Ollama's HTTP API. The `ollama` package cannot send `truncate` or `shift`, so we speak it."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.models import wire
from adversarial_validator.models.transport import ServerError, stream_lines

AnswerT = TypeVar("AnswerT", bound=wire.Answer)

_QUERY_SECONDS = 30
_UPLOAD_BLOCK = 2**20


class OllamaClient:
    def __init__(self, url: str) -> None:
        self.url = url

    @cached_property
    def version(self) -> str:
        return self._query(wire.Version, "/api/version").version

    def installed(self) -> list[wire.ListedModel]:
        return self._query(wire.Listing, "/api/tags").models or []

    def find(self, name: str) -> wire.ListedModel | None:
        """The installed model of that name, in any case and with or without `:latest`."""
        listed = self.installed()
        spellings = (name.lower(), f"{name.lower()}:latest")
        return next((model for model in listed if model.name.lower() in spellings), None)

    def show(self, name: str) -> wire.ModelDetails:
        return self._query(wire.ModelDetails, "/api/show", {"model": name})

    def chat(
        self, request: Mapping[str, object], deadline: float, on_wait: Callable[[], None]
    ) -> Generator[wire.ChatChunk, None, None]:
        return self._stream(wire.ChatChunk, "/api/chat", request, deadline, on_wait)

    def pull(self, name: str, on_step: Callable[[wire.Transfer], None]) -> None:
        self._transfer("/api/pull", {"model": name}, on_step)

    def create(
        self, name: str, recipe: Mapping[str, object], on_step: Callable[[wire.Transfer], None]
    ) -> None:
        self._transfer("/api/create", {"model": name, **recipe}, on_step)

    def upload(self, path: Path) -> str:
        """Store a file on the server, and return the digest by which `create` refers to it."""
        with path.open("rb") as file:
            digest = f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
            file.seek(0)
            blocks = iter(partial(file.read, _UPLOAD_BLOCK), b"")
            list(stream_lines(self.url, f"/api/blobs/{digest}", blocks))
        return digest

    def _transfer(
        self, path: str, request: Mapping[str, object], on_step: Callable[[wire.Transfer], None]
    ) -> None:
        with closing(self._stream(wire.Transfer, path, request)) as steps:
            for step in steps:
                if step.status == "success":
                    return
                on_step(step)
        raise ServerError(self.url, "it stopped before it had finished")

    def _query(
        self, shape: type[AnswerT], path: str, request: Mapping[str, object] | None = None
    ) -> AnswerT:
        deadline = time.monotonic() + _QUERY_SECONDS
        try:
            lines = list(stream_lines(self.url, path, _encode(request), deadline=deadline))
        except OutOfTimeError:
            raise ServerError(self.url, f"no answer came in {_QUERY_SECONDS} s") from None
        return self._parse(shape, b"".join(lines))

    def _stream(
        self,
        shape: type[AnswerT],
        path: str,
        request: Mapping[str, object],
        deadline: float = math.inf,
        on_wait: Callable[[], None] | None = None,
    ) -> Generator[AnswerT, None, None]:
        lines = stream_lines(self.url, path, _encode(request), deadline=deadline, on_wait=on_wait)
        with closing(lines):
            for line in lines:
                yield self._parse(shape, line)

    def _parse(self, shape: type[AnswerT], text: bytes) -> AnswerT:
        try:
            answer = shape.model_validate_json(text)
        except ValidationError:
            raise ServerError(self.url, f"it gave an unexpected answer, {text[:60]!r}") from None
        if answer.error:
            raise ServerError(self.url, answer.error)
        return answer


def _encode(request: Mapping[str, object] | None) -> bytes | None:
    # Unlike orjson, json escapes the lone surrogates that a failing input may hold.
    return None if request is None else json.dumps(request).encode("ascii")
