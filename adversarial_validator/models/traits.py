"""How a request must differ from one model, or one release of Ollama, to another."""

import re
from dataclasses import dataclass

from adversarial_validator.models import wire

_JOIN_PUNCTUATION = {"qwen2", "qwen35", "llama-bpe", "smaug-bpe"}
"""Pre-tokenizers that keep a run of punctuation, and the newlines after it, in one piece."""
_JOINING_ARCHITECTURES = {"gptoss", "gpt-oss", "mistral3"}
"""Architectures that do the same, but whose pre-tokenizer Ollama's converter does not name."""


@dataclass(frozen=True)
class Traits:
    details: wire.ModelDetails
    server_version: str

    @property
    def honours_truncate(self) -> bool:
        return not _is_older(self.server_version, (0, 24))

    @property
    def always_thinks(self) -> bool:
        return self._fact("general.architecture") in ("gptoss", "gpt-oss")

    @property
    def chat_drops_schema(self) -> bool:
        """Whether a chat ignores the schema, waiting for the end of thinking that is off."""
        can_think = "thinking" in (self.details.capabilities or ())
        return can_think and not self.always_thinks and _is_older(self.server_version, (0, 31, 2))

    def at_token_boundary(self, opening: str) -> str:
        r"""Add a newline to the opening if the model expects `):\n` and the like as one token."""
        joins_newline = self._fact("tokenizer.ggml.pre") in _JOIN_PUNCTUATION
        joins_newline |= self._fact("general.architecture") in _JOINING_ARCHITECTURES
        return f"{opening}\n" if joins_newline and opening.endswith(('"', "'", ":")) else opening

    def _fact(self, key: str) -> str:
        return str((self.details.model_info or {}).get(key))


def upgrade_advice(server_version: str) -> str | None:
    """Return a sentence for the user, if a later release of Ollama is known to be faster."""
    if not _is_older(server_version, (0, 30)):
        return None
    return "On a CPU, Ollama 0.30 or later reads prompts faster. Install it from ollama.com."


def _is_older(version: str, release: tuple[int, ...]) -> bool:
    return tuple(map(int, re.findall(r"\d+", version)[:3])) < release
