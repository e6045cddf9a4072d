"""Reads stated results and Yes/No answers out of a model's replies."""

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


def result_in(reply: Reply) -> str | None:
    """Return the value after the reply's last `Result:`, without its Markdown."""
    results = re.findall(r"Result\W*?:[\s*]*(.+)", reply.text)
    text = results[-1].strip("`*. ") if results and not reply.cut_off else ""
    return text.removeprefix("<").removesuffix(">") or None


def log_odds_of_yes(reply: Reply) -> float | None:
    """Return the log-odds of Yes against No in a one-token reply, or None if it ranks neither."""
    shares = {"yes": 0.0, "no": 0.0}
    for token, logprob in reply.logprobs.items():
        if (word := token.strip().lower()) in shares:
            shares[word] += math.exp(logprob)
    if not any(shares.values()):
        return None
    # A word that is not listed is at most as likely as the least likely one that is.
    least = math.exp(min(reply.logprobs.values()))
    return math.log(shares["yes"] or least) - math.log(shares["no"] or least)
