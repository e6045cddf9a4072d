"""Findings in an unchanged function that only repeat those in the code that it uses."""

from collections.abc import Sequence

from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import Proof, ReviewFinding


def is_echo(
    versions: Versions,
    touched: ChangedFunction,
    finding: ReviewFinding,
    known: Sequence[ReviewFinding],
) -> bool:
    """Return whether a finding only repeats one in `known` about code that the function uses."""
    if touched.is_changed or not touched.new.path:
        return False
    module, root = versions.project.read(touched.new.path), versions.after.resolve()
    used = {
        (owner.path, name)
        for owner, name in versions.project.reach(module, [touched.new.name.partition(".")[0]])
    }
    causes = [
        other
        for other in known
        if other.proof in (Proof.PREVIOUS_VERSION, Proof.TIMING)
        and (root / other.file, other.function.partition(".")[0]) in used
    ]
    if finding.blocks:
        return any(other.blocks and other.rule == finding.rule for other in causes)
    # The author has not seen what the change does to a file that it does not touch.
    is_in_sight = any(file.path == finding.file for file in versions.files)
    is_repeat = is_in_sight or finding.proof is Proof.TIMING
    return is_repeat and any(other.proof is finding.proof for other in causes)
