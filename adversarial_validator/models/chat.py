"""Sends prompts to one model on one Ollama server."""

import json
import re
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from adversarial_validator.errors import ModelError, OutOfTimeError, PromptTooLargeError
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.exchange import ServerError
from adversarial_validator.models.meters import ReadingMeter, WritingMeter
from adversarial_validator.models.protocols import TokenProgress
from adversarial_validator.models.traits import Traits
from adversarial_validator.records import Message, ModelIdentity, Prompt, Reply

if TYPE_CHECKING:
    from ollama import ChatResponse, GenerateResponse

CONTEXT_TOKENS = 8192
FIXED_OPTIONS: Mapping[str, float] = {
    # Any change of the context size makes Ollama reload the model.
    "num_ctx": CONTEXT_TOKENS,
    # Code repeats its names and indents, and some of Ollama's engines penalise that by default.
    "repeat_penalty": 1.0,
    # A model's own parameters fill in whatever a request leaves out.
    "presence_penalty": 0,
    "frequency_penalty": 0,
}

_RETRY_PAUSES = (0.2, 1.0)
_OVERFLOW = re.compile(r"(exceeds|longer than) .*context (length|size)|prompt (is )?too long")
_CHARACTERS_PER_TOKEN = 2
"""A low estimate on purpose, since docstrings full of digits take many tokens."""
_THINKING_TOKENS = 1000
_LOAD_SECONDS = 600
_TOP_TOKENS = 10
_STAYS_LOADED_SECONDS = 120
"""Well within the five idle minutes after which Ollama unloads a model."""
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
        self, client: OllamaClient, name: str, identity: ModelIdentity, traits: Traits
    ) -> None:
        """`name` is the server's name for the model, and `identity.name` is the user's."""
        self.identity = identity
        self._client = client
        self._name = name
        self._traits = traits
        self._options = dict(FIXED_OPTIONS)
        if client.threads:
            self._options["num_thread"] = client.threads
        self._continues_openings: bool | None = None
        self._accepts_think = True
        self._loaded_until = 0.0
        self._reading = ReadingMeter()

    def ask(
        self, prompt: Prompt, *, deadline: float, on_progress: TokenProgress | None = None
    ) -> Reply:
        if self._may_be_cut(prompt):
            raise self._too_large()
        pauses = iter(_RETRY_PAUSES)
        while True:
            try:
                return self._attempt(prompt, deadline, WritingMeter(on_progress))
            except ServerError as error:
                if error.status == 400 and self._accepts_think and "think" in error.detail:
                    self._accepts_think = False
                    continue
                self._raise_if_permanent(error)
                if (pause := next(pauses, None)) is None:
                    raise
                time.sleep(max(0.0, min(pause, deadline - time.monotonic())))

    def load_for(self, prompt: Prompt, on_wait: Callable[[], None]) -> None:
        if time.monotonic() < self._loaded_until:
            return
        # These must be a chat's options, or the first chat would load the model again.
        request = {"model": self._name, "options": self._options}
        try:
            list(self._client.generate(request, time.monotonic() + _LOAD_SECONDS, on_wait))
            self._loaded_until = time.monotonic() + _STAYS_LOADED_SECONDS
        except ServerError:
            pass  # `ask` meets the same fault, and retries or explains it.
        except OutOfTimeError:
            raise ModelError(
                f"{self.identity.name} did not load in {_LOAD_SECONDS} s. "
                "Free some memory, or give --model a smaller one."
            ) from None

    def _may_be_cut(self, prompt: Prompt) -> bool:
        """Return whether an old server, which ignores `truncate`, might silently cut the prompt."""
        tokens = len(prompt.text) // _CHARACTERS_PER_TOKEN + prompt.max_tokens
        return not self._traits.honours_truncate and tokens > CONTEXT_TOKENS

    def _too_large(self) -> PromptTooLargeError:
        return PromptTooLargeError(
            f"The code is too large for the context of {self.identity.name} (at most "
            f"{CONTEXT_TOKENS} tokens). Split the function, or use --no-model."
        )

    def _raise_if_permanent(self, error: ServerError) -> None:
        if _OVERFLOW.search(error.detail):
            raise self._too_large() from error
        if error.status == 404:
            raise ModelError(
                f"Ollama at {self._client.url} no longer has {self.identity.name}. "
                f"Run `advval setup --model {self.identity.name}`."
            ) from error
        if not error.is_transient:
            raise error

    def _attempt(self, prompt: Prompt, deadline: float, meter: WritingMeter) -> Reply:
        """Ask once, adapting the prompt to the model's chat template and to its thinking."""
        if prompt.opening:
            if self._continues_openings is None:
                rendered = self._rendered(_PROBE, deadline, meter)
                self._continues_openings = rendered.endswith(_PROBE.opening)
            if not self._continues_openings:
                prompt = _with_opening_as_instruction(prompt)
        if self._traits.always_thinks and not prompt.opening:
            prompt = replace(prompt, max_tokens=prompt.max_tokens + _THINKING_TOKENS)
        return self._generate(prompt, deadline, meter)

    def _rendered(self, prompt: Prompt, deadline: float, meter: WritingMeter) -> str:
        # An old server generates a reply instead of rendering, so limit it to one token.
        request = self._request(replace(prompt, max_tokens=1))
        return self._client.render(request, deadline, meter.report)

    def _generate(self, prompt: Prompt, deadline: float, meter: WritingMeter) -> Reply:
        started = time.monotonic()
        text = self._traits.at_token_boundary(prompt.opening)
        last, has_thought, has_stopped = None, False, False
        logprobs: dict[str, float] = {}
        with closing(self._chunks(replace(prompt, opening=text), deadline, meter)) as chunks:
            for chunk in chunks:
                message = chunk.get("message") or chunk
                text += message.get("content") or message.get("response") or ""
                has_thought |= bool(message.get("thinking"))
                for token in chunk.logprobs or ():
                    logprobs |= {each.token: each.logprob for each in token.top_logprobs or ()}
                if chunk.done:
                    last = chunk
                else:
                    meter.count_token()
                # The MLX engine ignores stop texts, and the others miss one that starts with the
                # newline added to the opening. Hanging up ends the reply on any of them.
                places = [text.find(stop, len(prompt.opening)) for stop in prompt.stop]
                if ends := [place for place in places if place >= 0]:
                    text, has_stopped = text[: min(ends)], True
                if last or has_stopped:
                    break
        # The server's own figures leave out the wait behind other requests.
        now, counts = time.monotonic(), last.model_dump(exclude_none=True) if last else {}
        first_token_at = meter.first_token_at or now
        reading = counts.get("prompt_eval_duration", 0) / 1e9 or first_token_at - started
        writing = counts.get("eval_duration", 0) / 1e9 or now - first_token_at
        written = text[len(prompt.opening) :]
        is_empty = not written.strip()
        return Reply(
            text=text,
            tokens=counts.get("eval_count") or meter.tokens,
            seconds=reading + writing,
            cut_off=not has_stopped and (last is None or last.done_reason == "length"),
            failed=is_empty or not (last or has_stopped),
            only_thought=is_empty and has_thought,
            logprobs=logprobs,
            tokens_read=self._reading.count(prompt, counts.get("prompt_eval_count"), written),
            reading_seconds=reading,
        )

    def _chunks(
        self, prompt: Prompt, deadline: float, meter: WritingMeter
    ) -> Generator["ChatResponse | GenerateResponse", None, None]:
        request = self._request(prompt)
        if prompt.max_tokens == 1:  # Ranking the vocabulary would slow a longer reply down.
            request |= {"logprobs": True, "top_logprobs": _TOP_TOKENS}
        loses_schema = prompt.json_schema and self._traits.chat_drops_schema
        if loses_schema and (rendered := self._rendered(prompt, deadline, meter)):
            del request["messages"]
            request |= {"prompt": rendered, "raw": True}
            return self._client.generate(request, deadline, meter.report)
        return self._client.chat(request, deadline, meter.report)

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        messages = list(prompt.messages)
        if prompt.opening:
            messages.append(Message("assistant", prompt.opening))
        options: dict[str, object] = {
            **self._options,
            "num_predict": prompt.max_tokens,
            "temperature": prompt.temperature,
            "seed": prompt.seed,
        }
        if prompt.stop:
            # A list in the request replaces the model's own.
            options["stop"] = list(dict.fromkeys(prompt.stop + self._traits.details.stop_tokens))
        request: dict[str, Any] = {
            "model": self._name,
            "messages": [{"role": m.role, "content": _sendable(m.content)} for m in messages],
            "options": options,
        }
        if prompt.json_schema:
            request["format"] = json.loads(prompt.json_schema)
        if self._accepts_think:
            request["think"] = "low" if self._traits.always_thinks else False
        return request


def _sendable(text: str) -> str:
    """Escape lone surrogates, which a failing input may hold and UTF-8 cannot encode."""
    return text.encode(errors="backslashreplace").decode()


def _with_opening_as_instruction(prompt: Prompt) -> Prompt:
    """Ask the model to write the opening itself, for a template that cannot continue a message."""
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
