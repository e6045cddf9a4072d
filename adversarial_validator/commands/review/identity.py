"""The ids by which findings are waived."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.commands.review.request import ReviewRequest
from adversarial_validator.records.reviewing import Proof, ReviewFinding
from adversarial_validator.source.modules import digest_of

_DIGITS = 10


def identified(
    concerns: Sequence[ReviewFinding], request: ReviewRequest
) -> Iterator[ReviewFinding]:
    """With their ids and waivers. Of those that share an id, the first stands for all."""
    change = request.change
    contents = {file.path: digest_of(file.before, file.after) for file in change.files}

    def id_of(concern: ReviewFinding) -> str:
        # What is found in one file may be caused by any other.
        is_local = concern.file in contents and concern.proof not in (Proof.TESTS, Proof.AUDIT)
        content = contents[concern.file] if is_local else change.tree
        # Inputs and timings change with the seed, while the fault stays.
        is_run = concern.call and concern.function and concern.rule
        fault = concern.function if is_run else (concern.line, concern.problem)
        parts = concern.file, content, concern.rule, concern.severity.value, fault
        return digest_of(*parts)[:_DIGITS]

    found: dict[str, ReviewFinding] = {}
    for concern in concerns:
        found.setdefault(id_of(concern), concern)
    unused = {id: words for id, words in request.waived_problems.items() if id not in found}
    for id, concern in found.items():
        # A tool's next release may put the same finding in other words, and the waiver holds.
        if concern.proof in (Proof.RUFF, Proof.SYNTAX_TREE) and id not in request.waivers:
            same = (old for old in unused if id_of(replace(concern, problem=unused[old])) == old)
            id = next(same, id)
            unused.pop(id, None)
        yield replace(concern, id=id, waiver=request.waivers.get(id, ""))
