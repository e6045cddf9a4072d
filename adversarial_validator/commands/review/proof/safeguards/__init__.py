"""What a change took away or cut off, read from the syntax trees of both versions.

Running cannot show these: the sandbox has no attacker, no slow server and no second thread.
"""

from collections.abc import Iterator

from adversarial_validator.commands.review.proof.safeguards import operations, security
from adversarial_validator.commands.review.proof.safeguards.reach import Loss, Reader
from adversarial_validator.commands.review.proof.safeguards.wiring import wiring_concerns
from adversarial_validator.git.paired_functions import ChangedFunction
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Concern, Level, Proof

__all__ = ["safeguard_concerns"]

_CHECKS = (*security.CHECKS, *operations.CHECKS)


def safeguard_concerns(
    versions: Versions, touched_functions: list[ChangedFunction]
) -> list[Concern]:
    reader = Reader(versions.project)
    found = [
        concern
        for touched in touched_functions
        if touched.is_changed
        for concern in _concerns_about(reader, versions, touched)
    ]
    # A helper's loss is also the loss of each changed function that calls it.
    unique = {(each.file, each.line, each.rule): each for each in reversed(found)}
    return [*reversed(unique.values()), *wiring_concerns(versions)]


def _concerns_about(
    reader: Reader, versions: Versions, touched: ChangedFunction
) -> Iterator[Concern]:
    old, new = reader.reach(touched.old), reader.reach(touched.new)
    # Whoever means to drop a safeguard can say so where the function is described.
    is_explained = touched.old is not None and old.docstring != new.docstring
    for check in _CHECKS:
        loss: Loss | None = check(old, new)
        if loss is None:
            continue
        path, line = new.place_of(loss.node)
        is_grave = loss.is_grave and not (is_explained and loss.may_be_meant)
        yield Concern(
            topic=loss.topic,
            severity=Level.HIGH if is_grave else Level.MEDIUM,
            confidence=8 if loss.is_grave else 7,
            file=path.relative_to(versions.after.resolve()).as_posix(),
            line=line,
            problem=f"`{touched.new.name}` {loss.problem}",
            fix=loss.fix,
            proof=Proof.SYNTAX_TREE,
            evidence=loss.evidence,
            rule=check.__name__.replace("_", "-"),
            function=touched.new.name,
        )
