"""Ollama's API, through the `ollama` package."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.models import wire
from adversarial_validator.models.exchange import OllamaCall, ServerError

if TYPE_CHECKING:
    from ollama import ChatResponse, Client, GenerateResponse, ProgressResponse

ResponseT = TypeVar("ResponseT", bound=wire.Response)
RequestFields = Mapping[str, Any]
"""The keyword arguments for a method of `ollama.Client`."""

_QUERY_SECONDS = 30
_UNCUT = {"truncate": False, "shift": False}
"""Without these fields, Ollama silently drops whatever does not fit the context."""


class OllamaClient:
    def __init__(self, url: str, threads: int | None = None) -> None:
        """With no `threads`, the server chooses how many CPU threads a model uses."""
        self.url = url
        self.threads = threads

    @cached_property
    def version(self) -> str:
        # The package has no method for this.
        return self._query(
            wire.ServerVersion,
            lambda api: api._request_raw("GET", "/api/version"),  # type: ignore[no-untyped-call]
        ).version

    def installed(self) -> list[wire.ListedModel]:
        return self._query(wire.Listing, lambda api: api.list()).models or []

    def find(self, name: str) -> wire.ListedModel | None:
        """Return the installed model of that name, ignoring case and a `:latest` tag."""
        spellings = (name.lower(), f"{name.lower()}:latest")
        return next((model for model in self.installed() if model.name.lower() in spellings), None)

    def show(self, name: str) -> wire.ModelDetails:
        return self._query(wire.ModelDetails, lambda api: api.show(name))

    def chat(
        self, request: RequestFields, deadline: float, on_wait: Callable[[], None]
    ) -> Generator["ChatResponse", None, None]:
        call = OllamaCall(self.url, **_UNCUT)
        return call.stream(lambda api: api.chat(**request, stream=True), deadline, on_wait)

    def generate(
        self, request: RequestFields, deadline: float, on_wait: Callable[[], None]
    ) -> Generator["GenerateResponse", None, None]:
        call = OllamaCall(self.url, **_UNCUT)
        return call.stream(lambda api: api.generate(**request, stream=True), deadline, on_wait)

    def render(self, request: RequestFields, deadline: float, on_wait: Callable[[], None]) -> str:
        """Return the chat with its template applied ("" on an old server). It loads the model."""
        call = OllamaCall(self.url, **_UNCUT, _debug_render_only=True)
        return self._read_whole(
            wire.Rendered, call, lambda api: api.chat(**request), deadline, on_wait
        ).text

    def pull(self, name: str, on_step: Callable[["ProgressResponse"], None]) -> None:
        self._transfer(lambda api: api.pull(name, stream=True), on_step)

    def create(
        self, name: str, recipe: RequestFields, on_step: Callable[["ProgressResponse"], None]
    ) -> None:
        self._transfer(lambda api: api.create(name, **recipe, stream=True), on_step)

    def upload(self, path: Path) -> str:
        """Store a file on the server, and return the digest by which `create` refers to it."""
        [digest] = OllamaCall(self.url).stream(lambda api: [api.create_blob(path)])
        return digest

    def _transfer(
        self,
        send: Callable[["Client"], Iterable["ProgressResponse"]],
        on_step: Callable[["ProgressResponse"], None],
    ) -> None:
        with closing(OllamaCall(self.url).stream(send)) as steps:
            for step in steps:
                if step.status == "success":
                    return
                on_step(step)
        raise ServerError(self.url, "it stopped before it had finished")

    def _query(self, shape: type[ResponseT], send: Callable[["Client"], object]) -> ResponseT:
        deadline = time.monotonic() + _QUERY_SECONDS
        try:
            return self._read_whole(shape, OllamaCall(self.url), send, deadline)
        except OutOfTimeError:
            raise ServerError(self.url, f"no answer came in {_QUERY_SECONDS} s") from None

    def _read_whole(
        self,
        shape: type[ResponseT],
        call: OllamaCall,
        send: Callable[["Client"], object],
        deadline: float,
        on_wait: Callable[[], None] | None = None,
    ) -> ResponseT:
        """Parse the raw answer: the package's types lack some fields, and require others."""

        def read(api: "Client") -> Iterator[ResponseT]:
            with suppress(ValidationError):
                send(api)
            yield shape.model_validate_json(call.transport.answer)

        [answer] = call.stream(read, deadline, on_wait)
        if answer.error:
            raise ServerError(self.url, answer.error)
        return answer
