"""Measures how fast a model reads and writes."""

import secrets
import time
from typing import NamedTuple

from adversarial_validator.errors import ModelError, OutOfTimeError
from adversarial_validator.models.protocols import Model
from adversarial_validator.records import Message, Prompt

_SECONDS_ALLOWED = 180
_SLOWEST_CHARACTERS_PER_SECOND = 6
"""About two tokens a second, which is a third of what an 8B model reads on one core."""
_SECONDS_TO_START = 60
_REQUEST = (
    "This is a test of speed, and its text is long only so that reading it takes some time. "
    "There is nothing to work out, and nothing to explain. Write no greeting and no comment, "
    "and put a comma after each number. Now count from 1 to 100."
)


class Speeds(NamedTuple):
    """Both speeds, in tokens per second."""

    reading: float
    writing: float


def longest_reading(prompt: Prompt) -> float:
    """Return the seconds for which a working model may stay silent while it reads the prompt."""
    return _SECONDS_TO_START + len(prompt.text) / _SLOWEST_CHARACTERS_PER_SECOND


def speeds_of(model: Model) -> Speeds:
    """Time one short reply, which also proves that the model runs. Pass an uncached model."""
    # A new first word keeps the server from skipping text that it has read before.
    request = Message("user", f"{secrets.token_hex(4)}\n{_REQUEST}")
    prompt = Prompt((request,), max_tokens=32, temperature=0, seed=0, opening="1, 2, 3,")
    writing = [0.0]
    try:
        reply = model.ask(
            prompt,
            deadline=time.monotonic() + _SECONDS_ALLOWED,
            on_progress=lambda tokens, speed: writing.append(speed),
        )
    except OutOfTimeError:
        raise ModelError(
            f"{model.identity.name} did not finish a short reply in {_SECONDS_ALLOWED} s. "
            "Free some memory, or give --model a smaller one."
        ) from None
    reading = reply.tokens_read / reply.reading_seconds if reply.reading_seconds else 0.0
    return Speeds(reading, writing[-1])
