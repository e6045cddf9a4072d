"""Asking one model on one Ollama server."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, replace

from adversarial_validator.errors import ModelError, PromptTooLargeError
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.protocols import TokenProgress
from adversarial_validator.models.transport import ServerError
from adversarial_validator.records import Message, ModelIdentity, Prompt, Reply

CONTEXT_TOKENS = 8192
FIXED_OPTIONS: Mapping[str, float] = {
    # Any change of the context size makes Ollama reload the model.
    "num_ctx": CONTEXT_TOKENS,
    # Code repeats its names and indents, and some of Ollama's engines penalise that by default.
    "repeat_penalty": 1.0,
}

_RETRY_PAUSES = (0.2, 1.0)
_OVERFLOW = re.compile(r"(exceeds|longer than) .*context (length|size)|prompt (is )?too long")
_CHARACTERS_PER_TOKEN = 2
"""Low on purpose: docstrings full of digits take many tokens."""
_HONOURS_TRUNCATE = [0, 24]
"""The oldest Ollama that we have seen refuse a prompt which does not fit."""
_CLOSING_WORDS_TOKENS = 32
_PROBE = Prompt(
    messages=(Message("user", "Count to five."),),
    opening="One, two, three",
    max_tokens=1,
    temperature=0,
    seed=0,
)


class OllamaModel:
    def __init__(
        self, client: OllamaClient, name: str, identity: ModelIdentity, stop_tokens: tuple[str, ...]
    ) -> None:
        """`name` is the server's name for the model, and `identity.name` is the user's."""
        self.identity = identity
        self._client = client
        self._name = name
        self._stop_tokens = stop_tokens
        self._continues_openings: bool | None = None
        self._accepts_think = True

    def ask(
        self, prompt: Prompt, *, deadline: float, on_progress: TokenProgress | None = None
    ) -> Reply:
        if self._may_be_cut(prompt):
            raise self._too_large()
        pauses = iter(_RETRY_PAUSES)
        while True:
            try:
                return self._attempt(prompt, deadline, _Meter(on_progress))
            except ServerError as error:
                if error.status == 400 and self._accepts_think and "think" in error.detail:
                    self._accepts_think = False
                    continue
                self._raise_if_lasting(error)
                if (pause := next(pauses, None)) is None:
                    raise
                time.sleep(max(0.0, min(pause, deadline - time.monotonic())))

    def _may_be_cut(self, prompt: Prompt) -> bool:
        """An old server ignores `truncate`, so it gets only what is all but sure to fit."""
        version = [int(part) for part in re.findall(r"\d+", self.identity.server_version)[:2]]
        characters = len(prompt.opening) + sum(len(message.content) for message in prompt.messages)
        tokens = characters // _CHARACTERS_PER_TOKEN + prompt.max_tokens
        return version < _HONOURS_TRUNCATE and tokens > CONTEXT_TOKENS

    def _too_large(self) -> PromptTooLargeError:
        return PromptTooLargeError(
            f"The code is too large for the context of {self.identity.name} (at most "
            f"{CONTEXT_TOKENS} tokens). Split the function, or use --no-model."
        )

    def _raise_if_lasting(self, error: ServerError) -> None:
        if _OVERFLOW.search(error.detail):
            raise self._too_large() from error
        if error.status == 404:
            raise ModelError(
                f"Ollama at {self._client.url} no longer has {self.identity.name}. "
                f"Run `advval setup --model {self.identity.name}`."
            ) from error
        if not error.may_pass:
            raise error

    def _attempt(self, prompt: Prompt, deadline: float, meter: "_Meter") -> Reply:
        if prompt.opening:
            if self._continues_openings is None:
                self._continues_openings = self._template_continues(deadline, meter)
            if not self._continues_openings:
                prompt = _with_opening_as_instruction(prompt)
        return self._generate(prompt, deadline, meter)

    def _template_continues(self, deadline: float, meter: "_Meter") -> bool:
        """Have the server render a prefilled chat. That loads the model, so it is done late."""
        request = self._request(_PROBE) | {"stream": False, "_debug_render_only": True}
        with closing(self._client.chat(request, deadline, meter.report)) as chunks:
            return any(
                chunk.rendering and chunk.rendering.rendered_template.endswith(_PROBE.opening)
                for chunk in chunks
            )

    def _generate(self, prompt: Prompt, deadline: float, meter: "_Meter") -> Reply:
        started = time.monotonic()
        pieces = [prompt.opening]
        last = None
        with closing(self._client.chat(self._request(prompt), deadline, meter.report)) as chunks:
            for chunk in chunks:
                pieces.append(chunk.message.content if chunk.message else "")
                if chunk.done:
                    last = chunk
                    break
                meter.count_token()
        # The server's own figure leaves out the wait behind other requests.
        worked = (last.prompt_eval_duration + last.eval_duration) / 1e9 if last else 0.0
        return Reply(
            text="".join(pieces),
            tokens=last.eval_count if last and last.eval_count else meter.tokens,
            seconds=worked or time.monotonic() - started,
            cut_off=last is None or last.done_reason == "length",
        )

    def _request(self, prompt: Prompt) -> dict[str, object]:
        messages = list(prompt.messages)
        if prompt.opening:
            messages.append(Message("assistant", prompt.opening))
        options: dict[str, object] = {
            **FIXED_OPTIONS,
            "num_predict": prompt.max_tokens,
            "temperature": prompt.temperature,
            "seed": prompt.seed,
        }
        if prompt.stop:
            # A list in the request replaces the model's own.
            options["stop"] = list(dict.fromkeys(prompt.stop + self._stop_tokens))
        request: dict[str, object] = {
            "model": self._name,
            "messages": [asdict(message) for message in messages],
            "options": options,
            "stream": True,
            # Otherwise Ollama silently drops whatever does not fit.
            "truncate": False,
            "shift": False,
        }
        if prompt.json_schema:
            request["format"] = json.loads(prompt.json_schema)
        if self._accepts_think:
            request["think"] = False
        return request


def _with_opening_as_instruction(prompt: Prompt) -> Prompt:
    """For a template that closes a prefilled message: the model must write the opening itself."""
    *earlier, last = prompt.messages
    instruction = f"{last.content}\n\nBegin your answer with exactly this:\n{prompt.opening}"
    allowance = len(prompt.opening) // _CHARACTERS_PER_TOKEN + _CLOSING_WORDS_TOKENS
    return replace(
        prompt,
        messages=(*earlier, Message(last.role, instruction)),
        max_tokens=prompt.max_tokens + allowance,
        opening="",
        stop=(),
    )


class _Meter:
    """Writing speed, timed from the first token so that loading and reading do not count."""

    def __init__(self, on_progress: TokenProgress | None) -> None:
        self.tokens = 0
        self._first_token_at = 0.0
        self._on_progress = on_progress

    def count_token(self) -> None:
        if not self.tokens:
            self._first_token_at = time.monotonic()
        self.tokens += 1
        self.report()

    def report(self) -> None:
        if self._on_progress:
            elapsed = time.monotonic() - self._first_token_at
            speed = (self.tokens - 1) / elapsed if self.tokens > 1 and elapsed > 0 else 0.0
            self._on_progress(self.tokens, speed)
