"""Reads functions, expected values and Yes/No answers out of a model's replies."""

import math
import re

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.models.replies import assertions_in, function_in
from adversarial_validator.records import Reply
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import is_opaque, names_in, parse, render, same
from adversarial_validator.source.graft import Graft, graft
from adversarial_validator.source.outline import Outline

_JSON = {"true": "True", "false": "False", "null": "None"}


def complete_lines(reply: Reply) -> str:
    """Drop the last line of a reply that was cut off: its `== 12` may have meant `== 123`."""
    return reply.text.rpartition("\n")[0] if reply.cut_off else reply.text


def graft_from(reply: Reply, code: Outline) -> Graft | None:
    """Graft the reply's function into `code`. A cut-off reply is refused, even if it parses."""
    proposal = None if reply.cut_off else function_in(reply.text, code.function.name)
    return graft(code, proposal) if proposal else None


def assertions_from(reply: Reply, subject: Subject) -> list[tuple[Scenario, str]]:
    """Return each call that the reply asserts about, with the literal value that it expects."""
    found = []
    for call, expected in assertions_in(complete_lines(reply), subject.code.called):
        scenario, value = subject.domain.signature.input_in(call), parse(expected)
        is_literal = not is_opaque(value) and not names_in(value)
        if scenario and is_literal and subject.domain.is_well_formed(scenario):
            found.append((scenario, render(value)))
    return found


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
