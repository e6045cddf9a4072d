"""Telling the diagnostics that a change introduced from those that were already there."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from adversarial_validator.commands.review.proof.static.tools import Hit
from adversarial_validator.project.git.versions import Versions

_IDENTITIES: tuple[Callable[[Hit], Hashable], ...] = (
    lambda hit: (hit.file, hit.function, hit.code, hit.text),
    lambda hit: (hit.code, hit.text),
    lambda hit: (hit.file, hit.function, hit.code, hit.message),
)
"""A diagnostic is an old one if it stayed in place, if it moved, or if its line was reworded."""


def new_hits(versions: Versions, before: Sequence[Hit], after: Sequence[Hit]) -> list[Hit]:
    renamed = {file.path_before: file.path for file in versions.files}
    old = [replace(hit, file=renamed.get(hit.file, hit.file)) for hit in before]
    # Unchanged lines come first, so that of two copies the one that was already there is matched.
    new = sorted(after, key=lambda hit: is_on_changed_line(versions, hit))
    for identity in _IDENTITIES:
        old, new = _unmatched(old, new, identity), _unmatched(new, old, identity)
    return sorted(new, key=lambda hit: (hit.file, hit.line, hit.message))


def is_on_changed_line(versions: Versions, hit: Hit) -> bool:
    return any(file.path == hit.file and hit.line in file.added_lines for file in versions.files)


def _unmatched(
    these: Sequence[Hit], those: Sequence[Hit], identity: Callable[[Hit], Hashable]
) -> list[Hit]:
    spare = Counter(map(identity, those))
    left = []
    for hit in these:
        spare[identity(hit)] -= 1
        if spare[identity(hit)] < 0:
            left.append(hit)
    return left
