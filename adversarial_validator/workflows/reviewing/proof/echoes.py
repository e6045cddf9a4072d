"""Findings in an unchanged function that only repeat those in the code that it uses."""

from collections.abc import Sequence

from adversarial_validator.records.reviewing import Concern, Proof
from adversarial_validator.workflows.reviewing.proof.subjects import Subject
from adversarial_validator.workflows.reviewing.stage import Stage


def is_echo(stage: Stage, subject: Subject, concern: Concern, known: Sequence[Concern]) -> bool:
    if subject.is_changed or not subject.new.path:
        return False
    module, root = stage.library.read(subject.new.path), stage.after.resolve()
    used = {
        (owner.path, name)
        for owner, name in stage.library.reach(module, [subject.new.name.partition(".")[0]])
    }
    told = [
        other
        for other in known
        if other.proof in (Proof.PREVIOUS_VERSION, Proof.TIMING)
        and (root / other.file, other.function.partition(".")[0]) in used
    ]
    if concern.blocks:
        return any(other.blocks and other.rule == concern.rule for other in told)
    return any(other.proof is concern.proof for other in told)
