"""Counts the tokens that a model reads and writes."""

import time
from os.path import commonprefix

from adversarial_validator.models.protocols import TokenProgress
from adversarial_validator.records import Prompt

_USUAL_CHARACTERS_PER_TOKEN = 3.3


class WritingMeter:
    """Times one reply from its first token, so that loading and reading do not count."""

    def __init__(self, on_progress: TokenProgress | None) -> None:
        self.tokens = 0
        self.first_token_at = 0.0
        self._on_progress = on_progress

    def count_token(self) -> None:
        if not self.tokens:
            self.first_token_at = time.monotonic()
        self.tokens += 1
        self.report()

    def report(self) -> None:
        if self._on_progress:
            elapsed = time.monotonic() - self.first_token_at
            speed = (self.tokens - 1) / elapsed if self.tokens > 1 and elapsed > 0 else 0.0
            self._on_progress(self.tokens, speed)


class ReadingMeter:
    """Estimates how much of each prompt a server had to read.

    Ollama keeps the last exchange, and reads a prompt only from where it departs from that.
    Its own count includes the part that it kept.
    """

    def __init__(self) -> None:
        self._kept = ""
        self._tokens_per_character = 1 / _USUAL_CHARACTERS_PER_TOKEN

    def count(self, prompt: Prompt, prompt_tokens: int | None, written: str) -> int:
        """Return the tokens newly read. `prompt_tokens` is the server's count, if it gave one."""
        if prompt_tokens:
            self._tokens_per_character = prompt_tokens / len(prompt.text)
        shared = commonprefix([self._kept, prompt.text])  # noqa: RUF071 (these are not paths)
        unread = len(prompt.text) - len(shared)
        self._kept = prompt.text + written
        return round(unread * self._tokens_per_character)
