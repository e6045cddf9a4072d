"""Reads stated results and one-letter answers out of a model's replies."""

import math
import re

from adversarial_validator.records import Reply
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import is_opaque, parse, same

_JSON = {"true": "True", "false": "False", "null": "None"}


def complete_lines(reply: Reply) -> str:
    """Drop the last line of a reply that was cut off: its `== 12` may have meant `== 123`."""
    return reply.text.rpartition("\n")[0] if reply.cut_off else reply.text


def is_as_stated(outcome: Outcome, stated: str) -> bool:
    """Return whether a call's outcome is the one that the model stated.

    Models write a value as Python, as JSON or without quotes, and an exception by its name.
    """
    text = stated.strip().strip("`")
    if outcome.status is Status.RAISED:
        return outcome.exception in text
    text = re.sub(r"^[Rr]eturns? ", "", text)
    readings = [repr(text)]
    if not is_opaque(parse(text)):
        readings.append(_JSON.get(text, text))
    is_value = outcome.status is Status.RETURNED and bool(text)
    return is_value and any(same(outcome.value, reading) for reading in readings)


def lead_of_a(reply: Reply) -> float:
    """Return how much likelier A is than B as a one-token reply, from -1 to 1.

    It is 0 if the server gives no probabilities.
    """
    chances = {"a": 0.0, "b": 0.0}
    for token, logprob in reply.logprobs.items():
        if (letter := token.strip().lower()) in chances:
            chances[letter] += math.exp(logprob)
    return (chances["a"] - chances["b"]) / (sum(chances.values()) or 1)
