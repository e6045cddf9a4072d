"""Measuring how fast a model writes."""

import time

from adversarial_validator.errors import ModelError, OutOfTimeError
from adversarial_validator.models.protocols import Model
from adversarial_validator.records import Message, Prompt

_SECONDS_ALLOWED = 180
_COUNTING = Prompt(
    messages=(Message("user", "Count from 1 to 100."),),
    opening="1, 2, 3,",
    max_tokens=32,
    temperature=0,
    seed=0,
)


def tokens_per_second(model: Model) -> float:
    """Loads the model, which proves that it runs. Give it one whose replies are not cached."""
    speeds = [0.0]
    try:
        model.ask(
            _COUNTING,
            deadline=time.monotonic() + _SECONDS_ALLOWED,
            on_progress=lambda tokens, speed: speeds.append(speed),
        )
    except OutOfTimeError:
        raise ModelError(
            f"{model.identity.name} did not finish a short reply in {_SECONDS_ALLOWED} s. "
            "Free some memory, or give --model a smaller one."
        ) from None
    return speeds[-1]
