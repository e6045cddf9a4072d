"""Turning a reply into something that can be run against the subject."""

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


def graft_from(reply: Reply, code: Outline) -> Graft | None:
    """A function that was cut off may still parse, so it is never used."""
    proposal = None if reply.cut_off else function_in(reply.text, code.function.name)
    return graft(code, proposal) if proposal else None


def assertions_from(reply: Reply, subject: Subject) -> list[tuple[Scenario, str]]:
    """Each call with the literal value that the reply gives it."""
    # In a reply that was cut off, `== 12` may be the start of `== 123`.
    text = reply.text.rpartition("\n")[0] if reply.cut_off else reply.text
    found = []
    for call, expected in assertions_in(text, subject.code.called):
        scenario, value = subject.domain.signature.input_in(call), parse(expected)
        is_literal = not is_opaque(value) and not names_in(value)
        if scenario and is_literal and subject.domain.is_well_formed(scenario):
            found.append((scenario, render(value)))
    return found


def is_as_stated(outcome: Outcome, stated: str) -> bool:
    """Models write a value as Python, as JSON or with no quotes, and an exception by its name."""
    text = stated.strip().strip("`")
    if outcome.status is Status.RAISED:
        return outcome.exception in text
    text = re.sub(r"^[Rr]eturns? ", "", text)
    readings = [repr(text), *([] if is_opaque(parse(text)) else [_JSON.get(text, text)])]
    is_value = outcome.status is Status.RETURNED and bool(text)
    return is_value and any(same(outcome.value, reading) for reading in readings)


def result_in(reply: Reply) -> str | None:
    """Return the value with which a worked answer ends, less its Markdown."""
    results = re.findall(r"Result\W*?:[\s*]*(.+)", reply.text)
    text = results[-1].strip("`*. ") if results and not reply.cut_off else ""
    return text.removeprefix("<").removesuffix(">") or None


def log_odds_of_yes(reply: Reply) -> float | None:
    """From the likeliest tokens of a one-token answer. None if they hold neither Yes nor No."""
    shares = {"yes": 0.0, "no": 0.0}
    for token, logprob in reply.logprobs.items():
        if (word := token.strip().lower()) in shares:
            shares[word] += math.exp(logprob)
    if not any(shares.values()):
        return None
    # A word that is not listed is at most as likely as the last that is.
    least = math.exp(min(reply.logprobs.values()))
    return math.log(shares["yes"] or least) - math.log(shares["no"] or least)
