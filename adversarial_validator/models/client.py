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
from adversarial_validator.models.exchange import Exchange, ServerError

if TYPE_CHECKING:
    from ollama import ChatResponse, Client, GenerateResponse, ProgressResponse

AnswerT = TypeVar("AnswerT", bound=wire.Answer)
Request = Mapping[str, Any]
"""Arguments for the package's method of the same name."""

_QUERY_SECONDS = 30
_UNCUT = {"truncate": False, "shift": False}
"""Otherwise Ollama silently drops whatever does not fit."""


class OllamaClient:
    def __init__(self, url: str, threads: int | None = None) -> None:
        """With no `threads`, the server chooses how many a model computes with."""
        self.url = url
        self.threads = threads

    @cached_property
    def version(self) -> str:
        # The package has no method for this.
        return self._query(
            wire.Version,
            lambda api: api._request_raw("GET", "/api/version"),  # type: ignore[no-untyped-call]
        ).version

    def installed(self) -> list[wire.ListedModel]:
        return self._query(wire.Listing, lambda api: api.list()).models or []

    def find(self, name: str) -> wire.ListedModel | None:
        """The installed model of that name, in any case and with or without `:latest`."""
        listed = self.installed()
        spellings = (name.lower(), f"{name.lower()}:latest")
        return next((model for model in listed if model.name.lower() in spellings), None)

    def show(self, name: str) -> wire.ModelDetails:
        return self._query(wire.ModelDetails, lambda api: api.show(name))

    def chat(
        self, request: Request, deadline: float, on_wait: Callable[[], None]
    ) -> Generator["ChatResponse", None, None]:
        exchange = Exchange(self.url, **_UNCUT)
        return exchange.stream(lambda api: api.chat(**request, stream=True), deadline, on_wait)

    def generate(
        self, request: Request, deadline: float, on_wait: Callable[[], None]
    ) -> Generator["GenerateResponse", None, None]:
        exchange = Exchange(self.url, **_UNCUT)
        return exchange.stream(lambda api: api.generate(**request, stream=True), deadline, on_wait)

    def render(self, request: Request, deadline: float, on_wait: Callable[[], None]) -> str:
        """The text that a chat becomes, or none from an old server. This loads the model."""
        exchange = Exchange(self.url, **_UNCUT, _debug_render_only=True)
        answer = self._whole(
            wire.Rendered, exchange, lambda api: api.chat(**request), deadline, on_wait
        )
        return answer.debug_info.rendered_template if answer.debug_info else ""

    def pull(self, name: str, on_step: Callable[["ProgressResponse"], None]) -> None:
        self._transfer(lambda api: api.pull(name, stream=True), on_step)

    def create(
        self, name: str, recipe: Request, on_step: Callable[["ProgressResponse"], None]
    ) -> None:
        self._transfer(lambda api: api.create(name, **recipe, stream=True), on_step)

    def upload(self, path: Path) -> str:
        """Store a file on the server, and return the digest by which `create` refers to it."""
        [digest] = Exchange(self.url).stream(lambda api: [api.create_blob(path)])
        return digest

    def _transfer(
        self,
        call: Callable[["Client"], Iterable["ProgressResponse"]],
        on_step: Callable[["ProgressResponse"], None],
    ) -> None:
        with closing(Exchange(self.url).stream(call)) as steps:
            for step in steps:
                if step.status == "success":
                    return
                on_step(step)
        raise ServerError(self.url, "it stopped before it had finished")

    def _query(self, shape: type[AnswerT], call: Callable[["Client"], object]) -> AnswerT:
        try:
            return self._whole(shape, Exchange(self.url), call, time.monotonic() + _QUERY_SECONDS)
        except OutOfTimeError:
            raise ServerError(self.url, f"no answer came in {_QUERY_SECONDS} s") from None

    def _whole(
        self,
        shape: type[AnswerT],
        exchange: Exchange,
        call: Callable[["Client"], object],
        deadline: float,
        on_wait: Callable[[], None] | None = None,
    ) -> AnswerT:
        """The package's own types lack some fields that we need, and require some that we don't."""

        def read(api: "Client") -> Iterator[AnswerT]:
            with suppress(ValidationError):
                call(api)
            yield shape.model_validate_json(exchange.transport.answer)

        [answer] = exchange.stream(read, deadline, on_wait)
        if answer.error:
            raise ServerError(self.url, answer.error)
        return answer
