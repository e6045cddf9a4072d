"""Turning a reply into something that can be run against the case."""

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.models.replies import assertions_in, calls_in, function_in
from adversarial_validator.records import Reply
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.sandbox.values import is_opaque, names_in, parse, render
from adversarial_validator.source.graft import Graft, graft
from adversarial_validator.source.outline import Outline


def graft_from(reply: Reply, code: Outline) -> Graft | None:
    """A function that was cut off may still parse, so it is never used."""
    proposal = None if reply.cut_off else function_in(reply.text, code.function.name)
    return graft(code, proposal) if proposal else None


def assertions_from(reply: Reply, case: Casefile) -> list[tuple[Scenario, str]]:
    """Each call with the literal value that the reply gives it."""
    # In a reply that was cut off, `== 12` may be the start of `== 123`.
    text = reply.text.rpartition("\n")[0] if reply.cut_off else reply.text
    found = []
    for call, expected in assertions_in(text, case.current.name):
        candidate, value = case.domain.signature.input_in(call), parse(expected)
        is_literal = not is_opaque(value) and not names_in(value)
        if candidate and is_literal and case.domain.is_well_formed(candidate):
            found.append((candidate, render(value)))
    return found


def inputs_from(reply: Reply, case: Casefile) -> list[Scenario]:
    calls = calls_in(reply.text, case.current.name)
    if "." in case.current.name:  # The instance is built on the same line.
        calls = [line.strip().removeprefix("assert ") for line in reply.text.split("\n")]
    found = dict.fromkeys(filter(None, map(case.domain.signature.input_in, calls)))
    return [candidate for candidate in found if case.domain.is_well_formed(candidate)]
