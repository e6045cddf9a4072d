"""Giving findings the stable ids by which they are waived."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.commands.review.request import ReviewRequest
from adversarial_validator.records.reviewing import Proof, ReviewFinding
from adversarial_validator.source.modules import digest_of

_DIGITS = 10


def identified(
    findings: Sequence[ReviewFinding], request: ReviewRequest
) -> Iterator[ReviewFinding]:
    """Yield the findings with their ids and waivers. Of several with one id, the first is kept."""
    change = request.change
    contents = {file.path: digest_of(file.before, file.after) for file in change.files}

    def id_of(finding: ReviewFinding) -> str:
        # A failing test, or a finding in an unchanged file, may be caused by any file.
        is_local = finding.file in contents and finding.proof not in (Proof.TESTS, Proof.AUDIT)
        content = contents[finding.file] if is_local else change.tree
        # Inputs and timings change with the seed, while the fault stays.
        is_run = finding.call and finding.function and finding.rule
        fault = finding.function if is_run else (finding.line, finding.problem)
        parts = finding.file, content, finding.rule, finding.severity.value, fault
        return digest_of(*parts)[:_DIGITS]

    found: dict[str, ReviewFinding] = {}
    for finding in findings:
        found.setdefault(id_of(finding), finding)
    unused = {id: words for id, words in request.waived_problems.items() if id not in found}
    for id, finding in found.items():
        # A tool's next release may reword the same finding, and its waiver must still hold.
        if finding.proof in (Proof.RUFF, Proof.SYNTAX_TREE) and id not in request.waivers:
            same = (old for old in unused if id_of(replace(finding, problem=unused[old])) == old)
            id = next(same, id)
            unused.pop(id, None)
        yield replace(finding, id=id, waiver=request.waivers.get(id, ""))
