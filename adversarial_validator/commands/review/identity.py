"""The ids by which findings are waived."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.commands.review.request import ReviewRequest
from adversarial_validator.records.reviewing import Concern, Proof
from adversarial_validator.source.modules import digest_of

_DIGITS = 10


def identified(concerns: Sequence[Concern], request: ReviewRequest) -> Iterator[Concern]:
    """With their ids and waivers. Of those that share an id, the first stands for all."""
    change, seen = request.change, set()
    contents = {file.path: digest_of(file.before, file.after) for file in change.files}
    for concern in concerns:
        # What is found in one file may be caused by any other.
        is_local = concern.file in contents and concern.proof not in (Proof.TESTS, Proof.AUDIT)
        content = contents[concern.file] if is_local else change.tree
        # Inputs and timings change with the seed, while the fault stays.
        is_run = concern.call and concern.function and concern.rule
        fault = concern.function if is_run else (concern.line, concern.problem)
        id = digest_of(concern.file, content, concern.rule, concern.severity.value, fault)[:_DIGITS]
        if id not in seen:
            seen.add(id)
            yield replace(concern, id=id, waiver=request.waivers.get(id, ""))
