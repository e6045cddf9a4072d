"""Turning a reply into something that can be run against the case."""

from adversarial_validator.evidence.casefile import Casefile
from adversarial_validator.evidence.signature import Input
from adversarial_validator.models.replies import calls_in, function_in
from adversarial_validator.records import Reply
from adversarial_validator.source.graft import Graft, graft
from adversarial_validator.source.outline import Outline


def graft_from(reply: Reply, code: Outline) -> Graft | None:
    """A function that was cut off may still parse, so it is never used."""
    proposal = None if reply.cut_off else function_in(reply.text, code.function.name)
    return graft(code, proposal) if proposal else None


def inputs_from(reply: Reply, case: Casefile) -> list[Input]:
    calls = calls_in(reply.text, case.current.name)
    found = filter(None, map(case.domain.signature.input_in, calls))
    return [candidate for candidate in found if case.domain.is_well_formed(candidate)]
